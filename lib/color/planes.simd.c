#include "color/planes.h"
#include "base/prefetch.h"
#include "image/channels.h"
#include "image/samples.h"

ALWAYS_INLINE int plane_of(const struct image_info *info, int channel)
{
    return channel < color_channels(info) ? channel : ALPHA_PLANE;
}

ALWAYS_INLINE void look_up(struct planes *restrict planes, const void *restrict in,
                           const struct image_info *info, const float *restrict table,
                           enum sample_type type)
{
    size_t pixels = planes->pixels, channels = info->channels;
    for (size_t c = 0; c < channels; c++) {
        int plane = plane_of(info, (int)c);
        float *restrict out = (float *)planes->at[plane];
        if (plane != ALPHA_PLANE)
            UNROLLED_FOR (size_t x = 0; x < pixels; x++)
                out[x] = table[type == SAMPLE_U8 ? ((const uint8_t *)in)[x * channels + c]
                                                 : ((const uint16_t *)in)[x * channels + c]];
        else
            for (size_t x = 0; x < pixels; x++)
                out[x] = sample_at(in, x * channels + c, type) / (float)info->maxval;
    }
}

/* The commonest case of all, in one pass. */
static void look_up_rgb(struct planes *restrict planes, const uint8_t *restrict in,
                        const float *restrict table)
{
    for (int i = 0, end = planes->vectors; i < end; i++, in += 3 * LANES) {
        prefetch_next_page(in);
        UNROLLED_FOR (int c = 0; c < 3; c++) {
            vfloat v;
            UNROLLED_FOR (int lane = 0; lane < LANES; lane++)
                v[lane] = table[in[3 * lane + c]];
            planes->at[c][i] = v;
        }
    }
}

void PER_ISA(planes_load)(struct planes *planes, const uint8_t *row, int x,
                          const struct image_info *info, const float *table)
{
    int channels = info->channels;
    const uint8_t *in = row + (size_t)x * channels * sample_bytes(info->type);
    planes->pixels = MIN(info->width - x, PLANE_PIXELS);
    planes->vectors = divide_up(planes->pixels, LANES);
    if (!table || info->type == SAMPLE_FLOAT) {
        PER_ISA(channel_kernels)
            .split((float *)planes->at, PLANE_PIXELS, in, planes->pixels, channels, info->type,
                   info->maxval);
        if (info->alpha)
            memmove(planes->at[ALPHA_PLANE], planes->at[channels - 1], sizeof *planes->at);
    } else if (info->maxval == UINT8_MAX && channels == 3) {
        look_up_rgb(planes, in, table);
    } else if (info->type == SAMPLE_U8) {
        look_up(planes, in, info, table, SAMPLE_U8);
    } else {
        look_up(planes, in, info, table, SAMPLE_U16);
    }
}

void PER_ISA(planes_store)(uint8_t *row, int x, const struct planes *planes,
                           const struct image_info *info)
{
    int channels = MIN(info->channels, ALPHA_PLANE + 1);
    const float *in[ALPHA_PLANE + 1];
    for (int c = 0; c < channels; c++)
        in[c] = (const float *)planes->at[plane_of(info, c)];
    PER_ISA(channel_kernels)
        .join(row + sample_bytes(info->type) * channels * x, in, planes->pixels, channels,
              info->type, info->maxval, info->maxval);
}
