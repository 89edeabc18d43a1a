/* Private to paint.simd.c: putting a colour on the pixels of a row. */
#pragma once

#include "base/simd.h"
#include "draw/shapes.h"
#include "image/background.h"
#include "image/samples.h"

struct brush {
    const struct image_info *info;
    uint8_t *row;
    float value[4], opacity; /* the colour in stored units */
    bool aliased;
    float *coverage;        /* by x; all zero between rows */
    struct span *pieces;    /* of this row, where `coverage` was written */
    struct segment *nearby; /* the shape's segments that come near the band */
};

ALWAYS_INLINE void put_sample(uint8_t *row, size_t index, float value, enum sample_type type)
{
    if (type == SAMPLE_U8)
        row[index] = (uint8_t)(int)(value + 0.5F);
    else if (type == SAMPLE_U16)
        ((uint16_t *)row)[index] = (uint16_t)(int)(value + 0.5F);
    else
        ((float *)row)[index] = value;
}

/* Straight alpha over straight alpha. `step` is 0 for one coverage throughout. */
ALWAYS_INLINE void blend_pixels(const struct brush *brush, struct span xs, const float *coverage,
                                size_t step, size_t colors, bool alpha, enum sample_type type)
{
    uint8_t *restrict row = brush->row;
    float opacity = brush->opacity, maxval = (float)brush->info->maxval, value[3];
    memcpy(value, brush->value, sizeof value);
    for (size_t x = xs.begin; x < (size_t)xs.end; x++, coverage += step) {
        size_t at = x * (colors + alpha);
        float share = *coverage * opacity;
        if ((alpha || type == SAMPLE_FLOAT) && !(share > 0))
            continue;
        if (alpha) {
            float beneath = sample_at(row, at + colors, type) / maxval;
            float total = share + (beneath > 0 ? beneath : 0) * (1 - share);
            put_sample(row, at + colors, total * maxval, type);
            share /= total;
        }
        UNROLLED_FOR (size_t c = 0; c < colors; c++) {
            float old = sample_at(row, at + c, type);
            if (type == SAMPLE_FLOAT)
                put_sample(row, at + c, (isnan(old) ? 0 : old) * (1 - share) + value[c] * share,
                           type);
            else
                put_sample(row, at + c, old + (value[c] - old) * share, type);
        }
    }
}

ALWAYS_INLINE void blend(const struct brush *brush, struct span xs, const float *coverage,
                         size_t step)
{
    const struct image_info *info = brush->info;
    if (info->channels == 3)
        FOR_SAMPLE_TYPE(info->type, blend_pixels, brush, xs, coverage, step, 3, false);
    else if (info->channels == 1)
        FOR_SAMPLE_TYPE(info->type, blend_pixels, brush, xs, coverage, step, 1, false);
    else
        FOR_SAMPLE_TYPE(info->type, blend_pixels, brush, xs, coverage, step, info->channels - 1,
                        true);
}

/* Paints by brush->coverage, and clears that. */
static inline void paint_covered(const struct brush *brush, struct span xs)
{
    blend(brush, xs, brush->coverage + xs.begin, 1);
    for (int x = xs.begin; x < xs.end; x += LANES)
        vstore(brush->coverage + x,
               vselect(LANE_INDEX + x < xs.end, vsplat(0), vload(brush->coverage + x)));
}

static inline void paint_run(const struct brush *brush, struct span xs, float coverage)
{
    enum { SEED = 8 };
    if (xs.begin >= xs.end || coverage < 1e-4F)
        return;
    coverage = coverage > 1 - 1e-4F ? 1 : coverage;
    bool repeats = coverage * brush->opacity == 1 && xs.end - xs.begin > SEED;
    blend(brush, (struct span){ xs.begin, repeats ? xs.begin + SEED : xs.end }, &coverage, 0);
    size_t size = brush->info->channels * sample_bytes(brush->info->type);
    if (repeats)
        repeat_bytes(brush->row + xs.begin * size, SEED * size, (xs.end - xs.begin) * size);
}

static inline void dip(struct brush *brush, const struct pen *pen)
{
    const struct image_info *info = brush->info;
    bool discrete = info->kind == KIND_LABELS || info->kind == KIND_MASK || image_depth(info) == 1;
    brush->aliased = pen->aliased || discrete;
    brush->opacity = discrete ? 1 : MIN(pen->color[3], 1);
    levels_of_color(brush->value, pen->color, info);
    for (int c = 0; c < 3 && info->type != SAMPLE_FLOAT; c++) {
        float level = info->kind == KIND_MASK ? roundf(brush->value[c]) : brush->value[c];
        brush->value[c] = floorf(CLAMP(level, 0, 1) * (float)info->maxval + 0.5F);
    }
}
