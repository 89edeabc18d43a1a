/* Ground truth. A renderer says only what lies at each pixel's centre; every output is worked out
 * from that here, in doubles, so that all renderers agree. */
#pragma once

#include "scene/film.h"
#include "scene/scene.h"

enum { NO_INSTANCE = -1 };
enum { HIT_PLACES = 256 }; /* along the side of a pixel */
#define EXACT_SURFACE NO_INDEX

struct pixel_hit {
    int32_t instance;   /* an index into shot->instances, or NO_INSTANCE */
    uint32_t primitive; /* a triangle of the geometry's mesh, a point or a segment; or else: */
};

/* For EXACT_SURFACE. Instances drawn as DRAW_POINTS name a vertex, and DRAW_LINES a triangle. */
struct exact_hit {
    float depth;     /* camera z */
    float normal[3]; /* in the world, on either side */
    float uv[2];
    int32_t material;
};

/* Rows from the top of the window, with no gaps. Pages of `exact` that go unused cost nothing. */
struct hit_map {
    struct window window;
    struct pixel_hit *hits;
    struct exact_hit *exact;
    /* For rasterisers: if not NULL, where to look instead of each pixel's centre, from its corner.
     */
    uint8_t (*places)[2];
};

struct hit_map hit_map_new(struct window window);
void hit_map_free(struct hit_map *map);

enum aov {
    AOV_DEPTH,
    AOV_RANGE,
    AOV_POSITION,
    AOV_NORMAL,
    AOV_ALBEDO,
    AOV_UV,
    AOV_ID,
    AOV_TRIANGLE,
    AOV_BARYCENTRIC,
    AOV_FLOW,
    AOV_OCCLUSION,
    AOV_DISPARITY,
    AOV_COUNT
};
extern const char *const aov_names[];

struct truth {
    const struct shot *shot;
    const struct hit_map *map;
    /* For occlusion: the next frame, and its hits over the whole picture. */
    const struct shot *next_shot;
    const struct hit_map *next_map;
    struct camera partner; /* for disparity: the other camera of a rectified pair */
};

/* The map's window of one output. What `truth` points to must last until the frame ends. */
struct source *truth_source(const struct truth *truth, enum aov aov);
