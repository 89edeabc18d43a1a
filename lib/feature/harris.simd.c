/* The response and its peaks, in one pass over tiles that stay in the cache.
 *
 * The structure tensor M is the Gaussian-weighted mean of g g', for Sobel gradients g. Harris and
 * Stephens score det M - k (trace M)^2; Shi and Tomasi, its smaller eigenvalue. */
#include "base/simd.h"
#include "feature/gray.h"
#include "feature/harris_bands.h"

enum { TILE = 240, PRODUCTS = 3, STRIDE = 256 + 2 * MAX_WINDOW_RADIUS + 2 * MAX_LANES };

/* A weaker second direction than this is an edge's jaggedness, not a corner. */
static const float LEAST_ROUNDNESS = 0.02F; /* det M / (trace M)^2 */

typedef float tile_row[STRIDE];

struct tile {
    int left, width; /* the pixels that may be peaks; responses run one further each way */
    tile_row gray[3], products[PRODUCTS], response[3];
    vfloat *blurred; /* a ring of 2 * radius + 1 rows, with the three products interleaved */
};

ALWAYS_INLINE void multiply_gradients(struct tile *tile, int y, int count)
{
    const float *above = tile->gray[modulo(y - 1, 3)], *level = tile->gray[modulo(y, 3)],
                *below = tile->gray[modulo(y + 1, 3)];
    for (int x = 0; x < count; x += LANES) {
        vfloat rising = vload(above + x + 2) - vload(below + x),
               falling = vload(below + x + 2) - vload(above + x);
        vfloat dx = (falling + rising + 2 * (vload(level + x + 2) - vload(level + x))) * 0.125F;
        vfloat dy = (falling - rising + 2 * (vload(below + x + 1) - vload(above + x + 1))) * 0.125F;
        vstore(tile->products[0] + x, dx * dx);
        vstore(tile->products[1] + x, dx * dy);
        vstore(tile->products[2] + x, dy * dy);
    }
}

ALWAYS_INLINE void blur_across(const struct tile *tile, vfloat *out, const float *weights,
                               int count, int radius)
{
    for (int x = 0; x < count; x += LANES) {
        UNROLLED_FOR (int p = 0; p < PRODUCTS; p++) {
            const float *center = tile->products[p] + x + radius;
            vfloat sum = weights[0] * vload(center);
            for (int i = 1; i <= radius; i++)
                sum += weights[i] * (vload(center - i) + vload(center + i));
            *out++ = sum;
        }
    }
}

ALWAYS_INLINE void score_row(float *out, const vfloat *const *rows, const struct harris *harris,
                             const float *weights, int count, int radius)
{
    float k = (float)harris->settings.k;
    bool by_eigenvalue = harris->settings.score == SCORE_MIN_EIGEN;
    for (int x = 0, at = 0; x < count; x += LANES) {
        vfloat m[PRODUCTS];
        UNROLLED_FOR (int p = 0; p < PRODUCTS; p++, at++) {
            m[p] = weights[0] * rows[radius][at];
            for (int i = 1; i <= radius; i++)
                m[p] += weights[i] * (rows[radius - i][at] + rows[radius + i][at]);
        }
        vfloat trace = m[0] + m[2], determinant = m[0] * m[2] - m[1] * m[1];
        vfloat score = determinant - k * trace * trace;
        if (by_eigenvalue) {
            vfloat smaller =
                0.5F * (trace - vsqrt((m[0] - m[2]) * (m[0] - m[2]) + 4 * m[1] * m[1]));
            score = vselect(determinant < LEAST_ROUNDNESS * trace * trace, vsplat(0), smaller);
        }
        vstore(out + x, score);
    }
}

/* Of equal neighbours the first in reading order is the peak. */
static void collect_peaks(const struct tile *tile, const struct harris *harris,
                          struct peak_list *peaks, int y)
{
    const float *above = tile->response[modulo(y - 1, 3)] + 1,
                *level = tile->response[modulo(y, 3)] + 1,
                *below = tile->response[modulo(y + 1, 3)] + 1;
    float least = MAX(harris->floor, harris->fraction * peaks->strongest);
    for (int x = 0; x < tile->width; x += LANES) {
        vfloat value = vload(level + x);
        vint is_peak = (value > vmax(vload(level + x - 1), vsplat(least))) &
                       (value >= vload(level + x + 1)) & (LANE_INDEX < tile->width - x);
        UNROLLED_FOR (int dx = -1; dx <= 1; dx++)
            is_peak &= (value > vload(above + x + dx)) & (value >= vload(below + x + dx));
        for (unsigned lanes = vmask_bits(is_peak); lanes; lanes &= lanes - 1) {
            int i = x + __builtin_ctz(lanes);
            struct keypoint peak = { (float)(tile->left + i) +
                                         peak_offset(level[i - 1], level[i], level[i + 1]),
                                     (float)y + peak_offset(above[i], level[i], below[i]), level[i],
                                     (float)harris->settings.sigma };
            if (!isfinite(peak.x + peak.y + peak.response))
                continue;
            *LIST_ADD(peaks->list) = peak;
            peaks->strongest = MAX(peaks->strongest, peak.response);
        }
    }
}

ALWAYS_INLINE void scan_tile(struct tile *tile, const struct source *self, struct span rows,
                             struct peak_list *peaks, int radius)
{
    const struct harris *harris = self->state;
    int count = tile->width + 2, ring = 2 * radius + 1, margin = radius + 2;
    size_t ring_stride = (size_t)PRODUCTS * divide_up(count, LANES);
    float weights[MAX_WINDOW_RADIUS + 1];
    memcpy(weights, harris->weights, sizeof weights);
    for (int y = rows.begin - margin; y < rows.end + margin; y++) {
        load_gray_run(tile->gray[modulo(y, 3)], self->input, y, tile->left - margin,
                      tile->left + tile->width + margin);
        int gradient_y = y - 1, response_y = gradient_y - radius;
        if (gradient_y <= rows.begin - margin)
            continue;
        multiply_gradients(tile, gradient_y, count + 2 * radius);
        blur_across(tile, tile->blurred + modulo(gradient_y, ring) * ring_stride, weights, count,
                    radius);
        if (response_y < rows.begin - 1)
            continue;
        const vfloat *window[2 * MAX_WINDOW_RADIUS + 1];
        for (int i = 0; i < ring; i++)
            window[i] = tile->blurred + modulo(response_y - radius + i, ring) * ring_stride;
        score_row(tile->response[modulo(response_y, 3)], window, harris, weights, count, radius);
        if (response_y > rows.begin)
            collect_peaks(tile, harris, peaks, response_y - 1);
    }
}

/* A mirrored slanting edge looks like a corner, so the window must lie inside the picture. */
void PER_ISA(harris_band)(const struct source *self, struct span rows)
{
    enum { DEFAULT_RADIUS = 4 }; /* worth its own unrolled copy */
    const struct harris *harris = self->state;
    int radius = harris->radius;
    struct peak_list *result = &harris->peaks[rows.begin / HARRIS_BAND_ROWS], peaks = { 0 };
    rows = (struct span){ MAX(rows.begin, radius), MIN(rows.end, self->info.height - radius) };
    struct tile *tile = scratch_zeros(sizeof *tile);
    tile->blurred = scratch_alloc(sizeof(tile_row) * PRODUCTS * (2 * radius + 1));
    for (tile->left = radius; tile->left < self->info.width - radius && rows.begin < rows.end;
         tile->left += tile->width) {
        tile->width = MIN(TILE - 2, self->info.width - radius - tile->left);
        if (radius == DEFAULT_RADIUS)
            scan_tile(tile, self, rows, &peaks, DEFAULT_RADIUS);
        else
            scan_tile(tile, self, rows, &peaks, radius);
    }
    *result = peaks;
}
