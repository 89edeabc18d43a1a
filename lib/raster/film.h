/* Private to lib/raster: from summed light to stored pixels. */
#pragma once

#include "raster/pipeline.h"

/* One tile row of premultiplied background light. */
void fill_with_background(float *row, const struct render_settings *settings, size_t channels);

/* `light` is linear and premultiplied. It is spoilt, and must be followed by room for a vector. */
void develop_pixels(void *out, float *light, size_t pixels, const struct image_info *info);
