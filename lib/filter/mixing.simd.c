#include "base/simd.h"
#include "color/srgb.h"
#include "color/srgb_bytes.h"
#include "filter/alpha_weights.h"
#include "filter/mixing_bands.h"
#include "image/samples.h"

static const float LEAST_KNOWN = 1e-7F;

static void make_pairs(float *restrict pairs, const float *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        pairs[2 * i] = isnan(values[i]) ? 0 : values[i];
        pairs[2 * i + 1] = isnan(values[i]) ? 1 : 0;
    }
}

void PER_ISA(mixing_enter_band)(const struct source *self, struct span rows)
{
    const struct mixing *mixing = self->state;
    const struct image_info *from = &self->input->info;
    size_t count = row_samples(from);
    float *spare = mixing->paired && from->alpha ? scratch_alloc(count * sizeof(float)) : NULL;
    for (int y = rows.begin; y < rows.end; y++) {
        void *in = self->input->row[y];
        float *out = (float *)self->row[y], *values = spare ? spare : mixing->paired ? in : out;
        if (mixing->light_table)
            srgb_load_light(values, in, from->width, from, mixing->light_table);
        else if (values != in)
            load_levels(values, in, count, from);
        weigh_by_alpha(values, from->width, from, false);
        if (mixing->paired)
            make_pairs(out, values, count);
    }
}

static void resolve_pairs(float *restrict values, const float *pairs, const float *original,
                          size_t count)
{
    if (original)
        for (size_t i = 0; i < count; i++) {
            float known = 1 - pairs[2 * i + 1];
            float mixed = pairs[2 * i] / known;
            values[i] = (isnan(original[i]) | (known < LEAST_KNOWN)) ? original[i] : mixed;
        }
    else
        for (size_t i = 0; i < count; i++) {
            float known = 1 - pairs[2 * i + 1];
            float mixed = pairs[2 * i] / known;
            values[i] = known < 0.499F ? NAN : mixed;
        }
}

/* Returns whether any value is NaN. */
static bool copy_values(float *restrict to, const float *from, size_t count)
{
    int unknown = 0;
    for (size_t i = 0; i < count; i++) {
        to[i] = from[i];
        unknown |= from[i] != from[i];
    }
    return unknown;
}

void PER_ISA(mixing_leave_band)(const struct source *self, struct span rows)
{
    const struct mixing *mixing = self->state;
    const struct image_info *to = &self->info;
    size_t count = row_samples(to);
    float *spare =
        to->type == SAMPLE_FLOAT ? NULL : scratch_zeros((count + 4 * LANES) * sizeof(float));
    bool by_pairs = false, plain_bytes = to->maxval == UINT8_MAX && !to->alpha;
    for (int y = rows.begin; y < rows.end; y++) {
        float *values = spare ? spare : (float *)self->row[y];
        if (!by_pairs && copy_values(values, (const float *)self->input->row[y], count) &&
            mixing->paired) {
            source_fetch_optional(self, rows);
            by_pairs = true;
        }
        if (by_pairs)
            resolve_pairs(values, (const float *)self->inputs[FROM_PAIRS]->row[y],
                          self->input_count > FROM_ORIGINAL
                              ? (const float *)self->inputs[FROM_ORIGINAL]->row[y]
                              : NULL,
                          count);
        weigh_by_alpha(values, to->width, to, true);
        if (mixing->light_table && plain_bytes)
            srgb_light_to_bytes(self->row[y], values, count);
        else if (mixing->light_table)
            srgb_store_light(self->row[y], values, to->width, to);
        else if (spare)
            store_levels(self->row[y], values, count, to);
    }
}
