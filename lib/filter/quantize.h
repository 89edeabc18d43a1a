/* Fewer levels or colours, with or without dither. Alpha and unknown values are left alone. */
#pragma once

#include "color/palette.h"
#include "image/source.h"

enum dither {
    DITHER_NONE,
    DITHER_RANDOM,
    DITHER_ORDERED,
    DITHER_HALFTONE,
    DITHER_FLOYD_STEINBERG, /* from here on, error diffusion */
    DITHER_JARVIS,
    DITHER_STUCKI,
    DITHER_ATKINSON
};

extern const char *const dither_names[];

struct dithering {
    enum dither method;
    int cell;     /* the side of the ordered (a power of two) or halftone pattern */
    uint64_t key; /* for random */
    bool linear;  /* keep an sRGB picture's mean light instead of its mean stored value */
};

/* Evenly spaced from `low` to `high`. */
struct source *quantize_evenly(struct source *in, int count, double low, double high,
                               const struct dithering *dithering);

/* The lower end of each of `count` equal bins; for a power of two, this clears the low bits. */
struct source *quantize_down(struct source *in, int count, double low, double high);

/* `levels` has a list for each colour channel, in rising order. */
struct source *quantize_to_levels(struct source *in, const struct levels *levels,
                                  const struct dithering *dithering);

/* For RGB. The palette must last for the frame. */
struct source *quantize_to_palette(struct source *in, const struct palette *palette,
                                   const struct dithering *dithering);
