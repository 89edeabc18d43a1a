/* Private to quantize.c.
 *
 * A sample becomes its position in the list of levels, such as 2.25 for a quarter of the way from
 * level 2 to level 3. Rounding and every dither then deal in whole numbers, whatever the levels. */
#pragma once

#include "base/isa.h"
#include "color/palette_grid.h"
#include "filter/quantize.h"

struct quantize_plan {
    struct dithering dithering;
    const float *thresholds; /* a cell of them, from 0 to 1 */
    float *errors;           /* for diffusion: the last three rows', each with a margin */

    /* Even levels: */
    float low, step;
    int count;
    bool truncates;

    /* Or else a list for each colour channel: */
    const struct levels *levels;
    const float *positions; /* for integers: by channel and then by sample */

    /* Or else: */
    const struct palette *palette;
    struct palette mixed; /* its colours as they are compared: as light, if `light_table` */
    struct palette_grid grid;
    const float *light_table;
    const float *spreads; /* by colour: how far a threshold may move a pixel along the grey axis */
};

static inline size_t error_margin(const struct image_info *info)
{
    return 2 * (size_t)info->channels + 4;
}

static inline size_t error_stride(const struct image_info *info)
{
    return row_samples(info) + 2 * error_margin(info);
}

/* Of a value among rising levels. NaN gives 0. */
static inline float position_among(const struct levels *levels, float value)
{
    const float *values = levels->values, *below = values;
    if (!(value > values[0]))
        return 0;
    if (value >= values[levels->count - 1])
        return (float)(levels->count - 1);
    for (int left = levels->count - 1; left > 1; left -= left / 2)
        below += below[left / 2] <= value ? left / 2 : 0;
    return (float)(below - values) + (value - below[0]) / (below[1] - below[0]);
}

ISA_DECLARE(band_fn, quantize_band);
