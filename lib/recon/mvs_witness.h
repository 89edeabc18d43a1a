/* Private to multi-view stereo: what other views' depth maps say of one view's pixel. */
#pragma once

#include "math/matrix3.h"
#include "recon/mvs.h"

#define MOST_DEPTH_CHANGE 0.01

/* From one view's camera axes to another's. */
struct relation {
    const struct mvs_view *other;
    int index;
    double R[3][3], t[3], from_pixels[3][3];
};

struct outlook {
    const struct mvs_view *view;
    double from_pixels[3][3], to_world[3][3], tolerance;
    struct relation relations[MAX_MVS_NEIGHBORS];
    int count;
};

static inline struct outlook outlook_of(const struct mvs *mvs, int index, int most)
{
    const struct mvs_view *view = &mvs->views.items[index];
    struct outlook outlook = { view, .tolerance = mvs->settings.tolerance,
                               .count = MIN(view->neighbor_count, most) };
    invert3x3(outlook.from_pixels, view->camera.K);
    invert3x3(outlook.to_world, view->camera.R);
    for (int n = 0; n < outlook.count; n++) {
        struct relation *to = &outlook.relations[n];
        to->index = view->neighbors[n];
        to->other = &mvs->views.items[to->index];
        invert3x3(to->from_pixels, to->other->camera.K);
        multiply3x3(to->R, to->other->camera.R, outlook.to_world);
        for (int i = 0; i < 3; i++)
            to->t[i] = to->other->camera.t[i] - dot3(to->R[i], view->camera.t);
    }
    return outlook;
}

/* In a view's axes. */
struct surfel {
    double position[3], normal[3];
};

ALWAYS_INLINE struct surfel surfel_at(const struct mvs_view *view, const double from_pixels[3][3],
                                      int x, int y)
{
    size_t at = (size_t)y * view->camera.width + x;
    struct surfel surfel;
    for (int i = 0; i < 3; i++) {
        surfel.position[i] = view->depths[at] * dot3(from_pixels[i], (double[]){ x, y, 1 });
        surfel.normal[i] = view->normals[at][i] * (1.0 / INT8_MAX);
    }
    return surfel;
}

struct witness {
    size_t pixel;
    double stretch;   /* of the depth, to reach the other's plane */
    double weight;    /* the square of how many pixels a stretch of 1 would move it there */
    double normal[3]; /* in the first view's axes */
};

ALWAYS_INLINE bool find_witness(struct witness *witness, const struct surfel *own,
                                const struct relation *to, double tolerance)
{
    const struct camera *camera = &to->other->camera;
    double ray[3], moved[3], sideways[3];
    witness->stretch = 0;
    apply3x3(ray, to->R, own->position);
    for (int i = 0; i < 3; i++)
        moved[i] = ray[i] + to->t[i];
    double inverse = 1 / moved[2];
    double x = dot3(camera->K[0], moved) * inverse + 0.5,
           y = dot3(camera->K[1], moved) * inverse + 0.5;
    if (!(inverse > 0 && x >= 0 && y >= 0 && x < camera->width && y < camera->height))
        return false;
    witness->pixel = (size_t)(int)y * camera->width + (int)x;
    if (!(to->other->depths[witness->pixel] > 0))
        return false;
    struct surfel other = surfel_at(to->other, to->from_pixels, (int)x, (int)y);
    witness->stretch =
        (dot3(other.normal, other.position) - dot3(other.normal, moved)) / dot3(other.normal, ray);
    for (int i = 0; i < 2; i++)
        sideways[i] = camera->K[i][i] * (ray[i] - moved[i] * inverse * ray[2]) * inverse;
    witness->weight = sideways[0] * sideways[0] + sideways[1] * sideways[1];
    for (int i = 0; i < 3; i++)
        witness->normal[i] = to->R[0][i] * other.normal[0] + to->R[1][i] * other.normal[1] +
                             to->R[2][i] * other.normal[2];
    return witness->stretch * witness->stretch * witness->weight < tolerance * tolerance &&
           fabs(witness->stretch) < MOST_DEPTH_CHANGE * tolerance &&
           dot3(witness->normal, own->normal) > 0;
}
