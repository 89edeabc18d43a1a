/* Surfaces through clouds of points. */
#pragma once

#include "geometry/isosurface.h"
#include "recon/cloud_survey.h"

enum surface_method { SURFACE_POISSON, SURFACE_RBF, SURFACE_DELAUNAY, SURFACE_ALGEBRAIC };
enum algebraic_shape { SHAPE_OF_BEST_FIT, SHAPE_FLAT, SHAPE_ROUND, SHAPE_ANY_QUADRIC };
extern const char *const algebraic_shape_names[];

struct surface_settings {
    int method, shape;
    int resolution;   /* cells along the longest side, or 0 to choose */
    double screening; /* or 0 to choose */
    bool closed, only_largest, fresh_normals;
};

/* xx yy zz xy xz yz x y z 1, of coordinates measured from `origin`. Negative inside. */
struct fitted_quadric {
    int shape;
    double origin[3], coefficients[10];
    double rms; /* of the points' distances, without the outliers */
};

/* Its centre, and half its width along each axis. False unless it is an ellipsoid. */
bool ellipsoid_extent(const struct fitted_quadric *quadric, double center[3], double radii[3]);

/* Reorders the cloud, merges its clumps, and gives it normals if it has none. `quadric` is filled
 * by the algebraic method. `name` is for messages. */
struct mesh surface_of_cloud(struct mesh *cloud, const char *name,
                             const struct surface_settings *settings,
                             struct fitted_quadric *quadric);

/* The rest is for the methods' own files. Their meshes and grids are relative to the cloud's
 * origin.
 */

struct surface_job {
    const struct mesh *cloud;
    const struct surface_settings *settings;
    struct cloud_survey survey;
    float *areas;      /* by point; 0 for a stray */
    struct box bounds; /* of the others */
};

/* Cubic cells of about the size wanted, round the bounds, with room to close the surface. */
struct iso_grid surface_grid(const struct surface_job *job, double cell);

/* As set, or else firm for clean points and loose for noisy ones. */
double surface_screening(const struct surface_job *job, const struct iso_grid *grid);

/* Without the strays. */
struct mesh surface_points(const struct surface_job *job);

/* Removes what lies far from the points, unless the surface is to be closed, and specks. Then gives
 * it the points' colours, if it has none. `slack` is how far the method may rightly stand off from
 * them. */
void finish_surface(const struct surface_job *job, struct mesh *surface, double slack);

struct mesh rbf_surface(const struct surface_job *job, const struct iso_grid *grid);
struct mesh delaunay_surface(const struct surface_job *job);
struct mesh algebraic_surface(const struct surface_job *job, struct fitted_quadric *quadric);
