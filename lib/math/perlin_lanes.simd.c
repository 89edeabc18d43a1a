/* Solid noise at scattered points, one in each lane. */
#include "base/simd.h"
#include "math/perlin.h"

#define EACH_LANE(i) _Pragma("GCC unroll 1") for (int i = 0; i < LANES; i++)

struct cells {
    uint32_t index[3][LANES];
    float inside[3][LANES];
    vfloat fade[3];
};

/* As perlin_locate. Adding 1.5 * 2^52 leaves the nearest whole number in a double's low bits. */
ALWAYS_INLINE void locate(struct cells *cells, const struct octave *octave, int axis,
                          const float at[MAX_LANES])
{
    static const double ROUNDER = 0x1.8p52;
    float fade[LANES];
    EACH_LANE (i) {
        double place = at[i] * octave->frequency + octave->shift[axis];
        union {
            double real;
            uint64_t bits;
        } whole = { place - 0.5 + ROUNDER };
        cells->index[axis][i] = (uint32_t)whole.bits;
        cells->inside[axis][i] = (float)(place - (whole.real - ROUNDER));
    }
    vstore(cells->inside[axis], vclamp(vload(cells->inside[axis]), 0, 1));
    EACH_LANE (i)
        fade[i] = perlin_fade(cells->inside[axis][i]);
    cells->fade[axis] = vload(fade);
}

ALWAYS_INLINE vfloat mix(vfloat from, vfloat to, vfloat share)
{
    return from + share * (to - from);
}

/* Along one of a cell's four edges in x. */
ALWAYS_INLINE vfloat edge_noise(const struct cells *cells, const struct octave *octave, int y,
                                int z)
{
    float ends[2][LANES];
    EACH_LANE (i) {
        uint32_t line = perlin_line(octave, cells->index[1][i] + y, cells->index[2][i] + z);
        UNROLLED_FOR (int x = 0; x < 2; x++) {
            struct gradient g = perlin_gradient(line, cells->index[0][i] + x, 3);
            ends[x][i] = g.x * (cells->inside[0][i] - (float)x) +
                         g.y * (cells->inside[1][i] - (float)y) +
                         g.z * (cells->inside[2][i] - (float)z);
        }
    }
    return mix(vload(ends[0]), vload(ends[1]), cells->fade[0]);
}

void PER_ISA(fractal_lanes)(float out[MAX_LANES], const struct fractal *fractal,
                            const float points[3][MAX_LANES], const float footprints[MAX_LANES])
{
    vfloat sum = { 0 };
    for (int k = 0; k < fractal->octave_count; k++) {
        const struct octave *octave = &fractal->octaves[k];
        vfloat shown = vclamp(2 - 4 * (float)octave->frequency * vload(footprints), 0, 1);
        if (!vmask_bits(shown > 0))
            continue;
        struct cells cells;
        for (int axis = 0; axis < 3; axis++)
            locate(&cells, octave, axis, points[axis]);
        vfloat edges[4];
        for (int edge = 0; edge < 4; edge++)
            edges[edge] = edge_noise(&cells, octave, edge % 2, edge / 2);
        sum += octave->amplitude * shown * shown * (3 - 2 * shown) *
               mix(mix(edges[0], edges[1], cells.fade[1]), mix(edges[2], edges[3], cells.fade[1]),
                   cells.fade[2]);
    }
    vstore(out, sum);
}
