/* A picture as linear light, and which of its pixels show the object. */
#pragma once

#include "image/source.h"

struct lit_view {
    int width, height, colors; /* 1 or 3 colours */
    float *light;              /* interleaved; 0 where it is unknown */
    uint8_t *inside;           /* 0 or 1 */
    const char *name;
};

/* 8-bit pictures are decoded as sRGB unless `stored`; deeper ones are taken to be linear.
 * The object is where `mask` and alpha are at least half and the samples are known. With neither
 * of those, and `finds_outline`, a plain surround is left out. Free it with lit_view_free. */
struct lit_view lit_view_load(struct source *picture, struct source *mask, bool stored,
                              bool finds_outline);
void lit_view_free(struct lit_view *view);

static inline size_t lit_pixels(const struct lit_view *view)
{
    return (size_t)view->width * (size_t)view->height;
}

static inline float lit_brightness(const struct lit_view *view, size_t pixel)
{
    const float *light = view->light + pixel * view->colors;
    return view->colors == 1 ? light[0] : (light[0] + light[1] + light[2]) * (1 / 3.0F);
}

/* The brightness that this share of the object's pixels stay under. */
float lit_quantile(const struct lit_view *view, double share);

/* Floats for the frame with the view's size, which are all unknown. */
struct image lit_view_result(const struct lit_view *view, int channels);
