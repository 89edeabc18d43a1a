/* All the changes of tone, applied in the order of these fields. Integers that need only curves
 * go through one table. */
#pragma once

#include "color/equalize.h"

enum tone_map { TONE_MAP_NONE = -1, TONE_MAP_REINHARD, TONE_MAP_HABLE, TONE_MAP_ACES };
extern const char *const tone_map_names[];

enum { NO_TRANSFER = -1 };

/* A number that is NaN asks for nothing. */
struct tone_settings {
    int decode;  /* a transfer */
    bool stored; /* sRGB pictures are not decoded for the next three */
    double key, exposure;
    int tone_map;
    double white;
    double range[2];
    bool normalize, equalize, equalize_locally;
    struct tiling tiling;
    double log, exp, contrast, brightness, gamma;
    bool invert;
    int encode; /* a transfer */
};

struct source *change_tone(struct source *in, const struct tone_settings *settings, int depth);
