/* Private to warp.c. The result is made a tile at a time:
 *
 *   warp_place.simd.c   where in the input each pixel lies, and how much of it the pixel spans
 *   warp_patch.simd.c   that part of the input as floats ready to mix, and the way back
 *   warp.simd.c         the weighted sums, which thus meet no edge, curve or stored type
 *   warp_single.simd.c  the nearest pixel, and filters too wide to share a patch */
#pragma once

#include "base/isa.h"
#include "filter/warp.h"

enum { TILE_WIDTH = 64, TILE_HEIGHT = 64, GRID_STRIDE = TILE_WIDTH + 2 * MAX_LANES };
enum { GRID_SIZE = (TILE_HEIGHT + 2) * GRID_STRIDE };

enum warp_map { MAP_AFFINE, MAP_PROJECTIVE, MAP_LENS, MAP_FLOW };

/* A filter widens once a pixel spans this much, and has caught up with the span at twice the
 * excess. Less shrinking than that aliases no more than interpolation itself does. */
#define WIDENING_SPAN 1.125F

struct warp_plan {
    enum warp_map map;
    double forward[3][3], inverse[3][3];
    double span; /* the most input pixels that an affine map's pixel spans */
    struct camera camera;
    float valid_square;

    enum filter filter;
    float radius; /* of the filter before it widens; at least 1 */
    enum edge edge;
    bool soft_outline;
    bool byte_light;           /* opaque, with maxval 255, and mixed in light */
    const float *light_table;  /* NULL to mix stored values */
    const uint8_t *background; /* a stored pixel */
    size_t pixel_bytes;
};

/* Arrays are indexed by grid_index. */
struct warp_tile {
    float u[GRID_SIZE], v[GRID_SIZE]; /* from the origin; NaN where only background shows */
    float cover[GRID_SIZE];           /* if `partial` */
    /* If `widened`: the symmetric matrix that takes offsets in the input to the filter's own. */
    float xx[GRID_SIZE], xy[GRID_SIZE], yy[GRID_SIZE];
    int x, y, width, height;
    int origin_x, origin_y;
    bool partial, widened;
};

static inline int grid_index(int x, int y)
{
    return (y + 1) * GRID_STRIDE + MAX_LANES + x;
}

struct warp_box {
    int x, y, width, height;
};

/* Interleaved floats. With unknowns about, each sample is a pair: (value, 1) or (0, 0). */
struct warp_patch {
    float *values;
    int depth; /* floats in a pixel */
};

/* False if the tile is plainly all background. */
typedef bool warp_place_fn(const struct source *self, struct warp_tile *tile);
ISA_DECLARE(warp_place_fn, warp_place);

/* Copies a box of the input as it is stored, with no gaps, going past its border as needed.
 * It may write into the slack. */
typedef void warp_copy_fn(const struct source *self, struct warp_box box, uint8_t *out);
ISA_DECLARE(warp_copy_fn, warp_copy_box);

/* Copies and decodes in one pass, so that waiting for memory overlaps the arithmetic.
 * False unless the plan has `byte_light` and the box is inside the input. */
typedef bool warp_read_light_fn(const struct source *self, struct warp_box box, float *values);
ISA_DECLARE(warp_read_light_fn, warp_read_light);

/* Readies stored pixels for mixing. `values` needs room for pairs. */
typedef struct warp_patch warp_decode_fn(const struct source *self, const uint8_t *stored,
                                         size_t pixels, float *values, bool force_pairs);
ISA_DECLARE(warp_decode_fn, warp_decode);

/* Writes the sums for the first row of a box of the tile, and spoils them. */
typedef void warp_store_fn(const struct source *self, const struct warp_tile *tile,
                           struct warp_box box, struct warp_patch sums, const float *background);
ISA_DECLARE(warp_store_fn, warp_store);

/* Lays a row of finished 8-bit pixels on the background. */
typedef void warp_outline_fn(const struct warp_plan *plan, uint8_t *out, const float *cover,
                             int width);
ISA_DECLARE(warp_outline_fn, warp_outline_bytes);

ISA_DECLARE(band_fn, warp_band);
