/* Spectra and filters of a whole image, of any size.
 *
 * A spectrum has the image's size, with frequency 0 at (width / 2, height / 2). It is divided by
 * the number of pixels, so that value is the mean level. */
#pragma once

#include "image/source.h"

enum spectrum_part {
    SPECTRUM_MAGNITUDE,
    SPECTRUM_PHASE,   /* degrees */
    SPECTRUM_COMPLEX, /* a real and an imaginary channel for each channel */
    SPECTRUM_DECIBELS
};

/* Of each channel, alpha included. Unless `all_known`, unknowns count as their channel's mean.
 * This reads the image through. `peak` gets about the largest magnitude. */
struct source *fourier_spectrum(struct source *in, enum spectrum_part part, bool all_known,
                                double *peak);

struct source *spectrum_from_polar(struct source *magnitude, struct source *phase);

/* The real part of the image that has this complex spectrum. Unknowns in it count as 0. */
struct source *fourier_inverse(struct source *spectrum);

enum filter_shape { SHAPE_BUTTERWORTH, SHAPE_GAUSSIAN, SHAPE_IDEAL };
extern const char *const filter_shape_names[];

struct frequency_filter {
    double lowest, highest; /* cycles per pixel at which half passes; 0 for no limit */
    bool stops;             /* removes that band instead */
    enum filter_shape shape;
    int order;  /* of Butterworth's */
    bool wraps; /* the image repeats; otherwise it is mirrored */
};

/* A mix_fn for filter/signed_mixing.h, whose context is a struct frequency_filter. */
struct source *fourier_filter(struct source *in, int depth, const void *context);
