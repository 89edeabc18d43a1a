/* Lights in radiometric units. A Lambertian surface reflects albedo / pi of its irradiance. */
#pragma once

#include "base/common.h"

enum light_type { LIGHT_POINT, LIGHT_DIRECTIONAL, LIGHT_SPOT, LIGHT_AREA, LIGHT_AMBIENT };

struct shadow_settings {
    bool casts;
    int map_size; /* these three are for shadow maps, and are negative where the scene is silent */
    float bias;   /* in the map's texels */
    float softness; /* the filter's radius, in texels */
};

struct scene_light {
    enum light_type type;
    /* Intensity of a point or spot, irradiance of a directional light, radiance of an area. */
    float color[3];
    double position[3]; /* an area's centre */
    float direction[3]; /* unit, the way that the light travels; an area shines on this side only */
    float edges[2][3];  /* an area is the parallelogram position +- edges[0] / 2 +- edges[1] / 2 */
    int points;         /* along each edge, where an area is drawn as several lights */
    float attenuation[3]; /* intensity is divided by a[0] + a[1] r + a[2] r^2; usually 0, 0, 1 */
    /* A spot fades smoothly between these cosines, and is also scaled by cosine^exponent. */
    float cos_inner, cos_outer, exponent;
    struct shadow_settings shadow;
};

/* Radiance that blends from `ground` to `sky`: a surface receives irradiance
 * pi * (ground + (sky - ground) * (1 + n.up) / 2). */
struct ambient {
    float sky[3], ground[3], up[3];
};

/* The nearest to an irradiance of pi * (mean[c] + slopes[c].n) in each colour c. */
struct ambient ambient_of(const double mean[3], const double slopes[3][3]);
struct ambient ambient_sum(const struct ambient *a, const struct ambient *b);

/* The share of a spot's intensity at this cosine from its axis. */
float spot_falloff(const struct scene_light *light, float cosine);

/* For a point, spot or directional light: the unit direction towards it, and the irradiance on a
 * surface that faces it. Returns its distance, which may be infinite. */
double light_arriving(const struct scene_light *light, const double point[3], float towards[3],
                      float irradiance[3]);

/* One of the points^2 spots that stand in for an area light. */
struct scene_light area_light_point(const struct scene_light *light, int index);

enum fog_type { FOG_NONE, FOG_LINEAR, FOG_EXP, FOG_EXP2 };

/* By distance from the eye. It leaves the background alone. */
struct fog {
    enum fog_type type;
    float color[3];
    float start, end; /* linear */
    float density;    /* exp(-density r), or exp(-(density r)^2) */
};

/* The share of a surface's own light that arrives; the rest is the fog's colour. */
float fog_clearness(const struct fog *fog, float distance);
