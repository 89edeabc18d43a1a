/* A shape in its own space. Any number of instances may share one. */
#pragma once

#include "geometry/mesh.h"
#include "math/affine.h"
#include "math/formula.h"
#include "scene/layer.h"

enum geometry_kind {
    GEOMETRY_MESH,
    GEOMETRY_POINTS, /* `mesh` has vertices alone */
    GEOMETRY_LINES,  /* `mesh` has vertices alone, which `segments` joins */
    GEOMETRY_PLANE,  /* y = 0, without end; its inside is below */
    GEOMETRY_SPHERE, /* these four just fill the cube from -1 to 1 */
    GEOMETRY_BOX,
    GEOMETRY_CYLINDER, /* about y, with caps */
    GEOMETRY_CONE,     /* its tip is at y = 1, and its base is capped */
    GEOMETRY_IMPLICIT, /* inside where `formula`, in x, y and z, is negative, within the bounds */
    GEOMETRY_CSG
};

enum csg_operation { CSG_UNION, CSG_INTERSECTION, CSG_DIFFERENCE /* the first, less the rest */ };

struct csg_operand {
    struct geometry *geometry; /* perhaps CSG itself */
    struct affine to_parent;
    int material; /* or -1 for the geometry's own; an instance's material comes first */
};

struct geometry {
    enum geometry_kind kind;
    int index;  /* in scene->geometries */
    char *name; /* for messages */
    /* Every corner has a normal, vertex colours are linear, and the origin is 0: it has moved into
     * the instances' transforms. Exact shapes have none until geometry_mesh is called. */
    struct mesh mesh;
    double file_origin[3];
    int first_material;    /* the scene's index for the mesh's material 0, or a shape's default */
    float low[3], high[3]; /* infinite across a plane */
    uint32_t (*segments)[2];
    size_t segment_count;
    struct formula *formula;
    int resolution; /* of the mesh that stands in for an exact shape */
    double reach;   /* how far a plane's mesh must go */
    enum csg_operation operation;
    struct csg_operand *operands;
    int operand_count;
};

/* Makes triangles for an exact shape the first time, on the main thread. */
const struct mesh *geometry_mesh(struct geometry *geometry);

/* A mesh's coordinate set, or the first if it has no such set. Its count may be 0. */
const struct attribute *geometry_uvs(const struct geometry *geometry, int set);

/* An exact shape's coordinates at a point on it. Its mesh has the same. */
void shape_uv(enum geometry_kind kind, const float point[3], float uv[2]);

/* The box that holds the geometry's own after the map. It may be infinite. */
void geometry_bounds(const struct geometry *geometry, const struct affine *map, double low[3],
                     double high[3]);
void csg_find_bounds(struct geometry *csg);
void csg_make_mesh(struct geometry *csg);

void geometry_free(struct geometry *geometry);
