#include "solve/thin_holes.h"

#include "base/simd.h"

static void set_links(const struct thin_cells *cells, size_t begin, size_t end, float softness)
{
    const thin_pixel *u = cells->values;
    for (size_t first = begin; first < end; first += LANES) {
        thin_pixel squares[LANES];
        UNROLLED_FOR (size_t k = 0; k < LANES; k++) {
            size_t i = first + k;
            thin_pixel dx = u[cells->sides[i].right] - u[i], dy = u[cells->sides[i].down] - u[i];
            squares[k] = dx * dx + dy * dy;
        }
        vfloat parts[4];
        vload_transposed(parts, (const float *)squares, THIN_CHANNELS);
        vstore(cells->links + first,
               1 / vsqrt((parts[0] + parts[1]) + (parts[2] + parts[3]) + softness * softness));
    }
}

static float relax(const struct thin_cells *cells, size_t begin, size_t end, float omega)
{
    thin_pixel *u = cells->values, squares = { 0 };
    const float *links = cells->links;
    const struct thin_sides *sides = cells->sides;
    for (size_t i = begin; i < end; i++) {
        struct thin_sides at = sides[i];
        float own = 2 * links[i], left = links[at.left], up = links[at.up];
        thin_pixel here = u[i];
        thin_pixel residual = own * (0.5F * (u[at.right] + u[at.down]) - here) +
                              left * (u[at.left] - here) + up * (u[at.up] - here);
        u[i] = here + omega / (own + left + up) * residual;
        squares += residual * residual;
    }
    return (squares[0] + squares[1]) + (squares[2] + squares[3]);
}

const struct thin_kernels PER_ISA(thin_kernels) = { set_links, relax };
