/* A shot's sources of light, arranged for sampling, in the world's space. */
#pragma once

#include "trace/finish.h"
#include "trace/sky_map.h"
#include "trace/world.h"

/* A point, spot or directional light. */
struct lamp {
    struct scene_light light;
    float position[3];
    float versine; /* 1 - cos of a distant disc's radius; 0 for a point, which no ray meets */
};

/* A disc of even radiance gives the lamp's irradiance to a surface that faces it. */
static inline float disc_gain(const struct lamp *lamp)
{
    return 2 / (2 - lamp->versine);
}

enum emitter_kind {
    EMITTER_TRIANGLE, /* at rest and of one colour */
    EMITTER_PANEL,    /* an area light, which rays pass through */
    EMITTER_PAINTED,  /* a triangle that must be looked at, as a hit is */
    EMITTER_SOLID
};

/* Emitters shine from the side where the edges turn anticlockwise. Rows are gathered in fours. */
struct emitter {
    float corner[3], chance;
    float first_edge[3], brightness;
    float second_edge[3], area;
    float radiance[3];
    enum emitter_kind kind;
    int owner; /* a body, or a solid; for a panel, whether it casts shadows */
    uint32_t triangle;
};

struct lights {
    LIST(struct lamp) lamps;
    LIST(struct emitter) emitters; /* the panels come first */
    int panel_count;
    float *emitter_sums;     /* running sums of their chances */
    float per_brightness;    /* times brightness, the density of emitters' points for unit area */
    float low[3], high[3];   /* around the emitters, as the shutter opens */
    float *solid_chances;    /* by solid */
    bool has_discs, has_sky; /* whether a ray that escapes may find light in either */
    struct ambient ambient;
    const struct environment *environment;
};

/* With `soft`, a studio's lamps become discs and area lights stay whole; otherwise those are
 * points, as a rasteriser has them. */
struct lights lights_new(const struct shot *shot, const struct world *world,
                         const struct finishes *finishes, bool soft);
void lights_free(struct lights *lights);

/* A glowing solid is sampled through its bounds. The first sets the ray's direction, and is false
 * if its origin lies within them. The second is the density of the ray's direction. */
bool aim_at_solid(const struct world *world, int solid, float u, float v, struct ray *ray);
float solid_aim_density(const struct world *world, int solid, const struct ray *ray);
