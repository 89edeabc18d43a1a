/* A closed mesh as the limits of a search along each pixel's ray. */
#pragma once

#include "geometry/camera.h"
#include "geometry/mesh.h"

struct depth_bounds {
    struct mesh mesh;
    struct ray_scene *scene;
};

struct depth_bounds depth_bounds_load(const char *path);
void depth_bounds_free(struct depth_bounds *bounds);

/* A depth_bounds_fn of recon/mvs.h: from a little before a ray first enters to where it last
 * leaves. */
void narrow_to_bounds(void *context, const struct camera *camera, int y, float *near, float *far);
