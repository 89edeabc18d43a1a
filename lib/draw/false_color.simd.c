#include "base/simd.h"
#include "base/simd_bytes.h"
#include "base/simd_math.h"
#include "draw/false_color_bands.h"
#include "image/samples.h"

enum { CHUNK = 1024 }; /* pixels that stay in the first cache between steps */

/* From levels. */
ALWAYS_INLINE vint pack(vfloat red, vfloat green, vfloat blue)
{
    return vtruncate(red * 255 + 0.5F) | vtruncate(green * 255 + 0.5F) << 8 |
           vtruncate(blue * 255 + 0.5F) << 16;
}

/* The fraction of label * step, where `step` is a part of 2^32. */
ALWAYS_INLINE vfloat recur(vint label, uint32_t step)
{
    typedef uint32_t vunsigned __attribute__((vector_size(VECTOR_BYTES)));
    return vto_float((vint)((vunsigned)label * step >> 8)) * 0x1p-24F;
}

/* Hues a golden angle apart; saturation and brightness step by other irrationals. */
ALWAYS_INLINE vint color_of_label(vfloat value)
{
    vint label = vtruncate(vclamp(vabs(value), 0, 0x1p30F));
    label = vselect_int(value < 0, -label, label);
    vfloat hue = 6 * recur(label - 1, 0x9E3779B9), bright = 1 - 0.3F * recur(label - 1, 0x6A09E667);
    vfloat chroma = bright * (0.9F - 0.45F * recur(label - 1, 0x4D104D42));
    return (label != 0) & pack(bright - chroma * vclamp(2 - vabs(hue - 3), 0, 1),
                               bright - chroma * vclamp(vabs(hue - 2) - 1, 0, 1),
                               bright - chroma * vclamp(vabs(hue - 4) - 1, 0, 1));
}

static void color_values(uint32_t *colors, const float *values, size_t count,
                         const struct coloring *coloring)
{
    float low = coloring->low, last = COLORMAP_STEPS - 1;
    float gain = (float)(1 / ((double)coloring->high - low));
    enum false_color_style style = coloring->style;
    for (size_t i = 0; i < count; i += LANES) {
        vfloat value = vload(values + i), place = (value - low) * gain;
        if (style == SHOW_LABELS) {
            vstore((float *)colors + i, (vfloat)color_of_label(value));
            continue;
        }
        if (style == SHOW_ANGLE)
            place -= vfloor(vclamp(place, -1e9F, 1e9F));
        if (style == SHOW_DEPTH)
            place = 1 - place;
        vint known = value > (style == SHOW_DEPTH ? 0 : -INFINITY);
        place = vselect(known, vclamp(place, 0, 1) * last + 0.5F, vsplat(COLORMAP_STEPS));
        vstore((float *)colors + i, (vfloat)vtruncate(place));
    }
    const uint32_t *table = coloring->colormap;
    if (style == SHOW_LABELS)
        return;
    UNROLLED_FOR (size_t i = 0; i < count; i++)
        colors[i] = table[colors[i]];
}

ALWAYS_INLINE vfloat ramp(vfloat k, float from, float length)
{
    return vclamp((k - from) * (1 / length), 0, 1);
}

/* The wheel of Baker et al. (2011) has 55 hues, in runs of 15, 6, 4, 11, 13 and 6 from red through
 * yellow, green, cyan, blue and magenta. It fades to white at rest, and is dimmed out of range. */
static void color_flow(uint32_t *colors, const float *us, const float *vs, size_t count, float high)
{
    for (size_t i = 0; i < count; i += LANES) {
        vfloat u = vload(us + i), v = vload(vs + i), speed = vsqrt(u * u + v * v) * (1 / high);
        vfloat k = (vatan2(0 - v - 1e-30F, 0 - u) * (float)M_1_PI + 1) * 27;
        vint within = speed < 1.0001F;
        vfloat gain = vselect(within, vmin(speed, vsplat(1)), vsplat(0.75F));
        vfloat base = vselect(within, 1 - gain, vsplat(0));
        vfloat red = 1 - ramp(k, 15, 6) + ramp(k, 36, 13), green = ramp(k, 0, 15) - ramp(k, 25, 11),
               blue = ramp(k, 21, 4) - ramp(k, 49, 6);
        vint color = pack(base + gain * red, base + gain * green, base + gain * blue);
        vstore((float *)colors + i, (vfloat)(color & (speed >= 0)));
    }
}

static void color_normals(uint32_t *colors, const float *planes, size_t count, bool coded)
{
    for (size_t i = 0; i < count; i += LANES) {
        vfloat n[3];
        UNROLLED_FOR (size_t c = 0; c < 3; c++)
            n[c] = coded ? 2 * vload(planes + c * CHUNK + i) - 1 : vload(planes + c * CHUNK + i);
        vfloat length = vsqrt(n[0] * n[0] + n[1] * n[1] + n[2] * n[2]), half = 0.5F / length;
        vint color = pack(vclamp(0.5F + half * n[0], 0, 1), vclamp(0.5F - half * n[1], 0, 1),
                          vclamp(0.5F - half * n[2], 0, 1));
        vstore((float *)colors + i, (vfloat)(color & (length > 0)));
    }
}

ALWAYS_INLINE void split_planes(float *restrict planes, const float *restrict pixels, size_t count,
                                size_t step, size_t colors)
{
    for (size_t i = 0; i < count; i++)
        for (size_t c = 0; c < colors; c++)
            planes[c * CHUNK + i] = pixels[i * step + c];
}

static void measure(float *values, const void *pixels, size_t count, const struct image_info *info,
                    enum false_color_style style, float unit)
{
    if (style == SHOW_FLOW) {
        const float *flow = pixels;
        for (size_t i = 0; i < count; i++)
            values[i] = sqrtf(flow[2 * i] * flow[2 * i] + flow[2 * i + 1] * flow[2 * i + 1]);
        return;
    }
    samples()->to_gray(values, pixels, count, info, unit);
    if (style != SHOW_DEPTH)
        return;
    for (size_t i = 0; i < count; i++)
        values[i] = values[i] > 0 ? values[i] : NAN;
}

static void widen(float extremes[2], const float *values, size_t count)
{
    vfloat least = vsplat(extremes[0]), most = vsplat(extremes[1]);
    for (size_t i = 0; i < count; i += LANES) {
        vfloat v = vselect(LANE_INDEX < (int)(count - i), vload(values + i), vsplat(NAN));
        least = vmin(v, least);
        most = vmax(v, most);
    }
    for (int i = 0; i < LANES; i++) {
        extremes[0] = MIN(extremes[0], least[i]);
        extremes[1] = MAX(extremes[1], most[i]);
    }
}

/* Each colour is stored as four bytes, the last of which the next pixel overwrites. */
ALWAYS_INLINE void put_rgb(uint8_t *restrict out, const uint32_t *colors, const void *indices,
                           size_t count, enum sample_type type)
{
#define COLOR_AT(i)                                              \
    colors[type == SAMPLE_U8    ? ((const uint8_t *)indices)[i]  \
           : type == SAMPLE_U16 ? ((const uint16_t *)indices)[i] \
                                : (i)]
    UNROLLED_FOR (size_t i = 0; i < count - 1; i++)
        memcpy(out + 3 * i, &COLOR_AT(i), 4);
    memcpy(out + 3 * (count - 1), &COLOR_AT(count - 1), 3);
}

static void put_colors(const struct source *self, uint8_t *restrict out, const uint32_t *colors,
                       const uint8_t *pixels, size_t count)
{
    const struct image_info *from = &self->input->info;
    size_t step = self->info.channels;
    if (step == 3) {
        put_rgb(out, colors, NULL, count, SAMPLE_FLOAT);
    } else if (step == 1) {
        for (size_t i = 0; i < count; i++)
            out[i] = (uint8_t)colors[i];
    } else {
        for (size_t i = 0; i < count; i++) {
            float alpha = sample_at(pixels, (i + 1) * from->channels - 1, from->type);
            memcpy(out + i * step, &colors[i], step);
            alpha = alpha > 0 ? MIN(alpha / (float)from->maxval, 1) : 0;
            out[(i + 1) * step - 1] = (uint8_t)(alpha * 255 + 0.5F);
        }
    }
}

static void color_pixels(uint32_t *colors, const uint8_t *pixels, size_t count,
                         const struct image_info *info, const struct coloring *coloring,
                         float *planes)
{
    if (coloring->style == SHOW_FLOW) {
        split_planes(planes, (const float *)pixels, count, 2, 2);
        color_flow(colors, planes, planes + CHUNK, count, coloring->high);
    } else if (coloring->style == SHOW_NORMAL) {
        const float *levels = (const float *)pixels;
        if (info->type != SAMPLE_FLOAT) {
            load_levels(planes + (size_t)3 * CHUNK, pixels, count * info->channels, info);
            levels = planes + (size_t)3 * CHUNK;
        }
        if (info->alpha)
            split_planes(planes, levels, count, 4, 3);
        else
            split_planes(planes, levels, count, 3, 3);
        color_normals(colors, planes, count, info->type != SAMPLE_FLOAT);
    } else if (info->type == SAMPLE_FLOAT && info->channels == 1) {
        color_values(colors, (const float *)pixels, count, coloring);
    } else {
        measure(planes, pixels, count, info, coloring->style, coloring->unit);
        color_values(colors, planes, count, coloring);
    }
}

/* The grey scale needs no table. It rounds as the table does, and unknowns come out black. */
static void shade_row(uint8_t *out, const float *values, size_t count,
                      const struct coloring *coloring)
{
    enum { RUN = 4 * LANES, LAST = COLORMAP_STEPS - 1 };
    float low = coloring->low, gain = (float)(1 / ((double)coloring->high - low));
    for (size_t x = 0; x < count; x += RUN) {
        vfloat shades[4] = { 0 };
        for (size_t v = 0; v < 4 && x + v * LANES < count; v++) {
            vfloat place = vclamp((vload(values + x + v * LANES) - low) * gain, 0, 1);
            shades[v] = vto_float(vtruncate(place * LAST + 0.5F)) * (255.0F / LAST) + 0.01F;
        }
        vstore_u8_up_to(out + x, shades, count - x);
    }
}

static void color_band(const struct source *self, struct span rows)
{
    const struct coloring *coloring = self->state;
    const struct image_info *from = &self->input->info;
    size_t width = from->width, pixel_bytes = from->channels * sample_bytes(from->type);
    bool shades = self->info.channels == 1 && from->type == SAMPLE_FLOAT && from->channels == 1 &&
                  coloring->style != SHOW_LABELS && coloring->style != SHOW_ANGLE &&
                  coloring->style != SHOW_DEPTH;
    if (shades) {
        for (int y = rows.begin; y < rows.end; y++)
            shade_row(self->row[y], (const float *)self->input->row[y], width, coloring);
        return;
    }
    float *planes = scratch_zeros(sizeof(float) * 7 * CHUNK);
    uint32_t *colors = scratch_alloc(CHUNK * sizeof *colors);
    for (int y = rows.begin; y < rows.end; y++) {
        const uint8_t *in = self->input->row[y];
        if (coloring->by_sample) {
            FOR_SAMPLE_TYPE(from->type, put_rgb, self->row[y], coloring->by_sample, in, width);
            continue;
        }
        for (size_t x = 0; x < width; x += CHUNK) {
            size_t count = MIN(width - x, (size_t)CHUNK);
            color_pixels(colors, in + x * pixel_bytes, count, from, coloring, planes);
            put_colors(self, self->row[y] + x * self->info.channels, colors, in + x * pixel_bytes,
                       count);
        }
    }
}

const struct false_color_kernels PER_ISA(false_color_kernels) = { color_band, color_values, measure,
                                                                  widen };
