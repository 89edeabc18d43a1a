/* In a plane of constant z, what a lattice row adds to a column is linear in y. So each row is
 * worked out once, and a point costs a few multiplications for each octave. */
#include "math/perlin.h"
#include "base/simd.h"

/* Cells are at least two steps wide. */
enum { TILE = FRACTAL_TILE, MOST_CORNERS = TILE / 2 + 2 + MAX_LANES };

/* Where the tile's columns and its plane lie in one octave. */
struct columns {
    int32_t cell[TILE]; /* counted from first_cell */
    float inside[TILE], fade[TILE];
    uint32_t first_cell, z_cell;
    float z_inside;
};

struct lattice_row {
    float value[TILE], slope[TILE];
};

/* Each corner's noise in the plane, as four floats: slopes in x and y, and its value. */
ALWAYS_INLINE void find_corners(float (*restrict corners)[4], const struct octave *octave,
                                const struct columns *columns, uint32_t y, int dimensions)
{
    uint32_t near = perlin_line(octave, y, columns->z_cell), first = columns->first_cell;
    uint32_t far = perlin_line(octave, y, columns->z_cell + 1);
    float z = columns->z_inside, fade = perlin_fade(z);
    for (int begin = 0; begin < columns->cell[TILE - 1] + 2; begin += LANES) {
        float fields[3][LANES];
        _Pragma("GCC unroll 1") for (int i = 0; i < LANES; i++)
        {
            struct gradient a = perlin_gradient(near, first + begin + i, dimensions);
            struct gradient b = dimensions == 3 ? perlin_gradient(far, first + begin + i, 3) : a;
            fields[0][i] = a.x + fade * (b.x - a.x);
            fields[1][i] = a.y + fade * (b.y - a.y);
            fields[2][i] = a.z * z + fade * (b.z * (z - 1) - a.z * z);
        }
        vstore_transposed(corners[begin], 4,
                          (vfloat[4]){ vload(fields[0]), vload(fields[1]), vload(fields[2]) });
    }
}

static void find_row(struct lattice_row *row, const struct octave *octave,
                     const struct columns *columns, uint32_t y, int dimensions)
{
    float corners[MOST_CORNERS][4];
    if (dimensions == 3)
        find_corners(corners, octave, columns, y, 3);
    else
        find_corners(corners, octave, columns, y, 2);
    for (int i = 0; i < TILE; i += LANES) {
        const float *at[LANES];
        vfloat left[4], right[4], x = vload(columns->inside + i), fade = vload(columns->fade + i);
        UNROLLED_FOR (int k = 0; k < LANES; k++)
            at[k] = corners[columns->cell[i + k]];
        vgather_transposed(left, at);
        UNROLLED_FOR (int k = 0; k < LANES; k++)
            at[k] += 4;
        vgather_transposed(right, at);
        vfloat from_left = left[0] * x + left[2], from_right = right[0] * (x - 1) + right[2];
        vstore(row->value + i, from_left + fade * (from_right - from_left));
        vstore(row->slope + i, left[1] + fade * (right[1] - left[1]));
    }
}

static void add_octave(float *restrict out, int rows, const struct octave *octave, float amplitude,
                       const double origin[3], double step, int dimensions)
{
    struct columns columns = { .z_cell = 0 };
    float start = perlin_locate(octave, 0, origin[0], &columns.first_cell);
    if (dimensions == 3)
        columns.z_inside = perlin_locate(octave, 2, origin[2], &columns.z_cell);
    for (int i = 0; i < TILE; i++) {
        float place = start + (float)i * (float)(step * octave->frequency);
        columns.cell[i] = (int32_t)place;
        columns.inside[i] = place - (float)columns.cell[i];
        columns.fade[i] = perlin_fade(columns.inside[i]);
    }
    struct lattice_row pair[2];
    uint32_t cell, top = 0;
    for (int j = 0; j < rows; j++, out += TILE) {
        float y = perlin_locate(octave, 1, origin[1] + j * step, &cell);
        if (j == 0)
            find_row(&pair[cell & 1], octave, &columns, cell, dimensions);
        if (j == 0 || cell != top)
            find_row(&pair[~cell & 1], octave, &columns, cell + 1, dimensions);
        top = cell;
        const struct lattice_row *above = &pair[cell & 1], *below = &pair[~cell & 1];
        float lower = amplitude * perlin_fade(y), upper = amplitude - lower;
        for (int i = 0; i < TILE; i += LANES)
            vstore(out + i, vload(out + i) + upper * vload(above->value + i) +
                                upper * y * vload(above->slope + i) +
                                lower * vload(below->value + i) +
                                lower * (y - 1) * vload(below->slope + i));
    }
}

void PER_ISA(fractal_tile)(float *out, int rows, const struct fractal *fractal,
                           const double origin[3], double step, double footprint)
{
    memset(out, 0, rows * sizeof(float[TILE]));
    for (int i = 0; i < fractal->octave_count; i++) {
        float amplitude = octave_amplitude(&fractal->octaves[i], MAX(footprint, step));
        if (amplitude > 0)
            add_octave(out, rows, &fractal->octaves[i], amplitude, origin, step,
                       fractal->dimensions);
    }
}
