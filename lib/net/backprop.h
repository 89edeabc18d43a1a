/* Back-propagation through a network's layers. The parameters lie in one array, and each pass takes
 * a few pictures forwards and backwards on one thread. */
#pragma once

#include "net/net.h"

/* Some of the array. Weights have a row for each y, x and channel of the window, and a column for
 * each output; a locally connected layer has such a matrix for each place. */
struct parameter_block {
    size_t offset, count;
};

struct backprop_layer {
    struct parameter_block blocks[NET_PARAMETERS];
    int input, with;      /* as in the network, but passing over ReLUs that are absorbed */
    int last_reader;      /* of the output */
    bool learns;          /* its output's gradient is wanted */
    bool absorbed;        /* a ReLU that the batch normalisation before it applies */
    bool absorbs;         /* that batch normalisation */
    bool in_tiles;        /* a convolution by Winograd's method */
    float *packed[2][36]; /* its weights for the products: forwards and backwards */
};

struct backprop {
    const struct net *net;
    int last; /* the layer that gives the output */
    struct backprop_layer *layers;
    float *values;
    size_t count, frozen; /* of values; the first `frozen` do not learn */
};

/* Copies the parameters, which must all be there. Layers up to `last_frozen` do not learn. */
struct backprop *backprop_new(const struct net *net, int last, int last_frozen);
void backprop_free(struct backprop *graph);

/* Due once a layer's values have changed. Different layers may be done at once. */
void backprop_refresh(struct backprop *graph, int layer);

/* Copies the values back to the network, which must own its parameters. */
void backprop_store(const struct backprop *graph, struct net *net);

/* Working memory for one thread. */
struct backprop_pass;
struct backprop_pass *backprop_pass_new(const struct backprop *graph);
void backprop_pass_free(struct backprop_pass *pass);

/* Starts afresh, and returns room for the input. */
struct tensor backprop_begin(struct backprop_pass *pass, int pictures);

/* In training, batch normalisation that learns uses these pictures' own moments, and dropout draws
 * from `key`. The result lasts until the next call. */
struct tensor backprop_forward(struct backprop_pass *pass, bool training, uint64_t key);

/* Room for the gradient of the loss by the output, to be filled before backprop_backward. */
float *backprop_output_gradient(struct backprop_pass *pass);

/* Fills `gradients` for the values after the frozen ones. The places of means and variances get
 * those that the pass saw. */
void backprop_backward(struct backprop_pass *pass, float *gradients);
