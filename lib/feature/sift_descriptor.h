/* Lowe's gradient histograms at a given point and scale. Any thread may call these.
 *
 * The plane must already be blurred by about `scale` of its own pixels, and is sampled that far
 * apart; a scale from 1.5 to 4 is best. Its border is repeated outwards, and unknown values add
 * nothing. Angles are degrees anticlockwise as seen. */
#pragma once

#include "base/isa.h"
#include "feature/gray_plane.h"

enum { SIFT_LENGTH = 128, MAX_SIFT_ANGLES = 4 };

/* The descriptor reads this many scales along each of its axes, either way from the point. */
#define SIFT_REACH 7.5F

struct sift_descriptor_kernels {
    int (*orientations)(const struct gray_plane *plane, float x, float y, float scale,
                        float *angles);
    void (*describe)(const struct gray_plane *plane, float x, float y, float scale, float angle,
                     float *descriptor);
};

ISA_DECLARE(const struct sift_descriptor_kernels, sift_descriptor_kernels);

/* The directions, from 0 to 360, in which brightness mostly rises: the strongest, then others that
 * reach 80% of it. Returns how many, which is 0 where the plane is flat. */
static inline int sift_orientations(const struct gray_plane *plane, float x, float y, float scale,
                                    float angles[MAX_SIFT_ANGLES])
{
    return ISA_PICK(sift_descriptor_kernels)->orientations(plane, x, y, scale, angles);
}

/* 8 directions in each of 4x4 cells, 3 scales wide. The values are square roots (RootSIFT), as
 * whole numbers up to 255 in a vector of length 512, or all 0 where the plane is flat. */
static inline void sift_describe(const struct gray_plane *plane, float x, float y, float scale,
                                 float angle, float descriptor[SIFT_LENGTH])
{
    ISA_PICK(sift_descriptor_kernels)->describe(plane, x, y, scale, angle, descriptor);
}
