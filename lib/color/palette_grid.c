#include "color/palette_grid.h"

#include <math.h>

struct builder {
    struct palette_grid *grid;
    const struct palette *palette;
};

static struct span add_blocks(const struct builder *builder, const int *list, int count)
{
    struct span span = { (int)builder->grid->blocks.count, 0 };
    for (int first = 0; first < count; first += 4) {
        struct candidates *block = LIST_ADD(builder->grid->blocks);
        for (int i = 0; i < 4; i++) {
            int index = block->index[i] = list[MIN(first + i, count - 1)];
            for (int c = 0; c < 3; c++)
                block->channel[c][i] = builder->palette->colors[index][c];
        }
    }
    span.end = (int)builder->grid->blocks.count;
    return span;
}

/* Drops each colour that the one nearest to the cube's centre beats all over the cube. */
static int keep_contenders(const struct builder *builder, const int corner[3], int size,
                           const int *list, int count, int *kept)
{
    float(*colors)[4] = builder->palette->colors;
    float half = (float)size / 2 / builder->grid->scale, centre[3], least = INFINITY;
    float distances[MAX_PALETTE];
    int winner = list[0], left = 0;
    for (int c = 0; c < 3; c++)
        centre[c] = builder->grid->low + (float)corner[c] / builder->grid->scale + half;
    for (int i = 0; i < count; i++) {
        float r = colors[list[i]][0] - centre[0], g = colors[list[i]][1] - centre[1];
        float b = colors[list[i]][2] - centre[2];
        distances[i] = r * r + g * g + b * b;
        winner = distances[i] < least ? list[i] : winner;
        least = MIN(distances[i], least);
    }
    for (int i = 0; i < count; i++) {
        float apart = 0;
        for (int c = 0; c < 3; c++)
            apart += fabsf(colors[list[i]][c] - colors[winner][c]);
        kept[left] = list[i];
        left += !(distances[i] - least > 2.01F * half * apart);
    }
    return left;
}

/* The lists of the cubes inside this one go after its own. */
static void fill_cube(const struct builder *builder, const int corner[3], int size, int *list,
                      int count)
{
    int *kept = list + count, side = builder->grid->side;
    count = keep_contenders(builder, corner, size, list, count, kept);
    if (count > 4 && size > 1) {
        for (int part = 0, half = size / 2; part < 8; part++)
            fill_cube(builder,
                      (int[]){ corner[0] + part / 4 * half, corner[1] + part / 2 % 2 * half,
                               corner[2] + part % 2 * half },
                      half, kept, count);
        return;
    }
    struct span span = add_blocks(builder, kept, count);
    for (int r = corner[0]; r < corner[0] + size; r++)
        for (int g = corner[1]; g < corner[1] + size; g++)
            for (int b = corner[2]; b < corner[2] + size; b++)
                builder->grid->cells[(r * side + g) * side + b] = span;
}

struct palette_grid palette_grid_build(const struct palette *palette, int side)
{
    size_t cells = (size_t)side * side * side, lists = 2 + __builtin_ctz(side);
    struct palette_grid grid = { .side = side, .high = 1 };
    struct builder builder = { &grid, palette };
    int *list = xcalloc(lists * palette->count, sizeof *list);
    for (int i = 0; i < palette->count; i++) {
        list[i] = i;
        grid.index_mask |= i;
        for (int c = 0; c < 3; c++) {
            grid.low = fminf(grid.low, palette->colors[i][c]);
            grid.high = fmaxf(grid.high, palette->colors[i][c]);
        }
    }
    grid.scale = (float)(side * 0.9999 / ((double)grid.high - grid.low));
    grid.cells = xmalloc((cells + 1) * sizeof *grid.cells);
    grid.cells[cells] = add_blocks(&builder, list, palette->count);
    fill_cube(&builder, (int[3]){ 0 }, side, list, palette->count);
    free(list);
    return grid;
}

void palette_grid_free(struct palette_grid *grid)
{
    free(grid->cells);
    free(grid->blocks.items);
}
