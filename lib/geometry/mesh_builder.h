/* What a mesh reader or generator collects, and its conversion to a mesh. */
#pragma once

#include "base/memory.h"
#include "geometry/mesh.h"

struct corner {
    uint32_t vertex, uv, normal; /* the last two may be NO_INDEX */
};

typedef double builder_point[3];
typedef uint32_t builder_triangle[3];

struct triangle_list {
    LIST(builder_triangle) list;
};

struct polygon_run {
    uint32_t first_triangle, corner_count;
};

/* Start from { .name = ... }. Indices are the caller's to check before builder_finish. */
struct mesh_builder {
    const char *name; /* for messages */
    LIST(builder_point) positions;
    LIST(float) colors, normals, uvs; /* 3, 3 and 2 floats each; by vertex unless corners say */
    LIST(float) irradiance;           /* 3 floats for each vertex, or none */
    LIST(struct material) materials;
    uint32_t material; /* for the faces that follow */
    bool by_corner;    /* normals and uvs belong to corners even if none names one */
    bool unlit;        /* the colours are light, and may pass 1 */
    LIST(float) further_uvs[MAX_UV_SETS]; /* from set 1: six for each triangle, with no polygons */

    struct triangle_list triangles, uv_corners, normal_corners;
    LIST(uint32_t) material_of;
    LIST(struct polygon_run) polygons;
};

static inline void builder_add_vertex(struct mesh_builder *builder, const double position[3])
{
    memcpy(LIST_ADD(builder->positions), position, sizeof(builder_point));
}

/* For the last vertex. Earlier vertices without a colour become white. */
void builder_add_color(struct mesh_builder *builder, const double color[3]);

/* For files whose colours may run to 1 or to 255: any of 2 or more means the latter. */
void builder_settle_colors(struct mesh_builder *builder);

/* Takes over the material's strings and returns its index. Index 0 is the default material. */
uint32_t builder_add_material(struct mesh_builder *builder, struct material material);

/* Any simple polygon, convex or not, of at least 3 corners. */
void builder_add_face(struct mesh_builder *builder, const struct corner *corners, size_t count);

/* Refuses an empty mesh. The builder is spent. */
struct mesh builder_finish(struct mesh_builder *builder);
