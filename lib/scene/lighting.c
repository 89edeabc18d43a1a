#include "scene/lighting.h"

#include "math/vector3.h"

/* `direction` is in camera axes: right, down, ahead. */
static struct light light_from(const struct camera *camera, double direction[3], double strength)
{
    struct light light;
    normalize3(direction);
    for (int i = 0; i < 3; i++) {
        light.direction[i] =
            (float)dot3(direction, (double[]){ camera->R[0][i], camera->R[1][i], camera->R[2][i] });
        light.irradiance[i] = (float)(M_PI * strength);
    }
    return light;
}

struct lighting studio_lighting(const struct camera *camera)
{
    struct lighting lighting = {
        .lights = { light_from(camera, (double[]){ -0.55, -0.6, -0.6 }, 0.74),
                    light_from(camera, (double[]){ 0.8, 0.1, -0.55 }, 0.2) },
        .light_count = 2,
        .sky = { 0.2F, 0.2F, 0.2F },
        .ground = { 0.05F, 0.05F, 0.05F },
    };
    for (int i = 0; i < 3; i++)
        lighting.up[i] = (float)-camera->R[1][i];
    return lighting;
}
