#include "base/simd.h"
#include "draw/pattern_bands.h"
#include "image/channels.h"

enum { RUN = 4 * FRACTAL_TILE };

/* Turns levels into the two colours' mix, and stores them from pixel x on. */
static void store_run(const struct source *self, int x, int y, const float *levels, size_t count)
{
    const struct pattern *pattern = &((const struct pattern_plan *)self->state)->pattern;
    const struct image_info *info = &self->info;
    float mixed[4][RUN];
    const float *results[4] = { levels };
    for (int c = 0; c < info->channels; c++) {
        int from = c < color_channels(info) ? c : 3;
        float dark = (float)pattern->dark[from], light = (float)pattern->light[from];
        results[c] = dark == 0 && light == 1 ? levels : mixed[c];
        for (size_t i = 0; results[c] != levels && i < count; i += LANES)
            vstore(mixed[c] + i, dark + vload(levels + i) * (light - dark));
    }
    PER_ISA(channel_kernels)
        .join(self->row[y] + sample_bytes(info->type) * info->channels * x, results, count,
              info->channels, info->type, info->maxval, info->maxval);
}

static void draw_noise(const struct source *self, struct span rows)
{
    const struct pattern *pattern = &((const struct pattern_plan *)self->state)->pattern;
    int height = rows.end - rows.begin;
    double step = 1 / pattern->cell;
    float *tile = scratch_alloc(height * sizeof(float[FRACTAL_TILE]));
    for (int x = 0; x < self->info.width; x += FRACTAL_TILE) {
        double origin[3] = { x * step, rows.begin * step, pattern->z * step };
        PER_ISA(fractal_tile)
        (tile, height, &pattern->fractal, origin, step, pattern->z_step * step);
        for (int i = 0; i < height * FRACTAL_TILE; i++)
            tile[i] = 0.5F + 0.5F * tile[i];
        for (int j = 0; j < height; j++)
            store_run(self, x, rows.begin + j, tile + j * FRACTAL_TILE,
                      MIN(self->info.width - x, FRACTAL_TILE));
    }
}

ALWAYS_INLINE vfloat shape_level(vfloat sum, enum pattern_shape shape, float steps)
{
    switch (shape) {
    case PATTERN_ZONE_PLATE:
    case PATTERN_CHECKER:
        return 0.5F + 0.5F * sum;
    case PATTERN_RADIAL:
        return 1 - vsqrt(sum);
    case PATTERN_MACH:
        return 3 * sum - 1;
    case PATTERN_STEPS:
        return vfloor(sum * steps) / (steps - 1);
    default:
        return sum;
    }
}

void PER_ISA(pattern_band)(const struct source *self, struct span rows)
{
    const struct pattern_plan *plan = self->state;
    enum pattern_shape shape = plan->pattern.shape;
    if (shape == PATTERN_PERLIN) {
        draw_noise(self, rows);
        return;
    }
    float levels[RUN], steps = (float)plan->pattern.steps;
    for (int y = rows.begin; y < rows.end; y++) {
        float down[2] = { plan->down[0][y], plan->down[1][y] };
        if (y > rows.begin && down[0] == plan->down[0][y - 1] && down[1] == plan->down[1][y - 1]) {
            memcpy(self->row[y], self->row[y - 1], row_bytes(&self->info));
            continue;
        }
        for (int x = 0; x < self->info.width; x += RUN) {
            const float *first = plan->across[0] + x, *second = plan->across[1] + x;
            size_t count = MIN(self->info.width - x, RUN);
            for (size_t i = 0; i < count; i += LANES) {
                vfloat sum = vload(first + i) * down[0] + vload(second + i) * down[1];
                vstore(levels + i, vclamp(shape_level(sum, shape, steps), 0, 1));
            }
            store_run(self, x, y, levels, count);
        }
    }
}
