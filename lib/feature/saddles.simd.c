#include "feature/saddles.h"

#include "feature/gray_plane_sample.h"
#include "math/dense.h"

enum { MOST_SAMPLES = 12 }; /* from the window's middle to its side */

/* Four places a pixel apart share their weights, and nine pixels. */
ALWAYS_INLINE void sample_corners(vfloat v[4], const struct gray_plane *plane, vfloat x, vfloat y)
{
    vint left = vtruncate(x), top = vtruncate(y);
    vfloat across = x - vto_float(left), down = y - vto_float(top), rows[3][2];
    UNROLLED_FOR (int j = 0; j < 3; j++) {
        const float *at[LANES];
        vfloat pixels[4];
        UNROLLED_FOR (int i = 0; i < LANES; i++)
            at[i] = plane->pixels + top[i] * plane->stride + left[i] + j * plane->stride;
        vgather_transposed(pixels, at);
        UNROLLED_FOR (int k = 0; k < 2; k++)
            rows[j][k] = pixels[k] + across * (pixels[k + 1] - pixels[k]);
    }
    UNROLLED_FOR (int k = 0; k < 4; k++)
        v[k] = rows[k / 2][k % 2] + down * (rows[k / 2 + 1][k % 2] - rows[k / 2][k % 2]);
}

/* The level, and its slopes along x and y, from the corners of a pixel about the place. */
static void level_and_slopes(vfloat out[3], const struct gray_plane *plane, vfloat x, vfloat y)
{
    vfloat v[4];
    vint inside = (x >= 0.5F) & (x < (float)plane->width - 1.5F) & (y >= 0.5F) &
                  (y < (float)plane->height - 1.5F);
    if (vmask_bits(~inside)) {
        for (int k = 0; k < 4; k++)
            v[k] = sample_bilinear(plane, x + (k & 1 ? 0.5F : -0.5F), y + (k & 2 ? 0.5F : -0.5F));
    } else {
        sample_corners(v, plane, x - 0.5F, y - 0.5F);
    }
    out[0] = (v[0] + v[1] + v[2] + v[3]) * 0.25F;
    out[1] = (v[1] - v[0] + v[3] - v[2]) * 0.5F;
    out[2] = (v[2] - v[0] + v[3] - v[1]) * 0.5F;
}

/* Each place in half the window is compared with its opposite. Two further unknowns take up light
 * that fades across the window. */
bool PER_ISA(symmetry_step)(double step[4], const struct gray_plane *plane, const double corner[2],
                            const double along[2], const double across[2])
{
    int columns = CLAMP((int)hypot(along[0], along[1]), 4, MOST_SAMPLES);
    int rows = CLAMP((int)hypot(across[0], across[1]), 4, MOST_SAMPLES);
    float x = (float)corner[0], y = (float)corner[1];
    float room[2] = { fminf(x, (float)plane->width - 1 - x),
                      fminf(y, (float)plane->height - 1 - y) };
    vfloat sums[4][5] = { { { 0 } } };
    for (int first = 0; first < 2 * columns * rows; first += LANES) {
        vfloat place = vto_float(LANE_INDEX + first) + 0.5F,
               row = vfloor(place / (float)(2 * columns));
        vfloat a = place / (float)columns - 2 * row - 1, b = (row + 0.5F) / (float)rows;
        vfloat dx = a * (float)along[0] + b * (float)across[0],
               dy = a * (float)along[1] + b * (float)across[1];
        vfloat weight = 1.3F - a * a - b * b, one[3], other[3];
        level_and_slopes(one, plane, x + dx, y + dy);
        level_and_slopes(other, plane, x - dx, y - dy);
        vfloat level = one[0] + other[0];
        vfloat terms[5] = { one[1] - other[1], one[2] - other[2], level * a, level * b,
                            other[0] - one[0] };
        vint counts = (weight > 0) & (b < 1) & (vabs(dx) <= room[0]) & (vabs(dy) <= room[1]) &
                      (vabs(level) < INFINITY);
        for (int p = 0; p < 4; p++)
            for (int q = p; q < 5; q++)
                sums[p][q] += (vfloat)((vint)(weight * terms[p] * terms[q]) & counts);
    }
    double normal[4][4];
    for (int p = 0; p < 4; p++) {
        step[p] = vsum(sums[p][4]);
        for (int q = p; q < 4; q++)
            normal[p][q] = normal[q][p] = vsum(sums[p][q]);
    }
    return cholesky_solve((double *)normal, step, 4);
}
