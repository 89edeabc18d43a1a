/* Private to the sparse denoiser: a tile of reference patches, with all that they can reach. */
#pragma once

#include "base/isa.h"
#include "image/source.h"

enum {
    PATCH = 8,
    PATCH_STEP = 4, /* between references: half a patch, so that four share each quarter */
    GROUP = 16,     /* patches that are filtered together */
    REACH = 16,     /* matches lie from -REACH to REACH - 1 away */
    TILE_PATCHES = 32,
    TILE_BORDER = 2 * REACH + PATCH - PATCH_STEP,
    TILE_STRIDE = 176 /* TILE_PATCHES x PATCH_STEP + TILE_BORDER, in whole vectors */
};

struct sparse_pass {
    int width, height, channels;
    int overhang;   /* of the first reference patch, beyond the top left */
    int patch_rows; /* of references in a band */
};

/* A band leaves, for each of these rows, each channel's weighted sums and then the weights. */
static inline int sparse_band_height(const struct sparse_pass *pass)
{
    return pass->patch_rows * PATCH_STEP + TILE_BORDER;
}

static inline int sparse_band_top(const struct sparse_pass *pass, int band)
{
    return band * pass->patch_rows * PATCH_STEP - pass->overhang - REACH;
}

static inline int reference_count(const struct sparse_pass *pass, int length)
{
    return MAX(length + pass->overhang - PATCH_STEP, 0) / PATCH_STEP + 1;
}

/* Planes are TILE_STRIDE wide and `plane` floats apart, in units of the noise's deviation. */
struct sparse_tile {
    const struct sparse_pass *pass;
    int left, top, width, height; /* in the image */
    int columns, rows;            /* of reference patches */
    size_t plane;
    float *noisy, *pilot;  /* the first pass has no pilot */
    float *sums, *weights; /* a patch's weight is added at its top left only */
    int32_t *pairs, *energies, *products;
    uint16_t (*groups)[GROUP]; /* each reference's nearest patches, as places in a plane */
};

enum { CANDIDATES = 4 * REACH * REACH, MATCH_PRODUCTS = (TILE_PATCHES + 2) * CANDIDATES };

/* Fills `groups` from the first channel of the pilot, or else of the noisy picture. */
typedef void sparse_tile_fn(const struct sparse_tile *tile);
ISA_DECLARE(sparse_tile_fn, sparse_match);

/* Its inputs are the noisy planes and perhaps the pilot's, and each of its rows is a band. */
ISA_DECLARE(band_fn, sparse_filter_band);
