#include "recon/photometric.h"
#include "math/vector3_simd.h"

enum { ROUNDS = 6 };
#define SHADOW 0.02F /* of a pixel's brightest */

struct pixels {
    const struct photometric *job;
    const float (*lights)[3];
    vfloat *seen, *weights; /* by light */
};

/* Weighted least squares for albedo x normal, drawn faintly to `guess` where the lights that
 * reach a pixel do not fix it. */
static struct v3 fit_scaled_normal(const struct pixels *pixels, struct v3 guess)
{
    vfloat zero = { 0 };
    struct v3 rows[3] = { { zero, zero, zero }, { zero, zero, zero }, { zero, zero, zero } };
    struct v3 sums = rows[0];
    for (int k = 0; k < pixels->job->count; k++) {
        struct v3 light = v3_splat(pixels->lights[k]), part = v3_scale(light, pixels->weights[k]);
        rows[0] = v3_add_scaled(rows[0], part, light.x);
        rows[1] = v3_add_scaled(rows[1], part, light.y);
        rows[2] = v3_add_scaled(rows[2], part, light.z);
        sums = v3_add_scaled(sums, part, pixels->seen[k]);
    }
    vfloat ridge = 3e-4F * (rows[0].x + rows[1].y + rows[2].z) + 1e-9F;
    rows[0].x += ridge;
    rows[1].y += ridge;
    rows[2].z += ridge;
    sums = v3_add_scaled(sums, guess, ridge);
    struct v3 first = v3_cross(rows[1], rows[2]);
    struct v3 fit = { v3_dot(first, sums), v3_dot(v3_cross(rows[2], rows[0]), sums),
                      v3_dot(v3_cross(rows[0], rows[1]), sums) };
    return v3_scale(fit, 1 / v3_dot(first, rows[0]));
}

/* `seen` has a brightest of 1. The loss narrows with each round, towards that of a median. */
static struct v3 fit_robustly(const struct pixels *pixels)
{
    int count = pixels->job->count;
    struct v3 fit = { vsplat(0), vsplat(0), vsplat(1) };
    for (int round = 0; round < (count > 3 ? ROUNDS : 2); round++) {
        float scale = 0.4F / (float)(1 << MIN(round, 4));
        for (int k = 0; k < count; k++) {
            vfloat error = (pixels->seen[k] - v3_dot(fit, v3_splat(pixels->lights[k]))) / scale;
            vfloat weight = round ? 1 / (1 + error * error) : vsplat(1);
            pixels->weights[k] = vselect(pixels->seen[k] > SHADOW, weight, vsplat(0));
        }
        fit = fit_scaled_normal(pixels, fit);
    }
    return fit;
}

static vfloat load_channel(const struct lit_view *view, size_t first, int channel)
{
    vfloat v;
    UNROLLED_FOR (size_t i = 0; i < LANES; i++)
        v[i] = view->light[(first + i) * view->colors + channel];
    return v;
}

/* Returns the brightest. Lanes past the end read the buffer's slack. */
static vfloat load_brightness(const struct pixels *pixels, size_t first, vint wanted)
{
    const struct lit_view *views = pixels->job->views;
    vfloat brightest = { 0 };
    for (int k = 0; k < pixels->job->count; k++) {
        vfloat sum = { 0 };
        for (int c = 0; c < views->colors; c++)
            sum += load_channel(&views[k], first, c);
        pixels->seen[k] = vselect(wanted, sum, vsplat(0));
        brightest = vmax(brightest, pixels->seen[k]);
    }
    for (int k = 0; k < pixels->job->count; k++)
        pixels->seen[k] /= vmax(brightest, vsplat(1e-30F));
    return brightest;
}

static vfloat fit_albedo(const struct pixels *pixels, struct v3 normal, size_t first, int channel)
{
    vfloat products = { 0 }, squares = vsplat(1e-30F);
    for (int k = 0; k < pixels->job->count; k++) {
        vfloat lit = vmax(v3_dot(normal, v3_splat(pixels->lights[k])), vsplat(0));
        products += pixels->weights[k] * lit * load_channel(&pixels->job->views[k], first, channel);
        squares += pixels->weights[k] * lit * lit;
    }
    return products / squares;
}

void PER_ISA(photometric_pixels)(void *context, size_t begin, size_t end)
{
    const struct photometric *job = context;
    int colors = job->views->colors;
    float lights[MAX_PHOTOMETRIC_LIGHTS][3], strongest = 0;
    for (int k = 0; k < job->count; k++)
        for (int c = 0; c < 3; c++)
            strongest = fmaxf(strongest, (float)fabs(job->lights[k].to[c]));
    for (int k = 0; k < job->count; k++)
        for (int c = 0; c < 3; c++)
            lights[k][c] = (float)job->lights[k].to[c] / strongest;
    vfloat *room = buffer_alloc(2 * sizeof(vfloat) * job->count);
    struct pixels pixels = { job, lights, room, room + job->count };
    float *normals = (float *)job->normals.pixels, *albedo = (float *)job->albedo.pixels;
    for (size_t first = begin; first < end; first += LANES) {
        vint wanted;
        for (size_t i = 0; i < LANES; i++)
            wanted[i] = first + i < end && job->views->inside[first + i] ? -1 : 0;
        unsigned lit =
            vmask_bits(wanted) ? vmask_bits(load_brightness(&pixels, first, wanted) > 0) : 0;
        if (!lit)
            continue;
        struct v3 normal = v3_unit(fit_robustly(&pixels));
        vfloat reflected[3];
        for (int c = 0; c < colors; c++)
            reflected[c] = fit_albedo(&pixels, normal, first, c) / strongest;
        for (; lit; lit &= lit - 1) {
            size_t i = __builtin_ctz(lit);
            memcpy(normals + 3 * (first + i), (float[]){ normal.x[i], normal.y[i], -normal.z[i] },
                   sizeof(float[3]));
            for (int c = 0; c < colors; c++)
                albedo[(first + i) * colors + c] = reflected[c][i];
        }
    }
    buffer_free(room);
}
