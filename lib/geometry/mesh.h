/* Triangles, or bare points, with their attributes and materials. */
#pragma once

#include "base/common.h"

#define NO_INDEX UINT32_MAX

struct material {
    char *name;
    float diffuse[3], specular[3], emission[3]; /* linear */
    float shininess;
    char *texture; /* the path of a picture that multiplies `diffuse`, or NULL */
    float texture_scale[2], texture_offset[2];
    bool texture_clamps; /* otherwise it repeats */
};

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
    float (*colors)[3]; /* sRGB-coded levels by vertex, or NULL */
    uint32_t (*triangles)[3];
    struct attribute normals, uvs; /* 3 and 2 floats each; v runs up the picture */
    struct material *materials;    /* the first is for faces that name none */
    int material_count;
    uint32_t *material_of; /* by triangle, or NULL for the first throughout */
    float low[3], high[3]; /* bounds of the vertices that triangles use, or of all points */
    bool z_up;             /* by its format's custom; positions are never turned */
};

struct material default_material(void);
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
