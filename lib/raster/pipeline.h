/* Private to lib/raster: what the stages hand each other. */
#pragma once

#include "base/isa.h"
#include "raster/render.h"

enum {
    SUBPIXEL_BITS = 8,
    SUBPIXEL = 1 << SUBPIXEL_BITS,
    /* Pixels each way from the picture's centre. Within this, edge steps need 23 bits, and an edge
     * function across a tile fits 32. */
    GUARD_BAND = 16000,
    TILE_WIDTH = 64,
    TILE_HEIGHT = 32,
    TILE_PIXELS = TILE_WIDTH * TILE_HEIGHT,
    MAX_CLIPPED_CORNERS = 8,
    NOTHING = -1 /* the primitive at a sample that shows the background */
};

enum outside {
    OUTSIDE_LEFT = 1,
    OUTSIDE_RIGHT = 2,
    OUTSIDE_TOP = 4,
    OUTSIDE_BOTTOM = 8,
    OUTSIDE_NEAR = 16,
    OUTSIDE_VIEW = 31, /* a triangle whose corners share one of these is unseen */
    NEEDS_CLIPPING = 32
};

/* x and y are in subpixels from the picture's top-left corner, so pixel centres lie at halves. */
struct screen_vertex {
    int32_t x, y;
    float nearness; /* 1 / depth, which is linear on the screen */
    int32_t outside;
};

/* Pixels, with both ends included. */
struct pixel_box {
    int left, top, right, bottom;
};

struct bin_entry {
    uint32_t primitive;
    uint16_t first_tile, last_tile;
};

struct bin {
    LIST(struct bin_entry) entries;
};

struct sample_pattern {
    int count;
    int x[MAX_RENDER_SAMPLES], y[MAX_RENDER_SAMPLES]; /* subpixels from the pixel's corner */
    int least, most;                                  /* of all those */
};

/* Lengths are divided by the scene's size, so that any unit suits floats. */
struct projection {
    int width, height;
    float eye[3], per_unit;
    float to_screen[3][3]; /* (position - eye) * per_unit to (x, y, 1) * depth, from the centre */
    float to_ray[3][3];    /* (x, y, 1) to a pixel's ray, by OpenCV's pixel coordinates */
    float near;
    float depth_range[2]; /* of the bounding box, for shading bare points */
    float point_radius;   /* in subpixels; times nearness where `points_shrink` */
    bool points_shrink;
};

struct renderer {
    const struct model *model;
    struct render_settings settings;
    struct sample_pattern pattern;
    struct projection projection;
    struct lighting lighting;
    struct screen_vertex *vertices;
    /* Primitives are binned in chunks; bins[chunk * band_count + band] keeps their order. */
    struct bin *bins;
    size_t chunk_size;
    int chunk_count, band_count;
    uint8_t *background_row; /* one tile wide, as stored */
};

struct sample_pattern make_sample_pattern(int count);

typedef void project_fn(void *renderer, size_t begin, size_t end);
ISA_DECLARE(project_fn, project_vertices);

/* The part of a triangle inside the guard band, as a convex polygon; returns its corner count. */
int clip_triangle(const struct renderer *renderer, uint32_t triangle,
                  struct screen_vertex polygon[MAX_CLIPPED_CORNERS]);

void bin_primitives(struct renderer *renderer);
void free_bins(struct renderer *renderer);

/* The pixels that have a sample inside a box of subpixels, held to `limit`. May be empty. */
static inline struct pixel_box pixels_sampling(struct pixel_box subpixels,
                                               const struct sample_pattern *pattern,
                                               struct pixel_box limit)
{
    int before = SUBPIXEL - 1 - pattern->most;
    return (struct pixel_box){
        MAX((subpixels.left + before) >> SUBPIXEL_BITS, limit.left),
        MAX((subpixels.top + before) >> SUBPIXEL_BITS, limit.top),
        MIN((subpixels.right - pattern->least) >> SUBPIXEL_BITS, limit.right),
        MIN((subpixels.bottom - pattern->least) >> SUBPIXEL_BITS, limit.bottom)
    };
}

static inline bool is_empty(struct pixel_box box)
{
    return ((box.right - box.left) | (box.bottom - box.top)) < 0;
}

static inline struct pixel_box triangle_extent(const struct screen_vertex *a,
                                               const struct screen_vertex *b,
                                               const struct screen_vertex *c)
{
    return (struct pixel_box){ MIN(MIN(a->x, b->x), c->x), MIN(MIN(a->y, b->y), c->y),
                               MAX(MAX(a->x, b->x), c->x), MAX(MAX(a->y, b->y), c->y) };
}

static inline int point_radius(const struct projection *projection,
                               const struct screen_vertex *point)
{
    /* At least this wide, a disc always holds a pixel's centre. */
    float radius = projection->point_radius * point->nearness;
    return (int)(projection->points_shrink ? CLAMP(radius, 0.71F * SUBPIXEL, 5.0F * SUBPIXEL)
                                           : projection->point_radius);
}

static inline struct pixel_box point_extent(const struct screen_vertex *point, int radius)
{
    return (struct pixel_box){ point->x - radius, point->y - radius, point->x + radius,
                               point->y + radius };
}

/* One plane of TILE_PIXELS for each sample. A plane is in blocks of one vector, 4 pixels wide,
 * since a small triangle touches fewer squarish blocks than runs of a row. */
struct tile {
    struct pixel_box box;
    float *nearness;
    int32_t *primitives;
};

typedef void cover_fn(const struct renderer *renderer, const struct tile *tile,
                      const uint32_t *primitives, size_t count);
ISA_DECLARE(cover_fn, cover_tile);

/* What is seen of one primitive in one pixel. Arrays are padded to whole vectors. */
enum { MAX_FRAGMENTS = 256 };
struct fragments {
    int count;
    int32_t primitive[MAX_FRAGMENTS + MAX_LANES];
    int32_t pixel[MAX_FRAGMENTS + MAX_LANES]; /* y * TILE_WIDTH + x in the tile */
    float coverage[MAX_FRAGMENTS + MAX_LANES];
    float color[3][MAX_FRAGMENTS + MAX_LANES];
};

typedef void shade_fn(const struct renderer *renderer, const struct tile *tile,
                      struct fragments *fragments);
ISA_DECLARE(shade_fn, shade_fragments);

ISA_DECLARE(band_fn, render_band);
