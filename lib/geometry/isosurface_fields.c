/* The two common fields: samples held in memory, and a formula. */
#include "base/isa.h"
#include "geometry/formula_field.h"
#include "geometry/isosurface.h"

#include <math.h>

struct iso_grid iso_grid_over(const double low[3], const double high[3], int cells)
{
    double longest = fmax(fmax(high[0] - low[0], high[1] - low[1]), high[2] - low[2]);
    struct iso_grid grid = { 0 };
    for (int i = 0; i < 3; i++) {
        grid.points[i] = 1 + (int)fmax(round(cells * (high[i] - low[i]) / longest), 1);
        grid.origin[i] = low[i];
        grid.step[i] = (high[i] - low[i]) / (grid.points[i] - 1);
    }
    return grid;
}

struct samples {
    const struct iso_grid *grid;
    const float *values;
    float level;
};

static void copy_samples(void *context, const struct iso_block *block, float *values)
{
    const struct samples *samples = context;
    const int *points = samples->grid->points;
    for (size_t z = block->first[2]; z < (size_t)block->first[2] + block->count[2]; z++) {
        for (int y = block->first[1]; y < block->first[1] + block->count[1]; y++) {
            const float *row = samples->values + (z * points[1] + y) * points[0] + block->first[0];
            for (int i = 0; i < block->count[0]; i++)
                *values++ = row[i] - samples->level;
        }
    }
}

struct mesh isosurface_of_samples(const struct iso_grid *grid, const float *values, float level)
{
    struct samples samples = { grid, values, level };
    return isosurface(grid, &(struct iso_field){ .sample = copy_samples, .context = &samples });
}

struct solid {
    const struct iso_grid *grid;
    struct formula_field field;
    bool is_comparison;
};

static void evaluate_solid(void *context, float *const xyz[3], size_t count, float *values)
{
    const struct solid *solid = context;
    formula_field_evaluate(&solid->field, xyz, count, &values);
    for (size_t i = 0; i < count && solid->is_comparison; i++)
        values[i] = 0.5F - values[i];
}

static void sample_solid(void *context, const struct iso_block *block, float *values)
{
    const struct iso_grid *grid = ((const struct solid *)context)->grid;
    size_t width = block->count[0], layer = width * block->count[1], stride = layer + MAX_LANES;
    float *x = xcalloc(3 * stride, sizeof *x), *y = x + stride, *z = y + stride;
    for (size_t i = 0; i < width; i++)
        x[i] = (float)(grid->origin[0] + (block->first[0] + (int)i) * grid->step[0]);
    for (int j = 0; j < block->count[1]; j++) {
        float height = (float)(grid->origin[1] + (block->first[1] + j) * grid->step[1]);
        memmove(x + j * width, x, width * sizeof *x);
        for (size_t i = 0; i < width; i++)
            y[j * width + i] = height;
    }
    for (int k = 0; k < block->count[2]; k++) {
        float depth = (float)(grid->origin[2] + (block->first[2] + k) * grid->step[2]);
        for (size_t i = 0; i < layer; i++)
            z[i] = depth;
        evaluate_solid(context, (float *[]){ x, y, z }, layer, values + k * layer);
    }
    free(x);
}

struct mesh isosurface_of_formula(const struct iso_grid *grid, const struct formula *formula)
{
    static const char *const names[] = { "x", "y", "z", NULL };
    static const enum formula_range ranges[] = { RANGE_REAL, RANGE_REAL, RANGE_REAL };
    struct solid solid = { .grid = grid, .field = formula_field_of(formula, names, 1) };
    solid.is_comparison = formula_range(formula, 0, ranges) == RANGE_TRUTH;
    return isosurface(grid, &(struct iso_field){ .sample = sample_solid,
                                                 .evaluate = evaluate_solid,
                                                 .refinements = solid.is_comparison ? 10 : 3,
                                                 .context = &solid });
}

char *equation_as_difference(const char *text)
{
    const char *last = strrchr(text, ';') ? strrchr(text, ';') : text;
    const char *equals = strpbrk(last, "=<>!?&|");
    const char *right = equals ? equals + strspn(equals, "=") : NULL;
    if (!equals || right == equals || strpbrk(right, "=<>!?&|"))
        return xprintf("%s", text);
    return xprintf("%.*s-(%s)", (int)(equals - text), text, right);
}
