/* What every renderer draws: see lightpipe-scenes(5). A scene holds what lasts; a shot is the
 * scene flattened at one frame. Time is counted in frames. */
#pragma once

#include "geometry/camera.h"
#include "scene/geometry.h"
#include "scene/light.h"
#include "scene/material.h"

enum { MAX_SCENE_NESTING = 64, MAX_INSTANCES = 1 << 20 };

enum draw_mode { DRAW_SOLID, DRAW_WIREFRAME, DRAW_LINES, DRAW_POINTS };
extern const char *const draw_mode_names[];

/* Objects hand these down to their children. */
struct object_style {
    int material;                 /* for all its faces, or -1 for the geometry's own */
    enum draw_mode draw;          /* wireframe is edges over the solid; lines is the edges alone */
    float line_width, point_size; /* in pixels; a point size of 0 suits it to the cloud */
    bool casts_shadows, receives_shadows;
    const struct pipeline_state *pipeline; /* the rasteriser's, or NULL */
};

/* One geometry at one place. A scene's instances keep their order from frame to frame. */
struct instance {
    struct geometry *geometry;
    struct affine to_world, next_to_world; /* at this frame and the next */
    bool mirrored;                         /* to_world turns anticlockwise faces clockwise */
    bool moves;                            /* at any time */
    bool faces_camera; /* an impostor: a square in z = 0, which to_world has turned already */
    uint32_t id;       /* from 1, for --aov id */
    struct object_style style;
    int node; /* the scene's own */
};

struct scene {
    const char *name; /* of its file, for messages */
    bool is_bare_mesh;
    bool z_up; /* by the custom of a bare mesh's format */
    LIST(struct geometry *) geometries;
    LIST(struct scene_material) materials;
    LIST(struct instance) instances; /* at frame 0 */
    struct environment *environment; /* or NULL */
    bool shows_environment;          /* behind the objects, in place of the film's background */
    struct fog fog;
    long frame_count;
    struct scene_graph *graph; /* nodes, keyframes, lights and camera, as the file gave them */
};

struct scene_options {
    double crease_angle;
    bool needs_textures;
    bool ignores_emitters; /* glowing surfaces will light nothing, so they do not spare a studio */
};

/* A scene file or any mesh, by content; "-" is standard input. Ends the current frame. */
struct scene *scene_load(const char *path, const struct scene_options *options);
void scene_free(struct scene *scene);

/* An index into scene->materials. Exact shapes pass triangle 0. */
static inline int instance_material(const struct instance *instance, size_t triangle)
{
    const struct geometry *geometry = instance->geometry;
    if (instance->style.material >= 0)
        return instance->style.material;
    const uint32_t *own = geometry->mesh.material_of;
    return geometry->first_material + (own ? (int)own[triangle] : 0);
}

struct shot {
    const struct scene *scene;
    long frame;
    struct camera camera, next_camera; /* the same where no frame follows */
    struct camera closing_camera;      /* as the shutter closes */
    struct instance *instances;
    size_t instance_count;
    /* None is ambient. A scene with no light, environment, light map or glowing material gets a
     * studio's, which move with the camera. */
    struct scene_light *lights;
    int light_count;
    bool moves; /* whether any instance does, at any time */
    bool studio_lit;
    struct ambient ambient;                  /* of the ambient lights */
    struct ambient ambient_with_environment; /* for a renderer that cannot gather the latter */
    double low[3], high[3];                  /* bounds in the world, with planes left out */
};

struct shot shot_new(const struct scene *scene, long frame, const struct camera *camera,
                     const struct camera *next_camera);
void shot_free(struct shot *shot);

/* Just short of a whole frame at most, so that a cut at the next one is not smeared into this. */
static inline double shutter_delay(const struct camera *camera)
{
    return fmin(camera->shutter, 1 - 1e-6);
}

/* For motion blur: an instance's transform `delay` frames after the shot. For the camera there is
 * camera_between. */
struct affine shot_transform_at(const struct shot *shot, size_t instance, double delay);
