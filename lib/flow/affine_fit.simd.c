#include "flow/affine_fit.h"

#include "base/random.h"
#include "base/simd.h"

/* Each match's weight, less as it misses the motion, and 0 beyond a pixel. */
ALWAYS_INLINE vfloat support_at(const struct neighbours *near, const struct affine_motion *by,
                                int i)
{
    vfloat x = vload(near->x + i), y = vload(near->y + i);
    vfloat du = by->u[0] + by->u[1] * x + by->u[2] * y - vload(near->u + i);
    vfloat dv = by->v[0] + by->v[1] * x + by->v[2] * y - vload(near->v + i);
    return vload(near->weight + i) * vmax(1 - du * du - dv * dv, vsplat(0));
}

static struct affine_motion through(const struct neighbours *near, int a, int b, int c)
{
    float x1 = near->x[b] - near->x[a], y1 = near->y[b] - near->y[a];
    float x2 = near->x[c] - near->x[a], y2 = near->y[c] - near->y[a], area = x1 * y2 - x2 * y1;
    struct affine_motion motion;
    for (int axis = 0; axis < 2; axis++) {
        const float *in = axis ? near->v : near->u;
        float *out = axis ? motion.v : motion.u, inverse = area != 0 ? 1 / area : 0;
        out[1] = ((in[b] - in[a]) * y2 - (in[c] - in[a]) * y1) * inverse;
        out[2] = ((in[c] - in[a]) * x1 - (in[b] - in[a]) * x2) * inverse;
        out[0] = in[a] - out[1] * near->x[a] - out[2] * near->y[a];
    }
    return motion;
}

/* Least squares on the supporters, with slopes held back where they lie along a line. */
static struct affine_motion refit(const struct neighbours *near, struct affine_motion motion)
{
    vfloat sums[4][3] = { 0 }; /* of 1, x and y times each of x, y, u and v */
    vfloat weights = { 0 };
    static const double STIFF = 0.5;
    for (int i = 0; i < near->count; i += LANES) {
        vfloat weight = support_at(near, &motion, i);
        vfloat of[] = { vload(near->x + i), vload(near->y + i), vload(near->u + i),
                        vload(near->v + i) };
        weights += weight;
        UNROLLED_FOR (int k = 0; k < 4; k++)
            UNROLLED_FOR (int j = 0; j < 3; j++)
                sums[k][j] += weight * of[k] * (j ? of[j - 1] : vsplat(1));
    }
    double total = vsum(weights), mean[4], with[4][2];
    if (!(total > 0))
        return motion;
    for (int k = 0; k < 4; k++)
        mean[k] = vsum(sums[k][0]) / total;
    for (int k = 0; k < 4; k++)
        for (int j = 0; j < 2; j++)
            with[k][j] = vsum(sums[k][j + 1]) / total - mean[k] * mean[j];
    double xx = with[0][0] + STIFF, yy = with[1][1] + STIFF, xy = with[0][1];
    for (int k = 2; k < 4; k++) {
        float *out = k == 2 ? motion.u : motion.v;
        out[1] = (float)((yy * with[k][0] - xy * with[k][1]) / (xx * yy - xy * xy));
        out[2] = (float)((xx * with[k][1] - xy * with[k][0]) / (xx * yy - xy * xy));
        out[0] = (float)(mean[k] - out[1] * mean[0] - out[2] * mean[1]);
    }
    return motion;
}

struct affine_motion PER_ISA(fit_affine_motion)(const struct neighbours *near, uint64_t key)
{
    enum { SHIFTS = 3, TRIALS = 24 };
    struct affine_motion best = { 0 };
    float best_support = -1;
    for (int trial = 0; trial < TRIALS; trial++) {
        uint32_t bits = random_bits(key, trial), count = near->count;
        int a = (int)((bits & 0xFF) * count >> 10), b = (int)((bits >> 8 & 0xFF) * count >> 8);
        struct affine_motion motion = trial < SHIFTS
                                          ? through(near, trial, trial, trial)
                                          : through(near, a, b, (int)((bits >> 24) * count >> 8));
        float strain =
            fabsf(motion.u[1]) + fabsf(motion.u[2]) + fabsf(motion.v[1]) + fabsf(motion.v[2]);
        vfloat sums = { 0 };
        for (int i = 0; i < near->count; i += LANES)
            sums += support_at(near, &motion, i);
        float support = (float)vsum(sums) / (1 + 0.1F * strain);
        if (support > best_support) {
            best = motion;
            best_support = support;
        }
    }
    return refit(near, refit(near, best));
}
