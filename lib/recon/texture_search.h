/* Private to the shape-from-texture files. */
#pragma once

#include "recon/shape_from_texture.h"

/* A lean is a vector in the tilt's direction, as long as the slant in radians. */
enum { LEAN_X, LEAN_Y, LOG_SCALE, TURN, PARAMETERS };

/* Where searches start: leans on rings 20 degrees apart, scales from 1/4 to 4, and turns. */
enum { LEANS = 37, SCALES = 13, TURNS = 12 };
#define SCALE_STEP 0.22
#define LARGEST_LOG_SCALE 1.5 /* beyond it a ring misses the spectrum, and looks like any other */
void lean_on_rings(double *at, int index);

#define LEAST_TEXTURE_SCORE 0.15

void normal_of_lean(double normal[3], const double *at);

/* A patch counts if it has more contrast than this. Stops with no answer if few do. */
double least_texture_contrast(const struct texture_view *view);

/* How alike two spectra are, given each one's map from the texture's own frequencies. */
double compare_under(const struct spectrum *a, const double to_a[2][2], const struct spectrum *b,
                     const double to_b[2][2]);

static inline void ray_through(double ray[3], const struct camera *camera, double x, double y)
{
    ray[0] = (x - camera->K[0][2]) / camera->K[0][0];
    ray[1] = (y - camera->K[1][2]) / camera->K[1][1];
    ray[2] = 1;
}
