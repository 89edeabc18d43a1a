#include "recon/intrinsic.h"
#include "recon/sirfs_priors.h"
#include "solve/grid_simd.h"

#define SHARPEST_SHADOW 0.25F /* squared; a greater step in log brightness is paint */
#define UNIT_WEIGHT 1e-4F     /* keeps the weights near 1 */

ALWAYS_INLINE vfloat change(const float *plane, ptrdiff_t i, ptrdiff_t step)
{
    return vload(plane + i + step) - vload(plane + i);
}

/* Changes of reflectance and of shading between neighbours each follow a Student's t. Returns the
 * weight of the quadratic that touches their sum, and adds the link's share of b. */
ALWAYS_INLINE vfloat weigh_link(const struct intrinsic *split, ptrdiff_t i, ptrdiff_t step,
                                vfloat *b)
{
    vfloat seen = change(split->brightness, i, step), shading = change(split->system.u[0], i, step);
    vfloat red = change(split->chroma[0], i, step), blue = change(split->chroma[1], i, step);
    vfloat noise = vload(split->noise + i) + vload(split->noise + i + step);
    vfloat of_color = 1 + (red * red + blue * blue) / (CHROMA_SCALE * CHROMA_SCALE + noise);
    vfloat paint_spread = (REFLECTANCE_SCALE * REFLECTANCE_SCALE) * of_color;
    float light_spread = SHADING_SCALE * SHADING_SCALE;
    if (split->is_first) { /* the likelier of the two explains the whole change */
        vfloat as_paint = REFLECTANCE_TAIL * vlog2(1 + seen * seen / paint_spread);
        vfloat as_light = SHADING_TAIL * vlog2(1 + seen * seen / light_spread);
        shading = vselect((as_light < as_paint) & (seen * seen < SHARPEST_SHADOW + 4 * noise), seen,
                          vsplat(0));
    }
    vfloat exists = UNIT_WEIGHT * vload(split->inside + i) * vload(split->inside + i + step);
    vfloat paint = exists * REFLECTANCE_TAIL / (paint_spread + (seen - shading) * (seen - shading));
    vfloat light = exists * SHADING_TAIL / (light_spread + shading * shading);
    *b -= paint * seen;
    return paint + light;
}

void PER_ISA(pose_intrinsic)(void *context, int begin, int end)
{
    const struct intrinsic *split = context;
    const struct grid_system *system = &split->system;
    float anchor = 1e-3F / ((float)system->grid.width * (float)system->grid.height);
    for (int y = begin; y < end; y++) {
        for (int odd = 0; odd < 2; odd++) {
            struct grid_run run = grid_run_of(&system->grid, y, odd);
            for (ptrdiff_t i = run.begin; i < run.end; i += LANES) {
                vfloat b = vload(split->target + i) + anchor * vload(system->u[0] + i);
                vstore(system->right + i, weigh_link(split, i, run.right, &b));
                vstore(system->down + i, weigh_link(split, i, run.down, &b));
                weigh_link(split, i, run.left, &b);
                weigh_link(split, i, -run.down, &b);
                vfloat a = vload(split->pull + i) + anchor;
                vstore(system->a[0] + i, vselect(LANE_INDEX < (int)(run.end - i), a, vsplat(0)));
                vstore(system->b[0] + i, b);
            }
        }
    }
}
