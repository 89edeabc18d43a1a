/* Changing meshes. Each function keeps the attributes and bounds right. */
#pragma once

#include "geometry/mesh.h"

/* Each point p becomes the first three columns times p, plus the last. Normals follow, and where
 * the matrix mirrors, faces are wound the other way, so that the outside stays outside. */
void mesh_transform(struct mesh *mesh, const double matrix[3][4]);

/* Positions, faces, normals and texture coordinates, without colours or materials. */
struct mesh mesh_copy_surface(const struct mesh *mesh);

/* Inside out: winding and normals. */
void mesh_flip(struct mesh *mesh);

/* Winds the triangle the other way, leaving its normals as they are. */
void mesh_reverse_triangle(struct mesh *mesh, size_t triangle);

/* All in one, with equal materials shared. The parts are freed. Where any has faces, the points
 * of those without become unused vertices. */
struct mesh mesh_merge(struct mesh *parts, size_t count);

/* Joins each vertex to the first within `distance` of it, and drops the triangles that collapse.
 * If there are `candidates`, by vertex, only those are joined. */
void mesh_weld(struct mesh *mesh, double distance, const bool *candidates);

/* Keeps the triangles that are marked, and the vertices that those use. */
void mesh_keep_triangles(struct mesh *mesh, const bool *keep);
void mesh_drop_unused_vertices(struct mesh *mesh);

/* No triangle may use a vertex that goes. The bounds are left as they were. */
void mesh_keep_vertices(struct mesh *mesh, const bool *keep);

/* Leaves a cloud of the vertices that were used. Each takes the attributes of one of its corners.
 */
void mesh_drop_faces(struct mesh *mesh);

/* For loops over a mesh's attributes: the normals, then the sets of texture coordinates. */
enum { MESH_ATTRIBUTES = 1 + MAX_UV_SETS };

static inline struct attribute *mesh_attribute(const struct mesh *mesh, int index)
{
    return (struct attribute *)(index ? &mesh->uv_sets[index - 1] : &mesh->normals);
}

static inline int attribute_width(int index)
{
    return index ? 2 : 3;
}

/* The value at a corner, or zeros where it has none. */
static inline const float *attribute_at(const struct mesh *mesh, int index, size_t triangle,
                                        int corner)
{
    static const float none[3] = { 0 };
    const struct attribute *attribute = mesh_attribute(mesh, index);
    uint32_t at =
        attribute->count ? attribute_corners(mesh, attribute, triangle)[corner] : NO_INDEX;
    return at == NO_INDEX ? none : attribute->values + (size_t)at * attribute_width(index);
}
