#include "recon/stereo_planes.h"

#include "base/random.h"
#include "base/simd.h"

enum { TILE = PLANE_TILE, RADIUS = 16, SPAN = TILE + 2 * RADIUS, TAPS = 2 * RADIUS + 1 };

/* Two slopes and a bend, by their roots so that faint texture counts, and the colour's warmth. */
static void describe(const void *context, struct span rows)
{
    const struct plane_fitting *job = context;
    int width = job->guess->width;
    static const float FAINT = 0.003F, weights[PLANE_FEATURES] = { 8, 8, 1.2F, 20 };
    for (int view = 0; view < 2; view++) {
        const struct padded_plane *const *planes = view ? job->pair.second : job->pair.first;
        ptrdiff_t down = planes[0]->stride;
        for (int y = rows.begin; y < rows.end; y++) {
            for (int x = 0; x <= width; x += LANES) {
                const float *at = plane_row(planes[0], y) + x;
                vfloat of[] = { vload(at + 1) - vload(at - 1), vload(at + down) - vload(at - down),
                                vload(at + 1) + vload(at - 1) - 2 * vload(at), vsplat(0) };
                float gain = job->pair.gain[view];
                UNROLLED_FOR (int k = 0; k < 3; k++)
                    of[k] = of[k] * gain / vsqrt(vabs(of[k] * gain) + FAINT) * weights[k];
                if (job->pair.channels > 1)
                    of[3] =
                        (vload(plane_row(planes[1], y) + x) * gain + job->pair.offset[view][1]) *
                        weights[3];
                float pixels[PLANE_FEATURES * LANES];
                vstore_transposed(pixels, PLANE_FEATURES, of);
                memcpy(job->features[view] + ((size_t)y * (width + 1) + x) * PLANE_FEATURES, pixels,
                       MIN(LANES, width + 1 - x) * sizeof(float) * PLANE_FEATURES);
            }
        }
    }
}

/* Costs: the most for a mismatch; for leaving the picture; for each pixel from the guess, up to
 * FAR; for slant. */
static const float WORST = 1.5F, UNSEEN = 1.05F, PULL = 0.25F, FILLED_PULL = 0.03F, FAR = 3,
                   SLANT = 0.01F;
static const float UNLIKENESS = 50, REMOTENESS = 0.1F; /* halvings of a tap's weight */

struct surroundings {
    const struct plane_fitting *job;
    int left, top; /* of the span */
    float colors[FLOW_COLORS][SPAN][SPAN], features[PLANE_FEATURES][SPAN][SPAN];
    float guess[SPAN][SPAN], pull[SPAN][SPAN], inside[SPAN][SPAN];
    float across[SPAN][TAPS][TILE], down[TILE][TAPS][TILE]; /* weights */
    float best[TILE][TILE];
};

static void copy_span(struct surroundings *it)
{
    const struct plane_fitting *job = it->job;
    int width = job->guess->width, height = job->guess->height;
    for (int j = 0; j < SPAN; j++) {
        for (int i = 0, y = CLAMP(it->top + j, 0, height - 1); i < SPAN; i++) {
            int x = CLAMP(it->left + i, 0, width - 1);
            for (int c = 0; c < FLOW_COLORS; c++)
                it->colors[c][j][i] =
                    c < job->pair.channels ? plane_row(job->pair.first[c], y)[x] : 0;
            for (int k = 0; k < PLANE_FEATURES; k++)
                it->features[k][j][i] =
                    job->features[0][((size_t)y * (width + 1) + x) * PLANE_FEATURES + k];
            it->guess[j][i] = plane_row(job->guess, y)[x];
            it->pull[j][i] = plane_row(job->doubt, y)[x] > 0 ? FILLED_PULL : PULL;
            it->inside[j][i] = x == it->left + i && y == it->top + j;
        }
    }
}

/* Those of a run of pixels, which add up to 1 for each. */
static void weigh_taps(float weights[TAPS][TILE], const struct surroundings *it, int i, int j,
                       int step)
{
    float sharpness = UNLIKENESS * it->job->pair.gain[0];
    int at = j * SPAN + RADIUS + i;
    vfloat total = { 0 };
    for (int k = 0; k < TAPS; k++) {
        vfloat unlike = { 0 };
        UNROLLED_FOR (int c = 0; c < FLOW_COLORS; c++) {
            const float *color = (const float *)it->colors[c] + at;
            unlike += vabs(vload(color + (k - RADIUS) * step) - vload(color));
        }
        vfloat weight =
            vexp2_rough(-vmin(unlike * sharpness + REMOTENESS * abs(k - RADIUS), vsplat(30)));
        vstore(&weights[k][i], weight);
        total += weight;
    }
    for (int k = 0; k < TAPS; k++)
        vstore(&weights[k][i], vload(&weights[k][i]) / total);
}

static void measure_row(float out[SPAN], const struct surroundings *it, struct pixel_plane plane,
                        int j)
{
    int width = it->job->guess->width, y = it->top + j;
    const float *right = it->job->features[1] + (size_t)CLAMP(y, 0, it->job->guess->height - 1) *
                                                    (width + 1) * PLANE_FEATURES;
    for (int i = 0; i < SPAN; i += LANES) {
        vfloat x = vto_float(LANE_INDEX + it->left + i);
        vfloat disparity = plane.slope[0] * x + (plane.slope[1] * y + plane.level);
        vfloat there = vclamp(x - disparity, 0, width - 1), before[4], after[4], miss = { 0 };
        vint column = vtruncate(there);
        vfloat rest = there - vto_float(column);
        if (!vmask_bits(column != LANE_INDEX + column[0])) {
            vload_transposed(before, right + column[0] * PLANE_FEATURES, PLANE_FEATURES);
            vload_transposed(after, right + (column[0] + 1) * PLANE_FEATURES, PLANE_FEATURES);
        } else {
            const float *at[2][LANES];
            UNROLLED_FOR (int k = 0; k < LANES; k++)
                at[1][k] = (at[0][k] = right + column[k] * PLANE_FEATURES) + PLANE_FEATURES;
            vgather_transposed(before, at[0]);
            vgather_transposed(after, at[1]);
        }
        UNROLLED_FOR (int k = 0; k < PLANE_FEATURES; k++)
            miss += vabs(before[k] + rest * (after[k] - before[k]) - vload(&it->features[k][j][i]));
        miss = vselect(there == x - disparity, vmin(miss, vsplat(WORST)), vsplat(UNSEEN));
        miss +=
            vload(&it->pull[j][i]) * vmin(vabs(disparity - vload(&it->guess[j][i])), vsplat(FAR));
        vstore(out + i, miss * vload(&it->inside[j][i]));
    }
}

ALWAYS_INLINE vfloat weighted_sum(const float *values, int step, const float weights[TAPS][TILE],
                                  int i)
{
    vfloat sums[3] = { 0 };
    for (int k = 0; k < TAPS; k += 3)
        UNROLLED_FOR (int n = 0; n < 3; n++)
            sums[n] += vload(values + (k + n) * step) * vload(&weights[k + n][i]);
    return sums[0] + sums[1] + sums[2];
}

static void try_plane(struct surroundings *it, struct pixel_plane plane)
{
    float costs[SPAN][SPAN], rows[SPAN][TILE];
    int width = it->job->guess->width;
    for (int j = 0; j < SPAN; j++)
        measure_row(costs[j], it, plane, j);
    for (int j = 0; j < SPAN; j++)
        for (int i = 0; i < TILE; i += LANES)
            vstore(&rows[j][i], weighted_sum(&costs[j][i], 1, it->across[j], i));
    for (int j = 0; j < TILE; j++) {
        for (int i = 0; i < TILE; i += LANES) {
            vfloat cost = weighted_sum(&rows[j][i], TILE, it->down[j], i) +
                          SLANT * (fabsf(plane.slope[0]) + fabsf(plane.slope[1]));
            for (unsigned bits = vmask_bits(cost < vload(&it->best[j][i])); bits;
                 bits &= bits - 1) {
                int lane = __builtin_ctz(bits);
                it->best[j][i + lane] = plane.cost = cost[lane];
                it->job->planes[(size_t)(it->top + RADIUS + j) * width + it->left + RADIUS + i +
                                lane] = plane;
            }
        }
    }
}

static bool is_among(struct pixel_plane plane, const struct pixel_plane *tried, int count, int x,
                     int y, float tolerance)
{
    for (const struct pixel_plane *other = tried; other < tried + count; other++) {
        float dx = plane.slope[0] - other->slope[0], dy = plane.slope[1] - other->slope[1];
        if (fabsf(dx * x + dy * y + plane.level - other->level) +
                TILE / 2.0F * (fabsf(dx) + fabsf(dy)) <
            tolerance)
            return true;
    }
    return false;
}

static void search_planes(struct surroundings *it, int left, int top)
{
    enum { BORROWED = 60, VARIED = 12 };
    const struct plane_fitting *job = it->job;
    int width = job->guess->width, height = job->guess->height, count = 0;
    uint64_t key = random_key(random_key(job->round, left), top);
    struct pixel_plane tried[BORROWED + VARIED];
    for (int n = 0; n < BORROWED + VARIED; n++) {
        int reach = n < BORROWED && (job->round || n % 2) ? TILE : 0;
        int x = left - reach + (int)(random_unit(key, 5 * n) * (float)(TILE + 2 * reach));
        int y = top - reach + (int)(random_unit(key, 5 * n + 1) * (float)(TILE + 2 * reach));
        x = CLAMP(x, 0, width - 1);
        y = CLAMP(y, 0, height - 1);
        struct pixel_plane plane = job->planes[(size_t)y * width + x];
        if (n >= BORROWED) {
            float size = 4 * exp2f(-5.0F * (n - BORROWED) / VARIED), change[3];
            for (int k = 0; k < 3; k++)
                change[k] = (2 * random_unit(key, 5 * n + 2 + k) - 1) * size;
            change[0] *= 0.05F;
            change[1] *= 0.25F; /* floors are steep */
            plane =
                (struct pixel_plane){ { plane.slope[0] + change[0], plane.slope[1] + change[1] },
                                      plane.level + change[2] - change[0] * x - change[1] * y,
                                      0 };
        } else if (is_among(plane, tried, count, left + TILE / 2, top + TILE / 2, 0.1F)) {
            continue;
        }
        tried[count++] = plane;
        try_plane(it, plane);
    }
}

static void improve(const struct plane_fitting *job, int left, int top)
{
    struct surroundings *it = buffer_alloc(sizeof *it);
    int width = job->guess->width, height = job->guess->height;
    it->job = job;
    it->left = left - RADIUS;
    it->top = top - RADIUS;
    copy_span(it);
    for (int i = 0; i < TILE; i += LANES) {
        for (int j = 0; j < SPAN; j++)
            weigh_taps(it->across[j], it, i, j, 1);
        for (int j = 0; j < TILE; j++)
            weigh_taps(it->down[j], it, i, RADIUS + j, SPAN);
    }
    for (int j = 0; j < TILE; j++)
        for (int i = 0; i < TILE; i++)
            it->best[j][i] = left + i < width && top + j < height
                                 ? job->planes[(size_t)(top + j) * width + left + i].cost
                                 : -INFINITY;
    search_planes(it, left, top);
    buffer_free(it);
}

const struct plane_kernels PER_ISA(stereo_plane_kernels) = { describe, improve };
