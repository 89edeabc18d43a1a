/* A camera for a mesh that came without one. */
#pragma once

#include "geometry/camera.h"
#include "geometry/mesh.h"

struct scene;

enum up_axis { UP_BY_FORMAT = -1, UP_Y, UP_Z, UP_X, UP_MINUS_Y, UP_MINUS_Z, UP_MINUS_X };
extern const char *const up_axis_names[];

struct view {
    enum up_axis up;
    /* Degrees. At 0, 0 the camera is on +z (on -y where z is up); azimuth moves it towards +x. */
    double azimuth, elevation;
};

void up_vector(const struct mesh *mesh, enum up_axis axis, double up[3]);

/* Aims and moves a camera with a central principal point so that the mesh just fills the picture.
 */
void frame_mesh(struct camera *camera, const struct mesh *mesh, struct view view);

/* The same for all of a scene at all times, planes aside. A parallel camera is zoomed too. */
void frame_scene(struct camera *camera, const struct scene *scene, struct view view);
