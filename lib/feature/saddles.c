#include "feature/saddles.h"

#include <math.h>

enum { BORDER = 3, RING_PAIRS = 8, MOST_SADDLES = 8000, REFINING_STEPS = 20 };
#define RING_RADIUS 3.0F
#define FAINTEST 0.03F /* of the strongest saddle's contrast */

/* Minus the determinant of the Hessian, which is positive at a saddle. */
static void saddle_row(float *restrict out, const struct gray_plane *plane, int y)
{
    const float *row = plane->pixels + y * plane->stride;
    const float *above = row - plane->stride, *below = row + plane->stride;
    for (int x = 1; x + 1 < plane->width; x++) {
        float xx = row[x - 1] + row[x + 1] - 2 * row[x], yy = above[x] + below[x] - 2 * row[x];
        float xy = 0.25F * (below[x + 1] - below[x - 1] - above[x + 1] + above[x - 1]);
        out[x] = xy * xy - xx * yy;
    }
}

/* Of two equal neighbours the first counts. */
static void mark_peaks(uint8_t *restrict peaks, const float *above, const float *row,
                       const float *below, int count, float least)
{
    for (int x = 0; x < count; x++) {
        float own = row[x];
        peaks[x] = (own > least) & (own > row[x - 1]) & (own >= row[x + 1]) & (own > above[x - 1]) &
                   (own > above[x]) & (own > above[x + 1]) & (own >= below[x - 1]) &
                   (own >= below[x]) & (own >= below[x + 1]);
    }
}

/* A Newton step to where the slope is zero; then opposite points of a ring must look alike. */
static bool examine(struct saddle *saddle, const struct gray_plane *plane, int x, int y)
{
    static const float cosines[] = {
        1, 0.9239F, 0.7071F, 0.3827F, 0, -0.3827F, -0.7071F, -0.9239F
    };
    const float *at = plane->pixels + y * plane->stride + x;
    ptrdiff_t down = plane->stride;
    float gx = (at[1] - at[-1]) / 2, gy = (at[down] - at[-down]) / 2;
    float xx = at[1] + at[-1] - 2 * at[0], yy = at[down] + at[-down] - 2 * at[0];
    float xy = 0.25F * (at[down + 1] - at[down - 1] - at[1 - down] + at[-1 - down]);
    float determinant = xx * yy - xy * xy;
    float dx = (xy * gy - yy * gx) / determinant, dy = (xy * gx - xx * gy) / determinant;
    if (!(dx * dx + dy * dy < 4))
        return false;
    *saddle = (struct saddle){ (float)x + dx, (float)y + dy, 0 };
    float sum = 0, squares = 0, unlikeness = 0;
    for (int k = 0; k < RING_PAIRS; k++) {
        float across = RING_RADIUS * cosines[k],
              up = RING_RADIUS * fabsf(cosines[(k + 4) % RING_PAIRS]);
        float one = plane_level(plane, saddle->x + across, saddle->y + up) - *at;
        float other = plane_level(plane, saddle->x - across, saddle->y - up) - *at;
        sum += one + other;
        squares += (one + other) * (one + other);
        unlikeness += (one - other) * (one - other);
    }
    float variation = squares - sum * sum / RING_PAIRS;
    saddle->contrast = sqrtf(variation / RING_PAIRS);
    return unlikeness < 0.3F * variation;
}

static int by_contrast(const void *first, const void *second)
{
    const struct saddle *a = first, *b = second;
    if (a->contrast != b->contrast)
        return a->contrast < b->contrast ? 1 : -1;
    return a->y != b->y ? (a->y > b->y ? 1 : -1) : (a->x > b->x) - (a->x < b->x);
}

saddle_list find_saddles(const struct gray_plane *plane)
{
    saddle_list found = { 0 };
    size_t width = plane->width;
    float *rows = xcalloc(3 * width, sizeof *rows), strongest = 0;
    uint8_t *peaks = xmalloc(width);
    for (int y = BORDER - 1; y <= plane->height - BORDER; y++) {
        float *below = rows + y % 3 * width;
        const float *row = rows + (y + 2) % 3 * width, *above = rows + (y + 1) % 3 * width;
        saddle_row(below, plane, y);
        int count = y > BORDER ? MAX(plane->width - 2 * BORDER, 0) : 0;
        mark_peaks(peaks, above + BORDER, row + BORDER, below + BORDER, count,
                   0.3F * FAINTEST * FAINTEST * strongest);
        for (const uint8_t *at = peaks; (at = memchr(at, true, peaks + count - at)); at++) {
            int x = BORDER + (int)(at - peaks);
            struct saddle saddle;
            if (examine(&saddle, plane, x, y - 1)) {
                *LIST_ADD(found) = saddle;
                strongest = MAX(strongest, row[x]);
            }
        }
    }
    free(rows);
    free(peaks);
    if (found.count)
        qsort(found.items, found.count, sizeof *found.items, by_contrast);
    found.count = MIN(found.count, MOST_SADDLES);
    while (found.count && found.items[found.count - 1].contrast < FAINTEST * found.items->contrast)
        found.count--;
    return found;
}

bool refine_saddle(const struct gray_plane *plane, double corner[2], const double along[2],
                   const double across[2])
{
    double start[2] = { corner[0], corner[1] }, step[4] = { 1 };
    double reach = fmin(hypot(along[0], along[1]), hypot(across[0], across[1]));
    for (int i = 0; i < REFINING_STEPS && hypot(step[0], step[1]) > 0.005; i++) {
        if (!ISA_PICK(symmetry_step)(step, plane, corner, along, across))
            return false;
        corner[0] += step[0];
        corner[1] += step[1];
        if (!(hypot(corner[0] - start[0], corner[1] - start[1]) < 0.7 * reach))
            return false;
    }
    return true;
}
