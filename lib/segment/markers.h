/* The marks that a user puts on a picture. */
#pragma once

#include "segment/runs.h"

/* From a mask, a label map or painted strokes. With `apart`, a mask's pieces get a label each. */
struct runs markers_of_image(struct source *image, bool apart);

/* The pixels within `reach` of each point, numbered from 1. Refuses a point outside the picture. */
struct runs markers_of_points(const double (*points)[2], size_t count, int reach,
                              const struct image_info *like);
