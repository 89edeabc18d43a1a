/* C. Loop's subdivision, with the crease and corner rules of Hoppe and others. */
#include "base/fail.h"
#include "base/memory.h"
#include "geometry/mesh_edges.h"
#include "geometry/mesh_edit.h"
#include "geometry/mesh_surface.h"
#include "math/vector3.h"

typedef uint32_t triangle[3];

/* The old values, then the mean along each edge. Frees the old. */
static float *with_midpoints(float *values, size_t count, size_t width, const triangle *triangles,
                             const struct mesh_edges *edges)
{
    values = xrealloc(values, (count + edges->count) * width * sizeof *values + BUFFER_SLACK);
    for (size_t e = 0; e < edges->count; e++) {
        uint32_t side = edges->sides[edges->first_side[e]];
        const float *a = values + side_corner(triangles, side, 0) * width;
        const float *b = values + side_corner(triangles, side, 1) * width;
        for (size_t i = 0; i < width; i++)
            values[(count + e) * width + i] = (a[i] + b[i]) / 2;
    }
    return values;
}

static triangle *quarter(triangle *old, size_t count, size_t first_midpoint,
                         const struct mesh_edges *edges)
{
    triangle *quarters = xmalloc(4 * count * sizeof *quarters + BUFFER_SLACK);
    for (size_t t = 0; t < count; t++) {
        uint32_t *middle = quarters[4 * t + 3];
        for (int i = 0; i < 3; i++) {
            uint32_t edge = edges->of_side[3 * t + i];
            middle[i] = edge == NO_INDEX ? edge : (uint32_t)first_midpoint + edge;
        }
        for (int i = 0; i < 3; i++)
            memcpy(quarters[4 * t + i], (triangle){ old[t][i], middle[i], middle[(i + 2) % 3] },
                   sizeof(triangle));
    }
    free(old);
    return quarters;
}

static void split_attribute(struct mesh *mesh, int a, const struct mesh_edges *by_vertex)
{
    struct attribute *attribute = mesh_attribute(mesh, a);
    if (!attribute->count)
        return;
    triangle *corners = attribute->corners;
    struct mesh_edges edges =
        corners ? mesh_edges_of(corners, mesh->triangle_count, attribute->count) : *by_vertex;
    attribute->values = with_midpoints(attribute->values, attribute->count, attribute_width(a),
                                       corners ? corners : mesh->triangles, &edges);
    for (size_t v = attribute->count; a == 0 && v < attribute->count + edges.count; v++) {
        float *n = attribute->values + 3 * v,
              length = sqrtf(n[0] * n[0] + n[1] * n[1] + n[2] * n[2]);
        for (int i = 0; i < 3 && length > 0; i++)
            n[i] /= length;
    }
    if (corners)
        attribute->corners = quarter(corners, mesh->triangle_count, attribute->count, &edges);
    attribute->count += edges.count;
    if (corners)
        mesh_edges_free(&edges);
}

static bool is_sharp(const struct mesh *mesh, const struct mesh_edges *edges, size_t e,
                     double cosine)
{
    if (edge_side_count(edges, e) != 2)
        return true;
    if (cosine <= -1)
        return false;
    const uint32_t *sides = edges->sides + edges->first_side[e];
    double normals[2][3];
    for (int i = 0; i < 2; i++)
        mesh_face_normal(mesh, sides[i] / 3, normals[i]);
    bool alike =
        side_corner(mesh->triangles, sides[0], 0) != side_corner(mesh->triangles, sides[1], 0);
    return normalize3(normals[0]) > 0 && normalize3(normals[1]) > 0 &&
           (alike ? 1 : -1) * dot3(normals[0], normals[1]) < cosine;
}

/* Sums are of offsets from the vertex, which keeps floats exact enough. */
struct ring {
    float all[3], along_creases[3];
    uint32_t valence, creases;
};

/* A border that turns by a right angle or more has a corner, as a square's does. */
static bool is_corner(const struct ring *ring, float squares)
{
    const float *sum = ring->along_creases;
    return ring->creases > 2 ||
           sum[0] * sum[0] + sum[1] * sum[1] + sum[2] * sum[2] > 0.99F * squares;
}

static void move_old_vertex(float position[3], const struct ring *ring, float squares)
{
    static float weights[32];
    if (!ring->valence || (ring->creases >= 2 && is_corner(ring, squares)))
        return;
    float weight = ring->valence < COUNT(weights) ? weights[ring->valence] : 0;
    if (!weight) {
        double inner = 0.375 + cos(2 * M_PI / ring->valence) / 4;
        weight = (float)((0.625 - inner * inner) / ring->valence);
        weights[ring->valence < COUNT(weights) ? ring->valence : 0] = weight;
    }
    for (int i = 0; i < 3; i++)
        position[i] += ring->creases == 2 ? ring->along_creases[i] / 8 : weight * ring->all[i];
}

/* The midpoints are in place, and the triangles are still the old ones. */
static void round_surface(struct mesh *mesh, const struct mesh_edges *edges, double cosine)
{
    float(*p)[3] = mesh->positions;
    struct ring *rings = xcalloc(mesh->vertex_count, sizeof *rings);
    float *squares = xcalloc(mesh->vertex_count, sizeof *squares); /* of the creases' lengths */
    for (size_t e = 0; e < edges->count; e++) {
        const uint32_t *sides = edges->sides + edges->first_side[e];
        uint32_t ends[2] = { side_corner(mesh->triangles, sides[0], 0),
                             side_corner(mesh->triangles, sides[0], 1) };
        bool sharp = is_sharp(mesh, edges, e, cosine);
        for (int k = 0; k < 2; k++) {
            struct ring *ring = &rings[ends[k]];
            ring->valence++;
            ring->creases += sharp;
            for (int i = 0; i < 3; i++) {
                float offset = p[ends[!k]][i] - p[ends[k]][i];
                ring->all[i] += offset;
                ring->along_creases[i] += sharp ? offset : 0;
                squares[ends[k]] += sharp ? offset * offset : 0;
            }
        }
        float *middle = p[mesh->vertex_count + e];
        for (int i = 0; i < 3 && !sharp; i++)
            middle[i] += (p[side_corner(mesh->triangles, sides[0], 2)][i] - middle[i] +
                          (p[side_corner(mesh->triangles, sides[1], 2)][i] - middle[i])) /
                         8;
    }
    for (size_t v = 0; v < mesh->vertex_count; v++)
        move_old_vertex(p[v], &rings[v], squares[v]);
    free(rings);
    free(squares);
}

static void split_all(struct mesh *mesh, bool rounds, double crease_angle)
{
    size_t count = mesh->triangle_count, vertices = mesh->vertex_count;
    struct mesh_edges edges = mesh_edges_of(mesh->triangles, count, vertices);
    if (4 * count > MAX_MESH_ELEMENTS || vertices + edges.count > MAX_MESH_ELEMENTS)
        fail("the mesh would be past the limit of 2^28 triangles or points");
    for (int a = 0; a < MESH_ATTRIBUTES; a++)
        split_attribute(mesh, a, &edges);
    mesh->positions =
        (void *)with_midpoints(mesh->positions[0], vertices, 3, mesh->triangles, &edges);
    if (mesh->colors)
        mesh->colors =
            (void *)with_midpoints(mesh->colors[0], vertices, 3, mesh->triangles, &edges);
    if (mesh->irradiance)
        mesh->irradiance =
            (void *)with_midpoints(mesh->irradiance[0], vertices, 3, mesh->triangles, &edges);
    if (rounds)
        round_surface(mesh, &edges, cos(crease_angle * M_PI / 180));
    mesh->triangles = quarter(mesh->triangles, count, vertices, &edges);
    if (mesh->material_of) {
        mesh->material_of = xrealloc(mesh->material_of, 4 * count * sizeof *mesh->material_of);
        for (size_t t = 4 * count; t-- > 0;)
            mesh->material_of[t] = mesh->material_of[t / 4];
    }
    mesh->triangle_count = 4 * count;
    mesh->vertex_count += edges.count;
    mesh_edges_free(&edges);
    mesh_find_bounds(mesh);
}

void mesh_split(struct mesh *mesh)
{
    split_all(mesh, false, 0);
}

void mesh_subdivide(struct mesh *mesh, double crease_angle)
{
    attribute_free(&mesh->normals);
    split_all(mesh, true, crease_angle);
}
