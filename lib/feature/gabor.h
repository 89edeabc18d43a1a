/* Gabor filters: a wave under a Gaussian, with no response to a flat area.
 * A matching wave of amplitude A gives a response of A. */
#pragma once

#include "image/source.h"

struct gabor {
    double wavelength; /* pixels */
    double angle;      /* that the wave runs along, in degrees anticlockwise from the right */
    double sigma;      /* along the wave */
    double aspect;     /* sigma along the crests is sigma / aspect */
    double phase;      /* in degrees, or NAN for the energy, which is the same at every phase */
    enum edge edge;
};

/* How far the kernel reaches, in pixels. */
double gabor_reach(const struct gabor *gabor);

/* Whether brightness is filtered in two passes and short bands, not by Fourier tiles. */
bool gabor_is_quick(const struct gabor *gabor, const struct image_info *info);

/* Floats, of luma times alpha, or else for each channel with alpha kept. */
struct source *gabor_filter(struct source *picture, const struct gabor *gabor, bool per_channel);

/* Of responses alike in size: for each sample the one furthest from 0, or all as channels. */
struct source *strongest_response(struct source *const *responses, int count);
struct source *stack_responses(struct source *const *responses, int count);
