#include "geometry/mesh_shapes.h"

#include "base/fail.h"
#include "geometry/mesh_builder.h"
#include "geometry/mesh_surface.h"
#include "geometry/point_index.h"
#include "math/vector3.h"

/* A point of the outline that is turned about the y axis. Outlines run upwards on the outside.
 * Two points in a row at one place make a crease. */
struct station {
    double radius, y, normal_out, normal_up, v;
    bool on_cap; /* its texture is laid flat */
};

static uint32_t add_uv(struct mesh_builder *builder, double u, double v)
{
    *LIST_ADD(builder->uvs) = (float)u;
    *LIST_ADD(builder->uvs) = (float)v;
    return (uint32_t)(builder->uvs.count / 2 - 1);
}

static uint32_t add_normal(struct mesh_builder *builder, const double normal[3])
{
    for (int i = 0; i < 3; i++)
        *LIST_ADD(builder->normals) = (float)normal[i];
    return (uint32_t)(builder->normals.count / 3 - 1);
}

/* Exact at quarter turns, so that poles close and bounds are whole numbers. */
static void direction_at(double turns, double *sine, double *cosine)
{
    *sine = sin(2 * M_PI * turns);
    *cosine = cos(2 * M_PI * turns);
    if (4 * turns == floor(4 * turns)) {
        *sine = round(*sine) + 0.0;
        *cosine = round(*cosine) + 0.0;
    }
}

/* The seam is at the back, so that the middle of a texture faces +z. */
static void add_ring(struct mesh_builder *builder, struct station at, int segments,
                     const struct corner *same_place, struct corner *ring)
{
    bool is_pole = at.radius == 0;
    for (int s = 0; s <= segments; s++) {
        double u = (s + 0.5 * is_pole) / segments, x, z;
        direction_at(u - 0.5, &x, &z);
        bool is_new = s == 0 || (s < segments && !is_pole);
        if (is_new && !same_place)
            builder_add_vertex(builder, (double[]){ at.radius * x, at.y, at.radius * z });
        ring[s].vertex = same_place ? same_place[s].vertex
                         : is_new   ? (uint32_t)builder->positions.count - 1
                                    : ring[0].vertex;
        ring[s].normal =
            add_normal(builder, (double[]){ at.normal_out * x, at.normal_up, at.normal_out * z });
        ring[s].uv = at.on_cap ? add_uv(builder, (1 + at.radius * x) / 2,
                                        (1 - at.radius * z * at.normal_up) / 2)
                               : add_uv(builder, u, at.v);
    }
}

static bool coincide(struct station a, struct station b)
{
    return a.radius == b.radius && a.y == b.y;
}

static void turn_outline(struct mesh_builder *builder, const struct station *outline, int count,
                         int segments)
{
    size_t length = (size_t)segments + 1;
    struct corner *rings = xcalloc(3 * length, sizeof *rings), *below = rings;
    add_ring(builder, outline[0], segments, NULL, rings);
    for (int i = 1; i < count; i++) {
        struct corner *above = rings + (1 + i % 2) * length;
        bool creased = coincide(outline[i], outline[i - 1]);
        bool closes = coincide(outline[i], outline[0]);
        add_ring(builder, outline[i], segments, creased ? below : closes ? rings : NULL, above);
        for (int s = 0; s < segments && !creased; s++) {
            bool from_pole = outline[i - 1].radius == 0, to_pole = outline[i].radius == 0;
            if (!from_pole)
                builder_add_face(
                    builder, (struct corner[]){ below[s], below[s + 1], above[s + !to_pole] }, 3);
            if (!to_pole)
                builder_add_face(builder, (struct corner[]){ below[s], above[s + 1], above[s] }, 3);
        }
        below = above;
    }
    free(rings);
}

/* A sphere is half a circle about the origin; a torus is a whole one about the ring. */
static void add_round_solid(struct mesh_builder *builder, int segments, double ring, double radius)
{
    int steps = ring ? MAX(segments / 2, 3) : MAX(segments / 2, 2);
    struct station *outline = xcalloc(steps + 1, sizeof *outline);
    for (int i = 0; i <= steps; i++) {
        double v = (double)i / steps, up, out;
        direction_at((v - 0.5) * (ring ? 1 : 0.5), &up, &out);
        outline[i] = (struct station){ ring + radius * out, radius * up, out, up, v, false };
    }
    turn_outline(builder, outline, steps + 1, segments);
    free(outline);
}

static void add_straight_solid(struct mesh_builder *builder, int segments, bool is_cone)
{
    double out = is_cone ? 2 / sqrt(5) : 1, up = is_cone ? 1 / sqrt(5) : 0;
    const struct station outline[] = {
        { 0, -1, 0, -1, 0, true },          { 1, -1, 0, -1, 0, true }, { 1, -1, out, up, 0, false },
        { !is_cone, 1, out, up, 1, false }, { 1, 1, 0, 1, 0, true },   { 0, 1, 0, 1, 0, true },
    };
    turn_outline(builder, outline, is_cone ? 4 : 6, segments);
}

static uint32_t shared_vertex(struct mesh_builder *builder, struct point_index *index,
                              const double point[3])
{
    uint32_t vertex = point_index_add(index, point);
    if (vertex == builder->positions.count)
        builder_add_vertex(builder, index->points.items[vertex].at);
    return vertex;
}

/* Of a box, as the directions of u and v; a plane is the first. */
static const double sides[6][2][3] = {
    { { 1, 0, 0 }, { 0, 0, -1 } }, { { 1, 0, 0 }, { 0, 0, 1 } },  { { 1, 0, 0 }, { 0, 1, 0 } },
    { { -1, 0, 0 }, { 0, 1, 0 } }, { { 0, 0, -1 }, { 0, 1, 0 } }, { { 0, 0, 1 }, { 0, 1, 0 } },
};

static void add_sides(struct mesh_builder *builder, int segments, bool is_box)
{
    struct point_index index = { 0 };
    size_t length = (size_t)segments + 1;
    struct corner *rows = xcalloc(2 * length, sizeof *rows);
    for (int side = 0; side < (is_box ? 6 : 1); side++) {
        double facing[3], point[3];
        cross3(facing, sides[side][0], sides[side][1]);
        uint32_t normal = add_normal(builder, facing);
        for (int j = 0; j <= segments; j++) {
            struct corner *row = rows + j % 2 * length, *last = rows + (j + 1) % 2 * length;
            for (int i = 0; i <= segments; i++) {
                for (int c = 0; c < 3; c++)
                    point[c] = is_box * facing[c] + ((2 * i - segments) * sides[side][0][c] +
                                                     (2 * j - segments) * sides[side][1][c]) /
                                                        segments;
                row[i] =
                    (struct corner){ shared_vertex(builder, &index, point),
                                     add_uv(builder, (double)i / segments, (double)j / segments),
                                     normal };
                if (i && j)
                    builder_add_face(
                        builder, (struct corner[]){ last[i - 1], last[i], row[i], row[i - 1] }, 4);
            }
        }
    }
    free(rows);
    point_index_free(&index);
}

static void add_sphere_triangle(struct mesh_builder *builder, const uint32_t vertices[3])
{
    struct corner corners[3];
    for (int k = 0; k < 3; k++)
        corners[k] = (struct corner){ vertices[k], NO_INDEX, vertices[k] };
    builder_add_face(builder, corners, 3);
}

static void add_geodesic_face(struct mesh_builder *builder, struct point_index *index,
                              const double corners[3][3], int steps, uint32_t *rows)
{
    for (int j = 0; j <= steps; j++) {
        uint32_t *row = rows + j % 2 * (steps + 1), *last = rows + (j + 1) % 2 * (steps + 1);
        for (int i = 0; i <= j; i++) {
            double point[3];
            for (int c = 0; c < 3; c++) /* exact, so that neighbouring faces agree */
                point[c] =
                    (steps - j) * corners[0][c] + (j - i) * corners[1][c] + i * corners[2][c];
            normalize3(point);
            row[i] = shared_vertex(builder, index, point);
            if (row[i] == builder->normals.count / 3)
                add_normal(builder, point);
            if (i)
                add_sphere_triangle(builder, (uint32_t[]){ last[i - 1], row[i - 1], row[i] });
            if (i && i < j)
                add_sphere_triangle(builder, (uint32_t[]){ last[i - 1], row[i], last[i] });
        }
    }
}

/* An icosahedron's faces are the triples of its corners that are all neighbours. */
static void add_icosphere(struct mesh_builder *builder, int segments)
{
    const double golden = (float)((1 + sqrt(5)) / 2);
    double points[12][3] = { { 0 } };
    for (int i = 0; i < 12; i++) {
        points[i][i / 4] = i & 1 ? 1 : -1;
        points[i][(i / 4 + 1) % 3] = i & 2 ? golden : -golden;
    }
    int steps = divide_up(segments, 5);
    uint32_t *rows = xcalloc(2 * (size_t)steps + 2, sizeof *rows);
    struct point_index index = { 0 };
    for (int triple = 0; triple < 12 * 12 * 12; triple++) {
        const double *a = points[triple / 144], *b = points[triple / 12 % 12],
                     *c = points[triple % 12];
        double normal[3];
        cross3(normal, b, c);
        if (a < b && a < c && dot3(a, b) > 0 && dot3(b, c) > 0 && dot3(c, a) > 0 &&
            dot3(a, normal) > 1)
            add_geodesic_face(
                builder, &index,
                (double[3][3]){ { a[0], a[1], a[2] }, { b[0], b[1], b[2] }, { c[0], c[1], c[2] } },
                steps, rows);
    }
    point_index_free(&index);
    free(rows);
}

struct mesh primitive_mesh(enum primitive primitive, struct primitive_settings settings)
{
    static const struct station disk[] = { { 1, 0, 0, 1, 0, true }, { 0, 0, 0, 1, 0, true } };
    static const double triangles_per_square[] = { 2, 1, 12, 0, 0, 1, 0, 0.8 };
    struct mesh_builder builder = { .name = "the shape", .by_corner = true };
    bool is_flat = primitive == PRIMITIVE_PLANE || primitive == PRIMITIVE_BOX;
    int segments = is_flat             ? MAX(settings.segments, 1)
                   : settings.segments ? MAX(settings.segments, 3)
                                       : 64;
    if (triangles_per_square[primitive] * segments * segments > MAX_MESH_ELEMENTS)
        fail("%d segments would pass the limit of 2^28 triangles", segments);
    if (is_flat)
        add_sides(&builder, segments, primitive == PRIMITIVE_BOX);
    else if (primitive == PRIMITIVE_SPHERE)
        add_round_solid(&builder, segments, 0, 1);
    else if (primitive == PRIMITIVE_TORUS)
        add_round_solid(&builder, segments, 1, settings.tube ? settings.tube : 0.25);
    else if (primitive == PRIMITIVE_DISK)
        turn_outline(&builder, disk, COUNT(disk), segments);
    else if (primitive == PRIMITIVE_ICOSPHERE)
        add_icosphere(&builder, segments);
    else
        add_straight_solid(&builder, segments, primitive == PRIMITIVE_CONE);
    struct mesh mesh = builder_finish(&builder);
    if (primitive == PRIMITIVE_ICOSPHERE) {
        mesh_project_uvs(&mesh, UV_SPHERICAL);
        mesh_share_attributes(&mesh);
    }
    return mesh;
}
