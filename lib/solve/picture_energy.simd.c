#include "solve/picture_energy.h"

#include "base/simd_math.h"
#include "solve/grid_simd.h"

/* v in the first `count` lanes, and zeros after them. */
ALWAYS_INLINE vfloat first_lanes(vfloat v, ptrdiff_t count)
{
    return (vfloat)((vint)v & (LANE_INDEX < (int)count));
}

/* Gradients are forward differences, so a cell's diffusivity is that of its two own links. */
static double set_links(const struct picture_energy *energy, int y, bool measure)
{
    const struct grid_system *systems = energy->systems;
    const struct picture_model model = energy->model;
    float *right = energy->links[0], *down = energy->links[1];
    bool last_row = y == systems->grid.height - 1;
    vfloat sum = { 0 };
    for (int odd = 0; odd < 2; odd++) {
        struct grid_run run = grid_run_of(&systems->grid, y, odd);
        ptrdiff_t linked_end = run.begin + (systems->grid.width - odd) / 2;
        ptrdiff_t below = last_row ? 0 : run.down;
        for (ptrdiff_t i = run.begin; i < run.end; i += LANES) {
            vfloat across = { 0 }, along = { 0 }, link = vsplat(model.weight);
            for (int c = 0; c < energy->channels; c++) {
                const float *u = systems[c].u[0] + i;
                vfloat dx = vload(u + run.right) - vload(u), dy = vload(u + below) - vload(u);
                across += dx * dx;
                along += dy * dy;
            }
            vfloat roughness = first_lanes(across, linked_end - i) + along;
            if (model.softness > 0) {
                vfloat length = vsqrt(roughness + model.softness * model.softness);
                link /= length;
                roughness = measure ? 2 * roughness / (length + model.softness) : roughness;
            }
            sum += roughness;
            vstore(right + i, first_lanes(link, linked_end - i));
            vstore(down + i, first_lanes(link, last_row ? 0 : run.end - i));
        }
    }
    return measure ? model.weight * vsum(sum) : 0;
}

static double weigh_data(const struct picture_energy *energy, int y, bool measure)
{
    const struct picture_model model = energy->model;
    vfloat sum = { 0 };
    for (int k = 0; k < 2 * energy->channels; k++) {
        const struct grid_system *system = &energy->systems[k / 2];
        struct grid_run run = grid_run_of(&system->grid, y, k % 2);
        for (ptrdiff_t i = run.begin; i < run.end; i += LANES) {
            vfloat f = vload(energy->data[k / 2] + i), r = vload(system->u[0] + i) - f;
            if (model.data == DATA_SQUARED) {
                sum += r * r;
                continue;
            }
            vfloat size = vsqrt(r * r + model.inlier * model.inlier);
            vfloat growth = 1 + size * (1 / model.outlier);
            vint trusted =
                vabs(f + (energy->centres[k / 2] - 0.5F)) < (model.only_extremes ? 0.499F : 0);
            vfloat a =
                first_lanes(1 / vselect(trusted, vsplat(model.inlier), size * growth), run.end - i);
            vstore(system->a[0] + i, a);
            vstore(system->b[0] + i, a * f);
            if (measure)
                sum += first_lanes(
                    vselect(trusted, r * r / model.inlier, 2 * model.outlier * vlog(growth)),
                    run.end - i);
        }
    }
    return vsum(sum);
}

/* A known cell has no terms, so multigrid's corrections may have moved it. */
static void restore_known(const struct picture_energy *energy, int y)
{
    size_t stride = energy->systems->grid.stride;
    for (int c = 0; c < energy->channels; c++) {
        float *u = energy->systems[c].u[0];
        const float *f = energy->data[c], *known = energy->known;
        for (size_t i = y * stride; i < (y + 1) * stride; i += LANES)
            vstore(u + i, vselect(vload(known + i) > 0, vload(f + i), vload(u + i)));
    }
}

/* A link to a known cell becomes a data term of the free one. The data is zero in free cells. */
static void pin_known(const struct picture_energy *energy, int y)
{
    const struct grid_system *systems = energy->systems;
    const float *known = energy->known, *right = energy->links[0], *down = energy->links[1];
    for (int odd = 0; odd < 2; odd++) {
        struct grid_run run = grid_run_of(&systems->grid, y, odd);
        const ptrdiff_t sides[4] = { run.right, run.down, run.left, -run.down };
        for (ptrdiff_t i = run.begin; i < run.end; i += LANES) {
            vfloat free = 1 - vload(known + i), pins[4];
            vfloat links[4] = { vload(right + i), vload(down + i), vload(right + i + run.left),
                                vload(down + i - run.down) };
            UNROLLED_FOR (int k = 0; k < 4; k++) {
                links[k] *= free;
                pins[k] = links[k] * vload(known + i + sides[k]);
            }
            vstore(systems->a[0] + i, (pins[0] + pins[1]) + (pins[2] + pins[3]));
            vstore(systems->right + i, links[0] - pins[0]);
            vstore(systems->down + i, links[1] - pins[1]);
            for (int c = 0; c < energy->channels; c++) {
                vfloat b = { 0 };
                UNROLLED_FOR (int k = 0; k < 4; k++)
                    b += pins[k] * vload(energy->data[c] + i + sides[k]);
                vstore(systems[c].b[0] + i, b);
            }
        }
    }
}

const struct picture_kernels PER_ISA(picture_kernels) = { set_links, weigh_data, restore_known,
                                                          pin_known };
