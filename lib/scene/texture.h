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
};

/* Ends the current frame, as image_load does. */
struct texture *texture_load(const char *path);
void texture_free(struct texture *texture);
