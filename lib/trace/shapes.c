#include "trace/shapes.h"

#include "math/vector3.h"

/* An implicit shape is sampled this often along its bounds' diagonal, a run at a time. */
enum { MARCH_STEPS = 512, MARCH_RUN = 64, REFINE_RUN = 16, REFINEMENTS = 3 };

static const float unit_low[3] = { -1, -1, -1 }, unit_high[3] = { 1, 1, 1 };

static void clip_to_slab(const struct line *line, int axis, double low, double high, double span[2])
{
    double origin = line->origin[axis], direction = line->direction[axis];
    if (direction == 0) {
        if (origin < low || origin > high)
            span[1] = -INFINITY;
        return;
    }
    double a = (low - origin) / direction, b = (high - origin) / direction;
    span[0] = MAX(span[0], MIN(a, b));
    span[1] = MIN(span[1], MAX(a, b));
}

bool clip_to_box(const struct line *line, const float low[3], const float high[3], double span[2])
{
    for (int axis = 0; axis < 3; axis++)
        clip_to_slab(line, axis, low[axis], high[axis], span);
    return span[0] <= span[1];
}

/* To where the sum of weights[i] (p[i] - centre[i])^2 is under `level`. The span holds only one
 * nappe of a cone. Solved from the nearest approach, so that distant rays lose no precision. */
static void clip_to_quadric(const struct line *line, const double weights[3], double centre_y,
                            double level, double span[2])
{
    const double *direction = line->direction;
    double shift = -dot3(line->origin, direction) / dot3(direction, direction);
    double a = 0, b = 0, c = -level;
    for (int i = 0; i < 3; i++) {
        double p = line->origin[i] + shift * direction[i] - (i == 1 ? centre_y : 0);
        a += weights[i] * direction[i] * direction[i];
        b += weights[i] * direction[i] * p;
        c += weights[i] * p * p;
    }
    double discriminant = b * b - a * c;
    if (discriminant <= 0) {
        if (a > 0 || (a == 0 && c > 0))
            span[1] = -INFINITY;
        return;
    }
    double q = -(b + copysign(sqrt(discriminant), b));
    double one = shift + (a == 0 ? copysign(INFINITY, q) : q / a), other = shift + c / q;
    double first = MIN(one, other), last = MAX(one, other);
    if (a >= 0) {
        span[0] = MAX(span[0], first);
        span[1] = MIN(span[1], last);
    } else if (direction[1] > 0) {
        span[1] = MIN(span[1], first);
    } else {
        span[0] = MAX(span[0], last);
    }
}

static struct crossing convex_crossing(enum geometry_kind kind, const struct line *line,
                                       double after)
{
    double span[2] = { -INFINITY, INFINITY };
    if (kind == GEOMETRY_PLANE) {
        clip_to_slab(line, 1, -INFINITY, 0, span);
    } else if (kind == GEOMETRY_BOX) {
        clip_to_box(line, unit_low, unit_high, span);
    } else if (kind == GEOMETRY_SPHERE) {
        clip_to_quadric(line, (double[]){ 1, 1, 1 }, 0, 1, span);
    } else {
        bool cone = kind == GEOMETRY_CONE;
        clip_to_slab(line, 1, -1, 1, span);
        clip_to_quadric(line, (double[]){ 1, cone ? -0.25 : 0, 1 }, 1, !cone, span);
    }
    if (!(span[0] < span[1]) || span[1] <= after)
        return (struct crossing){ INFINITY, false };
    return span[0] > after ? (struct crossing){ span[0], false }
                           : (struct crossing){ span[1], true };
}

struct field {
    struct formula_machine machine;
    bool is_test; /* the formula is a comparison, which holds inside */
};

static _Thread_local LIST(struct field) fields;

void shapes_release_thread(void)
{
    for (size_t i = 0; i < fields.count; i++)
        formula_machine_free(&fields.items[i].machine);
    free(fields.items);
    memset(&fields, 0, sizeof fields);
}

static struct field *field_of(const struct formula *formula)
{
    static const enum formula_range reals[3] = { RANGE_REAL, RANGE_REAL, RANGE_REAL };
    for (size_t i = 0; i < fields.count; i++)
        if (fields.items[i].machine.formula == formula)
            return &fields.items[i];
    struct field *field = LIST_ADD(fields);
    *field = (struct field){ formula_machine_new(formula),
                             formula_range(formula, 0, reals) == RANGE_TRUTH };
    return field;
}

/* Negative inside. */
static void evaluate(struct field *field, float points[3][MARCH_RUN], int count, float *values)
{
    const struct formula *formula = field->machine.formula;
    for (size_t i = 0; i < formula->variables.count; i++)
        formula_bind(&field->machine, (int)i, points[formula->variables.items[i].name[0] - 'x']);
    formula_run(&field->machine, count);
    const float *results = formula_result(&field->machine, 0);
    for (int i = 0; i < count; i++)
        values[i] = field->is_test ? 0.5F - results[i] : results[i];
}

static void evaluate_along(struct field *field, const struct line *line, double start, double step,
                           int count, float *values)
{
    float points[3][MARCH_RUN];
    for (int axis = 0; axis < 3; axis++) {
        float first = (float)(line->origin[axis] + start * line->direction[axis]);
        float change = (float)(step * line->direction[axis]);
        for (int i = 0; i < MARCH_RUN; i++)
            points[axis][i] = first + (float)i * change;
    }
    evaluate(field, points, count, values);
}

/* The first index from 1 that lies on the other side, or `count`. */
static int first_change(const float *values, int count, bool inside)
{
    int i = 1;
    while (i < count && (values[i] < 0) == inside)
        i++;
    return i;
}

/* Ends just past the change, so that a search from there does not find it again. */
static double refine(struct field *field, const struct line *line, double start, double length,
                     bool inside)
{
    float values[REFINE_RUN];
    for (int round = 0; round < REFINEMENTS; round++) {
        length /= REFINE_RUN;
        evaluate_along(field, line, start, length, REFINE_RUN, values);
        start += length * (first_change(values, REFINE_RUN, inside) - 1);
    }
    return start + length;
}

static double diagonal(const struct geometry *shape)
{
    double sides[3];
    for (int i = 0; i < 3; i++)
        sides[i] = shape->high[i] - shape->low[i];
    return sqrt(dot3(sides, sides));
}

static struct crossing implicit_crossing(const struct geometry *shape, const struct line *line,
                                         double after)
{
    double span[2] = { after, INFINITY };
    if (!clip_to_box(line, shape->low, shape->high, span) || span[1] <= after)
        return (struct crossing){ INFINITY, false };
    struct field *field = field_of(shape->formula);
    double step = diagonal(shape) / MARCH_STEPS / sqrt(dot3(line->direction, line->direction));
    int steps = (int)fmin((span[1] - span[0]) / step, MARCH_STEPS) + 1;
    step = (span[1] - span[0]) / steps;
    bool inside = false;
    for (int done = 0; done < steps; done += MARCH_RUN - 1) {
        float values[MARCH_RUN];
        int count = MIN(MARCH_RUN, steps - done + 1);
        evaluate_along(field, line, span[0] + done * step, step, count, values);
        inside = done ? inside : values[0] < 0;
        if (inside && span[0] > after) /* cut off by the bounds */
            return (struct crossing){ span[0], false };
        int change = first_change(values, count, inside);
        if (change < count)
            return (struct crossing){
                refine(field, line, span[0] + (done + change - 1) * step, step, inside), inside
            };
    }
    return (struct crossing){ inside ? span[1] : INFINITY, inside };
}

struct crossing shape_crossing(const struct geometry *shape, const struct line *line, double after)
{
    return shape->kind == GEOMETRY_IMPLICIT ? implicit_crossing(shape, line, after)
                                            : convex_crossing(shape->kind, line, after);
}

/* Returns how far the point is from the nearest wall, whose normal it gives. */
static double wall_normal(const float low[3], const float high[3], const double point[3],
                          double normal[3])
{
    double least = INFINITY;
    for (int wall = 0; wall < 6; wall++) {
        int axis = wall / 2;
        double distance = fabs(point[axis] - (wall % 2 ? high : low)[axis]);
        for (int i = 0; i < 3 && distance < least; i++)
            normal[i] = i != axis ? 0 : wall % 2 ? 1 : -1;
        least = MIN(least, distance);
    }
    return least;
}

/* A comparison has no gradient, so its normal is that of the plane through three nearby points of
 * the surface, which are found along the mean direction out of it. */
static void normal_of_test(const struct geometry *shape, const double point[3], double normal[3])
{
    double radius = diagonal(shape) * 1e-3, mean[3] = { 0 }, corners[3][3], axes[2][3];
    float points[3][MARCH_RUN], values[MARCH_RUN];
    for (int i = 0; i < MARCH_RUN; i++)
        for (int axis = 0; axis < 3; axis++)
            points[axis][i] = (float)(point[axis] + radius * ((i >> 2 * axis & 3) - 1.5));
    struct field *field = field_of(shape->formula);
    evaluate(field, points, MARCH_RUN, values);
    for (int i = 0; i < MARCH_RUN; i++)
        for (int axis = 0; axis < 3; axis++)
            mean[axis] += (values[i] < 0 ? -1 : 1) * ((i >> 2 * axis & 3) - 1.5);
    normalize3(mean);
    cross3(axes[0], mean, fabs(mean[0]) < 0.6 ? (double[]){ 1, 0, 0 } : (double[]){ 0, 1, 0 });
    cross3(axes[1], mean, axes[0]);
    for (int k = 0; k < 3; k++) {
        struct line probe;
        for (int i = 0; i < 3; i++) {
            probe.origin[i] = point[i] + (k < 2 ? radius * axes[k][i] : 0);
            probe.direction[i] = mean[i];
        }
        double t = refine(field, &probe, -radius, 2 * radius, true);
        for (int i = 0; i < 3; i++)
            corners[k][i] = probe.origin[i] + t * mean[i];
    }
    for (int i = 0; i < 6; i++)
        corners[i / 3][i % 3] -= corners[2][i % 3];
    cross3(normal, corners[0], corners[1]);
}

static void implicit_normal(const struct geometry *shape, const double point[3], double normal[3])
{
    double size = diagonal(shape);
    if (wall_normal(shape->low, shape->high, point, normal) < 1e-6 * size)
        return;
    struct field *field = field_of(shape->formula);
    if (field->is_test) {
        normal_of_test(shape, point, normal);
        return;
    }
    float points[3][MARCH_RUN] = { 0 }, values[6];
    for (int i = 0; i < 6; i++)
        for (int axis = 0; axis < 3; axis++)
            points[axis][i] = (float)(point[axis] + (axis != i / 2 ? 0
                                                     : i % 2       ? 2e-4
                                                                   : -2e-4) *
                                                        size);
    evaluate(field, points, 6, values);
    for (int axis = 0; axis < 3; axis++)
        normal[axis] = values[2 * axis + 1] - values[2 * axis];
}

void shape_normal(const struct geometry *shape, const double point[3], double normal[3])
{
    memcpy(normal, point, sizeof(double[3]));
    if (shape->kind == GEOMETRY_BOX) {
        wall_normal(unit_low, unit_high, point, normal);
    } else if (shape->kind == GEOMETRY_IMPLICIT) {
        implicit_normal(shape, point, normal);
    } else if (shape->kind == GEOMETRY_CYLINDER || shape->kind == GEOMETRY_CONE) {
        bool cone = shape->kind == GEOMETRY_CONE;
        double radius = sqrt(point[0] * point[0] + point[2] * point[2]);
        double to_side = fabs(radius - (cone ? (1 - point[1]) / 2 : 1));
        normal[1] = cone ? radius / 2 : 0;
        if (fabs((cone ? -point[1] : fabs(point[1])) - 1) < to_side)
            memcpy(normal, (double[]){ 0, point[1], 0 }, sizeof(double[3]));
    }
    double length = shape->kind == GEOMETRY_PLANE ? 0 : normalize3(normal);
    if (!(length > 0 && length < INFINITY))
        memcpy(normal, (double[]){ 0, 1, 0 }, sizeof(double[3]));
}
