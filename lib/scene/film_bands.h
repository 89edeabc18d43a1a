/* Private to the film: its vector loops. */
#pragma once

#include "base/isa.h"
#include "scene/film.h"

enum { MAX_FILM_TAPS = 7, FILM_PHASES = 256 };

struct reconstruction {
    struct film film;
    struct window sampled;
    int margin, channels;
    /* By a sample's place in its pixel: its weight in the pixels from -margin to margin away. */
    float weights[FILM_PHASES + 1][MAX_FILM_TAPS];
};

ISA_DECLARE(band_fn, reconstruct_band);

/* In place, on values that are followed by room for a vector. None comes out below 0. */
typedef void raise_fn(float *values, size_t count, float power);
ISA_DECLARE(raise_fn, raise_run);

typedef void develop_fn(uint8_t *bytes, const float *light, size_t count);
ISA_DECLARE(develop_fn, develop_bytes);
