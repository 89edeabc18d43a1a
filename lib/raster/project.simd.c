#include "base/simd.h"
#include "raster/pass.h"

ALWAYS_INLINE vint to_subpixels(vfloat pixels, int side)
{
    vfloat held = vclamp(pixels, -GUARD_BAND, GUARD_BAND);
    return vtruncate(vfloor(held * (float)SUBPIXEL + 0.5F)) + side * (SUBPIXEL / 2);
}

static void project_draw(const struct pass *pass, struct draw draw, size_t begin, size_t end)
{
    int width = pass->view.width, height = pass->view.height;
    /* A point or line just outside the picture may still reach into it. */
    float reach = draw.kind == TRIANGLES ? 1 : MAX_MARK_WIDTH;
    float half_width = (float)width / 2 + reach, half_height = (float)height / 2 + reach;
    struct screen_vertex *vertices = pass->vertices + draw.first_vertex;
    float(*positions)[3] = draw.mesh->positions;
    for (size_t v = begin; v < end; v += LANES) {
        vfloat position[4], at[ROWS];
        vload_transposed(position, positions[v], 3);
        UNROLLED_FOR (int row = 0; row < ROWS; row++) {
            at[row] = vsplat(draw.to_screen[row][3]);
            UNROLLED_FOR (int j = 0; j < 3; j++)
                at[row] += draw.to_screen[row][j] * (position[j] - draw.anchor[j]);
        }
        vfloat x = at[ROW_X], y = at[ROW_Y], w = at[ROW_W], per_w = 1 / w;
        vint intact = (vmin(at[ROW_CLIP], at[ROW_SECOND_CLIP]) >= 0) &
                      (vmax(vabs(x), vabs(y)) < (float)GUARD_BAND * w);
        vint outside =
            ((x < -half_width * w) & OUTSIDE_LEFT) | ((x > half_width * w) & OUTSIDE_RIGHT) |
            ((y < -half_height * w) & OUTSIDE_TOP) | ((y > half_height * w) & OUTSIDE_BOTTOM) |
            ((at[ROW_CLIP] < 0) & OUTSIDE_CLIP) |
            ((at[ROW_SECOND_CLIP] < 0) & OUTSIDE_SECOND_CLIP) | (~intact & NEEDS_CLIPPING);
        vstore_transposed((float *)&vertices[v], 4,
                          (vfloat[4]){ (vfloat)to_subpixels(x * per_w, width),
                                       (vfloat)to_subpixels(y * per_w, height), at[ROW_N] * per_w,
                                       (vfloat)outside });
    }
}

void PER_ISA(project_vertices)(void *context, size_t begin, size_t end)
{
    const struct pass *pass = context;
    const struct draw *draw = pass->draws.items, *past = draw + pass->draws.count;
    for (size_t left = pass->draws.count; left > 1; left -= left / 2)
        draw += draw[left / 2].first_vertex <= begin ? left / 2 : 0;
    for (; draw < past && draw->first_vertex < end; draw++)
        project_draw(pass, *draw, MAX(begin, draw->first_vertex) - draw->first_vertex,
                     MIN(end - draw->first_vertex, draw->mesh->vertex_count));
}
