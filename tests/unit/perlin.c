/* The quick tiles of noise against the sum over a cell's corners. */
#include "math/perlin.h"
#include "check.h"

enum { ROWS = 40 };

static float octave_at(const struct octave *octave, const double point[3], int dimensions)
{
    uint32_t cell[3] = { 0 };
    float inside[3] = { 0 }, sum = 0;
    for (int axis = 0; axis < MIN(dimensions, 3); axis++)
        inside[axis] = perlin_locate(octave, axis, point[axis], &cell[axis]);
    for (int corner = 0; corner < 1 << dimensions; corner++) {
        int far[3] = { corner & 1, corner >> 1 & 1, corner >> 2 };
        float weight = 1, from[3];
        for (int axis = 0; axis < 3; axis++) {
            weight *= far[axis] ? perlin_fade(inside[axis]) : 1 - perlin_fade(inside[axis]);
            from[axis] = inside[axis] - (float)far[axis];
        }
        uint32_t line = perlin_line(octave, cell[1] + far[1], cell[2] + far[2]);
        struct gradient g = perlin_gradient(line, cell[0] + far[0], dimensions);
        sum += weight * (g.x * from[0] + g.y * from[1] + g.z * from[2]);
    }
    return sum;
}

static float fractal_at(const struct fractal *fractal, const double point[3], double footprint)
{
    float sum = 0;
    for (int i = 0; i < fractal->octave_count; i++) {
        float amplitude = octave_amplitude(&fractal->octaves[i], footprint);
        if (amplitude > 0)
            sum += amplitude * octave_at(&fractal->octaves[i], point, fractal->dimensions);
    }
    return sum;
}

static void check_tile(int dimensions, double step)
{
    static float tile[ROWS][FRACTAL_TILE];
    struct fractal fractal = fractal_new(7, dimensions, 8, 2.1, 0.7);
    double origin[3] = { -1e5 * next_random(), -0.3, 9 * next_random() };
    ISA_PICK(fractal_tile)(tile[0], ROWS, &fractal, origin, step, step);
    for (int y = 0; y < ROWS; y++)
        for (int x = 0; x < FRACTAL_TILE; x++) {
            double point[3] = { origin[0] + x * step, origin[1] + y * step, origin[2] };
            float wanted = fractal_at(&fractal, point, step);
            CHECK(fabsf(tile[y][x] - wanted) < 1e-5F && fabsf(wanted) <= 1,
                  "%dD noise at %d,%d is %g, not %g", dimensions, x, y, tile[y][x], wanted);
        }
}

/* Every instruction set has four lanes at least. */
static void check_lanes(double reach)
{
    struct fractal fractal = fractal_new(7, 3, 6, 2.1, 0.7);
    for (int round = 0; round < 50; round++) {
        float points[3][MAX_LANES], footprints[MAX_LANES], found[MAX_LANES];
        for (int i = 0; i < MAX_LANES; i++) {
            footprints[i] = (float)pow(next_random(), 6);
            for (int axis = 0; axis < 3; axis++)
                points[axis][i] = (float)(reach * (next_random() - 0.5));
        }
        ISA_PICK(fractal_lanes)(found, &fractal, points, footprints);
        for (int i = 0; i < 4; i++) {
            double point[3] = { points[0][i], points[1][i], points[2][i] };
            float wanted = fractal_at(&fractal, point, footprints[i]);
            CHECK(fabsf(found[i] - wanted) < 1e-5F, "a lane has %g, not %g", found[i], wanted);
        }
    }
}

/* At a lattice point noise is 0, and its slope is a unit vector. */
static void check_lattice(int dimensions)
{
    struct fractal fractal = fractal_new(3, dimensions, 1, 2, 0.5);
    for (int i = -20; i < 20; i++) {
        double squares = 0;
        CHECK(fractal_at(&fractal, (double[]){ i, 3 * i, 5 }, 0) == 0, "not 0 at a lattice point");
        for (int axis = 0; axis < dimensions; axis++) {
            double point[3] = { i, 3 * i, 5 };
            point[axis] += 1e-3;
            squares += pow(fractal_at(&fractal, point, 0) / 1e-3 * sqrt(dimensions) / 2, 2);
        }
        CHECK(fabs(squares - 1) < 1e-2, "a gradient's square is %g", squares);
    }
}

int main(void)
{
    for (int dimensions = 2; dimensions <= 3; dimensions++) {
        check_lattice(dimensions);
        check_tile(dimensions, 0.01);
        check_tile(dimensions, 0.11);
        check_tile(dimensions, 0.49);
    }
    check_lanes(10);
    check_lanes(1e8);
    return 0;
}
