/* Distant lights. A Lambertian surface reflects albedo / pi of its irradiance. */
#pragma once

#include "geometry/camera.h"

enum { MAX_LIGHTS = 8 };

struct light {
    float direction[3];  /* unit, towards the light */
    float irradiance[3]; /* on a surface that faces it */
};

struct lighting {
    struct light lights[MAX_LIGHTS];
    int light_count;
    /* Ambient radiance, blended by how far a surface faces up. */
    float sky[3], ground[3], up[3];
};

/* A key, a fill and soft ambient light that move with the camera, so no view is in the dark.
 * A white surface comes out just under full scale at its brightest. */
struct lighting studio_lighting(const struct camera *camera);
