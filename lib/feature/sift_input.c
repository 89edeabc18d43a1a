#include "feature/sift_input.h"

#include "base/random.h"
#include "color/convert.h"
#include "feature/gray.h"
#include "image/samples.h"
#include "math/ranking.h"

#include <math.h>

struct gray_plane sift_plane_alloc(int width, int height)
{
    return (struct gray_plane){ buffer_alloc((size_t)width * height * sizeof(float)), width, height,
                                width };
}

static void load_band(const struct source *self, struct span rows)
{
    const struct gray_plane *plane = self->state;
    for (int y = rows.begin; y < rows.end; y++)
        load_gray_run(plane->pixels + y * plane->stride, self->input, y, 0, plane->width);
}

static float *pixel_at(const struct gray_plane *plane, int x, int y)
{
    return plane->pixels + CLAMP(y, 0, plane->height - 1) * plane->stride +
           CLAMP(x, 0, plane->width - 1);
}

static float known_mean(const struct gray_plane *plane, int left, int top)
{
    float sum = 0, count = 0;
    for (int i = 0; i < 4; i++) {
        float value = *pixel_at(plane, left + i % 2, top + i / 2);
        sum += isnan(value) ? 0 : value;
        count += !isnan(value);
    }
    return count > 0 ? sum / count : NAN;
}

/* From a half-size copy of what is known, itself filled the same way. */
static void fill_unknown(const struct gray_plane *plane)
{
    if (plane->width == 1 && plane->height == 1) {
        *plane->pixels = isnan(*plane->pixels) ? 0 : *plane->pixels;
        return;
    }
    struct gray_plane half =
        sift_plane_alloc(divide_up(plane->width, 2), divide_up(plane->height, 2));
    for (int y = 0; y < half.height; y++)
        for (int x = 0; x < half.width; x++)
            *pixel_at(&half, x, y) = known_mean(plane, 2 * x, 2 * y);
    fill_unknown(&half);
    for (int y = 0; y < plane->height; y++)
        for (int x = 0; x < plane->width; x++)
            if (isnan(*pixel_at(plane, x, y)))
                *pixel_at(plane, x, y) = (2 * *pixel_at(&half, x / 2, y / 2) +
                                          *pixel_at(&half, x / 2 + x % 2 * 2 - 1, y / 2) +
                                          *pixel_at(&half, x / 2, y / 2 + y % 2 * 2 - 1)) /
                                         4;
    buffer_free(half.pixels);
}

static float whole_range(const float *pixels, size_t count)
{
    float low = pixels[0], high = low;
    for (size_t i = 0; i < count; i++) {
        low = MIN(low, pixels[i]);
        high = MAX(high, pixels[i]);
    }
    return high - low;
}

static float usual_range(const float *pixels, size_t count, bool bounded)
{
    enum { SAMPLES = 4096, STRAYS = 10 };
    float values[SAMPLES];
    for (uint32_t i = 0; i < SAMPLES; i++)
        values[i] = pixels[(uint64_t)random_bits(0, i) * count >> 32];
    float range = ranked_value(values, SAMPLES, SAMPLES - 1 - STRAYS);
    range -= ranked_value(values, SAMPLES, STRAYS);
    /* A few small things on a plain ground are the subject, not strays. */
    if (range == 0 || (bounded && range < 0.25F))
        range = fmaxf(range, whole_range(pixels, count) / 4);
    return range;
}

struct sift_input sift_input_load(struct source *picture)
{
    const char *name = image_name(&picture->info);
    if (picture->info.kind == KIND_RADIANCE)
        picture = convert_depth(picture, UINT16_MAX);
    check_holdable(name, &picture->info);
    struct sift_input input = { .plane =
                                    sift_plane_alloc(picture->info.width, picture->info.height) };
    source_scan((struct stage){ .input = picture, .run = load_band, .state = &input.plane });
    size_t count = (size_t)input.plane.width * input.plane.height;
    bool floats = picture->info.type == SAMPLE_FLOAT;
    if (floats && samples()->count_outside(input.plane.pixels, count, -INFINITY, INFINITY)) {
        input.unknown = xmalloc(count);
        for (size_t i = 0; i < count; i++)
            input.unknown[i] = isnan(input.plane.pixels[i]);
        fill_unknown(&input.plane);
    }
    input.range = usual_range(input.plane.pixels, count, !floats);
    return input;
}
