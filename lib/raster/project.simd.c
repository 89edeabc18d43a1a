#include "base/simd.h"
#include "raster/pipeline.h"

ALWAYS_INLINE vint to_subpixels(vfloat pixels, int side)
{
    vfloat held = vclamp(pixels, -GUARD_BAND, GUARD_BAND);
    return vtruncate(vfloor(held * (float)SUBPIXEL + 0.5F)) + side * (SUBPIXEL / 2);
}

void PER_ISA(project_vertices)(void *context, size_t begin, size_t end)
{
    const struct renderer *renderer = context;
    const struct projection view = renderer->projection;
    /* A point just outside the picture may still reach into it. */
    float reach = renderer->model->mesh.triangle_count ? 1 : 256;
    float half_width = (float)view.width / 2 + reach, half_height = (float)view.height / 2 + reach;
    for (size_t v = begin; v < end; v += LANES) {
        vfloat position[4], screen[3] = { 0 };
        vload_transposed(position, renderer->model->mesh.positions[v], 3);
        UNROLLED_FOR (int i = 0; i < 3; i++)
            UNROLLED_FOR (int j = 0; j < 3; j++)
                screen[i] += view.to_screen[i][j] * ((position[j] - view.eye[j]) * view.per_unit);
        vfloat x = screen[0], y = screen[1], depth = screen[2], nearness = 1 / depth;
        vint inside_guard =
            (depth >= view.near) & (vmax(vabs(x), vabs(y)) <= (float)GUARD_BAND * depth);
        vint outside = ((x < -half_width * depth) & OUTSIDE_LEFT) |
                       ((x > half_width * depth) & OUTSIDE_RIGHT) |
                       ((y < -half_height * depth) & OUTSIDE_TOP) |
                       ((y > half_height * depth) & OUTSIDE_BOTTOM) |
                       ((depth < view.near) & OUTSIDE_NEAR) | (~inside_guard & NEEDS_CLIPPING);
        vstore_transposed((float *)&renderer->vertices[v], 4,
                          (vfloat[4]){ (vfloat)to_subpixels(x * nearness, view.width),
                                       (vfloat)to_subpixels(y * nearness, view.height), nearness,
                                       (vfloat)outside });
    }
}
