/* A choice of descriptors, each of the same patch about a point, as whole numbers up to 255. */
#pragma once

#include "feature/patch.h"

enum descriptor {
    DESCRIPTOR_SIFT,
    DESCRIPTOR_PATCH,
    DESCRIPTOR_HISTOGRAM,
    DESCRIPTOR_HOG,
    DESCRIPTOR_SHAPE_CONTEXT,
    DESCRIPTOR_NONE
};
extern const char *const descriptor_names[];

enum { DEFAULT_PATCH_SIDE = 8, DEFAULT_HISTOGRAM_BINS = 16, MAX_HISTOGRAM_BINS = 256 };

struct descriptor_settings {
    enum descriptor kind;
    int side; /* of a patch */
    int bins; /* of a histogram */
};

int descriptor_length(const struct descriptor_settings *settings);

/* Of all the levels that patches can use. Takes over the plane. */
struct plane_pyramid patch_pyramid(struct padded_plane plane);

/* Replaces the set's descriptors. An angle that is NaN becomes that of the main gradient.
 * `stretches` has one for each point, or is NULL for round ones. */
void describe_features(struct feature_set *set, const struct plane_pyramid *pyramid,
                       const struct stretch *stretches, const struct descriptor_settings *settings);

/* Writes each point's patch as a grey frame of this side and depth. Angles must be known. */
void write_patches(struct sink *sink, const struct feature_set *set,
                   const struct plane_pyramid *pyramid, const struct stretch *stretches, int side,
                   int depth);
