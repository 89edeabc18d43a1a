/* Between points in the world and pixels in photographs, lens distortion included. */
#pragma once

#include "geometry/camera.h"

/* Returns the point's depth; the pixel means nothing unless that is above 0. */
double project_point(const struct camera *camera, const double point[3], double pixel[2]);

/* The pixel's ray in the camera's own axes, with z = 1; NaN if the lens shows nothing there. */
void pixel_ray(const struct camera *camera, const double pixel[2], double ray[3]);

/* The same ray in the world's axes: the step from the camera's centre for each unit of depth. */
void pixel_world_ray(const struct camera *camera, const double pixel[2], double step[3]);

/* How far from the pixel the point appears; infinite if it is behind the camera. */
double reprojection_error(const struct camera *camera, const double point[3],
                          const double pixel[2]);

struct sighting {
    const struct camera *camera;
    double pixel[2];
};

/* The point with the least sum of squared errors in pixels. False if the rays are parallel, start
 * from one place, or meet behind a camera. */
bool triangulate(double point[3], const struct sighting *sightings, int count);

/* In radians, between the lines from the point to two cameras. */
double parallax_angle(const struct camera *a, const struct camera *b, const double point[3]);
