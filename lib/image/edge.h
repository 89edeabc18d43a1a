/* What lies beyond an image's border. */
#pragma once

#include "base/common.h"

enum edge {
    EDGE_MIRROR, /* cba|abc: reflected about the border itself, the Neumann condition */
    EDGE_ZERO,   /* 000|abc: the Dirichlet condition */
    EDGE_CLAMP   /* aaa|abc */
};

extern const char *const edge_names[];

/* The index inside [0, size) that stands in for `index`, or -1 where the value is zero. */
static inline int edge_index(enum edge edge, int index, int size)
{
    if (index >= 0 && index < size)
        return index;
    if (edge == EDGE_ZERO)
        return -1;
    if (edge == EDGE_CLAMP)
        return index < 0 ? 0 : size - 1;
    index = modulo(index, 2 * size);
    return index < size ? index : 2 * size - 1 - index;
}

/* Copies pixels [from, to) of a row of `width`, going past its ends by the edge rule.
 * A NULL row is all zeros. */
void edge_copy(void *out, const void *row, int from, int to, int width, size_t pixel_bytes,
               enum edge edge);
