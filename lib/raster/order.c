/* Orders from back to front, for the painter and for blending. */
#include "raster/pipeline.h"

struct ranked {
    float keys[3]; /* the greater is drawn first */
    struct piece piece;
};

static int by_rank(const void *first, const void *second)
{
    const struct ranked *a = first, *b = second;
    for (int i = 0; i < COUNT(a->keys); i++)
        if (a->keys[i] != b->keys[i])
            return a->keys[i] > b->keys[i] ? -1 : 1;
    return a->piece.primitive > b->piece.primitive ? -1 : 1;
}

static float depth_of(const struct draw *draw, const struct projection *view, const double point[3])
{
    double depth = 0;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 4; j++)
            depth +=
                view->forward[i] * draw->to_view[i][j] * (j < 3 ? point[j] - draw->anchor[j] : 1);
    return (float)depth;
}

/* Whether a triangle's outer side is turned away. Winding is not trusted: in a convex shape, the
 * outer side is the one away from the middle. */
static bool is_far_side(const struct draw *draw, const struct projection *view, size_t triangle,
                        const double middle[3])
{
    double corners[3][3], plane[4], seen[4], eye[4], inside[3];
    world_triangle(corners, draw->instance, triangle);
    plane_through(plane, corners);
    plane_in_view(seen, view, plane);
    eye_in_view(eye, view);
    affine_point(inside, &draw->instance->to_world, middle);
    return dot4(seen, eye) * height_over(plane, inside) > 0;
}

static void mean_vertex(double mean[3], const struct mesh *mesh, const uint32_t *indices,
                        size_t count)
{
    memset(mean, 0, 3 * sizeof *mean);
    for (size_t v = 0; v < count; v++)
        for (int i = 0; i < 3; i++)
            mean[i] += mesh->positions[indices[v]][i] / (double)count;
}

/* Triangles by their centres; or objects by theirs, and in each the far side before the near. */
static void sort_triangles(struct paint_order *order, const struct view *view, bool by_object)
{
    const struct pass *pass = &view->pass;
    LIST(struct ranked) all = { 0 };
    for (size_t d = 0; d < pass->draws.count; d++) {
        const struct draw *draw = &pass->draws.items[d];
        if (draw->kind != TRIANGLES || !(treatments_of(view->renderer, draw->instance) & CLEAR))
            continue;
        double middle[3];
        mean_vertex(middle, draw->mesh, draw->mesh->triangles[0], 3 * (size_t)draw->count);
        for (uint32_t t = 0; t < draw->count; t++) {
            struct piece piece = { draw->first + t, -1,
                                   primitive_box(pass, draw, draw->first + t) };
            if (is_empty(piece.box) || treatment_at(view, draw, piece.primitive) != CLEAR)
                continue;
            if (!by_object)
                mean_vertex(middle, draw->mesh, draw->mesh->triangles[t], 3);
            *LIST_ADD(all) =
                (struct ranked){ { depth_of(draw, &pass->view, middle), (float)d,
                                   by_object && is_far_side(draw, &pass->view, t, middle) },
                                 piece };
        }
    }
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, by_rank);
    for (size_t i = 0; i < all.count; i++)
        *LIST_ADD(order->pieces) = all.items[i].piece;
    free(all.items);
}

void order_view(struct view *view)
{
    const struct renderer *renderer = view->renderer;
    int method = renderer->settings.transparency;
    view->opaque_order.pieces.count = view->clear_order.pieces.count = 0;
    if (renderer->opaque_tree)
        bsp_order(&view->opaque_order, renderer->opaque_tree, view);
    if (renderer->clear_tree)
        bsp_order(&view->clear_order, renderer->clear_tree, view);
    if (method == TRANSPARENCY_SORTED || method == TRANSPARENCY_CONVEX)
        sort_triangles(&view->clear_order, view, method == TRANSPARENCY_CONVEX);
}
