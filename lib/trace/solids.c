/* Rays through exact shapes and CSG. Each node yields its boundary a crossing at a time, so no
 * list of spans limits how intricate a solid may be. */
#include "trace/world.h"

#include "base/fail.h"

/* Crossings this close, relative to t, are one: operands often share a face. */
#define SAME_PLACE 2e-6

struct boundary {
    struct crossing crossing;
    const struct solid_node *leaf;
    uint32_t triangle;
    float u, v;
};

struct search {
    const struct world *world;
    struct line line;
    double far;
};

void matrix_at_time(const float (*motion)[3][4], float time, float matrix[3][4])
{
    float place = time * (MOTION_STEPS - 1);
    int step = CLAMP((int)place, 0, MOTION_STEPS - 2);
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 4; j++)
            matrix[i][j] = motion[step][i][j] +
                           (place - (float)step) * (motion[step + 1][i][j] - motion[step][i][j]);
}

static struct line line_through(const struct affine *map, struct line line)
{
    affine_point(line.origin, map, line.origin);
    affine_vector(line.direction, map, line.direction);
    return line;
}

struct line solid_line(const struct solid *solid, const struct ray *ray, struct affine *to_own)
{
    *to_own = solid->to_own;
    if (solid->motion) {
        float matrix[3][4];
        matrix_at_time(solid->motion, ray->time, matrix);
        for (int i = 0; i < 12; i++)
            to_own->m[i / 4][i % 4] = matrix[i / 4][i % 4];
        *to_own = affine_inverse(to_own);
    }
    const float *origin = ray->origin, *direction = ray->direction;
    return line_through(to_own, (struct line){ { origin[0], origin[1], origin[2] },
                                               { direction[0], direction[1], direction[2] } });
}

static struct boundary leaf_boundary(const struct search *search, const struct solid_node *leaf,
                                     double after)
{
    const struct body *body = &search->world->bodies.items[leaf->body];
    struct line line = line_through(&leaf->to_leaf, search->line);
    if (!body->mesh)
        return (struct boundary){ shape_crossing(body->geometry, &line, after), .leaf = leaf };
    struct ray ray = { .near = nextafterf((float)after, INFINITY), .far = INFINITY };
    for (int i = 0; i < 3; i++) {
        ray.origin[i] = (float)line.origin[i];
        ray.direction[i] = (float)line.direction[i];
    }
    struct ray_hit hit;
    if (!ray_nearest(search->world->models[body->geometry->index], &ray, &hit))
        return (struct boundary){ .crossing = { INFINITY, false } };
    double normal[3] = { hit.normal[0], hit.normal[1], hit.normal[2] };
    bool leaves = (dot3(normal, line.direction) > 0) != leaf->is_inside_out;
    return (struct boundary){ { MAX(hit.t, ray.near), leaves }, leaf, hit.primitive, hit.u, hit.v };
}

static bool combine(enum csg_operation operation, const struct boundary sides[2])
{
    bool a = sides[0].crossing.inside, b = sides[1].crossing.inside;
    return operation == CSG_UNION ? a || b : a && b == (operation == CSG_INTERSECTION);
}

static struct boundary next_boundary(const struct search *search, int index, double after)
{
    const struct solid_node *node = &search->world->nodes.items[index];
    if (!clip_to_box(&search->line, node->low, node->high, (double[]){ after, search->far }))
        return (struct boundary){ .crossing = { INFINITY, false } };
    if (node->body >= 0)
        return leaf_boundary(search, node, after);
    struct boundary sides[2] = { next_boundary(search, node->children[0], after) };
    if (node->operation != CSG_UNION && isinf(sides[0].crossing.t) && !sides[0].crossing.inside)
        return sides[0];
    sides[1] = next_boundary(search, node->children[1], after);
    bool inside = combine(node->operation, sides);
    for (;;) {
        double t = MIN(sides[0].crossing.t, sides[1].crossing.t);
        if (!(t <= search->far && t < INFINITY))
            return (struct boundary){ .crossing = { INFINITY, inside } };
        struct boundary passed[2] = { sides[0], sides[1] };
        after = t + SAME_PLACE * t;
        for (int i = 0; i < 2; i++)
            passed[i].crossing.inside ^= sides[i].crossing.t <= after;
        if (combine(node->operation, passed) != inside) {
            struct boundary found = sides[sides[0].crossing.t > after];
            found.crossing.inside = inside;
            return found;
        }
        for (int i = 0; i < 2; i++)
            if (sides[i].crossing.t <= after)
                sides[i] = next_boundary(search, node->children[i], after);
        inside = combine(node->operation, sides);
    }
}

bool solid_intersect(const struct world *world, int solid, const struct ray *ray,
                     struct ray_hit *hit)
{
    struct affine to_own;
    struct search search = { world, solid_line(&world->solids.items[solid], ray, &to_own),
                             ray->far };
    if (!isfinite(dot3(search.line.origin, search.line.direction))) /* flattened for an instant */
        return false;
    struct boundary found = next_boundary(&search, world->solids.items[solid].root, ray->near);
    if (!found.leaf || !(found.crossing.t < ray->far))
        return false;
    *hit = (struct ray_hit){ (float)found.crossing.t, found.u, found.v,
                             .primitive = found.leaf->body };
    struct line line = line_through(&found.leaf->to_leaf, search.line);
    for (int i = 0; i < 3; i++)
        hit->normal[i] = (float)(line.origin[i] + found.crossing.t * line.direction[i]);
    if (world->bodies.items[found.leaf->body].mesh)
        memcpy(hit->normal, &found.triangle, sizeof found.triangle);
    return true;
}

/* Steps the other way where one would cross a seam or an edge. */
static void patch_corner(const struct geometry *shape, struct patch *patch, int corner)
{
    float least = INFINITY;
    for (int sign = 1; sign >= -1; sign -= 2) {
        float point[3], uv[2];
        for (int i = 0; i < 3; i++)
            point[i] = patch->positions[0][i] +
                       (float)sign * (patch->positions[corner][i] - patch->positions[0][i]);
        shape_uv(shape->kind, point, uv);
        float change = fabsf(uv[0] - patch->uvs[0][0]) + fabsf(uv[1] - patch->uvs[0][1]);
        for (int i = 0; i < 2 && change < least; i++)
            patch->uvs[corner][i] = patch->uvs[0][i] + (float)sign * (uv[i] - patch->uvs[0][i]);
        least = fminf(least, change);
    }
}

void shape_patch(const struct geometry *shape, const float point[3], bool textured,
                 struct patch *patch)
{
    double at[3] = { point[0], point[1], point[2] }, normal[3], steps[3][3] = { 0 };
    shape_normal(shape, at, normal);
    cross3(steps[1], normal, fabs(normal[0]) < 0.6 ? (double[]){ 1, 0, 0 } : (double[]){ 0, 1, 0 });
    cross3(steps[2], normal, steps[1]);
    double size = shape->kind == GEOMETRY_IMPLICIT ? shape->high[0] - shape->low[0] : 1;
    size = (size + fabs(at[0]) + fabs(at[1]) + fabs(at[2])) / 256;
    bool round = shape->kind == GEOMETRY_SPHERE;
    memset(patch, 0, sizeof *patch);
    for (int corner = 0; corner < 3; corner++)
        for (int i = 0; i < 3; i++) {
            patch->positions[corner][i] = (float)(at[i] + size * steps[corner][i]);
            patch->normals[corner][i] = round ? patch->positions[corner][i] : (float)normal[i];
        }
    if (!textured)
        return;
    shape_uv(shape->kind, point, patch->uvs[0]);
    patch_corner(shape, patch, 1);
    patch_corner(shape, patch, 2);
}

/* Positions are compared, since a file repeats the vertices along a seam. Each edge of a closed
 * surface is run as often one way as the other, so these sums cancel. */
static bool is_closed(const struct mesh *mesh)
{
    uint64_t sum = 0;
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        uint64_t keys[3] = { 0 };
        for (int i = 0; i < 9; i++) {
            float value = mesh->positions[mesh->triangles[t][i / 3]][i % 3];
            uint32_t bits;
            memcpy(&bits, &value, sizeof bits);
            keys[i / 3] = random_key(keys[i / 3], value == 0 ? 0 : bits);
        }
        for (int i = 0; i < 3; i++)
            sum += random_key(keys[i], keys[(i + 1) % 3]) - random_key(keys[(i + 1) % 3], keys[i]);
    }
    return sum == 0;
}

void check_operands(const struct scene *scene, const struct geometry *csg)
{
    for (int i = 0; i < csg->operand_count; i++) {
        const struct geometry *operand = csg->operands[i].geometry;
        if (operand->kind == GEOMETRY_POINTS || operand->kind == GEOMETRY_LINES ||
            (operand->kind == GEOMETRY_MESH && !is_closed(&operand->mesh)))
            fail_at(scene->name, 0, "CSG needs solids, but %s is not closed and wound one way",
                    operand->name);
    }
}
