/* Private to lib/scene: what a scene file says, before it is flattened at a frame. */
#pragma once

#include "scene/scene.h"
#include "scene/track.h"

enum { NO_NODE = -1 };

enum facing { FACING_FIXED, FACING_EYE, FACING_EYE_UPRIGHT };

struct node {
    int parent;            /* an earlier node, or NO_NODE */
    struct motion *motion; /* NULL if it keeps `local` */
    struct affine local;
    enum facing facing;
    bool moves; /* with its ancestors */
};

struct light_rig {
    struct scene_light light; /* all that does not change */
    int node;
    struct track color, position, aim;
    bool aims_at_target; /* otherwise `aim` is a direction */
    double size[2];      /* of an area, unless it gave its edges */
    float ground[3];     /* of ambient light, if it has one */
    bool has_ground;
};

struct scene_graph {
    LIST(struct node) nodes;
    LIST(struct light_rig) lights;
    bool is_lit; /* or else it needs a studio */
    struct ambient environment_ambient;
    struct camera_rig *camera; /* or NULL */
    json_t *files;             /* each file's content, by its real path; formulas point into them */
    struct field root;
    LIST(struct texture_request) textures;
    LIST(struct environment *) environments;
    LIST(void *) blocks; /* to free with the scene */
};

struct affine node_transform(const struct scene_graph *graph, int node, double frame);

/* Zeroed, and freed with the scene. */
void *scene_alloc(struct scene *scene, size_t bytes);
char *scene_text(struct scene *scene, const char *text);

/* In the world, without planes. All zeros if there is nothing else. */
void instances_bounds(const struct instance *instances, size_t count, double low[3],
                      double high[3]);
