/* Triangles, or bare points, with their attributes and materials. */
#pragma once

#include "geometry/material.h"

#define NO_INDEX UINT32_MAX
#define LARGEST_COORDINATE 1e30

enum { MAX_UV_SETS = 4 };

/* Values that are indexed by corner, since a vertex on a seam or crease has several. */
struct attribute {
    float *values;
    size_t count;
    uint32_t (*corners)[3]; /* by triangle, perhaps NO_INDEX; NULL where values go by vertex */
};

/* Arrays of floats are followed by BUFFER_SLACK, so a vector may be loaded from any element. */
struct mesh {
    size_t vertex_count, triangle_count;
    double origin[3]; /* added to every position; not 0 only where floats would lose detail */
    float (*positions)[3];
    float (*colors)[3];     /* sRGB-coded levels by vertex, or NULL */
    float (*irradiance)[3]; /* linear, by vertex, where radiosity has found it; else NULL */
    uint32_t (*triangles)[3];
    struct attribute normals; /* 3 floats each */
    union { /* 2 floats each; v runs up the picture. A set that is absent has a count of 0. */
        struct attribute uvs; /* the first set */
        struct attribute uv_sets[MAX_UV_SETS];
    };
    struct material *materials; /* the first is for faces that name none */
    int material_count;
    uint32_t *material_of; /* by triangle, or NULL for the first throughout */
    float low[3], high[3]; /* bounds of the vertices that triangles use, or of all points */
    bool z_up;             /* by its format's custom; positions are never turned */
};

/* With the default material, and room for positions and triangles, which the caller fills before
 * it calls mesh_find_bounds. Without triangles it is a cloud of points. */
struct mesh mesh_alloc(size_t vertex_count, size_t triangle_count);

/* Room for colours, or for normals, by vertex. */
void mesh_alloc_colors(struct mesh *mesh);
void mesh_alloc_normals(struct mesh *mesh);

/* Room for values of `width` floats, and for corners unless `triangle_count` is 0. */
struct attribute attribute_alloc(size_t count, int width, size_t triangle_count);
void attribute_free(struct attribute *attribute);

/* A survey's coordinates have more digits than a float, so a far mesh gets an origin of its own. */
void choose_origin(double origin[3], const double low[3], const double high[3]);

/* By vertex: whether a triangle uses it, or true throughout a cloud. The caller frees it. */
bool *mesh_used_vertices(const struct mesh *mesh);

/* By vertex: a number, from 0, that it shares with all at the same point. The caller frees it. */
uint32_t *mesh_number_points(const struct mesh *mesh);

/* Makes it the material of every face, and takes it over. */
void mesh_set_material(struct mesh *mesh, struct material material);

void mesh_find_bounds(struct mesh *mesh);
void mesh_free(struct mesh *mesh);

/* The length of the bounds' diagonal. */
double mesh_size(const struct mesh *mesh);

/* Volume is signed: positive where a closed surface winds anticlockwise seen from outside. */
void mesh_measure(const struct mesh *mesh, double *area, double *volume);

bool mesh_has_area(const struct mesh *mesh);

/* The normal of a triangle, with a length of twice its area. */
void mesh_face_normal(const struct mesh *mesh, size_t triangle, double normal[3]);

static inline const uint32_t *attribute_corners(const struct mesh *mesh,
                                                const struct attribute *attribute, size_t triangle)
{
    return attribute->corners ? attribute->corners[triangle] : mesh->triangles[triangle];
}

/* Gives a normal to each corner that lacks one: smooth, except across folds sharper than the
 * angle in degrees. Winding need not be consistent. */
void mesh_complete_normals(struct mesh *mesh, double crease_angle);
