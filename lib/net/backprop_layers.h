/* What the parts of back-propagation share. */
#pragma once

#include "base/isa.h"
#include "net/backprop.h"

struct spare_buffer {
    float *values;
    size_t count;
    bool taken;
};

struct backprop_pass {
    const struct backprop *graph;
    int pictures;
    bool training;
    uint64_t key;
    float **outputs, **gradients; /* of each layer */
    float **moments;              /* the means and then the variances that a layer saw */
    LIST(struct spare_buffer) buffers;
};

/* Buffers stay with their pass, and the one last given back is taken first, while it is cached. */
float *pass_take(struct backprop_pass *pass, size_t count);
void pass_give(struct backprop_pass *pass, float *values);

/* One layer's work. Backwards, `out_gradient` may be spoilt. */
struct layer_work {
    struct backprop_pass *pass;
    int index;
    const struct net_layer *layer;
    const struct backprop_layer *state;
    struct tensor in, out;
    const float *values[NET_PARAMETERS];
    float *out_gradient, *gradients[NET_PARAMETERS];
    bool input_learns;
};

static inline size_t tensor_size(const struct tensor *tensor)
{
    return (size_t)tensor->count * tensor_picture_size(tensor);
}

typedef void layer_forward_fn(const struct layer_work *work);

/* Returns the input's gradient, in `out_gradient` or a buffer of the pass. It may be NULL unless
 * the input learns. */
typedef float *layer_backward_fn(const struct layer_work *work);

layer_forward_fn weighted_forward, tiled_forward, batchnorm_forward;
layer_backward_fn weighted_backward, tiled_backward, batchnorm_backward;

bool suits_tiles(const struct net *net, int layer);

/* Each fills `packed`; the second half only if the input learns. */
void weighted_pack(struct backprop *graph, int index);
void tiled_pack(struct backprop *graph, int index);

/* Numbers for each channel, repeated to a `period` that is a whole number of vectors. */
struct channel_terms {
    size_t period;
    float *mean, *scale, *shift; /* y = max(floor, (x - mean) * scale + shift) */
    float floor;
    float *first, *second; /* two sums, or the two factors that come from them */
};

/* A square of pointers, each to a run of floats. */
struct tile_places {
    float *at[36];
    ptrdiff_t offset; /* added to each */
};

/* Winograd's F(4x4, 3x3). The count is a multiple of MAX_LANES. */
typedef void tile_transform_fn(const struct tile_places *to, const struct tile_places *from,
                               size_t count);

struct backprop_kernels {
    void (*add)(float *sum, const float *in, size_t count);
    void (*relu)(float *out, const float *in, size_t count);
    void (*relu_backward)(float *gradient, const float *out, size_t count);
    void (*dropout)(float *out, const float *in, size_t count, float rate, uint64_t key);

    /* Add x - mean to `first`, and its square to `second`. */
    void (*moments)(const float *x, size_t count, const struct channel_terms *terms);
    void (*normalize)(float *y, const float *x, size_t count, const struct channel_terms *terms);
    /* The gradient g counts as 0 where y is at its floor. Add g and g (x - mean) to the sums. */
    void (*gradient_moments)(float *g, const float *x, size_t count,
                             const struct channel_terms *terms);
    /* g = g * scale - first - (x - mean) * second */
    void (*normalize_backward)(float *g, const float *x, size_t count,
                               const struct channel_terms *terms);

    void (*pool)(const struct layer_work *work, struct window window);
    void (*pool_backward)(const struct layer_work *work, struct window window, float *in_gradient);

    tile_transform_fn *input_in, *weights_in, *output_out; /* 6 to 6, 3 to 6, 6 to 4 a side */
    tile_transform_fn *output_in, *weights_out;            /* the last two's adjoints */
};

ISA_DECLARE(const struct backprop_kernels, backprop_kernels);

static inline const struct backprop_kernels *pass_kernels(void)
{
    return ISA_PICK(backprop_kernels);
}
