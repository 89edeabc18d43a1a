/* The nearest colour of a palette, exactly. Each cell of a grid over colour space lists the few
 * colours that can be nearest to a point inside it. */
#pragma once

#include "color/palette.h"

typedef float color4 __attribute__((vector_size(16)));
typedef int32_t color4_bits __attribute__((vector_size(16)));

struct candidates {
    color4 channel[3];
    color4_bits index;
};

struct palette_grid {
    int side;
    float low, high; /* of each channel; they take in 0 to 1 and all the colours */
    float scale;     /* cells for a unit */
    int32_t index_mask;
    struct span *cells; /* into `blocks`; the one after the last is for points outside */
    LIST(struct candidates) blocks;
};

/* `side` is a power of two. */
struct palette_grid palette_grid_build(const struct palette *palette, int side);
void palette_grid_free(struct palette_grid *grid);

ALWAYS_INLINE color4_bits lesser_bits(color4_bits a, color4_bits b)
{
    color4_bits lesser;
    for (int i = 0; i < 4; i++)
        lesser[i] = MIN(a[i], b[i]);
    return lesser;
}

/* For a finite colour. The index replaces a distance's last bits, so that one minimum finds both.
 */
ALWAYS_INLINE int palette_nearest(const struct palette_grid *grid, color4 color)
{
    int cell = grid->side * grid->side * grid->side;
    color4 place = (color - grid->low) * grid->scale;
    color4_bits outside = (place < 0) | (place >= (float)grid->side);
    if (!(outside[0] | outside[1] | outside[2])) {
        color4_bits at = __builtin_convertvector(place, color4_bits);
        cell = (at[0] * grid->side + at[1]) * grid->side + at[2];
    }
    color4_bits best = (color4_bits){ 0 } + INT32_MAX;
    for (int i = grid->cells[cell].begin; i < grid->cells[cell].end; i++) {
        const struct candidates *block = &grid->blocks.items[i];
        color4 r = block->channel[0] - color[0], g = block->channel[1] - color[1];
        color4 b = block->channel[2] - color[2];
        best = lesser_bits(best, ((color4_bits)(r * r + g * g + b * b) & ~grid->index_mask) |
                                     block->index);
    }
    return MIN(MIN(best[0], best[1]), MIN(best[2], best[3])) & grid->index_mask;
}
