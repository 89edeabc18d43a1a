/* The surface where a field is zero, as a watertight, manifold mesh. The field is negative inside.
 * Work goes by blocks of the grid on all threads, so memory follows the surface, not the volume. */
#pragma once

#include "geometry/mesh.h"
#include "math/formula.h"

/* Grid point (i, j, k) lies at origin + (i, j, k) * step. */
struct iso_grid {
    int points[3]; /* at least 2 each */
    double origin[3], step[3];
    bool open; /* otherwise the solid is capped where it meets the grid's walls */
};

/* Nearly cubic cells that fill a box, with this many along its longest side. */
struct iso_grid iso_grid_over(const double low[3], const double high[3], int cells);

struct iso_block {
    int first[3], count[3]; /* grid points, within the grid; neighbouring blocks share a layer */
};

struct iso_field {
    /* Fills values[(k * count[1] + j) * count[0] + i], on any thread. A point must have the same
     * value in every block. NaN is unknown: outside for a closed surface, a hole in an open one. */
    void (*sample)(void *context, const struct iso_block *block, float *values);
    /* May be NULL. True only if the whole block is sure to be on one side; it is then skipped,
     * unless it touches the walls. */
    bool (*is_uniform)(void *context, const struct iso_block *block);
    /* May be NULL. The field at any points, given as planes of x, y and z that have room for
     * MAX_LANES more; with it, each vertex is moved this many times towards the true surface. */
    void (*evaluate)(void *context, float *const xyz[3], size_t count, float *values);
    int refinements;
    void *context;
};

/* Without normals. A field that never crosses zero gives a mesh with no vertices. */
struct mesh isosurface(const struct iso_grid *grid, const struct iso_field *field);

/* Of values[(k * points[1] + j) * points[0] + i] - level. */
struct mesh isosurface_of_samples(const struct iso_grid *grid, const float *values, float level);

/* Of a formula in x, y and z; another variable is a usage error. A formula that is a comparison
 * is inside where it holds. Vertices are moved onto the true surface. */
struct mesh isosurface_of_formula(const struct iso_grid *grid, const struct formula *formula);

/* A formula's text in which a last statement "A = B" has become A - (B). The caller frees it. */
char *equation_as_difference(const char *text);
