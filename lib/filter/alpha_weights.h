/* For NAME.simd.c files: colour is weighted by alpha while pixels mix. */
#pragma once

#include "base/common.h"
#include "image/image.h"

ALWAYS_INLINE void weigh_colors(float *values, size_t pixels, size_t channels, bool divide)
{
    const float least_alpha = 1e-7F;
    for (size_t i = 0; i < pixels; i++, values += channels) {
        float alpha = values[channels - 1];
        float factor = !divide ? alpha : alpha < least_alpha ? 0 : 1 / alpha;
        for (size_t c = 0; c < channels; c++)
            values[c] *= c < channels - 1 ? factor : 1;
    }
}

/* In place, on interleaved floats. An image without alpha is left as it is. */
ALWAYS_INLINE void weigh_by_alpha(float *values, size_t pixels, const struct image_info *info,
                                  bool undo)
{
    if (info->alpha && info->channels == 4)
        weigh_colors(values, pixels, 4, undo);
    else if (info->alpha && info->channels == 2)
        weigh_colors(values, pixels, 2, undo);
    else if (info->alpha)
        weigh_colors(values, pixels, info->channels, undo);
}
