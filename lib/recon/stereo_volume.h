/* Private to stereo: the costs of a tile of pixels at each disparity, in bytes.
 *
 * A vector holds a run of pixels at one disparity, so that no step mixes its lanes. Tiles overlap
 * and are matched apart, which bounds the memory and lets each thread take its own. */
#pragma once

#include "flow/frame.h"

enum { WIDEST = 64 }; /* bytes in any vector; a tile's inner rows and its width are multiples */

enum { MOST_STIFFNESS = 24 }; /* four paths' sums still fit a byte */

struct stereo_search {
    struct flow_level pair; /* here the gains and offsets give bytes */
    int low, count;         /* of the disparities */
    int radius;             /* of the block over which costs are averaged, or 0 */
    int paths;              /* none, or from the left, right, top, and if 4, the bottom */
    uint8_t stiffness;      /* added to the price of a jump; up to MOST_STIFFNESS */
    int least_patch;        /* fewer matches that stand apart from their neighbours are dropped */
    int tile_rows, margin;
    const struct span *band_ranges; /* NULL, or for each `tile_rows` the disparities worth trying */
    struct padded_plane result;     /* NaN where the two views disagree */
};

enum {
    NIBBLES = 6,
    GRAY_PLANE = 0,
    SLOPE_PLANE,
    CENSUS_PLANE,
    FEATURE_PLANES = CENSUS_PLANE + NIBBLES,
    CENSUS_REACH = 2
};

/* What is compared, for some rows of one view. Rows have 2 WIDEST bytes to spare on each side. */
struct stereo_features {
    uint8_t *origin;
    ptrdiff_t stride, plane;
    int top;
};

static inline uint8_t *feature_row(const struct stereo_features *of, int plane, int y)
{
    return of->origin + plane * of->plane + (y - of->top) * of->stride;
}

struct stereo_tile {
    const struct stereo_search *search;
    struct stereo_features views[2];
    int left, width;     /* with the margins */
    struct span rows;    /* that get results */
    struct span reached; /* with the margins */
    /* Rows from reached.begin and from rows.begin: vectors by run of pixels, then by disparity. */
    uint8_t *costs, *sums;
    ptrdiff_t row_bytes;
    uint8_t *work;
};

/* The best of a row so far, for the pixels of the left view or the right. */
struct row_choice {
    uint8_t *cost;
    uint16_t *index; /* of the disparity */
};

struct stereo_cost_kernels {
    void (*describe)(const struct stereo_search *search, const struct stereo_features *features,
                     int view, struct span rows);
    /* Needs the features, and room in `costs`, for `radius` rows more at each end. */
    void (*measure)(const struct stereo_tile *tile);
};
ISA_DECLARE(const struct stereo_cost_kernels, stereo_cost_kernels);

struct stereo_path_kernels {
    int vector_bytes;
    void (*sum)(const struct stereo_tile *tile);
    /* Writes the columns' disparities to the result, and improves the right view's choice. */
    void (*choose)(const struct stereo_tile *tile, struct span columns,
                   const struct row_choice *right);
};
ISA_DECLARE(const struct stereo_path_kernels, stereo_path_kernels);

/* Allocates and fills `result`. */
void search_disparities(struct stereo_search *search);
