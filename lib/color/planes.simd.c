#include "color/planes.h"
#include "image/samples.h"

/* Byte shuffles within each 16 bytes, which hold four RGB pixels and four bytes more. */
#if defined(__clang__) || __GNUC__ >= 12
#define SHUFFLE_BYTES(v, order) __builtin_shufflevector(v, v, EACH_QUAD(order, 0))
#else
#define SHUFFLE_BYTES(v, order) __builtin_shuffle(v, (vu8){ EACH_QUAD(order, 0) })
#endif
#define SPREAD(quad, unused)                                                    \
    QUAD_INDICES(4 * (quad), 0, 1, 2, 2), QUAD_INDICES(4 * (quad), 3, 4, 5, 5), \
        QUAD_INDICES(4 * (quad), 6, 7, 8, 8), QUAD_INDICES(4 * (quad), 9, 10, 11, 11)
#define SQUEEZE(quad, unused)                                                   \
    QUAD_INDICES(4 * (quad), 0, 1, 2, 4), QUAD_INDICES(4 * (quad), 5, 6, 8, 9), \
        QUAD_INDICES(4 * (quad), 10, 12, 13, 14), QUAD_INDICES(4 * (quad), 0, 0, 0, 0)

ALWAYS_INLINE int plane_of(const struct image_info *info, int channel)
{
    return channel < color_channels(info) ? channel : ALPHA_PLANE;
}

/* Each lane takes the three or four bytes of one pixel. */
ALWAYS_INLINE void load_bytes(struct planes *planes, const uint8_t *in,
                              const struct image_info *info, int channels)
{
    float scale = 1.0F / (float)info->maxval;
    int fourth = plane_of(info, 3);
    for (int i = 0, end = planes->vectors; i < end; i++, in += channels * LANES) {
        const float *quads[LANES / 4];
        UNROLLED_FOR (int quad = 0; quad < LANES / 4; quad++)
            quads[quad] = (const void *)(in + 4 * channels * quad);
        vu8 bytes = (vu8)vload_quads(quads, 1);
        vint pixels = (vint)(channels == 3 ? SHUFFLE_BYTES(bytes, SPREAD) : bytes);
        UNROLLED_FOR (int c = 0; c < channels; c++)
            planes->at[c < 3 ? c : fourth][i] = vto_float(pixels >> 8 * c & UINT8_MAX) * scale;
    }
}

ALWAYS_INLINE void load_samples(struct planes *restrict planes, const void *restrict in,
                                const struct image_info *info, const float *restrict table,
                                size_t channels, enum sample_type type)
{
    float scale = 1.0F / (float)info->maxval;
    size_t pixels = planes->pixels;
    for (size_t c = 0; c < channels; c++) {
        int plane = plane_of(info, (int)c);
        float *restrict out = (float *)planes->at[plane];
        if (table && plane != ALPHA_PLANE && type != SAMPLE_FLOAT)
            UNROLLED_FOR (size_t x = 0; x < pixels; x++)
                out[x] = table[type == SAMPLE_U8 ? ((const uint8_t *)in)[x * channels + c]
                                                 : ((const uint16_t *)in)[x * channels + c]];
        else
            for (size_t x = 0; x < pixels; x++)
                out[x] = sample_at(in, x * channels + c, type) * scale;
    }
}

/* The commonest case of all, in one pass. */
static void look_up_rgb(struct planes *restrict planes, const uint8_t *restrict in,
                        const float *restrict table)
{
    for (int i = 0, end = planes->vectors; i < end; i++, in += 3 * LANES) {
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
    bool plain_bytes = info->type == SAMPLE_U8 && !table;
    planes->pixels = MIN(info->width - x, PLANE_PIXELS);
    planes->vectors = divide_up(planes->pixels, LANES);
    if (channels == 1 && !table)
        load_levels((float *)planes->at[0], in, planes->pixels, info);
    else if (plain_bytes && channels == 3)
        load_bytes(planes, in, info, 3);
    else if (plain_bytes && channels == 4)
        load_bytes(planes, in, info, 4);
    else if (info->maxval == UINT8_MAX && channels == 3)
        look_up_rgb(planes, in, table);
    else if (channels == 3)
        FOR_SAMPLE_TYPE(info->type, load_samples, planes, in, info, table, 3);
    else
        FOR_SAMPLE_TYPE(info->type, load_samples, planes, in, info, table, channels);
}

ALWAYS_INLINE void store_bytes(uint8_t *out, const struct planes *planes,
                               const struct image_info *info, int channels)
{
    typedef uint32_t vword __attribute__((vector_size(VECTOR_BYTES)));
    float packed[PLANE_PIXELS], maxval = (float)info->maxval;
    int fourth = plane_of(info, 3);
    for (int i = 0, end = planes->vectors; i < end; i++) {
        vword pixels = { 0 };
        UNROLLED_FOR (int c = 0; c < channels; c++) {
            vfloat level = vclamp(planes->at[c < 3 ? c : fourth][i], 0, 1);
            pixels |= (vword)vtruncate(level * maxval + 0.5F) << 8 * c;
        }
        vu8 bytes = (vu8)pixels;
        vstore_quads(packed + i * channels * LANES / 4, channels,
                     (vfloat)(channels == 3 ? SHUFFLE_BYTES(bytes, SQUEEZE) : bytes));
    }
    memcpy(out, packed, (size_t)planes->pixels * channels);
}

ALWAYS_INLINE void interleave(float *restrict out, const struct planes *restrict planes,
                              const struct image_info *info, size_t channels)
{
    const float *in[ALPHA_PLANE + 1];
    for (size_t c = 0; c < channels; c++)
        in[c] = (const float *)planes->at[plane_of(info, (int)c)];
    for (size_t x = 0, end = planes->pixels; x < end; x++)
        for (size_t c = 0; c < channels; c++)
            out[x * channels + c] = in[c][x];
}

void PER_ISA(planes_store)(uint8_t *row, int x, const struct planes *planes,
                           const struct image_info *info)
{
    size_t channels = MIN(info->channels, ALPHA_PLANE + 1);
    uint8_t *out = row + x * channels * sample_bytes(info->type);
    float buffer[(ALPHA_PLANE + 1) * PLANE_PIXELS];
    float *levels = info->type == SAMPLE_FLOAT ? (float *)out : buffer;
    if (channels == 1) {
        store_levels(out, (const float *)planes->at[0], planes->pixels, info);
    } else if (info->type == SAMPLE_U8 && channels == 3) {
        store_bytes(out, planes, info, 3);
    } else if (info->type == SAMPLE_U8 && channels == 4) {
        store_bytes(out, planes, info, 4);
    } else {
        if (channels == 3)
            interleave(levels, planes, info, 3);
        else
            interleave(levels, planes, info, channels);
        if (levels == buffer)
            store_levels(out, levels, planes->pixels * channels, info);
    }
}
