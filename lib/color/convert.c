#include "color/convert.h"

#include "base/fail.h"
#include "color/srgb.h"
#include "image/samples.h"

#include <math.h>

/* Division, so that a level is exactly v / maxval, as other programs compute it. */
static void divide_by(float *values, size_t count, float divisor)
{
    for (size_t i = 0; i < count; i++)
        values[i] /= divisor;
}

/* In doubles, which keep v * new / old from rounding to the wrong side of a half. */
static void rescale(float *values, size_t count, int from_maxval, int to_maxval)
{
    double ratio = (double)to_maxval / from_maxval;
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(int32_t)(values[i] * ratio + 0.5000001);
}

static size_t count_unfit(const float *values, size_t count, int unit, int maxval)
{
    return samples()->count_outside(values, count, -0.5F / (float)unit,
                                    ((float)maxval + 0.5F) / (float)unit);
}

bool fits_samples(const float *values, size_t count, int unit, int maxval)
{
    return !count_unfit(values, count, unit, maxval);
}

void warn_if_clipped(const float *levels, size_t count, int maxval)
{
    size_t unfit = count_unfit(levels, count, maxval, maxval);
    size_t unknown = unfit ? samples()->count_outside(levels, count, -INFINITY, INFINITY) : 0;
    if (unknown)
        WARN_ONCE("unknown values become 0; a float format (pfm, npy) keeps them");
    if (unfit > unknown)
        WARN_ONCE("values outside 0 to 1 are clipped; a float format (pfm, npy) keeps them");
}

static void change_depth(const struct source *self, struct span rows)
{
    const struct image_info *from = &self->input->info, *to = &self->info;
    size_t count = row_samples(to);
    float *values = scratch_alloc(count * sizeof(float));
    for (int y = rows.begin; y < rows.end; y++) {
        const void *in = self->input->row[y];
        if (from->type == SAMPLE_FLOAT && from->kind != KIND_LABELS) {
            warn_if_clipped(in, count, to->maxval);
            if (from->kind == KIND_RADIANCE)
                srgb_store_light(self->row[y], memcpy(values, in, row_bytes(from)), to->width, to);
            else
                store_levels(self->row[y], in, count, to);
            continue;
        }
        samples()->to_floats(values, in, count, from->type, 1);
        if (from->kind == KIND_LABELS) {
            if (to->type != SAMPLE_FLOAT &&
                samples()->count_outside(values, count, 0, (float)to->maxval))
                fail("labels do not fit 0 to %d and are never rescaled; use -f npy", to->maxval);
        } else if (to->type == SAMPLE_FLOAT) {
            divide_by(values, count, (float)from->maxval);
        } else {
            rescale(values, count, from->maxval, to->maxval);
        }
        samples()->from_floats(self->row[y], values, count, to->type, 1, to->maxval);
    }
}

static void bytes_to_bits(const struct source *self, struct span rows)
{
    for (int y = rows.begin; y < rows.end; y++) {
        const uint8_t *in = self->input->row[y];
        uint8_t *restrict out = self->row[y];
        for (size_t i = 0, count = row_samples(&self->info); i < count; i++)
            out[i] = in[i] > UINT8_MAX / 2;
    }
}

struct source *convert_depth(struct source *in, int depth)
{
    if (depth == image_depth(&in->info))
        return in;
    struct image_info info = with_depth(in->info, depth);
    if (info.kind == KIND_RADIANCE)
        info.kind = KIND_PICTURE;
    bool to_bits = depth == 1 && in->info.maxval == UINT8_MAX && info.kind != KIND_LABELS;
    return source_new(&(struct stage){
        .info = info, .input = in, .run = to_bits ? bytes_to_bits : change_depth });
}

/* Pixels are copied as stored; constant arguments let each layout vectorise. */
ALWAYS_INLINE void arrange_row(uint8_t *restrict out, const uint8_t *restrict in, size_t width,
                               size_t in_step, size_t in_colors, size_t out_step, size_t out_colors,
                               size_t size)
{
    for (size_t x = 0; x < width; x++)
        for (size_t c = 0; c < out_colors; c++)
            memcpy(out + (x * out_step + c) * size,
                   in + (x * in_step + (in_colors == 1 ? 0 : c)) * size, size);
}

ALWAYS_INLINE void arrange_pixels(const struct source *self, int y, const uint8_t *colors,
                                  size_t in_step, size_t in_colors, const void *opaque,
                                  enum sample_type type)
{
    const struct image_info *from = &self->input->info, *to = &self->info;
    size_t width = to->width, step = to->channels, size = sample_bytes(type);
    uint8_t *out = self->row[y];
    if (in_step == 1 && step == 3)
        arrange_row(out, colors, width, 1, 1, 3, 3, size);
    else if (in_colors == 3)
        arrange_row(out, colors, width, in_step, 3, step, 3, size);
    else
        arrange_row(out, colors, width, in_step, 1, step, color_channels(to), size);
    if (!to->alpha)
        return;
    const uint8_t *alpha = from->alpha ? self->input->row[y] + (from->channels - 1) * size : opaque;
    arrange_row(out + (step - 1) * size, alpha, width, from->alpha ? from->channels : 0, 1, step, 1,
                size);
}

static void change_channels(const struct source *self, struct span rows)
{
    const struct image_info *from = &self->input->info, *to = &self->info;
    size_t width = to->width;
    float *luma = scratch_alloc(width * sizeof(float)), one = 1;
    uint8_t *gray = scratch_alloc(width * sizeof(float)), *opaque = scratch_alloc(sizeof(float));
    store_levels(opaque, &one, 1, to);
    for (int y = rows.begin; y < rows.end; y++) {
        const uint8_t *in = self->input->row[y];
        if (color_channels(from) <= color_channels(to)) {
            FOR_SAMPLE_TYPE(to->type, arrange_pixels, self, y, in, from->channels,
                            color_channels(from), opaque);
            continue;
        }
        samples()->to_gray(luma, in, width, from, 1);
        samples()->from_floats(to->alpha ? gray : self->row[y], luma, width, to->type, 1,
                               to->maxval);
        if (to->alpha)
            FOR_SAMPLE_TYPE(to->type, arrange_pixels, self, y, gray, 1, 1, opaque);
    }
}

struct source *convert_channels(struct source *in, int colors, bool alpha)
{
    struct image_info info = in->info;
    int had = color_channels(&info);
    if (had == colors && info.alpha == alpha)
        return in;
    if (had != 1 && had != 3)
        fail("%s of %d channels has no grey or RGB form; -f npy keeps it",
             info.kind == KIND_FLOW ? "flow" : "data", had);
    info.channels = colors + alpha;
    info.alpha = alpha;
    info.bitmap = false;
    return source_new(&(struct stage){ .info = info, .input = in, .run = change_channels });
}

static void decode_light(const struct source *self, struct span rows)
{
    for (int y = rows.begin; y < rows.end; y++)
        srgb_load_light((float *)self->row[y], self->input->row[y], self->info.width,
                        &self->input->info, self->state);
}

struct source *convert_to_light(struct source *in)
{
    if (!is_srgb_picture(&in->info))
        return convert_depth(in, DEPTH_FLOAT);
    struct image_info info = with_depth(in->info, DEPTH_FLOAT);
    info.kind = KIND_RADIANCE;
    void *table = (void *)srgb_light_table(in->info.maxval);
    return source_new(
        &(struct stage){ .info = info, .input = in, .run = decode_light, .state = table });
}
