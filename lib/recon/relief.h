/* A surface seen from far away: a normal and a height in each cell of a grid.
 *
 * Normals here have x right, y down and a third part towards the viewer. They are solved for in
 * stereographic coordinates, (x, y) / (1 + third), which stay finite on an occluding contour. */
#pragma once

#include "recon/lit_view.h"
#include "solve/solver.h"

struct relief {
    struct grid grid;
    struct grid_system turns, heights; /* their u: stereographic normals, and pixels upwards */
    float *inside, *normal[3];
    float *rim[2];     /* on the outline, a unit vector that points out of it */
    float *brightness; /* what the reflectance map must explain */
    size_t area, outline;
    struct relief *coarser;
};

/* Flat, with no brightness. */
struct relief *relief_new(const uint8_t *inside, int width, int height);
void relief_free(struct relief *relief);

/* The balloon with this outline: a ball for a disc. With no outline it stays flat. */
void relief_inflate(struct relief *relief);

/* Sets the heights to fit the normals. A depth edge may break the fit, where it is so many times
 * wrong as `edge_scale` in radians. */
void relief_integrate(struct relief *relief, float edge_scale, const struct solver *solver);

/* The final heights: a plain fit, and then fits that give way at depth edges. */
void relief_find_depth(struct relief *relief, const struct solver *solver);

/* The solver for these which runs until it is done. */
struct solver thorough_solver(struct solver chosen);

/* Brightness as a sum of these functions of the normal: 1, x, y, t, xy, xt, yt, xx - yy, 3tt - 1.
 * They span the spherical harmonics to degree 2. */
enum { SHADING_TERMS = 9 };
struct reflectance_map {
    float terms[SHADING_TERMS];
    bool has_shadow; /* it never falls below the first term */
};

#define SHADING_BASIS(one, x, y, t)                                                             \
    {                                                                                           \
        one, x, y, t, (x) * (y), (x) * (t), (y) * (t), (x) * (x) - (y) * (y), 3 * (t) * (t)-one \
    }

/* The energy's terms beside the brightness error, which has weight 1. A scale is where Cauchy's
 * loss leaves the parabola. */
struct relief_energy {
    struct reflectance_map map;
    float error_scale;
    float smoothness, crease_scale; /* of the normals */
    float integrability;
    float outline, outline_scale; /* normals there point outwards */
    float facing;                 /* what faces the viewer is likelier seen; shared along a side */
};

/* Rounds of Gauss-Newton on the normals, each followed by a step for the heights. */
void relief_fit_shading(struct relief *relief, const struct relief_energy *energy, int rounds);

/* The same from coarse to fine, starting from the balloon. `fit_light`, if given, improves the map
 * along the way. */
typedef void light_fit(const struct relief *relief, struct relief_energy *energy);
void relief_from_shading(struct relief *relief, struct relief_energy *energy, light_fit *fit_light);

/* The normal equations for the first `terms` terms of a map, over the cells that are brighter than
 * `floor`; they add up to a mean. Errors against `map` are weighted by Cauchy's loss. */
void relief_light_equations(const struct relief *relief, const struct relief_energy *energy,
                            float floor, int terms, double *matrix, double *sums);

/* Results for the frame, unknown outside. Normals are in camera axes. Depth is in pixels, with the
 * nearest point as far away as the longer side is long. */
struct image relief_normal_image(const struct relief *relief, const struct lit_view *view);
struct image relief_depth_image(const struct relief *relief, const struct lit_view *view);

/* The reverse of the first. Every known normal must have a length. */
struct relief *relief_of_normals(const struct image *normals);
