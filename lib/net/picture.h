/* Pictures into a network. Grey and colour are converted to what it takes, alpha lies over the
 * mean colour, and unknown pixels take that colour. */
#pragma once

#include "net/forward.h"
#include "stream/image_stream.h"

/* Resized to the stated input, cropped if the network says so, and normalised. A picture that has
 * that size is taken as cropped already. `out` takes one of the size of net->layers[0]. */
void net_fit_picture(const struct net *net, struct source *picture, float *out);

/* The whole picture resized to this size, and normalised. The caller frees it. */
struct tensor net_whole_picture(const struct net *net, struct source *picture, int width,
                                int height);

/* Levels to input values, in place, for pixels that have the network's channels. */
void net_normalize(const struct net *net, float *pixels, size_t count);

/* One picture to its scores, or to a layer's features. The caller frees them. */
struct tensor net_run_picture(struct net_runner *runner, struct source *picture);

struct net_result {
    long frame;
    const char *name; /* as stream_still_name */
    struct tensor output;
    bool last_ready; /* no further result is at hand, so it is time to flush */
};

/* The same for each frame of a stream, in order. Frames that have already arrived run together,
 * one to a thread, but none waits for a later one. */
void net_run_stream(struct net_runner *runner, struct image_stream *stream,
                    void (*take)(void *context, const struct net_result *result), void *context);
