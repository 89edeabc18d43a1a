/* A shot's geometry, arranged for rays. Its space is the scene's, moved and scaled where floats
 * would otherwise lose detail. */
#pragma once

#include "scene/scene.h"
#include "trace/few_triangles.h"
#include "trace/rays.h"
#include "trace/shapes.h"

enum { MOTION_STEPS = 9 }; /* while the shutter is open */

/* A mesh or exact shape at one place: an instance, or one operand of its CSG. */
struct body {
    float to_world[3][4];
    float (*motion)[3][4];   /* MOTION_STEPS such matrices, or NULL */
    const struct mesh *mesh; /* NULL where hits name a point on an exact shape */
    const struct geometry *geometry;
    const uint32_t *material_of; /* by triangle, added to `material`; or NULL */
    int material, instance;
    int solid;  /* in world->solids, or -1 */
    float side; /* -1 where its outside winds clockwise in the world */
    bool is_placed, is_flat, casts_shadows, receives_shadows;
};

/* CSG as a binary tree. A lone shape is a leaf. */
struct solid_node {
    float low[3], high[3]; /* in the solid's space */
    enum csg_operation operation;
    int children[2];
    int body; /* a leaf's, or -1 */
    bool is_inside_out;
    struct affine to_leaf;
};

struct solid {
    int root;
    struct affine to_own;  /* from the world, unless it moves */
    float (*motion)[3][4]; /* to the world, or NULL */
    float low[3], high[3]; /* in the world, at any time */
};

/* A plane at rest. Its body's mesh is one triangle, whose barycentric coordinates run on. */
struct flat {
    float to_own[3][4];
    int body;
};

struct world {
    const struct scene *scene;
    double origin[3], scale; /* a point of the scene lies at (point - origin) * scale */
    float low[3], high[3];   /* without planes */
    LIST(struct body) bodies;
    LIST(struct solid) solids;
    LIST(struct solid_node) nodes;
    LIST(struct flat) flats;
    LIST(int) bounded, boundless; /* solids in the tree, and those that every ray must try */
    LIST(uint32_t) part_bodies;   /* NO_HIT for the solids, whose hits name the body */
    struct ray_scene *tree;
    struct few_triangles few; /* the same as the tree, if `is_small` */
    bool is_small;
    struct ray_scene **models; /* by geometry, made on demand and kept from shot to shot */
    struct mesh plane;
    struct arena memory;
    bool has_motion, has_ghosts; /* ghosts cast or receive no shadows */
    long frame;
    double shutter;
};

/* Refuses what rays cannot show, such as points and lines. */
struct world *world_new(const struct scene *scene);
void world_free(struct world *world);

/* Does nothing if it shows the shot already. `rays` is about how many will be traced. */
void world_arrange(struct world *world, const struct shot *shot, double rays);

void world_point(const struct world *world, const double in_scene[3], float point[3]);

/* One of MOTION_STEPS matrices, or between two. */
void matrix_at_time(const float (*motion)[3][4], float time, float matrix[3][4]);

/* Refuses CSG of what has no inside. */
void check_operands(const struct scene *scene, const struct geometry *csg);

/* The ray in the solid's own space, with the same t. */
struct line solid_line(const struct solid *solid, const struct ray *ray, struct affine *to_own);

/* `primitive` becomes the body. `normal` is the point in a shape's space, or holds the bits of a
 * mesh's triangle number. */
bool solid_intersect(const struct world *world, int solid, const struct ray *ray,
                     struct ray_hit *hit);

/* A triangle that stands for the surface around a point of an exact shape, its first corner.
 * Each row can be loaded as four floats. */
struct patch {
    float positions[3][4], normals[3][4], uvs[3][4];
};
void shape_patch(const struct geometry *shape, const float point[3], bool textured,
                 struct patch *patch);
