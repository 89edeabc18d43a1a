/* Where a pixel's samples lie. No two share a row or a column, so a nearly level or upright edge
 * gets as many shades as there are samples. */
#include "raster/pipeline.h"

#include <math.h>

/* The step g for which the lattice (i, g * i mod count) keeps its points furthest apart. */
static int best_lattice_step(int count)
{
    int best = 1, best_distance = 0;
    for (int step = 1; step < count; step++) {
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
    return best;
}

struct sample_pattern make_sample_pattern(int count)
{
    struct sample_pattern pattern = { .count = count, .least = SUBPIXEL };
    int side = (int)lround(sqrt(count)), step = best_lattice_step(count);
    for (int i = 0; i < count; i++) {
        /* A square count makes a rotated grid. */
        int row = side * side == count ? i % side * side + side - 1 - i / side : i * step % count;
        pattern.x[i] = (int)lround((i + 0.5) * SUBPIXEL / count);
        pattern.y[i] = (int)lround((row + 0.5) * SUBPIXEL / count);
        pattern.least = MIN(pattern.least, pattern.x[i]);
        pattern.most = MAX(pattern.most, pattern.x[i]);
    }
    return pattern;
}
