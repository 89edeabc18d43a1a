#include "learn/neighbors.h"

#include "base/simd_dot.h"

enum { RUN = 8192 }; /* terms whose sum fits 32 bits */

ALWAYS_INLINE vint vload_pairs(const int16_t *from)
{
    vint v;
    memcpy(&v, from, sizeof v);
    return v;
}

void PER_ISA(block_dots)(int64_t dots[QUERY_BLOCK][EXAMPLE_BLOCK], const int16_t *queries,
                         const int16_t *examples, size_t length)
{
    memset(dots, 0, QUERY_BLOCK * sizeof *dots);
    for (size_t first = 0; first < length; first += RUN) {
        vint sums[EXAMPLE_BLOCK][QUERY_BLOCK] = { 0 };
        for (size_t i = first; i < MIN(first + RUN, length); i += 2 * (size_t)LANES)
            UNROLLED_FOR (size_t e = 0; e < EXAMPLE_BLOCK; e++) {
                vint example = vload_pairs(examples + e * length + i);
                UNROLLED_FOR (size_t q = 0; q < QUERY_BLOCK; q++)
                    sums[e][q] += vdot_pairs(vload_pairs(queries + q * length + i), example);
            }
        UNROLLED_FOR (int e = 0; e < EXAMPLE_BLOCK; e++) {
            vfloat turned[4];
            UNROLLED_FOR (int q = 0; q < QUERY_BLOCK; q++)
                turned[q] = (vfloat)sums[e][q];
            vtranspose_quads(turned);
            vint total = (vint)turned[0] + (vint)turned[1] + (vint)turned[2] + (vint)turned[3];
            UNROLLED_FOR (int lane = 0; lane < LANES; lane++)
                dots[lane % QUERY_BLOCK][e] += total[lane];
        }
    }
}

int64_t PER_ISA(widen_bytes)(int16_t *restrict out, const uint8_t *restrict in, int count)
{
    int64_t square = 0;
    for (int first = 0; first < count; first += RUN) {
        int32_t part = 0;
        for (int i = first; i < MIN(first + RUN, count); i++) {
            out[i] = in[i];
            part += out[i] * out[i];
        }
        square += part;
    }
    return square;
}
