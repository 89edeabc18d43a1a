/* A scene's own camera, which keyframes may move. */
#pragma once

#include "geometry/camera.h"
#include "scene/track.h"

enum projection_kind { PROJECTION_PERSPECTIVE, PROJECTION_ORTHOGRAPHIC, PROJECTION_OBLIQUE };
extern const char *const projection_kind_names[];

/* What options may say instead of the scene. */
struct lens_choice {
    int width, height; /* or 0 */
    double fov;        /* or 0 */
    int projection;    /* or -1 */
};

struct camera_rig {
    const char *file;
    struct lens_choice lens;
    bool has_place; /* otherwise it is still to be aimed at the scene */
    /* A calibrated camera has one of these for each key of `fov`. The other tracks go unused. */
    struct camera *calibrated;
    struct track eye, target, up, fov, view_height, aperture, focus;
    double oblique[2], shutter;
    bool has_oblique;
};

struct scene;

/* NULL if the scene has none. */
const struct camera_rig *scene_camera(const struct scene *scene);

/* The scene's "render" key. */
struct field scene_settings(const struct scene *scene);

struct camera_rig *camera_rig_read(const struct field *field, double *last_keyframe);
void camera_rig_free(struct camera_rig *rig);

/* The rig may be NULL, for a default lens at the origin. A focus of 0 is yet to be set. */
struct camera camera_rig_at(const struct camera_rig *rig, double frame, struct lens_choice choice);
