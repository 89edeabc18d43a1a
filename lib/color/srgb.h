/* The sRGB transfer curve of IEC 61966-2-1. Values past 1 follow the same power law. */
#pragma once

#include "base/isa.h"
#include "image/image.h"

/* In place on `count` values, which must be followed by room for a vector. NaN stays NaN. */
typedef void curve_fn(float *values, size_t count);
ISA_DECLARE(curve_fn, srgb_decode_run);
ISA_DECLARE(curve_fn, srgb_encode_run);

float srgb_decode(float coded);
float srgb_encode(float light);

/* The light for each sample from 0 to maxval, in memory that lasts for the frame. */
const float *srgb_light_table(int maxval);

/* Encodes pixels in place, all but their alpha. `other`, unless NULL, replaces the sRGB curve. */
void encode_colors(float *light, size_t pixels, const struct image_info *info,
                   void (*other)(float *values, size_t count, float power), float power);

/* Stored pixels as float light, by such a table, and back; alpha gets no curve.
 * srgb_store_light spoils `light`, which must be followed by room for a vector. */
void srgb_load_light(float *light, const void *in, size_t pixels, const struct image_info *info,
                     const float *table);
void srgb_store_light(void *out, float *light, size_t pixels, const struct image_info *info);
