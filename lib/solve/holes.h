/* Private to lib/solve: where a picture is to be filled, in clusters that can be filled apart. */
#pragma once

#include "image/source.h"

enum { HOLE_TILE = 16 };

struct hole_box {
    int left, top, right, bottom; /* the last two lie outside */
};

struct holes {
    int width, height, tiles_across;
    uint8_t *marks; /* for each pixel: 0, or one of these */
    int *clusters;  /* for each tile with a hole, its cluster from 1 */
    int count;
    struct hole_box *boxes; /* around each cluster, with a margin */
};

enum { HOLE_UNKNOWN = 1, HOLE_MASKED };

/* `in` is loaded, and `mask` may be NULL. All lasts until the frame ends. */
struct holes find_holes(struct source *in, struct source *mask, int margin);

static inline int cluster_at(const struct holes *holes, int x, int y)
{
    return holes->clusters[(size_t)(y / HOLE_TILE) * holes->tiles_across + x / HOLE_TILE] - 1;
}
