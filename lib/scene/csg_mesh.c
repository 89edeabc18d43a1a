/* A CSG solid as triangles. Each face of each part is cut wherever another part's passes through
 * it, and a piece is kept if the solid lies on just one side of it. Edges stay exact and sharp. */
#include "base/fail.h"
#include "geometry/mesh_edit.h"
#include "scene/face_tree.h"
#include "scene/geometry.h"

enum { MAX_PIECE_CORNERS = 24, MAX_CSG_FACES = 1 << 24 };

struct part {
    const struct geometry *geometry;
    struct affine to_solid, from_solid;
    int material;
};

/* Convex, with corners as weights of the face's own. */
struct piece {
    int count;
    double weights[MAX_PIECE_CORNERS][3];
};

struct corner_record {
    float position[3], normal[3], uv[2], color[3];
    int material;
};

struct carving {
    const struct geometry *solid;
    LIST(struct part) parts;
    LIST(struct face) faces;
    struct face_tree tree;
    double tolerance;
    bool *inside[2]; /* by part: just behind a piece, and just before it */
    const struct face *face;
    double normal[3];
    LIST(struct piece) pieces;
    LIST(struct corner_record) corners;
};

static void add_faces(struct carving *carving, const struct mesh *mesh, struct part part)
{
    if (carving->faces.count + mesh->triangle_count > MAX_CSG_FACES)
        fail("a CSG solid's parts are past the limit of 2^24 triangles; give them fewer "
             "\"segments\"");
    for (uint32_t t = 0; t < mesh->triangle_count; t++) {
        struct face face = { .part = (int)carving->parts.count, .triangle = t };
        for (int k = 0; k < 3; k++) {
            const float *p = mesh->positions[mesh->triangles[t][k]];
            affine_point(face.corners[k], &part.to_solid, (double[]){ p[0], p[1], p[2] });
            if (part.geometry->kind != GEOMETRY_PLANE)
                carving->tolerance =
                    fmax(carving->tolerance, 2e-7 * sqrt(dot3(face.corners[k], face.corners[k])));
        }
        *LIST_ADD(carving->faces) = face;
    }
    *LIST_ADD(carving->parts) = part;
}

static void add_parts(struct carving *carving, const struct geometry *csg,
                      const struct affine *to_solid, int material)
{
    for (const struct csg_operand *operand = csg->operands;
         operand < csg->operands + csg->operand_count; operand++) {
        struct affine map = affine_compose(to_solid, &operand->to_parent);
        int own = operand->material >= 0 ? operand->material : material;
        if (operand->geometry->kind == GEOMETRY_CSG)
            add_parts(carving, operand->geometry, &map, own);
        else
            add_faces(carving, geometry_mesh(operand->geometry),
                      (struct part){ operand->geometry, map, affine_inverse(&map), own });
    }
}

/* Takes the parts' answers in the order that add_parts met them. */
static bool is_solid(const struct geometry *csg, const bool **inside)
{
    bool result = false;
    for (int k = 0; k < csg->operand_count; k++) {
        const struct geometry *operand = csg->operands[k].geometry;
        bool own = operand->kind == GEOMETRY_CSG ? is_solid(operand, inside) : *(*inside)++;
        result = !k || csg->operation == CSG_UNION
                     ? result || own
                     : result && own == (csg->operation == CSG_INTERSECTION);
    }
    return result;
}

static bool classify(const struct carving *carving, const double point[3], bool *inside)
{
    memset(inside, 0, carving->parts.count);
    face_tree_cross(&carving->tree, point, inside);
    for (size_t p = 0; p < carving->parts.count; p++) {
        const struct part *part = &carving->parts.items[p];
        if (part->geometry->kind == GEOMETRY_PLANE)
            inside[p] = dot3(part->from_solid.m[1], point) + part->from_solid.m[1][3] < 0;
    }
    return is_solid(carving->solid, (const bool **)&inside);
}

static void blend(double out[3], const double values[3][3], const double weights[3])
{
    for (int i = 0; i < 3; i++)
        out[i] = weights[0] * values[0][i] + weights[1] * values[1][i] + weights[2] * values[2][i];
}

static bool unit_normal(const struct face *face, double normal[3])
{
    double edges[2][3];
    for (int k = 0; k < 6; k++)
        edges[k / 3][k % 3] = face->corners[k / 3 + 1][k % 3] - face->corners[0][k % 3];
    cross3(normal, edges[0], edges[1]);
    return normalize3(normal) > 0;
}

/* The stretch of the line along `along` where a polygon meets the plane that its heights are from.
 */
static void meeting_span(const double *heights, const double *places, int count, double tolerance,
                         double span[2])
{
    span[0] = INFINITY;
    span[1] = -INFINITY;
    for (int k = 0; k < count; k++) {
        int next = (k + 1) % count;
        bool touches = fabs(heights[k]) <= tolerance;
        if (!touches && heights[k] * heights[next] >= 0)
            continue;
        double at =
            places[k] +
            (touches ? 0 : (places[next] - places[k]) * heights[k] / (heights[k] - heights[next]));
        span[0] = fmin(span[0], at);
        span[1] = fmax(span[1], at);
    }
}

/* Leaves the side below in `piece`, and returns the side above. */
static struct piece split(struct piece *piece, const double *heights, double tolerance)
{
    struct piece whole = *piece, above = { 0 };
    piece->count = 0;
    for (int k = 0; k < whole.count; k++) {
        int next = (k + 1) % whole.count;
        bool crosses = MIN(heights[k], heights[next]) < -tolerance &&
                       MAX(heights[k], heights[next]) > tolerance;
        for (int side = 0; side < 2; side++) {
            struct piece *half = side ? &above : piece;
            if ((side ? heights[k] : -heights[k]) >= -tolerance && half->count < MAX_PIECE_CORNERS)
                memcpy(half->weights[half->count++], whole.weights[k], sizeof whole.weights[k]);
            if (!crosses || half->count == MAX_PIECE_CORNERS)
                continue;
            double share = heights[k] / (heights[k] - heights[next]),
                   *cut = half->weights[half->count++];
            for (int i = 0; i < 3; i++)
                cut[i] =
                    whole.weights[k][i] + share * (whole.weights[next][i] - whole.weights[k][i]);
        }
    }
    return above;
}

/* Cuts the pieces that the other face passes through or touches. */
static void cut_by(void *context, const struct face *other)
{
    struct carving *carving = context;
    const struct face *face = carving->face;
    double normal[3], along[3], reach[2], tolerance = carving->tolerance;
    if (other->part == face->part || !unit_normal(other, normal))
        return;
    cross3(along, normal, carving->normal);
    if (normalize3(along) < 1e-9)
        return;
    double rise[3], run[3], corner_heights[3], corner_places[3];
    for (int k = 0; k < 3; k++) {
        rise[k] =
            dot3(carving->normal, other->corners[k]) - dot3(carving->normal, face->corners[0]);
        run[k] = dot3(along, other->corners[k]);
        corner_heights[k] = dot3(normal, face->corners[k]) - dot3(normal, other->corners[0]);
        corner_places[k] = dot3(along, face->corners[k]);
    }
    meeting_span(rise, run, 3, tolerance, reach);
    for (size_t p = 0, count = carving->pieces.count; p < count && reach[0] < reach[1]; p++) {
        struct piece *piece = &carving->pieces.items[p];
        double heights[MAX_PIECE_CORNERS] = { 0 }, places[MAX_PIECE_CORNERS] = { 0 }, span[2];
        bool above = false, below = false;
        for (int k = 0; k < piece->count; k++) {
            heights[k] = dot3(piece->weights[k], corner_heights);
            places[k] = dot3(piece->weights[k], corner_places);
            above |= heights[k] > tolerance;
            below |= heights[k] < -tolerance;
        }
        meeting_span(heights, places, piece->count, tolerance, span);
        if (!above || !below || MIN(span[1], reach[1]) - MAX(span[0], reach[0]) <= tolerance)
            continue;
        struct piece upper = split(piece, heights, tolerance);
        *LIST_ADD(carving->pieces) = upper;
    }
}

static struct corner_record corner_at(const struct carving *carving, const double weights[3],
                                      double side)
{
    const struct part *part = &carving->parts.items[carving->face->part];
    const struct mesh *mesh = &part->geometry->mesh;
    uint32_t triangle = carving->face->triangle;
    struct corner_record corner = {
        .material = part->material >= 0
                        ? part->material
                        : part->geometry->first_material +
                              (mesh->material_of ? (int)mesh->material_of[triangle] : 0)
    };
    double position[3], normal[3] = { 0 };
    blend(position, carving->face->corners, weights);
    for (int k = 0; k < 3; k++) {
        const float *own = attribute_at(mesh, 0, triangle, k),
                    *uv = attribute_at(mesh, 1, triangle, k);
        for (int i = 0; i < 3; i++) {
            normal[i] += weights[k] *
                         (own[0] * part->from_solid.m[0][i] + own[1] * part->from_solid.m[1][i] +
                          own[2] * part->from_solid.m[2][i]);
            corner.color[i] += (float)weights[k] *
                               (mesh->colors ? mesh->colors[mesh->triangles[triangle][k]][i] : 1);
        }
        for (int i = 0; i < 2; i++)
            corner.uv[i] += (float)weights[k] * uv[i];
    }
    normalize3(normal);
    for (int i = 0; i < 3; i++) {
        corner.position[i] = (float)position[i];
        corner.normal[i] =
            (float)(dot3(normal, carving->normal) * side < 0 ? -normal[i] : normal[i]);
    }
    return corner;
}

/* Where faces of several parts coincide, the first part's stays. */
static void keep_if_surface(struct carving *carving, const struct piece *piece)
{
    double weights[3] = { 0 }, middle[3];
    for (int k = 0; k < 3 * piece->count; k++)
        weights[k % 3] += piece->weights[k / 3][k % 3] / piece->count;
    blend(middle, carving->face->corners, weights);
    bool solid[2];
    for (int side = 0; side < 2; side++) {
        double point[3];
        for (int i = 0; i < 3; i++)
            point[i] = middle[i] + (side ? 2 : -2) * carving->tolerance * carving->normal[i];
        solid[side] = classify(carving, point, carving->inside[side]);
    }
    if (solid[0] == solid[1] ||
        memcmp(carving->inside[0], carving->inside[1], carving->face->part) != 0)
        return;
    for (int k = 2; k < piece->count; k++) {
        const int order[3] = { 0, k - solid[0], k - solid[1] };
        for (int i = 0; i < 3; i++)
            *LIST_ADD(carving->corners) =
                corner_at(carving, piece->weights[order[i]], solid[0] ? 1 : -1);
    }
}

static struct mesh assemble(const struct carving *carving, int *first_material)
{
    size_t count = carving->corners.count;
    struct mesh mesh = mesh_alloc(count, count / 3);
    mesh_alloc_normals(&mesh);
    for (size_t p = 0; p < carving->parts.count; p++)
        if (carving->parts.items[p].geometry->mesh.colors && !mesh.colors)
            mesh_alloc_colors(&mesh);
    mesh.uvs = attribute_alloc(count, 2, 0);
    mesh.material_of = xcalloc(count / 3, sizeof *mesh.material_of);
    int first = INT32_MAX, last = 0;
    for (size_t v = 0; v < count; v++) {
        first = MIN(first, carving->corners.items[v].material);
        last = MAX(last, carving->corners.items[v].material);
    }
    for (size_t v = 0; v < count; v++) {
        const struct corner_record *corner = &carving->corners.items[v];
        memcpy(mesh.positions[v], corner->position, sizeof corner->position);
        memcpy(mesh.normals.values + 3 * v, corner->normal, sizeof corner->normal);
        memcpy(mesh.uvs.values + 2 * v, corner->uv, sizeof corner->uv);
        if (mesh.colors)
            memcpy(mesh.colors[v], corner->color, sizeof corner->color);
        mesh.triangles[v / 3][v % 3] = (uint32_t)v;
        mesh.material_of[v / 3] = corner->material - first;
    }
    mesh.materials = xrealloc(mesh.materials, (last - first + 1) * sizeof *mesh.materials);
    while (mesh.material_count <= last - first)
        mesh.materials[mesh.material_count++] = default_material();
    *first_material = first;
    mesh_find_bounds(&mesh);
    if (!mesh.colors)
        mesh_weld(&mesh, carving->tolerance, NULL);
    return mesh;
}

void csg_make_mesh(struct geometry *csg)
{
    struct carving carving = { .solid = csg, .tolerance = 1e-30 };
    struct affine identity = affine_identity();
    add_parts(&carving, csg, &identity, -1);
    carving.tolerance = carving.tolerance > 1e-30 ? carving.tolerance : 1e-6; /* planes alone */
    carving.tree = face_tree_new(carving.faces.items, carving.faces.count);
    for (int side = 0; side < 2; side++)
        carving.inside[side] = xcalloc(carving.parts.count, sizeof(bool));
    for (size_t f = 0; f < carving.faces.count; f++) {
        double box[2][3];
        carving.face = &carving.faces.items[f];
        if (!unit_normal(carving.face, carving.normal))
            continue;
        carving.pieces.count = 0;
        *LIST_ADD(carving.pieces) = (struct piece){ 3, { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } } };
        face_box(carving.face, carving.tolerance, box);
        face_tree_visit(&carving.tree, box, cut_by, &carving);
        for (size_t p = 0; p < carving.pieces.count; p++)
            keep_if_surface(&carving, &carving.pieces.items[p]);
    }
    if (!carving.corners.count)
        fail_no_answer("a CSG solid is empty: nothing is left of its parts");
    csg->mesh = assemble(&carving, &csg->first_material);
    free(carving.inside[0]);
    free(carving.inside[1]);
    free(carving.tree.boxes);
    free(carving.parts.items);
    free(carving.faces.items);
    free(carving.pieces.items);
    free(carving.corners.items);
}
