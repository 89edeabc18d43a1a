/* Noise for the stored values of an image. Alpha and unknown values are left as they are. */
#pragma once

#include "base/isa.h"
#include "image/source.h"

enum noise_method {
    NOISE_GAUSS,
    NOISE_MULTIPLICATIVE,
    NOISE_UNIFORM,
    NOISE_IMPULSE,
    NOISE_SALT_PEPPER
};

struct noise {
    enum noise_method method;
    float sigma;    /* for the first three methods */
    float fraction; /* for the other two */
    bool mono;      /* a pixel's channels share their random numbers */
    uint64_t key;   /* for random_key */
};

/* Integers are clipped to their range. */
struct source *add_noise(struct source *in, const struct noise *noise, int depth);

ISA_DECLARE(band_fn, noise_band);
