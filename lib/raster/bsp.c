/* A binary space partition of the shot's triangles, which orders them for any eye.
 *
 * A polygon that crosses a node's plane is split. Its pieces are still drawn as the whole triangle,
 * each held to its side of the cuts, so that they meet without cracks. Large sets are first halved
 * along an axis, since the planes of a convex shape's own faces would make a chain. */
#include "base/fail.h"
#include "raster/pipeline.h"

enum { MOST_CORNERS = 24, MOST_POLYGONS = 1 << 24, TRIED_FACES = 4, SAMPLED = 48, FEW = 12 };
enum side { ON_PLANE, FRONT, BACK, BOTH_SIDES };

struct polygon {
    uint32_t instance, triangle, first_corner;
    int32_t count, cut;
};

struct cut {
    double ends[2][3], in_front[3];
    int32_t earlier;
};

struct node {
    double plane[4];
    int32_t children[2]; /* in front and behind, or 0 */
    size_t first, count; /* of `placed`: the polygons in the plane */
};

struct corner {
    double at[3];
};

struct polygon_set {
    LIST(struct polygon) list;
    int32_t node;
};

struct bsp_tree {
    double thickness;
    LIST(struct corner) corners;
    LIST(struct cut) cuts;
    LIST(struct polygon) placed;
    LIST(struct node) nodes;
};

typedef const double (*corner_array)[3];

static corner_array corners_of(const struct bsp_tree *tree, const struct polygon *polygon)
{
    return (corner_array)tree->corners.items[polygon->first_corner].at;
}

static void set_corners(struct bsp_tree *tree, struct polygon *polygon, corner_array at, int count)
{
    polygon->first_corner = (uint32_t)tree->corners.count;
    polygon->count = count;
    for (int c = 0; c < count; c++)
        memcpy(LIST_ADD(tree->corners), at[c], sizeof *at);
}

static enum side side_of(const struct bsp_tree *tree, const struct polygon *polygon,
                         const double plane[4])
{
    int sides = ON_PLANE;
    for (int c = 0; c < polygon->count; c++) {
        double height = height_over(plane, corners_of(tree, polygon)[c]);
        sides |= (height > tree->thickness) * FRONT | (height < -tree->thickness) * BACK;
    }
    return sides;
}

/* The larger side's share of a sample, and more for each polygon that is split. */
static double cost_of(const struct bsp_tree *tree, const struct polygon_set *set,
                      const double plane[4])
{
    size_t counts[4] = { 0 }, tried = MIN(set->list.count, (size_t)SAMPLED);
    for (size_t i = 0; i < tried; i++)
        counts[side_of(tree, &set->list.items[i * set->list.count / tried], plane)]++;
    return (double)(MAX(counts[FRONT], counts[BACK]) + 2 * counts[BOTH_SIDES]) / (double)tried;
}

/* Returns the place of the polygon whose plane it is, or SIZE_MAX. */
static size_t choose_plane(double best[4], const struct bsp_tree *tree,
                           const struct polygon_set *set, const struct shot *shot)
{
    size_t chosen = SIZE_MAX;
    size_t count = set->list.count, faces = MIN(count, (size_t)TRIED_FACES);
    double least = INFINITY, plane[4], corners[3][3], middle[3] = { 0 };
    for (size_t i = 0; i < faces; i++) {
        const struct polygon *face = &set->list.items[(2 * i + 1) * count / (2 * faces)];
        world_triangle(corners, &shot->instances[face->instance], face->triangle);
        plane_through(plane, corners);
        double cost = cost_of(tree, set, plane);
        if (cost < least) {
            least = cost;
            chosen = face - set->list.items;
            memcpy(best, plane, sizeof plane);
        }
    }
    for (size_t i = 0; i < count && count > FEW; i++)
        for (int k = 0; k < 3; k++)
            middle[k] += corners_of(tree, &set->list.items[i])[0][k] / (double)count;
    for (int axis = 0; axis < 3 && count > FEW; axis++) {
        memcpy(plane, (double[]){ axis == 0, axis == 1, axis == 2, -middle[axis] }, sizeof plane);
        double cost = cost_of(tree, set, plane);
        if (cost < least && cost < 1) {
            least = cost;
            chosen = SIZE_MAX;
            memcpy(best, plane, sizeof plane);
        }
    }
    return chosen;
}

static void split(struct bsp_tree *tree, struct polygon whole, const double plane[4],
                  struct polygon_set sides[2])
{
    struct cut cut = { .earlier = whole.cut };
    double highest = 0;
    for (int c = 0, found = 0; c < whole.count; c++) {
        const double *from = corners_of(tree, &whole)[c],
                     *to = corners_of(tree, &whole)[(c + 1) % whole.count];
        double first = height_over(plane, from), second = height_over(plane, to);
        if (first > highest) {
            highest = first;
            memcpy(cut.in_front, from, sizeof cut.in_front);
        }
        if ((first >= 0) == (second >= 0))
            continue;
        for (int k = 0; k < 3; k++)
            cut.ends[found][k] = from[k] + first / (first - second) * (to[k] - from[k]);
        found = 1;
    }
    for (int side = 0; side < 2; side++) {
        double kept[MOST_CORNERS + 1][3], facing[4];
        for (int k = 0; k < 4; k++)
            facing[k] = side ? -plane[k] : plane[k];
        struct polygon piece = whole;
        piece.cut = 2 * (int32_t)tree->cuts.count + side;
        int count = cut_polygon(kept, corners_of(tree, &whole), whole.count, facing);
        if (count <= MOST_CORNERS) /* else the larger outline serves */
            set_corners(tree, &piece, kept, count);
        *LIST_ADD(sides[side].list) = piece;
    }
    *LIST_ADD(tree->cuts) = cut;
}

static void fill_node(struct bsp_tree *tree, const struct polygon_set *set, const struct shot *shot,
                      struct polygon_set sides[2])
{
    struct node node = { .first = tree->placed.count };
    size_t face = choose_plane(node.plane, tree, set, shot);
    for (size_t i = 0; i < set->list.count; i++) {
        const struct polygon *polygon = &set->list.items[i];
        enum side side = i == face ? ON_PLANE : side_of(tree, polygon, node.plane);
        if (side == ON_PLANE)
            *LIST_ADD(tree->placed) = *polygon;
        else if (side == BOTH_SIDES)
            split(tree, *polygon, node.plane, sides);
        else
            *LIST_ADD(sides[side == BACK].list) = *polygon;
    }
    node.count = tree->placed.count - node.first;
    for (int side = 0; side < 2; side++) {
        if (sides[side].list.count) {
            node.children[side] = sides[side].node = (int32_t)tree->nodes.count;
            *LIST_ADD(tree->nodes) = (struct node){ 0 };
        }
    }
    tree->nodes.items[set->node] = node;
}

static struct polygon_set all_polygons(struct bsp_tree *tree, const struct renderer *renderer,
                                       unsigned treatments)
{
    struct polygon_set all = { 0 };
    for (uint32_t i = 0; i < renderer->shot->instance_count; i++) {
        const struct instance *instance = &renderer->shot->instances[i];
        if (primitive_kind_of(instance) != TRIANGLES)
            continue;
        for (uint32_t t = 0; t < instance->geometry->mesh.triangle_count; t++) {
            if (!(treatment_of(renderer, instance, instance_material(instance, t)) & treatments))
                continue;
            double corners[3][3], plane[4];
            struct polygon polygon = { i, t, .cut = -1 };
            world_triangle(corners, instance, t);
            set_corners(tree, &polygon, corners, 3);
            if (plane_through(plane, corners) && all.list.count <= MOST_POLYGONS)
                *LIST_ADD(all.list) = polygon;
        }
    }
    return all;
}

struct bsp_tree *bsp_build(const struct renderer *renderer, unsigned treatments)
{
    struct bsp_tree *tree = xcalloc(1, sizeof *tree);
    double center[3];
    tree->thickness = 1e-6 * bounds_center(center, &renderer->bounds);
    LIST(struct polygon_set) waiting = { 0 };
    struct polygon_set all = all_polygons(tree, renderer, treatments);
    *LIST_ADD(waiting) = all;
    *LIST_ADD(tree->nodes) = (struct node){ 0 };
    while (waiting.count) {
        if (all.list.count + tree->cuts.count > MOST_POLYGONS)
            fail_at(renderer->scene->name, 0, "a BSP tree takes at most %d polygons, once split",
                    MOST_POLYGONS);
        struct polygon_set set = waiting.items[--waiting.count], sides[2] = { 0 };
        if (set.list.count)
            fill_node(tree, &set, renderer->shot, sides);
        for (int side = 0; side < 2; side++)
            if (sides[side].list.count)
                *LIST_ADD(waiting) = sides[side];
        free(set.list.items);
    }
    free(waiting.items);
    return tree;
}

void bsp_free(struct bsp_tree *tree)
{
    if (!tree)
        return;
    free(tree->corners.items);
    free(tree->cuts.items);
    free(tree->placed.items);
    free(tree->nodes.items);
    free(tree);
}

static struct screen_cut project_cut(const struct cut *cut, const struct projection *view)
{
    struct screen_cut seen = { .earlier = cut->earlier };
    double ends[2][ROWS], in_front[ROWS];
    rows_at_point(ends[0], view, cut->ends[0]);
    rows_at_point(ends[1], view, cut->ends[1]);
    rows_at_point(in_front, view, cut->in_front);
    cross3(seen.line, ends[0], ends[1]);
    double scale =
        copysign(1 / (hypot(seen.line[0], seen.line[1]) + 1e-9 * fabs(seen.line[2]) + 1e-300),
                 dot3(seen.line, in_front));
    seen.line[2] -= seen.line[0] * (view->width - 1) / 2 + seen.line[1] * (view->height - 1) / 2;
    for (int i = 0; i < 3; i++)
        seen.line[i] *= scale;
    return seen;
}

static void add_piece(struct paint_order *order, const struct bsp_tree *tree,
                      const struct polygon *polygon, const struct pass *pass,
                      const struct draw *draw)
{
    struct piece piece = { draw->first + polygon->triangle, polygon->cut,
                           primitive_box(pass, draw, draw->first + polygon->triangle) };
    if (!is_empty(piece.box) && piece.cut >= 0) {
        struct pixel_box extent = NO_BOX;
        for (int c = 2; c < polygon->count; c++) {
            double fan[3][3];
            for (int k = 0; k < 3; k++)
                memcpy(fan[k], corners_of(tree, polygon)[k ? c - 2 + k : 0], sizeof *fan);
            extent = box_around(extent, clipped_extent(&pass->view, fan));
        }
        piece.box = pixels_sampling(box_grown(extent, SUBPIXEL), &pass->pattern, piece.box);
    }
    if (!is_empty(piece.box))
        *LIST_ADD(order->pieces) = piece;
}

void bsp_order(struct paint_order *order, const struct bsp_tree *tree, const struct view *view)
{
    const struct pass *pass = &view->pass;
    const struct shot *shot = view->renderer->shot;
    order->cuts = xrealloc(order->cuts, (tree->cuts.count + 1) * sizeof *order->cuts);
    for (size_t i = 0; i < tree->cuts.count; i++)
        order->cuts[i] = project_cut(&tree->cuts.items[i], &pass->view);
    const struct draw **draws = xcalloc(shot->instance_count + 1, sizeof *draws);
    for (size_t d = 0; d < pass->draws.count; d++)
        draws[pass->draws.items[d].instance - shot->instances] = &pass->draws.items[d];
    double eye[4], plane[4];
    eye_in_view(eye, &pass->view);
    LIST(int32_t) stack = { 0 }; /* a node to enter, or the complement of one to draw */
    *LIST_ADD(stack) = 0;
    while (stack.count) {
        int32_t next = stack.items[--stack.count];
        const struct node *node = &tree->nodes.items[next < 0 ? ~next : next];
        /* In one plane the earlier is on top, as with a depth test. */
        for (size_t i = node->count; next < 0 && i-- > 0;) {
            const struct polygon *polygon = &tree->placed.items[node->first + i];
            if (draws[polygon->instance])
                add_piece(order, tree, polygon, pass, draws[polygon->instance]);
        }
        if (next < 0)
            continue;
        plane_in_view(plane, &pass->view, node->plane);
        int near = dot4(plane, eye) < 0;
        if (node->children[near])
            *LIST_ADD(stack) = node->children[near];
        *LIST_ADD(stack) = ~next;
        if (node->children[!near])
            *LIST_ADD(stack) = node->children[!near];
    }
    free(stack.items);
    free(draws);
}
