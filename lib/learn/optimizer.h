/* Turning gradients into steps. New hidden layers move along their momentum made orthogonal (Jordan
 * et al.'s Muon), which needs far fewer epochs than Adam; everything else moves by Adam. */
#pragma once

#include "base/isa.h"
#include "net/backprop.h"

enum layer_origin {
    ORIGIN_TRAINED, /* came with parameters */
    ORIGIN_HIDDEN,
    ORIGIN_HEAD /* new, and gives the scores */
};

/* Gives parameters to the layers that have none. The caller frees the layers' origins. */
enum layer_origin *start_parameters(struct net *net, bool has_head, uint64_t key);

struct optimizer {
    struct backprop *graph;
    const enum layer_origin *origins;
    float *first, *second; /* moments of the gradient, for the values that learn */
    float *units;          /* the size of each layer's weights, which its steps follow */
    int *order;            /* the layers that have values to learn, the largest first */
    int layer_count;
};

struct optimizer optimizer_new(struct backprop *graph, const enum layer_origin *origins);
void optimizer_free(struct optimizer *optimizer);

struct descent {
    float *const *gradients; /* of the shards; the first is spoilt */
    int shards;
    float scale;        /* takes their sum to the gradient of the mean loss */
    long step;          /* from 0 */
    float rate;         /* about the share of its size by which a weight moves */
    float decay;        /* weights shrink by this times the rate */
    float moments_rate; /* how far batch normalisation's moments move to those seen */
};

/* On all threads. */
void optimizer_step(struct optimizer *optimizer, const struct descent *descent);

struct update {
    float *values, *gradient, *first, *second;
    size_t count;
    float scale, rate, keep;
};

struct optimizer_kernels {
    void (*adam)(const struct update *update, float first_gain, float second_gain);
    /* Leaves Nesterov's direction in `gradient`. */
    void (*momentum)(const struct update *update);
    /* out = out * keep + in * gain */
    void (*blend)(float *out, const float *in, size_t count, float keep, float gain);
};

#define FIRST_MEMORY 0.9F
#define SECOND_MEMORY 0.99F

ISA_DECLARE(const struct optimizer_kernels, optimizer_kernels);
