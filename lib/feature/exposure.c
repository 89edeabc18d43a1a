/* Logs of gains, by least squares on the ratio of each two photos' light where they overlap. */
#include "feature/seams.h"

#include "math/dense.h"

#include <math.h>

struct shared_light {
    double sums[2], cells;
};

static struct shared_light share(const struct sketch *a, const struct sketch *b, int color,
                                 float white)
{
    struct shared_light shared = { 0 };
    int right = MIN(a->box.x + a->box.width, b->box.x + b->box.width);
    int bottom = MIN(a->box.y + a->box.height, b->box.y + b->box.height);
    for (int y = MAX(a->box.y, b->box.y); y < bottom; y++)
        for (int x = MAX(a->box.x, b->box.x); x < right; x++) {
            size_t i = cell_index(&a->box, x, y), j = cell_index(&b->box, x, y);
            float p = a->colors[i][color], q = b->colors[j][color];
            if (!sketch_covers(a, i) || !sketch_covers(b, j) || MAX(p, q) > 0.9F * white ||
                MIN(p, q) <= 0)
                continue;
            /* Roots, so that a bright thing which moved counts for less. */
            shared.sums[0] += sqrtf(p);
            shared.sums[1] += sqrtf(q);
            shared.cells++;
        }
    return shared;
}

static void solve_color(double *logs, const struct sketches *sketches, int color)
{
    size_t n = sketches->count;
    double *normal = xcalloc(n * n, sizeof *normal);
    for (size_t i = 0; i < n; i++) {
        normal[i * n + i] += 0.01; /* keeps the mean exposure */
        for (size_t j = 0; j < i; j++) {
            struct shared_light shared =
                share(&sketches->items[i], &sketches->items[j], color, sketches->white);
            if (shared.cells == 0)
                continue;
            double pull = shared.cells * 2 * log(shared.sums[1] / shared.sums[0]);
            normal[i * n + i] += shared.cells;
            normal[j * n + j] += shared.cells;
            normal[i * n + j] -= shared.cells;
            logs[i] += pull;
            logs[j] -= pull;
        }
    }
    cholesky_solve(normal, logs, (int)n);
    free(normal);
}

void match_exposures(const struct sketches *sketches)
{
    double *logs = xcalloc(3 * (size_t)sketches->count, sizeof *logs);
    for (int color = 0; color < 3; color++)
        solve_color(logs + color * sketches->count, sketches, color);
    for (int k = 0; k < 3 * sketches->count; k++) {
        const struct sketch *sketch = &sketches->items[k % sketches->count];
        float gain = (float)exp(logs[k]);
        for (size_t i = 0; i < (size_t)sketch->box.width * sketch->box.height; i++) {
            sketch->colors[i][k / sketches->count] *= gain;
            sketch->controls[i][k / sketches->count] = gain;
        }
    }
    free(logs);
}
