/* Written by scripts/fit_sirfs.py. Changes of log reflectance and log shading between
 * neighbours have densities (1 + x^2 / SCALE^2)^-TAIL. */
#pragma once

#define REFLECTANCE_SCALE 0.0075F
#define REFLECTANCE_TAIL 0.7331F
#define CHROMA_SCALE 0.0109F
#define SHADING_SCALE 0.0364F
#define SHADING_TAIL 1.0445F
#define CREASE_SCALE 0.9866F

/* A Gaussian over the terms of a reflectance map. */
static const double light_mean[9] = { 0.379,  0.0102, -0.263,  0.201, -0.0187,
                                      0.0122, -0.208, -0.0187, 0.0422 };
static const double light_precision[9][9] = {
    { 395, -2.29, -5.17, 121, -10.3, -3.67, -6.93, -6.99, -190 },
    { -2.29, 139, 9.02, 5.32, 14.4, -116, 3.34, -27.8, 25.1 },
    { -5.17, 9.02, 132, 24.1, 14.3, 3.3, -85, -51.3, -23.6 },
    { 121, 5.32, 24.1, 140, -7.75, -8.94, -76.5, 21.2, -97.5 },
    { -10.3, 14.4, 14.3, -7.75, 79.6, 32.8, 5.68, -24.8, -2.46 },
    { -3.67, -116, 3.3, -8.94, 32.8, 148, 2.54, 0.849, -13.7 },
    { -6.93, 3.34, -85, -76.5, 5.68, 2.54, 150, -44.6, 29.5 },
    { -6.99, -27.8, -51.3, 21.2, -24.8, 0.849, -44.6, 225, 8.18 },
    { -190, 25.1, -23.6, -97.5, -2.46, -13.7, 29.5, 8.18, 355 }
};
