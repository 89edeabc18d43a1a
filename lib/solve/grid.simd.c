#include "solve/grid_simd.h"
#include "solve/solver_kernels.h"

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

/* Multiplies r by `gain` over the cells' own blocks. Those are raised a little, so that a singular
 * one has an inverse; that changes the step and not the solution. A cell with no terms stays. */
ALWAYS_INLINE void divide_by_diagonal(const struct cells *cells, vfloat r[2], float gain,
                                      int components)
{
    vfloat links = (cells->left + cells->right) + (cells->up + cells->down);
    vfloat determinant = cells->a[0] + links;
    if (components == 2) {
        links += (cells->a[0] + cells->a[2]) * 1e-6F;
        vfloat first = cells->a[0] + links, second = cells->a[2] + links, both = cells->a[1];
        vfloat r0 = r[0];
        determinant = first * second - both * both;
        r[0] = second * r0 - both * r[1];
        r[1] = first * r[1] - both * r0;
    }
    vfloat scale = (vfloat)((vint)(gain / determinant) & (determinant > 1e-30F));
    UNROLLED_FOR (int c = 0; c < components; c++)
        r[c] *= scale;
}

ALWAYS_INLINE void relax_run(struct grid_system s, struct grid_run run, float omega, int components)
{
    for (ptrdiff_t i = run.begin; i < run.end; i += LANES) {
        struct cells cells = cells_at(&s, &run, i, components);
        vfloat links = (cells.left + cells.right) + (cells.up + cells.down), u[2], r[2];
        UNROLLED_FOR (int c = 0; c < components; c++) {
            const float *at = s.u[c] + i;
            u[c] = vload(at);
            r[c] = vload(s.b[c] + i) - (cells.a[c ? 2 : 0] + links) * u[c] +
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

/* Adds -Mx to r. Differences keep their precision where the weights are large. */
ALWAYS_INLINE void subtract_product(const struct grid_system *s, const struct grid_run *run,
                                    ptrdiff_t i, float *const *x, vfloat r[2], int components)
{
    struct cells cells = cells_at(s, run, i, components);
    UNROLLED_FOR (int c = 0; c < components; c++) {
        const float *at = x[c] + i;
        vfloat own = vload(at);
        r[c] -= cells.a[c ? 2 : 0] * own;
        if (components == 2)
            r[c] -= cells.a[1] * vload(x[1 - c] + i);
        r[c] += cells.left * (vload(at + run->left) - own) +
                cells.right * (vload(at + run->right) - own) +
                cells.up * (vload(at - run->down) - own) +
                cells.down * (vload(at + run->down) - own);
    }
}

/* Local copies, which the compiler knows that no store changes. */
struct field {
    float *planes[2];
};

static struct field field_of(float *const *planes)
{
    return planes ? (struct field){ { planes[0], planes[1] } } : (struct field){ { NULL } };
}

ALWAYS_INLINE struct grid_sums residual_row(struct grid_system s, int y, struct field x,
                                            struct field b, struct field out, int components)
{
    vfloat squares = { 0 }, products = { 0 };
    for (int odd = 0; odd < 2; odd++) {
        struct grid_run run = grid_run_of(&s.grid, y, odd);
        for (ptrdiff_t i = run.begin; i < run.end; i += LANES) {
            vfloat r[2];
            UNROLLED_FOR (int c = 0; c < components; c++)
                r[c] = b.planes[0] ? vload(b.planes[c] + i) : vsplat(0);
            subtract_product(&s, &run, i, x.planes, r, components);
            UNROLLED_FOR (int c = 0; c < components; c++) {
                squares += r[c] * r[c];
                products += r[c] * vload(x.planes[c] + i);
                if (out.planes[0])
                    vstore(out.planes[c] + i, r[c]);
            }
        }
    }
    return (struct grid_sums){ vsum(squares), vsum(products) };
}

static struct grid_sums residual(const struct grid_system *system, int y, float *const *x,
                                 float *const *b, float *const *out)
{
    return system->components == 1
               ? residual_row(*system, y, (struct field){ { x[0] } }, field_of(b), field_of(out), 1)
               : residual_row(*system, y, (struct field){ { x[0], x[1] } }, field_of(b),
                              field_of(out), 2);
}

ALWAYS_INLINE void divide_row(struct grid_system s, int y, float *const *from, float *const *to,
                              int components)
{
    struct field in = { { from[0], from[1] } }, out = { { to[0], to[1] } };
    for (int odd = 0; odd < 2; odd++) {
        struct grid_run run = grid_run_of(&s.grid, y, odd);
        for (ptrdiff_t i = run.begin; i < run.end; i += LANES) {
            struct cells cells = cells_at(&s, &run, i, components);
            vfloat r[2] = { vload(in.planes[0] + i), vload(in.planes[components - 1] + i) };
            divide_by_diagonal(&cells, r, 1, components);
            UNROLLED_FOR (int c = 0; c < components; c++)
                vstore(out.planes[c] + i, r[c]);
        }
    }
}

static void divide(const struct grid_system *system, int y, float *const *r, float *const *out)
{
    if (system->components == 1)
        divide_row(*system, y, r, out, 1);
    else
        divide_row(*system, y, r, out, 2);
}

static void mix(float *out, float keep, const float *in, float gain, size_t count)
{
    for (size_t i = 0; i < count; i += LANES)
        vstore(out + i, vload(out + i) * keep + vload(in + i) * gain);
}

static double dot(const float *a, const float *b, size_t count)
{
    vfloat first = { 0 }, second = { 0 };
    for (size_t i = 0; i < count; i += 2 * (size_t)LANES) {
        first += vload(a + i) * vload(b + i);
        second += vload(a + i + LANES) * vload(b + i + LANES);
    }
    return vsum(first + second);
}

/* Half a fine row is as long as a whole coarse one, and in plain order. The coarser row y gets
 * `gain` times the sum of the chosen cells of each block: bit 0 is its top left, and so on. */
static void sum_blocks(const struct grid_system *fine, const float *in, float *out, int y,
                       unsigned chosen, float gain)
{
    const struct grid *grid = &fine->coarser->grid;
    const float *cells[4];
    int count = 0;
    for (int k = 0; k < 4; k++)
        if (chosen >> k & 1)
            cells[count++] = in + grid_index(&fine->grid, k % 2, 2 * y + k / 2);
    for (int x = 0; x < grid->width; x += 2 * LANES) {
        vfloat sums[2] = { { 0 } };
        for (int k = 0; k < count; k++) {
            sums[0] += vload(cells[k] + x);
            if (x + LANES < grid->width)
                sums[1] += vload(cells[k] + x + LANES);
        }
        grid_store(grid_row(grid, out, y), grid->half, x, sums[0] * gain, sums[1] * gain);
    }
}

/* Two links cross between two blocks, whose centres are twice as far apart. */
static void coarsen(const struct grid_system *fine, int y)
{
    for (int k = 0; k < 2 * fine->components - 1; k++)
        sum_blocks(fine, fine->a[k], fine->coarser->a[k], y, 0xF, 1);
    sum_blocks(fine, fine->right, fine->coarser->right, y, 0xA, 0.5F);
    sum_blocks(fine, fine->down, fine->coarser->down, y, 0xC, 0.5F);
}

ALWAYS_INLINE void restrict_row(struct grid_system s, struct grid_system coarse, int y,
                                int components)
{
    struct grid_run runs[4];
    int count = 0;
    for (int k = 0; k < 4; k++)
        if (2 * y + k / 2 < s.grid.height)
            runs[count++] = grid_run_of(&s.grid, 2 * y + k / 2, k % 2);
    for (int x = 0; x < coarse.grid.width; x += 2 * LANES) {
        vfloat sums[2][2] = { { { 0 } } };
        UNROLLED_FOR (int part = 0; part < 2; part++)
            for (int k = 0; k < count && x + part * LANES < coarse.grid.width; k++) {
                ptrdiff_t i = runs[k].begin + x + (ptrdiff_t)part * LANES;
                vfloat r[2] = { vload(s.b[0] + i), vload(s.b[components - 1] + i) };
                subtract_product(&s, &runs[k], i, s.u, r, components);
                UNROLLED_FOR (int c = 0; c < components; c++)
                    sums[part][c] += r[c];
            }
        UNROLLED_FOR (int c = 0; c < components; c++)
            grid_store(grid_row(&coarse.grid, coarse.b[c], y), coarse.grid.half, x, sums[0][c],
                       sums[1][c]);
    }
    for (int c = 0; c < components; c++)
        memset(grid_row(&coarse.grid, coarse.u[c], y), 0, coarse.grid.stride * sizeof(float));
}

static void restrict_residual(const struct grid_system *fine, int y)
{
    if (fine->components == 1)
        restrict_row(*fine, *fine->coarser, y, 1);
    else
        restrict_row(*fine, *fine->coarser, y, 2);
}

static void correct(const struct grid_system *fine, int y, float gain)
{
    struct grid grid = fine->grid, coarse = fine->coarser->grid;
    for (int c = 0; c < fine->components; c++) {
        const float *from = grid_row(&coarse, fine->coarser->u[c], y / 2);
        float *even = grid_row(&grid, fine->u[c], y), *odd = even + grid.half;
        for (int x = 0; x < coarse.width; x += 2 * LANES) {
            vfloat parts[2];
            grid_load(from, coarse.half, x, &parts[0], &parts[1]);
            UNROLLED_FOR (int part = 0; part < 2; part++) {
                int i = x + part * LANES;
                if (i >= coarse.width)
                    break;
                vstore(even + i, vload(even + i) + parts[part] * gain);
                vstore(odd + i, vload(odd + i) + parts[part] * gain);
            }
        }
        odd[grid.width / 2] = 0;
    }
}

static void interpolate(const struct grid_system *fine, int y, float *const *out)
{
    struct grid grid = fine->grid, coarse = fine->coarser->grid;
    int other = CLAMP(y / 2 + (y & 1 ? 1 : -1), 0, coarse.height - 1), last = coarse.width - 1;
    for (int c = 0; c < fine->components; c++) {
        float *even = grid_row(&grid, out[c], y), *odd = even + grid.half, before = 0;
        get_row(&coarse, grid_row(&coarse, fine->coarser->u[c], y / 2), even);
        get_row(&coarse, grid_row(&coarse, fine->coarser->u[c], other), odd);
        mix(even, 0.75F, odd, 0.25F, grid.half);
        for (int x = 0; x < last; x++)
            odd[x] = 0.75F * even[x] + 0.25F * even[x + 1];
        odd[last] = grid.width & 1 ? 0 : even[last];
        for (int x = 0; x <= last; x++) {
            float own = even[x];
            even[x] = x ? 0.75F * own + 0.25F * before : own;
            before = own;
        }
    }
}

const struct solver_kernels PER_ISA(solver_kernels) = { put_row,  get_row,    relax,
                                                        residual, divide,     mix,
                                                        dot,      coarsen,    restrict_residual,
                                                        correct,  interpolate };
