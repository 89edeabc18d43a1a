/* Private to lib/raster's vector code: fragments, and the light that they make in a tile. */
#pragma once

#include "raster/blocks.h"

/* What is seen of one primitive in one pixel. Arrays are padded to whole vectors. */
enum { MAX_FRAGMENTS = 512, FRAGMENT_ROOM = MAX_FRAGMENTS + MAX_LANES };
struct fragments {
    int count;
    int32_t primitive[FRAGMENT_ROOM];
    int32_t pixel[FRAGMENT_ROOM];      /* y * TILE_WIDTH + x in the tile */
    int32_t samples[2][FRAGMENT_ROOM]; /* a bit for each; INTO_PIXELS may hold their count */
    int32_t shadowed[FRAGMENT_ROOM];   /* by the lamps' bits */
    float x[FRAGMENT_ROOM], y[FRAGMENT_ROOM];
    float color[4][FRAGMENT_ROOM]; /* straight RGBA */
};

enum merge {
    INTO_PIXELS, /* each is opaque, and adds its share of `pixels` */
    REPLACE,     /* the rest go to samples */
    OVER,
    UNDER, /* behind those in `front` */
    BY_PIPELINE
};

struct tile_light {
    struct tile tile;
    enum merge merge;
    bool saw_anything;
    float ceiling;
    float *pixels;          /* interleaved, with the film's channels */
    vquad *samples, *front; /* [pixel * samples + sample]; like `pixels`, premultiplied */
    struct primitive_list **stencil_lists;
    int32_t *shadowed, *spare; /* planes */
    float *layer_nearness[2];
    int32_t *layer_primitives[2];
    struct fragments fragments;
};

/* Makes a buffer of so many planes the first time that it is needed in a band. */
#define NEED_PLANES(light, buffer, count) \
    ((buffer) ? (void)0 : (void)((buffer) = scratch_alloc((count)*tile_bytes(&(light)->tile))))

/* fragments.simd.c. The first shades and merges all that a pair of planes holds, and spoils the
 * primitives. The second queues a patch's covered samples. */
void PER_ISA(shade_layer)(struct tile_light *light, const struct tile *layer, enum merge merge);
void PER_ISA(add_patch)(struct tile_light *light, const struct patch *patch);
void PER_ISA(flush_fragments)(struct tile_light *light);

/* shade.simd.c */
void PER_ISA(shade_fragments)(const struct view *view, struct fragments *fragments);

/* transparency.simd.c */
void PER_ISA(draw_clear)(struct tile_light *light, struct primitive_list list,
                         const struct band_order *order);

/* tests.simd.c. For hits, `light` needs only its tile. */
void PER_ISA(draw_custom)(struct tile_light *light, struct primitive_list list);
