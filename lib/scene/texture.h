/* A picture in linear light with its mipmaps. */
#pragma once

#include "base/common.h"

enum { MAX_TEXTURE_LEVELS = 21 };

/* 16 bits of linear light keep 8-bit sRGB's shadows in half the room of floats. */
typedef uint16_t texel[4]; /* red, green, blue, alpha */

struct texture {
    int level_count;
    struct texture_level {
        int width, height;
        texel *texels; /* rows from the top */
    } levels[MAX_TEXTURE_LEVELS];
    float gain;     /* the light that a full colour sample stands for: above 1 only from floats */
    bool has_alpha; /* some texel is not opaque */
};

/* Ends the current frame, as image_load does. `stored` takes no curve off, as for normal maps. */
struct texture *texture_read(const char *path, bool stored);
struct texture *texture_load(const char *path);
void texture_free(struct texture *texture);
