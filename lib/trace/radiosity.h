/* Diffuse light at every point of a scene, whatever the view. The stages are in radiosity.c. */
#pragma once

#include "scene/scene.h"

struct radiosity_settings {
    long frame;
    double patch_size, least_size; /* longest and shortest edges; 0 suits them to the scene */
    double tolerance;              /* of interpolated light, as a share of its level */
    int rays;                      /* gathered at a vertex; other counts follow from it */
    int bounces;                   /* 1 is direct light alone */
    bool follows_specular;
    uint64_t seed;
};

struct radiosity;

/* Collects the scene's surfaces, which is all that form factors need. The scene must outlast it. */
struct radiosity *radiosity_new(struct scene *scene, const struct radiosity_settings *settings);
void radiosity_free(struct radiosity *model);

/* Fills factors[m], for each of the scene's materials, with the share of the light that leaves the
 * fronts of material `from` diffusely and first lands on m. Returns the area of `from`. */
double radiosity_form_factors(const struct radiosity *model, int from, double *factors);

void radiosity_solve(struct radiosity *model);

/* The elements, with the light that leaves them as unlit colours, and with their irradiance. */
struct mesh radiosity_lit_mesh(const struct radiosity *model);

/* The scene's own triangles, whose materials name `path` as their light map, and that map: linear
 * RGB, `size` texels a side, or what suits the mesh if that is 0. If the map `must_fit` levels up
 * to 1, it is scaled to, and the materials make up for it. */
struct mesh radiosity_light_map(const struct radiosity *model, const char *path, int size,
                                bool must_fit, struct image *map);
