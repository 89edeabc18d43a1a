#include "filter/signed_mixing.h"

#include "image/samples.h"

#include <math.h>

struct scaling {
    float gain, offset;
};

static void scale_band(const struct source *self, struct span rows)
{
    struct scaling scaling = *(const struct scaling *)self->state;
    const struct image_info *from = &self->input->info;
    size_t count = row_samples(from), step = from->channels;
    float *values = scratch_alloc(count * sizeof(float)), per_level = 1.0F / (float)from->maxval;
    for (int y = rows.begin; y < rows.end; y++) {
        const void *in = self->input->row[y];
        samples()->to_floats(values, in, count, from->type, scaling.gain * per_level);
        for (size_t i = 0; i < count; i++)
            values[i] += scaling.offset;
        for (size_t i = step - 1; from->alpha && i < count; i += step)
            values[i] = sample_at(in, i, from->type) * per_level;
        store_levels(self->row[y], values, count, &self->info);
    }
}

struct source *scale_colors(struct source *in, double gain, double offset, int depth)
{
    struct scaling scaling = { (float)gain, (float)offset };
    if (scaling.gain == 1 && scaling.offset == 0 && depth == image_depth(&in->info))
        return in;
    return source_new(&(struct stage){ .info = with_depth(in->info, depth),
                                       .input = in,
                                       .run = scale_band,
                                       .state = FRAME_COPY(scaling),
                                       .band_rows = source_band_rows(in) });
}

/* Integers can only be transparent, so all their channels share one measure of what is hidden.
 * Each float sample may be unknown by itself, and gets a measure of its own. */
static bool has_pairs(const struct image_info *info)
{
    return info->type == SAMPLE_FLOAT;
}

ALWAYS_INLINE void hide_transparent(float *pixels, size_t width, size_t channels)
{
    for (size_t x = 0; x < width; x++, pixels += channels) {
        float alpha = pixels[channels - 1];
        for (size_t c = 0; c < channels; c++)
            pixels[c] = c < channels - 1 ? pixels[c] * alpha : 1 - alpha;
    }
}

static void hide_unknown(float *pairs, const float *in, const struct image_info *info)
{
    for (int x = 0; x < info->width; x++, in += info->channels) {
        float alpha = info->alpha ? in[info->channels - 1] : 1;
        for (int c = 0; c < info->channels; c++, pairs += 2) {
            float shown = in[c] * alpha;
            pairs[0] = isnan(shown) ? 0 : shown;
            pairs[1] = isnan(shown) ? 1 : 1 - alpha;
        }
    }
}

static void enter_band(const struct source *self, struct span rows)
{
    const struct image_info *from = &self->input->info;
    for (int y = rows.begin; y < rows.end; y++) {
        float *out = (float *)self->row[y];
        if (has_pairs(from)) {
            hide_unknown(out, (const float *)self->input->row[y], from);
            continue;
        }
        load_levels(out, self->input->row[y], row_samples(from), from);
        if (from->channels == 4)
            hide_transparent(out, from->width, 4);
        else
            hide_transparent(out, from->width, 2);
    }
}

ALWAYS_INLINE void stand_in(float *restrict own, const float *sums, size_t width, size_t channels,
                            float offset)
{
    for (size_t x = 0; x < width; x++, own += channels, sums += channels)
        for (size_t c = 0; c < channels; c++)
            own[c] = c < channels - 1 ? sums[c] + own[c] * sums[channels - 1] + offset : own[c];
}

static void stand_in_by_pairs(float *restrict own, const float *pairs,
                              const struct image_info *info, float offset)
{
    for (int x = 0; x < info->width; x++)
        for (int c = 0; c < info->channels; c++, own++, pairs += 2)
            if (c < color_channels(info))
                *own = pairs[0] + *own * pairs[1] + offset;
}

/* The inputs are the original, the plain filter if it may do, and the filter of what is hidden. */
static void leave_band(const struct source *self, struct span rows)
{
    const struct image_info *from = &self->input->info;
    const struct source *hidden = self->inputs[self->input_count - 1];
    float offset = *(const float *)self->state;
    size_t count = row_samples(from);
    float *values = scratch_alloc(count * sizeof(float));
    int y = rows.begin;
    for (; !from->alpha && y < rows.end; y++) {
        const float *plain = (const float *)self->inputs[1]->row[y];
        const float *own = (const float *)self->input->row[y];
        int unknown = 0;
        for (size_t i = 0; i < count; i++) {
            values[i] = plain[i] + offset;
            unknown |= isunordered(plain[i], own[i]);
        }
        if (unknown) {
            source_fetch_optional(self, rows);
            break;
        }
        store_levels(self->row[y], values, count, &self->info);
    }
    for (; y < rows.end; y++) {
        const float *sums = (const float *)hidden->row[y];
        load_levels(values, self->input->row[y], count, from);
        if (has_pairs(from))
            stand_in_by_pairs(values, sums, from, offset);
        else if (from->channels == 4)
            stand_in(values, sums, from->width, 4, offset);
        else
            stand_in(values, sums, from->width, 2, offset);
        store_levels(self->row[y], values, count, &self->info);
    }
}

struct source *mix_signed(struct source *in, double offset, int depth, mix_fn *filter,
                          const void *context)
{
    struct image_info info = with_depth(mixed_info(in), depth);
    if (!has_pairs(&in->info) && !in->info.alpha) {
        struct source *out = filter(in, offset ? DEPTH_FLOAT : depth, context);
        out = scale_colors(out, 1, offset, depth);
        out->info = info;
        return out;
    }
    struct image_info entered = with_depth(in->info, DEPTH_FLOAT);
    entered.channels *= 1 + has_pairs(&in->info);
    entered.alpha = false;
    struct source *hidden =
        source_new(&(struct stage){ .info = entered,
                                    .input = in,
                                    .run = enter_band,
                                    .band_rows = (int)((64 << 10) / row_bytes(&entered)) + 1 });
    struct source *inputs[3] = { in };
    int count = 1;
    if (!in->info.alpha)
        inputs[count++] = filter(in, DEPTH_FLOAT, context);
    inputs[count++] = filter(hidden, DEPTH_FLOAT, context);
    float level = (float)offset;
    return source_new(&(struct stage){ .info = info,
                                       .inputs = inputs,
                                       .input_count = count,
                                       .optional_inputs = !in->info.alpha,
                                       .run = leave_band,
                                       .state = FRAME_COPY(level),
                                       .band_rows = source_band_rows(inputs[1]) });
}
