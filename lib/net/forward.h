/* Running a network. A picture's result is the same in any batch and at any thread count. */
#pragma once

#include "net/net.h"

struct net_run_options {
    int layer; /* whose output is wanted; 0 is the last */
    /* A global pool keeps the window that it has at the stated input size, and slides. Fully
     * connected layers always do so, so that a larger picture gives a map of results. */
    bool dense;
    /* Strides that would space cells wider than this become dilation of later layers; 0 is none. */
    int max_stride;
};

/* Holds what it derives from the parameters: make a new one when they change. */
struct net_runner;

/* The network must outlast it. */
struct net_runner *net_runner_new(const struct net *net, struct net_run_options options);
void net_runner_free(struct net_runner *runner);
const struct net *net_runner_net(const struct net_runner *runner);

/* Any count of pictures, already normalised, of any size that the layers fit. It uses all threads,
 * and several jobs may also call it at once. The caller frees the result. */
struct tensor net_run(struct net_runner *runner, const struct tensor *input);

/* The outputs of several layers from one pass. None may come after the runner's own. */
void net_run_layers(struct net_runner *runner, const struct tensor *input, const int *layers,
                    int count, struct tensor *outputs);

/* Cell (x, y) of a layer is centred on pixel (left + x * stride, top + y * stride). */
struct net_map {
    int height, width, channels; /* the sides are 0 if the input is too small */
    int stride;
    double left, top;
};

/* For an input of this size. Layer 0 is the runner's own. */
struct net_map net_map_of(const struct net_runner *runner, int layer, int height, int width);
