/* A lens, and a pose for each view, from pictures of known points. */
#pragma once

#include "recon/known_views.h"

enum distortion_model {
    DISTORTION_AUTO,
    DISTORTION_NONE,
    DISTORTION_K1,
    DISTORTION_RADIAL,
    DISTORTION_NO_K3,
    DISTORTION_FULL
};

struct calibration {
    struct known_view *views; /* those not `used` are passed over, and others may join them */
    int view_count;
    struct camera
        camera; /* its size is given; it ends at the origin, unless it is a rig's second */
    enum distortion_model model;
    uint64_t seed;
    double rms, focal_error; /* the second is a standard deviation, as a share */
    int used;
};

/* Warns of each view that it gives up. Fails with no answer if the views do not settle the lens. */
void calibrate(struct calibration *calibration);

/* Finds where the second of two calibrated cameras stands from the first, and refines all else with
 * it. Their views are in pairs. */
void calibrate_rig(struct calibration rig[2]);

/* The rest is shared by those two. */

void give_up_view(struct known_view *view, const char *format, ...) PRINTF_LIKE(2);

/* How many of k1 k2 p1 p2 k3 the model frees. */
int distortion_terms(enum distortion_model model);

/* Gives the views the camera's lens, and sets all the errors. */
void measure_calibration(struct calibration *calibration);

/* From six or more points, by the direct linear transform. False if they lie in a plane. */
bool camera_from_solid_points(struct camera *camera, const struct known_point *points,
                              size_t count);
