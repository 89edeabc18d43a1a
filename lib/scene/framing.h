/* A camera for a scene that came without one. */
#pragma once

#include "geometry/camera.h"

struct scene;

enum up_axis { UP_BY_FORMAT = -1, UP_Y, UP_Z, UP_X, UP_MINUS_Y, UP_MINUS_Z, UP_MINUS_X };
extern const char *const up_axis_names[];

struct view {
    enum up_axis up;
    /* Degrees. At 0, 0 the camera is on +z (on -y where z is up); azimuth moves it towards +x. */
    double azimuth, elevation;
};

void up_vector(bool z_up, enum up_axis axis, double up[3]);

/* Turns the camera to the view, wherever it stands. */
void aim_view(struct camera *camera, bool z_up, struct view view);

/* Aims and moves a camera with a central principal point so that the scene, at all times and with
 * planes aside, just fills the picture. A parallel camera is zoomed too. */
void frame_scene(struct camera *camera, const struct scene *scene, struct view view);
