#include "recon/stereo_clean.h"

#include "base/simd.h"

enum { REACH = 2, WINDOW = 2 * REACH + 1 };

/* Matching draws disparities to whole pixels, so each takes a Newton step on the pictures' slopes.
 * The steps are left weighted, to be averaged. */
static void step_row(float *weights, float *steps, const struct stereo_cleaning *job, int y)
{
    const struct flow_level *pair = job->pair;
    const float *left = plane_row(pair->first[0], y), *right = plane_row(pair->second[0], y);
    static const float NOISE = 4, LEAST_WEIGHT = 0.1F;
    for (int x = 0, width = job->matches.width; x < width; x += LANES) {
        vfloat own = vload(plane_row(&job->matches, y) + x), runs[4];
        vfloat there = vclamp(vto_float(LANE_INDEX + x) - own, 0, width - 1);
        vint column = vtruncate(there);
        const float *at[LANES];
        UNROLLED_FOR (int i = 0; i < LANES; i++)
            at[i] = right + column[i] - 1;
        vgather_transposed(runs, at);
        vfloat rest = there - vto_float(column), before = runs[2] - runs[0],
               after = runs[3] - runs[1];
        vfloat change = (before + rest * (after - before)) * pair->gain[1] -
                        (vload(left + x + 1) - vload(left + x - 1)) * pair->gain[0];
        vfloat bend =
            0.5F * ((after - before) * pair->gain[1] +
                    (0.5F * (vload(left + x + 2) + vload(left + x - 2)) - vload(left + x)) *
                        pair->gain[0]);
        vfloat trust = 1 / (NOISE + bend * bend + 4 * change * change);
        vint known = trust > 0;
        vstore(weights + x, LEAST_WEIGHT + (vfloat)((vint)(trust * bend * bend) & known));
        vstore(steps + x,
               vload(weights + x) * own + (vfloat)((vint)(trust * bend * change) & known));
    }
}

static void check_row(float *out, const struct padded_plane *matches, int y,
                      float *const weights[WINDOW], float *const steps[WINDOW])
{
    static const float ALIKE = 1.5F, LEAST_ALIKE = 6; /* pixels; of the 25 around */
    for (int x = 0; x < matches->width; x += LANES) {
        vfloat own = vload(plane_row(matches, y) + x), sum = { 0 }, total = { 0 };
        vint count = { 0 };
        for (int j = 0; j < WINDOW; j++) {
            const float *row = plane_row(matches, y + j - REACH);
            UNROLLED_FOR (int i = -REACH; i <= REACH; i++) {
                vint alike = vabs(vload(row + x + i) - own) < ALIKE;
                sum += (vfloat)((vint)vload(steps[j] + x + i) & alike);
                total += (vfloat)((vint)vload(weights[j] + x + i) & alike);
                count -= alike;
            }
        }
        vstore(out + x, vselect(vto_float(count) >= LEAST_ALIKE, sum / total, vsplat(NAN)));
    }
}

static void fill_row(float *out, const float *checked, int width)
{
    memcpy(out, checked, width * sizeof *out);
    for (int x = 0; x < width; x++) {
        if (!isnan(checked[x]))
            continue;
        int begin = x;
        while (x < width && isnan(checked[x]))
            x++;
        float further = fminf(begin > 0 ? checked[begin - 1] : NAN, x < width ? checked[x] : NAN);
        for (int i = begin; i < x; i++)
            out[i] = further;
    }
}

void PER_ISA(clean_disparity_rows)(const void *context, struct span rows)
{
    const struct stereo_cleaning *job = context;
    static const float FILLED_DOUBT = 3;
    int width = job->matches.width;
    ptrdiff_t stride = job->matches.stride;
    float *ring = xcalloc(2 * WINDOW * stride, sizeof(float)), *weights[WINDOW], *steps[WINDOW];
    for (int y = rows.begin - 2 * REACH; y < rows.end; y++) {
        for (int j = 0; j < WINDOW; j++) {
            weights[j] = ring + PLANE_BORDER + modulo(y + j, WINDOW) * 2 * stride;
            steps[j] = weights[j] + stride;
        }
        step_row(weights[WINDOW - 1], steps[WINDOW - 1], job, y + REACH);
        if (y < rows.begin)
            continue;
        float *checked = plane_row(&job->checked, y);
        check_row(checked, &job->matches, y, weights, steps);
        fill_row(plane_row(&job->filled, y), checked, width);
        for (int x = 0; job->doubt.origin && x < width; x += LANES)
            vstore(plane_row(&job->doubt, y) + x,
                   vselect(vabs(vload(checked + x)) < INFINITY, vsplat(0), vsplat(FILLED_DOUBT)));
    }
    free(ring);
    fill_plane_border(&job->filled, rows);
    if (job->doubt.origin)
        fill_plane_border(&job->doubt, rows);
}
