/* From maps of depth or disparity to points in space. */
#pragma once

#include "geometry/camera.h"
#include "image/source.h"

struct depth_view {
    struct camera camera;
    double unit; /* what a stored 1 stands for */
    /* For disparity d, the depth is fx baseline / (d + offset). A baseline of 0 means depth. */
    double baseline, offset;
};

/* The view of the left one. False if the cameras are not a rectified pair. */
bool depth_view_of_pair(struct depth_view *view, const struct camera *left,
                        const struct camera *right);

/* Depths as floats. Unknown are a stored integer 0, and what is not in front of the camera. */
struct source *depth_of_map(struct source *map, const struct depth_view *view);

/* The point in camera axes that a place in the picture shows. NaN if its depth is. */
void point_at_depth(double point[3], const struct camera *camera, double x, double y, double depth);

void point_to_world(double world[3], const struct camera *camera, const double point[3]);
