/* Sample patterns, and developing. */
#include "scene/film.h"

#include "base/random.h"
#include "color/srgb.h"
#include "image/samples.h"
#include "scene/film_bands.h"

#include <math.h>

const char *const sample_pattern_names[] = { "regular", "stochastic", NULL };

enum { KEY_PATTERN = 1000, KEY_DITHER };

struct image_info film_info(const struct film *film)
{
    struct image_info info = picture_info(film->region.width, film->region.height,
                                          film->background[3] < 1 ? 4 : 3, film->depth);
    info.kind = film->depth == DEPTH_FLOAT ? KIND_RADIANCE : KIND_PICTURE;
    return info;
}

/* The step g for which the lattice (i, g * i mod count) keeps its points furthest apart. */
static int best_lattice_step(int count)
{
    static _Thread_local int known_count, best;
    for (int step = 1, best_distance = -1; count != known_count && step < MAX(count, 2); step++) {
        int distance = INT32_MAX;
        for (int i = 1; i < count; i++) {
            int dx = MIN(i, count - i), y = i * step % count, dy = MIN(y, count - y);
            distance = dy ? MIN(distance, dx * dx + dy * dy) : 0;
        }
        if (distance > best_distance) {
            best_distance = distance;
            best = step;
        }
    }
    known_count = count;
    return best;
}

/* A stochastic pattern is the regular one slid round the pixel by a random amount: each sample is
 * uniform, and they stay as well spread. */
void film_sample_places(const struct film *film, int x, int y, float (*places)[2])
{
    int count = film->samples, side = (int)sqrtf((float)count), step = best_lattice_step(count);
    float shift[2] = { 0 };
    for (int i = 0; film->pattern == PATTERN_STOCHASTIC && i < 2; i++)
        shift[i] = random_unit(random_key(film->key + KEY_PATTERN, y), 2 * x + i);
    for (int s = 0; s < count; s++) {
        /* A square count makes a rotated grid. */
        int row = side * side == count ? s % side * side + side - 1 - s / side : s * step % count;
        for (int i = 0; i < 2; i++) {
            float place = ((float)(i ? row : s) + 0.5F) / (float)count + shift[i];
            places[s][i] = place - (float)(place >= 1);
        }
    }
}

/* Noise of just under one step leaves black, white and every exact level as they are. */
static void dither(const struct film *film, float *levels, int x, int y, size_t count, int channels)
{
    uint64_t key = random_key(film->key + KEY_DITHER, y);
    float step = 0.98F / (float)film->depth;
    for (uint32_t i = 0, first = (uint32_t)x * channels; i < count * channels; i++)
        levels[i] += step * (random_unit(key, first + i) - 0.5F);
}

void film_develop(const struct film *film, void *out, float *light, int x, int y, int count)
{
    if (film->depth == UINT8_MAX && film->background[3] == 1 && film->exposure == 1 &&
        film->gamma == 0 && !film->dither) {
        ISA_PICK(develop_bytes)(out, light, (size_t)3 * count);
        return;
    }
    struct image_info info = film_info(film);
    size_t total = (size_t)count * info.channels;
    for (float *pixel = light; info.alpha && pixel < light + total; pixel += 4)
        for (int c = 0; c < 3 && pixel[3] > 0; c++)
            pixel[c] = pixel[c] / pixel[3] * film->exposure;
    for (size_t i = 0; !info.alpha && film->exposure != 1 && i < total; i++)
        light[i] *= film->exposure;
    if (info.type == SAMPLE_FLOAT) {
        memcpy(out, light, total * sizeof(float));
    } else {
        encode_colors(light, count, &info, film->gamma > 0 ? ISA_PICK(raise_run) : NULL,
                      1 / film->gamma);
        if (film->dither)
            dither(film, light, x, y, count, info.channels);
        store_levels(out, light, total, &info);
    }
}

static void develop_band(const struct source *self, struct span rows)
{
    const struct film *film = self->state;
    size_t bytes = row_bytes(&self->input->info);
    float *light = scratch_zeros(bytes + BUFFER_SLACK);
    for (int y = rows.begin; y < rows.end; y++)
        film_develop(film, self->row[y], memcpy(light, self->input->row[y], bytes), film->region.x,
                     film->region.y + y, film->region.width);
}

struct source *film_developed(const struct film *film, struct source *light)
{
    return source_new(&(struct stage){ .info = film_info(film),
                                       .input = light,
                                       .run = develop_band,
                                       .state = FRAME_COPY(*film),
                                       .band_rows = source_band_rows(light) });
}
