/* Private to lib/raster: the geometry of one view, projected and sorted into tiles. */
#pragma once

#include "raster/projection.h"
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
    MAX_CLIPPED_CORNERS = 9
};

enum outside {
    OUTSIDE_LEFT = 1,
    OUTSIDE_RIGHT = 2,
    OUTSIDE_TOP = 4,
    OUTSIDE_BOTTOM = 8,
    OUTSIDE_CLIP = 16,
    OUTSIDE_SECOND_CLIP = 32,
    OUTSIDE_VIEW = 63, /* a triangle whose corners share one of these is unseen */
    NEEDS_CLIPPING = 64
};

/* x and y are in subpixels from the picture's top-left corner, so pixel centres lie at halves. */
struct screen_vertex {
    int32_t x, y;
    float nearness;
    int32_t outside;
};

/* Both ends are included. */
struct pixel_box {
    int left, top, right, bottom;
};

#define NO_BOX ((struct pixel_box){ INT32_MAX / 2, INT32_MAX / 2, INT32_MIN / 2, INT32_MIN / 2 })

/* An outline is a triangle that is drawn as its three edges. */
enum primitive_kind { TRIANGLES, OUTLINES, SEGMENTS, POINTS };

/* One instance in one pass, whose primitives are numbered on from `first`. */
struct draw {
    const struct instance *instance;
    const struct mesh *mesh;
    enum primitive_kind kind;
    uint32_t first, count;
    size_t first_vertex;
    /* These act on (position - anchor, 1). The anchor is the eye where that can be. */
    float anchor[3], to_screen[ROWS][4], to_view[3][4];
    float normal_matrix[3][3];
    bool is_turned; /* to_view does more than scale and move */
    bool flipped;   /* front faces run clockwise on the screen */
    int cull;
    int hidden_material; /* or -1 */
    float radius;        /* of points and lines, in subpixels; times nearness if `points_shrink` */
    bool points_shrink;
    const void *extra; /* for the technique that made the draw */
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
    int least, most;                                  /* of all those, and of the pixel's centre */
    /* If either is not NULL, it has other places for each pixel. */
    const struct film *jitter;
    const struct hit_map *probes;
};

static inline bool varies_by_pixel(const struct sample_pattern *pattern)
{
    return pattern->jitter || pattern->probes;
}

struct pass {
    struct projection view;
    struct pixel_box window; /* whole tiles, so that a region has the bytes of a full picture */
    struct sample_pattern pattern;
    LIST(struct draw) draws;
    uint32_t primitive_count;
    struct screen_vertex *vertices;
    size_t vertex_count, vertex_room;
    /* Primitives are binned in chunks; bins[chunk * band_count + band] keeps their order. */
    struct bin *bins;
    size_t chunk_size;
    int chunk_count, band_count;
};

/* One sample at the centre where `film` is NULL. */
struct sample_pattern sample_pattern_of(const struct film *film);
struct sample_pattern sample_pattern_for_hits(const struct hit_map *map);

/* Empties a pass, which may be all zeros, and keeps its buffers. */
void pass_begin(struct pass *pass, const struct projection *view, struct pixel_box window,
                const struct sample_pattern *pattern);
/* Another mesh may stand in the instance's place, and other rows in the view's; or pass NULL.
 * Returns NULL for what lies outside the frustum, or else a draw that lasts until the next call. */
struct draw *pass_add(struct pass *pass, const struct instance *instance, const struct mesh *mesh,
                      const double (*rows)[4]);
/* Projects and bins. */
void pass_finish(struct pass *pass);
void pass_free(struct pass *pass);

enum primitive_kind primitive_kind_of(const struct instance *instance);
const struct draw *search_draws(const struct pass *pass, uint32_t primitive);

/* `guess` is a draw of the pass, such as the last that was found. */
static inline const struct draw *draw_of(const struct pass *pass, const struct draw *guess,
                                         uint32_t primitive)
{
    return primitive - guess->first < guess->count ? guess : search_draws(pass, primitive);
}

static inline int material_at(const struct draw *draw, uint32_t primitive)
{
    if (draw->kind <= OUTLINES)
        return instance_material(draw->instance, primitive - draw->first);
    return draw->instance->style.material >= 0 || draw->mesh->triangle_count
               ? instance_material(draw->instance, 0)
               : draw->instance->geometry->first_material;
}

/* The vertices of a primitive; returns how many. */
int primitive_corners(const struct draw *draw, uint32_t primitive, uint32_t corners[3]);

typedef void project_fn(void *pass, size_t begin, size_t end);
ISA_DECLARE(project_fn, project_vertices);

/* The part of a segment or triangle that can be drawn, as a convex polygon; returns its corner
 * count. A segment's ends may come twice. */
int clip_primitive(const struct pass *pass, const struct draw *draw, const uint32_t *corners,
                   int count, struct screen_vertex polygon[MAX_CLIPPED_CORNERS]);
/* The same for a triangle of the world, as a box of subpixels. */
struct pixel_box clipped_extent(const struct projection *view, const double corners[3][3]);

/* Keeps the part of a convex polygon over a plane. `out` needs room for one more corner. */
int cut_polygon(double (*out)[3], const double (*in)[3], int count, const double plane[4]);

void bin_primitives(struct pass *pass);
void free_bins(struct pass *pass);

/* The window's pixels that a primitive may cover: none if it is culled. */
struct pixel_box primitive_box(const struct pass *pass, const struct draw *draw,
                               uint32_t primitive);

struct primitive_list {
    uint32_t *items;
    size_t count;
};

/* A band's primitives by tile, in the order of their numbers, in scratch memory. */
struct primitive_list *sort_into_tiles(const struct pass *pass, int band);

/* Runs `run` on each band of the window. `self->state` is `state`. */
void scan_bands(struct pixel_box window, band_fn *run, void *state);

static inline struct pixel_box box_within(struct pixel_box box, struct pixel_box limit)
{
    return (struct pixel_box){ MAX(box.left, limit.left), MAX(box.top, limit.top),
                               MIN(box.right, limit.right), MIN(box.bottom, limit.bottom) };
}

static inline struct pixel_box box_around(struct pixel_box a, struct pixel_box b)
{
    return (struct pixel_box){ MIN(a.left, b.left), MIN(a.top, b.top), MAX(a.right, b.right),
                               MAX(a.bottom, b.bottom) };
}

static inline struct pixel_box box_grown(struct pixel_box box, int margin)
{
    return (struct pixel_box){ box.left - margin, box.top - margin, box.right + margin,
                               box.bottom + margin };
}

static inline struct pixel_box box_of_window(struct window window)
{
    return (struct pixel_box){ window.x, window.y, window.x + window.width - 1,
                               window.y + window.height - 1 };
}

static inline bool is_empty(struct pixel_box box)
{
    return ((box.right - box.left) | (box.bottom - box.top)) < 0;
}

/* The pixels that have a sample inside a box of subpixels, held to `limit`. May be empty. */
static inline struct pixel_box pixels_sampling(struct pixel_box subpixels,
                                               const struct sample_pattern *pattern,
                                               struct pixel_box limit)
{
    int before = SUBPIXEL - 1 - pattern->most;
    return box_within((struct pixel_box){ (subpixels.left + before) >> SUBPIXEL_BITS,
                                          (subpixels.top + before) >> SUBPIXEL_BITS,
                                          (subpixels.right - pattern->least) >> SUBPIXEL_BITS,
                                          (subpixels.bottom - pattern->least) >> SUBPIXEL_BITS },
                      limit);
}

static inline struct pixel_box point_extent(const struct screen_vertex *point, int radius)
{
    return box_grown((struct pixel_box){ point->x, point->y, point->x, point->y }, radius);
}

static inline struct pixel_box triangle_extent(const struct screen_vertex *a,
                                               const struct screen_vertex *b,
                                               const struct screen_vertex *c)
{
    return box_around(box_around(point_extent(a, 0), point_extent(b, 0)), point_extent(c, 0));
}

/* Twice the area, and negative for a triangle that is seen to run anticlockwise. */
static inline int64_t screen_area(const struct screen_vertex *a, const struct screen_vertex *b,
                                  const struct screen_vertex *c)
{
    return (int64_t)(b->x - a->x) * (c->y - a->y) - (int64_t)(b->y - a->y) * (c->x - a->x);
}

/* At least this wide, a disc always holds a pixel's centre. */
#define HELD_POINT_RADIUS(radius) CLAMP(radius, 0.71F * SUBPIXEL, 5.0F * SUBPIXEL)

static inline int point_radius(const struct draw *draw, const struct screen_vertex *point)
{
    float radius = draw->radius * point->nearness;
    return (int)(draw->points_shrink ? HELD_POINT_RADIUS(radius) : draw->radius);
}
