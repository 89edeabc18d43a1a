/* A layer of a network as the descriptor of a point's patch. */
#pragma once

#include "feature/patch.h"

struct net_descriptor_settings {
    const char *model_path;
    const char *layer; /* NULL is the model's own choice, or else one that suits matching */
    int side;          /* of the patch in pixels; 0 suits the network */
};

struct net_descriptor;

struct net_descriptor *net_descriptor_open(const struct net_descriptor_settings *settings);
void net_descriptor_free(struct net_descriptor *descriptor);
int net_descriptor_length(const struct net_descriptor *descriptor);

/* Replaces the set's descriptors by whole numbers. An angle that is NaN is found first. */
void describe_by_net(struct feature_set *set, const struct plane_pyramid *pyramid,
                     const struct net_descriptor *descriptor);

/* To mean 0 and deviation 1, or less where there is hardly any contrast. */
void standardize_patch(float *levels, size_t count);
