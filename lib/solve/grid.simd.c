#include "solve/grid_kernels.h"
#include "solve/grid_simd.h"

static void put_row(const struct grid *grid, float *row, const float *values)
{
    size_t x = 0, width = grid->width;
    for (; x + 2 * (size_t)LANES <= width; x += 2 * (size_t)LANES)
        grid_store(row, grid->half, x, vload(values + x), vload(values + x + LANES));
    for (; x < width; x++)
        row[grid_index(grid, (int)x, 0)] = values[x];
}

static void get_row(const struct grid *grid, const float *row, float *values)
{
    size_t x = 0, width = grid->width;
    for (; x + 2 * (size_t)LANES <= width; x += 2 * (size_t)LANES) {
        vfloat first, second;
        grid_load(row, grid->half, x, &first, &second);
        vstore(values + x, first);
        vstore(values + x + LANES, second);
    }
    for (; x < width; x++)
        values[x] = row[grid_index(grid, (int)x, 0)];
}

/* The equations of LANES cells. */
struct cells {
    vfloat left, right, up, down, a[3];
};

ALWAYS_INLINE struct cells cells_at(const struct grid_system *s, const struct grid_run *run,
                                    ptrdiff_t i, int components)
{
    struct cells cells = { vload(s->right + i + run->left),
                           vload(s->right + i),
                           vload(s->down + i - run->down),
                           vload(s->down + i),
                           { { 0 } } };
    UNROLLED_FOR (int k = 0; k < 2 * components - 1; k++)
        cells.a[k] = vload(s->a[k] + i);
    return cells;
}

/* Multiplies r by `gain` over the cells' own coefficients. A singular cell takes a smaller step. */
ALWAYS_INLINE void divide_by_diagonal(const struct cells *cells, vfloat r[2], float gain,
                                      int components)
{
    vfloat links = (cells->left + cells->right) + (cells->up + cells->down);
    vfloat first = cells->a[0] + links;
    if (components == 1) {
        r[0] *= gain / vmax(first, vsplat(1e-30F));
        return;
    }
    vfloat second = cells->a[2] + links, both = cells->a[1], product = first * second;
    vfloat scale = gain / vmax(product - both * both, product * 1e-6F + 1e-30F), r0 = r[0];
    r[0] = (second * r0 - both * r[1]) * scale;
    r[1] = (first * r[1] - both * r0) * scale;
}

ALWAYS_INLINE void relax_run(struct grid_system s, struct grid_run run, float omega, int components)
{
    for (ptrdiff_t i = run.begin; i < run.end; i += LANES) {
        struct cells cells = cells_at(&s, &run, i, components);
        vfloat links = (cells.left + cells.right) + (cells.up + cells.down), u[2], r[2];
        UNROLLED_FOR (int c = 0; c < components; c++) {
            const float *at = s.u[c] + i;
            u[c] = vload(at);
            r[c] = vload(s.b[c] + i) - (cells.a[2 * c] + links) * u[c] +
                   cells.left * vload(at + run.left) + cells.right * vload(at + run.right) +
                   cells.up * vload(at - run.down) + cells.down * vload(at + run.down);
        }
        UNROLLED_FOR (int c = 0; c < 2 * (components - 1); c++)
            r[c] -= cells.a[1] * u[1 - c];
        divide_by_diagonal(&cells, r, omega, components);
        UNROLLED_FOR (int c = 0; c < components; c++)
            vstore(s.u[c] + i, u[c] + r[c]);
    }
}

static void relax(const struct grid_system *system, int y, int odd, float omega)
{
    struct grid_run run = grid_run_of(&system->grid, y, odd);
    if (system->components == 1)
        relax_run(*system, run, omega, 1);
    else
        relax_run(*system, run, omega, 2);
}

const struct grid_kernels PER_ISA(grid_kernels) = { put_row, get_row, relax };
