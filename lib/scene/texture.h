/* A picture in linear light with its mipmaps. */
#pragma once

#include "geometry/material.h"
#include "image/image.h"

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

enum texture_use {
    TEXTURE_COLOR,    /* light, made opaque */
    TEXTURE_CUTOUT,   /* light with alpha; what is hidden takes its neighbours' colour */
    TEXTURE_DATA,     /* as stored */
    TEXTURE_COVERAGE, /* as stored, with any alpha moved to red */
    TEXTURE_BUMP      /* heights, which become a normal map unless they look like one already */
};

enum texture_use texture_use_of(enum map_slot slot);

struct texture_request {
    const char *path;
    enum texture_use use;
    struct texture *texture; /* zeroed, from xcalloc */
    struct image picture;    /* if the path has been read already; loading frees it */
};

/* Fills them in, on all threads. Ends the current frame, as image_load does. */
void textures_load(struct texture_request *requests, size_t count);
void texture_free(struct texture *texture);
