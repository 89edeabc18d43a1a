/* The exact Euclidean distance transform. Its cost does not grow with the distances. */
#pragma once

#include "image/source.h"

/* Each takes one channel of bytes, and keeps it whole. */

/* Floats: how far each pixel is from the nearest that is 0, or with `to_objects` that is not.
 * They are unknown if there is no such pixel. */
struct source *distance_map(struct source *mask, bool to_objects);

/* A mask grown or shrunk by a disc. Its objects keep the level `maxval`. */
struct source *offset_mask(struct source *mask, int radius, bool grow);

/* For each pixel, the one of `values` at the nearest pixel that is not 0 in the mask. */
struct source *nearest_values(struct source *mask, struct source *values);
