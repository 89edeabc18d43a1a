#include "scene/face_tree.h"

#include "math/vector3.h"

enum { LEAF_FACES = 8 };

/* Along no edge or diagonal that a model is likely to have. */
static const double RAY[3] = { 1, 0.0137035999, 0.0271828183 };

void face_box(const struct face *face, double margin, double box[2][3])
{
    const double(*p)[3] = face->corners;
    for (int i = 0; i < 3; i++) {
        box[0][i] = MIN(MIN(p[0][i], p[1][i]), p[2][i]) - margin;
        box[1][i] = MAX(MAX(p[0][i], p[1][i]), p[2][i]) + margin;
    }
}

static double place_along(const struct face *face, int axis)
{
    return face->corners[0][axis] + face->corners[1][axis] + face->corners[2][axis];
}

/* Hoare's selection: the faces before the middle lie no further along than those after it. */
static void split_at_median(struct face *faces, size_t count, int axis)
{
    for (ptrdiff_t low = 0, high = (ptrdiff_t)count - 1, middle = (ptrdiff_t)count / 2;
         low < high;) {
        double pivot = place_along(&faces[middle], axis);
        ptrdiff_t i = low, j = high;
        while (i <= j) {
            while (place_along(&faces[i], axis) < pivot)
                i++;
            while (place_along(&faces[j], axis) > pivot)
                j--;
            if (i > j)
                break;
            struct face held = faces[i];
            faces[i++] = faces[j];
            faces[j--] = held;
        }
        low = j < middle ? i : low;
        high = middle < i ? j : high;
    }
}

static void build(struct face_tree *tree, size_t node, struct face *faces, size_t count)
{
    double(*box)[3] = tree->boxes[node], own[2][3];
    int axis = 0;
    for (size_t f = 0; f < count; f++) {
        face_box(&faces[f], 0, own);
        for (int i = 0; i < 3; i++) {
            box[0][i] = f ? MIN(box[0][i], own[0][i]) : own[0][i];
            box[1][i] = f ? MAX(box[1][i], own[1][i]) : own[1][i];
        }
    }
    if (count <= LEAF_FACES)
        return;
    for (int i = 1; i < 3; i++)
        axis = box[1][i] - box[0][i] > box[1][axis] - box[0][axis] ? i : axis;
    split_at_median(faces, count, axis);
    build(tree, 2 * node + 1, faces, count / 2);
    build(tree, 2 * node + 2, faces + count / 2, count - count / 2);
}

struct face_tree face_tree_new(struct face *faces, size_t count)
{
    struct face_tree tree = { faces, count, xcalloc(count / 2 + 4, sizeof *tree.boxes) };
    build(&tree, 0, faces, count);
    return tree;
}

struct query {
    const struct face_tree *tree;
    const double (*box)[3]; /* or NULL for the ray from `point` */
    const double *point;
    void (*visit)(void *context, const struct face *face);
    void *context;
};

static bool reaches(const struct query *query, const double box[2][3])
{
    double enter = 0, leave = INFINITY;
    for (int i = 0; i < 3; i++) {
        if (query->box && (query->box[0][i] > box[1][i] || query->box[1][i] < box[0][i]))
            return false;
        if (query->box)
            continue;
        enter = fmax(enter, (box[0][i] - query->point[i]) / RAY[i]);
        leave = fmin(leave, (box[1][i] - query->point[i]) / RAY[i]);
    }
    return enter <= leave * (1 + 1e-12);
}

static void search(const struct query *query, size_t node, size_t first, size_t count)
{
    if (!reaches(query, query->tree->boxes[node]))
        return;
    if (count > LEAF_FACES) {
        search(query, 2 * node + 1, first, count / 2);
        search(query, 2 * node + 2, first + count / 2, count - count / 2);
        return;
    }
    for (size_t f = first; f < first + count; f++)
        query->visit(query->context, &query->tree->faces[f]);
}

void face_tree_visit(const struct face_tree *tree, const double box[2][3],
                     void (*visit)(void *context, const struct face *face), void *context)
{
    search(&(struct query){ tree, box, NULL, visit, context }, 0, 0, tree->count);
}

struct crossing {
    const double *point;
    bool *inside;
};

/* The ray goes through a face if it passes all three edges on one side, ahead of the point. */
static void cross_face(void *context, const struct face *face)
{
    const struct crossing *crossing = context;
    double p[3][3], turn[3];
    for (int k = 0; k < 9; k++)
        p[k / 3][k % 3] = face->corners[k / 3][k % 3] - crossing->point[k % 3];
    cross3(turn, p[1], p[2]);
    double volume = dot3(turn, p[0]);
    for (int k = 0; k < 3; k++) {
        cross3(turn, p[k], p[(k + 1) % 3]);
        if (!(dot3(turn, RAY) * volume > 0))
            return;
    }
    crossing->inside[face->part] ^= true;
}

void face_tree_cross(const struct face_tree *tree, const double point[3], bool *inside)
{
    search(&(struct query){ tree, NULL, point, cross_face, &(struct crossing){ point, inside } }, 0,
           0, tree->count);
}
