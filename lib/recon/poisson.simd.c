#include "recon/poisson.h"
#include "base/simd.h"

enum { RIM = 3, WIDE = BRICK + 2 * RIM };

static void spread(float *brick, const struct poisson_sample *samples, size_t count, int kind)
{
    float sums[WIDE][WIDE][WIDE] = { { { 0 } } };
    for (const struct poisson_sample *sample = samples; sample < samples + count; sample++) {
        const float *flux = sample->flux[kind];
        if (flux[0] == 0 && flux[1] == 0 && flux[2] == 0)
            continue;
        vquad weights[3], slopes[3];
        int first[3];
        UNROLLED_FOR (int i = 0; i < 3; i++) {
            float shifted = sample->at[i] + (RIM - 1);
            first[i] = CLAMP((int)shifted, 0, WIDE - 4);
            float t = shifted - (float)first[i];
            const vquad cubic = { -1, 3, -3, 1 }, square = { 3, -6, 3, 0 },
                        linear = { -3, 0, 3, 0 }, constant = { 1, 4, 1, 0 };
            weights[i] = (((cubic * t + square) * t + linear) * t + constant) * (1.0F / 6);
            slopes[i] = ((3 * cubic * t + 2 * square) * t + linear) * (flux[i] / 6);
        }
        UNROLLED_FOR (int z = 0; z < 4; z++) {
            vquad plain = slopes[0] * weights[2][z] + weights[0] * slopes[2][z];
            vquad sloped = weights[0] * weights[2][z];
            UNROLLED_FOR (int y = 0; y < 4; y++) {
                float *at = &sums[first[2] + z][first[1] + y][first[0]];
                vquad row;
                memcpy(&row, at, sizeof row);
                row += plain * weights[1][y] + sloped * slopes[1][y];
                memcpy(at, &row, sizeof row);
            }
        }
    }
    for (int z = 0; z < BRICK; z++)
        for (int y = 0; y < BRICK; y++)
            for (int x = 0; x < BRICK; x++)
                *brick++ += sums[z + RIM][y + RIM][x + RIM];
}

/* A brick's rows are 8 long, whatever the processor's vectors are. */
#if VECTOR_BYTES == 16
typedef vquad vrow;
#else
typedef float vrow __attribute__((vector_size(32)));
#endif
enum { ROW_LANES = sizeof(vrow) / sizeof(float), SLICE = HALO_SIDE * HALO_SIDE };

ALWAYS_INLINE vrow load_row(const float *from)
{
    vrow row;
    memcpy(&row, from, sizeof row);
    return row;
}

static float apply(float *brick, const float *halo, const struct poisson_pin *pins, size_t count)
{
    float pulls[HALO_CELLS] = { 0 };
    for (const struct poisson_pin *pin = pins; pin < pins + count; pin++) {
        const float *f = pin->fraction, *at = halo + pin->corner;
        vquad plane =
            (vquad){ 1 - f[0], f[0], 1 - f[0], f[0] } * (vquad){ 1 - f[1], 1 - f[1], f[1], f[1] };
        vquad near = { at[0], at[1], at[HALO_SIDE], at[HALO_SIDE + 1] };
        vquad far = { at[SLICE], at[SLICE + 1], at[SLICE + HALO_SIDE], at[SLICE + HALO_SIDE + 1] };
        vquad parts = (near + (far - near) * f[2]) * plane;
        plane *= pin->weight * ((parts[0] + parts[1]) + (parts[2] + parts[3]));
        UNROLLED_FOR (int c = 0; c < 8; c++)
            pulls[pin->corner + (c & 1) + (c >> 1 & 1) * HALO_SIDE + (c >> 2) * SLICE] +=
                plane[c & 3] * (c < 4 ? 1 - f[2] : f[2]);
    }
    vrow products = { 0 };
    for (int z = 1; z <= BRICK; z++)
        for (int y = 1; y <= BRICK; y++)
            for (int x = 1; x <= BRICK; x += ROW_LANES, brick += ROW_LANES) {
                int cell = z * SLICE + y * HALO_SIDE + x;
                const float *at = halo + cell;
                vrow result = 6 * load_row(at) + load_row(pulls + cell) -
                              (load_row(at - 1) + load_row(at + 1)) -
                              (load_row(at - HALO_SIDE) + load_row(at + HALO_SIDE)) -
                              (load_row(at - SLICE) + load_row(at + SLICE));
                memcpy(brick, &result, sizeof result);
                products += result * load_row(at);
            }
    float sum = 0;
    for (int i = 0; i < ROW_LANES; i++)
        sum += products[i];
    return sum;
}

static float step(float *values, float *residual, const float *direction, const float *product,
                  float length)
{
    vfloat squares = { 0 };
    for (int i = 0; i < BRICK_CELLS; i += LANES) {
        vfloat rest = vload(residual + i) - length * vload(product + i);
        vstore(values + i, vload(values + i) + length * vload(direction + i));
        vstore(residual + i, rest);
        squares += rest * rest;
    }
    return (float)vsum(squares);
}

const struct poisson_kernels PER_ISA(poisson_kernels) = { spread, apply, step };
