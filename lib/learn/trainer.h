/* Training a network by gradient descent. A batch is cut into shards, each of which goes forwards
 * and backwards on one thread. See lightpipe-training(7). */
#pragma once

#include "learn/learn.h"
#include "net/net.h"

enum { NO_CLASS = -1 };

/* What to learn. Examples from `count` up to `count + held_out` are only scored. */
struct lesson {
    int count, held_out;
    /* Writes an example as the network's input, normalised, and its class at each place of the
     * output, by rows; NO_CLASS is ignored. Any variation must come from `key`, which is 0 for an
     * example that is held out. Several threads call it at once. */
    void (*fill)(const void *context, int example, uint64_t key, float *input, int *classes);
    const void *context;
    const float *class_weights; /* NULL weighs all alike */
    /* There are no classes: each example is filled twice, and the two outputs must resemble each
     * other more than they do those of other examples. */
    bool paired;
    uint64_t fingerprint; /* of all that `fill` depends on, so that a checkpoint is recognised */
};

/* Start from 0, and chain the calls. */
uint64_t fingerprint_add(uint64_t fingerprint, const void *bytes, size_t count);

/* The multiplications that one picture takes, and the count past which a network is large. */
double network_products(const struct net *net);
#define LARGE_NETWORK 2e8

/* What the options leave open. */
struct training_defaults {
    int epochs, batch;
};

/* Of the held-out places that have a class, or of the held-out views. */
struct training_score {
    long right, count;
};

/* Layers that have no parameters start at random, and the others are tuned gently. The loss is the
 * cross-entropy over the output's channels; a last softmax layer is part of it. Takes --epochs,
 * --batch, --rate, --decay, --freeze, --seed and --checkpoint from the options. On SIGINT, SIGTERM
 * or SIGHUP it saves a checkpoint and ends the program. */
struct training_score train_network(struct net *net, const struct lesson *lesson,
                                    const struct learn_options *options,
                                    struct training_defaults defaults);

/* Writes the model, and then removes the checkpoint. */
void training_write(const struct model *model, const struct learn_options *options,
                    struct output *out);
