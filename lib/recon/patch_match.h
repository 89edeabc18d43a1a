/* Private to multi-view stereo. Each pixel holds a plane, as its inverse depth and the slopes of
 * that across the picture, and keeps whichever of its neighbours' planes, or of changes to its
 * own, makes its window look most like the other views'. */
#pragma once

#include "feature/padded_plane.h"
#include "recon/mvs.h"

struct patch_source {
    /* Pixel (x, y) at inverse depth w appears at turn (x, y, 1) + w shift. */
    float turn[3][3], shift[3];
    /* For each pixel, border included, the bytes at (x, y), (x, y+1), (x+1, y) and (x+1, y+1). */
    int32_t *quads;
    int width, height, stride;
};

enum { PLANE_DEPTH, PLANE_ACROSS, PLANE_DOWN, PLANE_PARTS };

struct patch_level {
    struct padded_plane gray, planes[PLANE_PARTS];
    struct padded_plane mismatch;  /* from 0 to 1; 1 if it has no texture or is not searched */
    struct padded_plane bounds[2]; /* the least and the greatest inverse depth */
    struct padded_plane coarse;    /* the level before's inverse depth, if there is one */
    struct patch_source sources[MAX_MVS_SOURCES];
    int source_count;

    float focal;
    float pixel_step; /* the change of inverse depth that moves a typical source by one pixel */
    float likely[2];  /* the inverse depths between which random planes are drawn */
    uint64_t key;
    bool finest;
    int round, rounds;
    int parity; /* of the rows that a pass changes; it reads the others */
};

/* Jobs on a struct patch_level. Index i of the second is row 2i + parity. */
struct patch_match_kernels {
    void (*make_quads)(int32_t *quads, const struct padded_plane *gray);
    void (*improve_rows)(void *level, size_t begin, size_t end);
};
ISA_DECLARE(const struct patch_match_kernels, patch_match_kernels);
