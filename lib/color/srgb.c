#include "color/srgb.h"

#include "image/samples.h"
#include "image/source.h"

static float apply_to_one(curve_fn *curve, float value)
{
    float run[MAX_LANES] = { value };
    curve(run, 1);
    return run[0];
}

float srgb_decode(float coded)
{
    return apply_to_one(ISA_PICK(srgb_decode_run), coded);
}

float srgb_encode(float light)
{
    return apply_to_one(ISA_PICK(srgb_encode_run), light);
}

const float *srgb_light_table(int maxval)
{
    float *table = frame_alloc((size_t)(maxval + 1) * sizeof(float));
    for (int i = 0; i <= maxval; i++)
        table[i] = (float)i / (float)maxval;
    ISA_PICK(srgb_decode_run)(table, (size_t)maxval + 1);
    return table;
}

void srgb_load_light(float *light, const void *in, size_t pixels, const struct image_info *info,
                     const float *table)
{
    size_t step = info->channels, count = pixels * step;
    float scale = 1.0F / (float)info->maxval;
    samples()->look_up(light, in, count, info->type, table);
    if (info->alpha)
        for (size_t i = step - 1; i < count; i += step)
            light[i] = sample_at(in, i, info->type) * scale;
}

void encode_colors(float *light, size_t pixels, const struct image_info *info,
                   void (*other)(float *values, size_t count, float power), float power)
{
    enum { BATCH = 256 }; /* pixels; a multiple of every vector, so the curve stays inside it */
    size_t step = info->channels;
    for (size_t first = 0; first < pixels; first += BATCH) {
        size_t count = MIN(pixels - first, (size_t)BATCH), alphas = info->alpha ? count : 0;
        float *batch = light + first * step, alpha[BATCH];
        for (size_t i = 0; i < alphas; i++)
            alpha[i] = batch[i * step + step - 1];
        if (other)
            other(batch, count * step, power);
        else
            ISA_PICK(srgb_encode_run)(batch, count * step);
        for (size_t i = 0; i < alphas; i++)
            batch[i * step + step - 1] = alpha[i];
    }
}

void srgb_store_light(void *out, float *light, size_t pixels, const struct image_info *info)
{
    encode_colors(light, pixels, info, NULL, 0);
    store_levels(out, light, pixels * info->channels, info);
}
