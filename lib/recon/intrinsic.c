#include "recon/intrinsic.h"

#include "solve/solver.h"

#include <math.h>

#define NOISE 0.002F /* of white */

struct intrinsic intrinsic_new(const struct lit_view *view, float white)
{
    struct intrinsic split = { .system = grid_system_new(view->width, view->height, 1),
                               .is_first = true };
    float **planes[] = { &split.inside, &split.brightness, &split.chroma[0], &split.chroma[1],
                         &split.noise,  &split.pull,       &split.target };
    for (int i = 0; i < COUNT(planes); i++)
        *planes[i] = grid_plane(&split.system);
    float least = NOISE * white;
    for (int y = 0; y < view->height; y++) {
        for (int x = 0; x < view->width; x++) {
            size_t pixel = (size_t)y * view->width + x;
            if (!view->inside[pixel])
                continue;
            ptrdiff_t i = grid_index(&split.system.grid, x, y);
            float level = fmaxf(lit_brightness(view, pixel), least);
            split.inside[i] = 1;
            split.brightness[i] = logf(level / white);
            split.noise[i] = (least / level) * (least / level);
            for (int c = 0; c < 2 && view->colors == 3; c++)
                split.chroma[c][i] = logf(fmaxf(view->light[3 * pixel + 2 * c], least) / level);
        }
    }
    return split;
}

enum { COLOR_BINS = 48, LEVEL_BINS = 96 };
#define COLOR_STEP 0.08F

/* Cells by their colour and log reflectance: how many, and the sum of that reflectance. */
typedef float palette[COLOR_BINS][COLOR_BINS][LEVEL_BINS][2];

/* Passes of 1 2 1 along one axis. */
static void blur_axis(float *values, size_t step, int length, int passes)
{
    for (size_t first = 0; first < sizeof(palette) / sizeof(float); first += step * length) {
        for (int pass = 0; pass < passes; pass++) {
            float before[COLOR_BINS * LEVEL_BINS * 2];
            memset(before, 0, step * sizeof *before);
            for (int k = 0; k < length; k++) {
                float *at = values + first + k * step;
                const float *after = k + 1 < length ? at + step : at;
                for (size_t i = 0; i < step; i++) {
                    float own = at[i];
                    at[i] = before[i] + 2 * own + after[i];
                    before[i] = own;
                }
            }
        }
    }
}

static float *bin_of(palette *bins, const struct intrinsic *split, size_t i, float level)
{
    int place[2];
    for (int c = 0; c < 2; c++)
        place[c] =
            (int)CLAMP(split->chroma[c][i] / COLOR_STEP + COLOR_BINS * 2 / 3.0F, 0, COLOR_BINS - 1);
    return (*bins)[place[0]][place[1]][(int)CLAMP(level + LEVEL_BINS / 2.0F, 0, LEVEL_BINS - 1)];
}

void intrinsic_pull_to_palette(struct intrinsic *split, float width, float weight)
{
    const struct grid *grid = &split->system.grid;
    const float *shading = split->system.u[0];
    size_t cells = grid->height * grid->stride;
    double sum = 0, count = 0;
    for (size_t i = 0; i < cells; i++) {
        sum += split->inside[i] * (split->brightness[i] - shading[i]);
        count += split->inside[i];
    }
    float mean = (float)(sum / count), per_bin = 1.5F / width;
    palette *bins = xcalloc(1, sizeof *bins);
    for (size_t i = 0; i < cells; i++) {
        float paint = split->brightness[i] - shading[i] - mean;
        if (split->inside[i]) {
            float *bin = bin_of(bins, split, i, paint * per_bin);
            bin[0] += 1;
            bin[1] += paint;
        }
    }
    blur_axis((float *)bins, 2, LEVEL_BINS, 4);
    blur_axis((float *)bins, 2 * LEVEL_BINS, COLOR_BINS, 1);
    blur_axis((float *)bins, 2 * LEVEL_BINS * COLOR_BINS, COLOR_BINS, 1);
    for (size_t i = 0; i < cells; i++) {
        if (split->inside[i]) {
            float unshaded = split->brightness[i] - mean;
            const float *bin = bin_of(bins, split, i, (unshaded - shading[i]) * per_bin);
            split->pull[i] += weight;
            split->target[i] += weight * (unshaded - bin[1] / bin[0]);
        }
    }
    free(bins);
}

void intrinsic_improve(struct intrinsic *split, int rounds)
{
    const struct grid *grid = &split->system.grid;
    for (int round = 0; round < rounds; round++) {
        grid_bands(grid, ISA_PICK(pose_intrinsic), split);
        grid_solve(&split->system, &(struct solver){ .iterations = split->is_first ? 12 : 4 });
        split->is_first = false;
    }
    memset(split->pull, 0, grid->height * grid->stride * sizeof(float));
    memset(split->target, 0, grid->height * grid->stride * sizeof(float));
}
