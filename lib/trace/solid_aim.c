/* Drawing directions towards a glowing solid. */
#include "trace/lights.h"

/* A solid's bounds as a point in its own space sees them: a ball's cone, or a box's near faces. */
struct target {
    const struct solid_node *root;
    struct affine to_own;
    struct line line;
    bool is_ball;
    double versine, faces[3], areas[3], total; /* `faces` are roughly their solid angles */
};

static struct target target_of(const struct world *world, int index, const struct ray *ray)
{
    const struct solid *solid = &world->solids.items[index];
    struct target target = { .root = &world->nodes.items[solid->root] };
    const struct solid_node *root = target.root;
    target.line = solid_line(solid, ray, &target.to_own);
    const double *eye = target.line.origin;
    target.is_ball =
        root->body >= 0 &&
        world->scene->instances.items[world->bodies.items[root->body].instance].geometry->kind ==
            GEOMETRY_SPHERE;
    if (target.is_ball) {
        double square = 1 / dot3(eye, eye);
        target.total = target.versine = square < 1 ? square / (1 + sqrt(1 - square)) : 0;
        return target;
    }
    for (int i = 0; i < 3; i++) {
        int a = (i + 1) % 3, b = (i + 2) % 3;
        target.areas[i] = (double)(root->high[a] - root->low[a]) * (root->high[b] - root->low[b]);
        target.faces[i] =
            target.areas[i] * fmax(fmax(root->low[i] - eye[i], eye[i] - root->high[i]), 0);
        target.total += target.faces[i];
    }
    return target;
}

static void aim_at_ball(const struct target *target, double u, double v, double towards[3])
{
    double axis[3], first[3], second[3], drop = u * target->versine, sine = sqrt(drop * (2 - drop));
    memcpy(axis, target->line.origin, sizeof axis);
    normalize3(axis);
    cross3(first, axis, fabs(axis[0]) < 0.6 ? (double[]){ 1, 0, 0 } : (double[]){ 0, 1, 0 });
    normalize3(first);
    cross3(second, axis, first);
    double along = sine * cosf((float)(2 * M_PI * v)), across = sine * sinf((float)(2 * M_PI * v));
    for (int i = 0; i < 3; i++)
        towards[i] = (drop - 1) * axis[i] + along * first[i] + across * second[i];
}

static void aim_at_box(const struct target *target, double u, double v, double towards[3])
{
    const float *low = target->root->low, *high = target->root->high;
    const double *eye = target->line.origin;
    int face = 0;
    for (u *= target->total; face < 2 && u >= target->faces[face]; face++)
        u -= target->faces[face];
    double shares[3] = { eye[face] > high[face], u / target->faces[face], v };
    for (int k = 0, i = face; k < 3; k++, i = (i + 1) % 3)
        towards[i] = low[i] + shares[k] * (high[i] - low[i]) - eye[i];
}

bool aim_at_solid(const struct world *world, int solid, float u, float v, struct ray *ray)
{
    struct target target = target_of(world, solid, ray);
    if (!(target.total > 0))
        return false;
    double towards[3];
    (target.is_ball ? aim_at_ball : aim_at_box)(&target, u, v, towards);
    struct affine to_world = affine_inverse(&target.to_own);
    affine_vector(towards, &to_world, towards);
    double length = normalize3(towards);
    for (int i = 0; i < 3; i++)
        ray->direction[i] = (float)towards[i];
    return length > 0 && length < INFINITY;
}

float solid_aim_density(const struct world *world, int solid, const struct ray *ray)
{
    struct target target = target_of(world, solid, ray);
    if (!(target.total > 0))
        return 0;
    const double *eye = target.line.origin, *direction = target.line.direction;
    double shrinking = fabs(affine_determinant(&target.to_own)), entry = 0, density = 0;
    if (target.is_ball) {
        double square = dot3(direction, direction);
        return (float)(shrinking / (square * sqrt(square) * 2 * M_PI * target.versine));
    }
    for (int i = 0; i < 3; i++) {
        double t = target.faces[i] / target.areas[i] / fabs(direction[i]);
        if (target.faces[i] > 0 && t > entry &&
            (eye[i] > target.root->high[i]) == (direction[i] < 0)) {
            entry = t;
            density =
                target.faces[i] / (target.total * target.areas[i]) * t * t / fabs(direction[i]);
        }
    }
    return (float)(density * shrinking);
}
