/* Isotropic reflectance tables in the layout of the MERL database (Matusik et al. 2003). */
#pragma once

#include "base/common.h"

struct measured_brdf {
    int counts[3];      /* of the half angle, the difference angle and its azimuth */
    float (*values)[3]; /* per steradian; the azimuth runs fastest */
    /* The nearest Lambertian albedo and GGX lobe, which guide sampling. */
    float diffuse[3], gloss[3], alpha;
};

struct measured_brdf *measured_brdf_load(const char *path);
void measured_brdf_free(struct measured_brdf *brdf);

/* At Rusinkiewicz's angles in radians, interpolated. */
void measured_brdf_at(const struct measured_brdf *brdf, float half, float difference, float azimuth,
                      float value[3]);
