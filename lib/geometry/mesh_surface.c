#include "geometry/mesh_surface.h"

#include "geometry/mesh_edges.h"
#include "geometry/mesh_edit.h"
#include "geometry/point_index.h"
#include "math/vector3.h"

/* Volume is measured from the piece's own centre, so that an open shell is judged by its bulge. */
static bool is_inside_out(const struct mesh *mesh, const uint32_t *piece, size_t count,
                          const int8_t *signs)
{
    double center[3] = { 0 }, area = 0, volume = 0, vote = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (const uint32_t *t = piece; t < piece + count; t++) {
            double normal[3], middle[3] = { 0 };
            mesh_face_normal(mesh, *t, normal);
            double size = sqrt(dot3(normal, normal));
            for (int k = 0; k < 9; k++)
                middle[k % 3] += mesh->positions[mesh->triangles[*t][k / 3]][k % 3] / 3.0;
            for (int i = 0; i < 3; i++) {
                center[i] += pass ? 0 : size * middle[i];
                volume +=
                    pass && area > 0 ? signs[*t] * normal[i] * (middle[i] - center[i] / area) : 0;
            }
            area += pass ? 0 : size;
            vote += signs[*t] * size;
        }
    }
    return fabs(volume) > 1e-5 * pow(area, 1.5) ? volume < 0 : vote < 0;
}

void mesh_orient(struct mesh *mesh)
{
    struct mesh_edges edges =
        mesh_edges_of(mesh->triangles, mesh->triangle_count, mesh->vertex_count);
    int8_t *signs = xcalloc(mesh->triangle_count, sizeof *signs);
    uint32_t *piece = xcalloc(mesh->triangle_count, sizeof *piece);
    for (uint32_t seed = 0; seed < mesh->triangle_count; seed++) {
        if (signs[seed])
            continue;
        size_t count = 1;
        signs[piece[0] = seed] = 1;
        for (size_t next = 0; next < count; next++) {
            for (uint32_t side = 3 * piece[next]; side < 3 * piece[next] + 3; side++) {
                uint32_t twin = twin_side(&edges, side);
                if (twin == NO_INDEX || signs[twin / 3])
                    continue;
                bool alike =
                    side_corner(mesh->triangles, side, 0) != side_corner(mesh->triangles, twin, 0);
                signs[piece[count++] = twin / 3] =
                    (int8_t)(alike ? signs[side / 3] : -signs[side / 3]);
            }
        }
        int unwanted = is_inside_out(mesh, piece, count, signs) ? 1 : -1;
        for (size_t i = 0; i < count; i++)
            if (signs[piece[i]] == unwanted)
                mesh_reverse_triangle(mesh, piece[i]);
    }
    free(piece);
    free(signs);
    mesh_edges_free(&edges);
}

static void store_unit(float *to, double vector[3])
{
    normalize3(vector);
    for (int i = 0; i < 3; i++)
        to[i] = (float)(vector[i] + 0.0);
}

void mesh_flat_normals(struct mesh *mesh)
{
    attribute_free(&mesh->normals);
    mesh->normals = attribute_alloc(mesh->triangle_count, 3, mesh->triangle_count);
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        double normal[3];
        mesh_face_normal(mesh, t, normal);
        store_unit(mesh->normals.values + 3 * t, normal);
        for (int i = 0; i < 3; i++)
            mesh->normals.corners[t][i] = (uint32_t)t;
    }
}

void mesh_smooth_normals(struct mesh *mesh)
{
    uint32_t *point_of = mesh_number_points(mesh);
    double(*sums)[3] = xcalloc(mesh->vertex_count, sizeof *sums);
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        double normal[3], sides[3][3];
        mesh_face_normal(mesh, t, normal);
        double sine = normalize3(normal);
        const uint32_t *corner = mesh->triangles[t];
        for (int k = 0; k < 3; k++)
            for (int i = 0; i < 3; i++)
                sides[k][i] =
                    (double)mesh->positions[corner[(k + 1) % 3]][i] - mesh->positions[corner[k]][i];
        for (int k = 0; k < 3; k++) {
            double angle = atan2(sine, -dot3(sides[k], sides[(k + 2) % 3]));
            for (int i = 0; i < 3; i++)
                sums[point_of[corner[k]]][i] += angle * normal[i];
        }
    }
    mesh_alloc_normals(mesh);
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        const double *sum = sums[point_of[v]];
        store_unit(mesh->normals.values + 3 * v, (double[]){ sum[0], sum[1], sum[2] });
    }
    free(sums);
    free(point_of);
}

/* As seen from the positive end of the axis, or the negative, upright where that is possible.
 * The point runs from -1 to 1 over the bounds. */
static void project_along(int axis, bool from_behind, const double point[3], float uv[2])
{
    double sign = from_behind ? -1 : 1;
    uv[0] = (float)(1 + (axis == 0   ? -sign * point[2]
                         : axis == 1 ? point[0]
                                     : sign * point[0])) /
            2;
    uv[1] = (float)(1 + (axis == 1 ? -sign * point[2] : point[1])) / 2;
}

static int largest_axis(const double v[3])
{
    int axis = fabs(v[1]) > fabs(v[2]) ? 1 : 2;
    return fabs(v[0]) > fabs(v[axis]) ? 0 : axis;
}

static double longitude(const double point[3])
{
    return 0.5 + atan2(point[0], point[2]) / (2 * M_PI);
}

/* Longitudes are taken within half a turn of the middle's, so that no face spans the seam. */
static void project_corners(const struct mesh *mesh, enum uv_projector projector,
                            const uint32_t *vertices, int count, const double normal[3], float *uvs)
{
    double offsets[3][3], half[3], middle[3] = { 0 };
    for (int i = 0; i < 3; i++) {
        half[i] = ((double)mesh->high[i] - mesh->low[i]) / 2;
        for (int k = 0; k < count; k++)
            middle[i] += offsets[k][i] = mesh->positions[vertices[k]][i] - (mesh->low[i] + half[i]);
    }
    int thinnest = largest_axis((double[]){ 1 / half[0], 1 / half[1], 1 / half[2] });
    for (int k = 0; k < count; k++, uvs += 2) {
        const double *p = offsets[k];
        double unit[3];
        for (int i = 0; i < 3; i++)
            unit[i] = half[i] > 0 ? p[i] / half[i] : 0;
        if (projector == UV_PLANAR) {
            project_along(thinnest, false, unit, uvs);
        } else if (projector == UV_BOX) {
            int axis = largest_axis(normal ? normal : unit);
            project_along(axis, (normal ? normal : unit)[axis] < 0, unit, uvs);
        } else {
            double u = longitude(p[0] || p[2] ? p : middle);
            uvs[0] = (float)(u - round(u - longitude(middle)));
            uvs[1] =
                (float)(0.5 + (projector == UV_SPHERICAL ? atan2(p[1], hypot(p[0], p[2])) / M_PI
                                                         : unit[1] / 2));
        }
    }
}

void mesh_project_uvs(struct mesh *mesh, enum uv_projector projector)
{
    size_t triangles = projector == UV_PLANAR ? 0 : mesh->triangle_count;
    attribute_free(&mesh->uvs);
    mesh->uvs = attribute_alloc(triangles ? 3 * triangles : mesh->vertex_count, 2, triangles);
    for (uint32_t v = 0; v < mesh->vertex_count && !triangles; v++)
        project_corners(mesh, projector, &v, 1, NULL, mesh->uvs.values + 2 * (size_t)v);
    for (size_t t = 0; t < triangles; t++) {
        double normal[3];
        mesh_face_normal(mesh, t, normal);
        project_corners(mesh, projector, mesh->triangles[t], 3, normal, mesh->uvs.values + 6 * t);
        for (int i = 0; i < 3; i++)
            mesh->uvs.corners[t][i] = (uint32_t)(3 * t + i);
    }
}

static void share_attribute(struct attribute *attribute, size_t triangle_count, size_t width)
{
    struct point_index index = { 0 };
    uint32_t *number = xcalloc(attribute->count, sizeof *number); /* plus 1 */
    float(*used)[3] = xcalloc(attribute->count, sizeof *used);
    uint32_t *first = attribute->corners[0], *end = first + 3 * triangle_count, count = 0;
    for (uint32_t *corner = first; corner < end; corner++) {
        if (*corner == NO_INDEX)
            continue;
        if (!number[*corner]) {
            memcpy(used[count], attribute->values + *corner * width, MIN(width, 3) * sizeof(float));
            number[*corner] = ++count;
        }
        *corner = number[*corner] - 1;
    }
    point_index_add_all(&index, (const float(*)[3])used, count, number);
    free(used);
    for (uint32_t *corner = first; corner < end; corner++)
        *corner = *corner == NO_INDEX ? NO_INDEX : number[*corner];
    attribute->count = index.points.count;
    for (size_t i = 0; i < attribute->count * width; i++)
        attribute->values[i] = (float)index.points.items[i / width].at[i % width];
    if (!attribute->count)
        attribute_free(attribute);
    point_index_free(&index);
    free(number);
}

void mesh_share_attributes(struct mesh *mesh)
{
    for (int a = 0; a < MESH_ATTRIBUTES; a++)
        if (mesh_attribute(mesh, a)->corners)
            share_attribute(mesh_attribute(mesh, a), mesh->triangle_count, attribute_width(a));
}
