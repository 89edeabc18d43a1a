/* A transform and a lens for each frame, from files that hold one of them or one for each. */
#pragma once

#include "io/camera_json.h"
#include "io/transform_json.h"

struct geometry_file {
    const char *path; /* NULL if there is none */
    long count;
    bool ended;
};

struct frame_geometry {
    struct geometry_file transforms, cameras;
    struct transform_reader transform_reader;
    struct camera_reader camera_reader;
    double matrix[3][3];
    struct camera camera;
};

/* Moves on to the next frame's; a file's lone item is kept. False once both files have ended. */
bool frame_geometry_next(struct frame_geometry *geometry);

/* After the first items: false if no more can follow. It never waits for a pipe. */
bool frame_geometry_may_go_on(struct frame_geometry *geometry);

/* Fails unless what frame_geometry_next last left is for frame number `frame`. */
void frame_geometry_check(const struct frame_geometry *geometry, long frame);

/* The camera for a frame of this size, or NULL. It is refused if it has another shape. */
const struct camera *frame_geometry_camera(struct frame_geometry *geometry, int width, int height);
