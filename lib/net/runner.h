/* Private to lib/net: what a runner settles once. */
#pragma once

#include "net/forward.h"

#include <pthread.h>
#include <stdatomic.h>

/* A layer as this runner runs it. */
struct net_step {
    struct window window;
    int stride, dilation; /* of its cells in pixels, and of the windows that read it */
    bool global;
    float *scale, *shift;    /* of batchnorm */
    float *shift_after_bias; /* the same with the bias of the convolution that it reads */
    pthread_mutex_t preparing;
    float *prepared[2]; /* weights for the plain method and for Winograd's */
};

struct net_runner {
    const struct net *net;
    int last;
    struct net_step *steps;
    atomic_long pictures; /* so far */
    struct arena memory;
};

static inline bool is_convolution(const struct net_layer *layer)
{
    return layer->type == NET_CONV || layer->type == NET_FC;
}

/* For an input of this size. */
static inline struct window window_at(const struct net_step *step, int height, int width)
{
    return step->global ? (struct window){ MAX(height, 1), MAX(width, 1), 1, 0, 1 } : step->window;
}

/* Of every layer up to the runner's own. The caller frees them. */
struct net_map *net_all_maps(const struct net_runner *runner, int height, int width);
