/* Detail changes hands along a narrow seam, laid where the photos differ least. Brightness changes
 * hands over the whole overlap, by a smooth gain that brings each photo to their feathered mean. */
#include "feature/seams.h"

#include <math.h>

enum { PRIORITIES = 256, NOBODY = -1, GAIN_RADIUS = 5 };
enum side { SIDE_NONE, SIDE_OPEN, SIDE_OLD, SIDE_NEW };

/* For each cell of the grid. */
struct mosaic {
    const struct sketches *sketches;
    int *owners;
    float **depths;    /* for each sketch: cells from its outline */
    float (*means)[4]; /* feathered sums of light, and their weight */
};

#define EACH_CELL(box, x, y, i)                                   \
    for (int y = (box).y, i = 0; y < (box).y + (box).height; y++) \
        for (int x = (box).x; x < (box).x + (box).width; x++, i++)

static size_t cell_count(const struct cell_box *box)
{
    return (size_t)box->width * box->height;
}

static float *depths_inside(const struct sketch *sketch)
{
    int width = sketch->box.width, height = sketch->box.height, count = width * height;
    float *depths = frame_alloc(count * sizeof *depths);
    for (int i = 0; i < count; i++)
        if (sketch_covers(sketch, i))
            depths[i] = 1 + (i % width && i >= width ? MIN(depths[i - 1], depths[i - width]) : 0);
    for (int i = count - 1; i >= 0; i--) {
        bool inner = (i + 1) % width && i + width < count;
        depths[i] = MIN(depths[i], 1 + (inner ? MIN(depths[i + 1], depths[i + width]) : 0));
    }
    return depths;
}

/* A box blur of cells of `depth` floats, up to 4, with zeros beyond the box. */
static void blur_cells(float *cells, const struct cell_box *box, int depth, int radius)
{
    float *line = xmalloc(MAX(box->width, box->height) * sizeof(float[4]));
    for (int down = 0; down < 2; down++) {
        int length = down ? box->height : box->width, lines = down ? box->width : box->height;
        ptrdiff_t along = depth * (down ? box->width : 1), across = depth * (down ? 1 : box->width);
        for (float *first = cells; first < cells + lines * across; first += across) {
            double sums[4] = { 0 }, share = 1.0 / (2 * radius + 1);
            for (int i = -radius; i < length; i++)
                for (int c = 0; c < depth; c++) {
                    if (i + radius < length)
                        sums[c] += line[4 * (i + radius) + c] = first[(i + radius) * along + c];
                    if (i >= 0)
                        first[i * along + c] = (float)(sums[c] * share);
                    if (i >= radius)
                        sums[c] -= line[4 * (i - radius) + c];
                }
        }
    }
    free(line);
}

/* From 0 to 1, and much as the eye would rank it. */
static float difference(const float *a, const float *b, float white)
{
    float change = 0, size = 1e-20F;
    for (int c = 0; c < 3; c++) {
        change += fabsf(a[c] - b[c]);
        size += fabsf(a[c]) + fabsf(b[c]);
    }
    return change / (isinf(white) ? size : sqrtf(6 * white * size) + 0.05F);
}

/* Cells that wait to spread their side, first in first out for each priority. */
struct flood {
    uint8_t *sides;
    float *costs;
    int *next, first[PRIORITIES], last[PRIORITIES], top;
};

static void flood_push(struct flood *flood, int cell, int priority)
{
    flood->next[cell] = NOBODY;
    *(flood->first[priority] == NOBODY ? &flood->first[priority]
                                       : &flood->next[flood->last[priority]]) = cell;
    flood->last[priority] = cell;
    flood->top = MAX(flood->top, priority);
}

/* A watershed. Both sides take costly cells first, so they meet along the cheapest valley. */
static void run_flood(struct flood *flood, int width, int count)
{
    for (int p = 0; p < PRIORITIES; p++)
        flood->first[p] = NOBODY;
    for (int i = 0; i < count; i++)
        if (flood->sides[i] >= SIDE_OLD)
            flood_push(flood, i, PRIORITIES - 1);
    while (flood->top >= 0) {
        int cell = flood->first[flood->top];
        if (cell == NOBODY) {
            flood->top--;
            continue;
        }
        flood->first[flood->top] = flood->next[cell];
        int near[4] = { cell % width ? cell - 1 : NOBODY, (cell + 1) % width ? cell + 1 : NOBODY,
                        cell - width, cell + width };
        for (int k = 0; k < 4; k++) {
            if (near[k] < 0 || near[k] >= count || flood->sides[near[k]] != SIDE_OPEN)
                continue;
            flood->sides[near[k]] = flood->sides[cell];
            float priority = 400 * sqrtf(fmaxf(flood->costs[near[k]], 0));
            flood_push(flood, near[k], (int)fminf(priority, PRIORITIES - 2));
        }
    }
}

static void add_photo(const struct mosaic *mosaic, int index)
{
    const struct sketches *all = mosaic->sketches;
    const struct sketch *sketch = &all->items[index];
    size_t count = cell_count(&sketch->box);
    struct flood flood = { .sides = xmalloc(count),
                           .costs = xcalloc(count, sizeof(float)),
                           .next = xmalloc(count * sizeof(int)) };
    EACH_CELL(sketch->box, x, y, i)
    {
        int owner = mosaic->owners[cell_index(&all->grid, x, y)];
        bool covers = sketch_covers(sketch, i);
        flood.sides[i] = owner == NOBODY ? covers * SIDE_NEW : covers ? SIDE_OPEN : SIDE_OLD;
        if (flood.sides[i] != SIDE_OPEN)
            continue;
        const struct sketch *old = &all->items[owner];
        size_t there = cell_index(&old->box, x, y);
        float depth = MIN(mosaic->depths[index][i], mosaic->depths[owner][there]);
        /* The second term keeps a seam from the outlines, where it would have no room to fade. */
        flood.costs[i] =
            difference(sketch->colors[i], old->colors[there], all->white) + 0.3F / (depth * depth);
    }
    blur_cells(flood.costs, &sketch->box, 1, 1);
    run_flood(&flood, sketch->box.width, (int)count);
    EACH_CELL(sketch->box, x, y, i)
    if (flood.sides[i] == SIDE_NEW)
        mosaic->owners[cell_index(&all->grid, x, y)] = index;
    free(flood.sides);
    free(flood.costs);
    free(flood.next);
}

static void add_to_means(const struct mosaic *mosaic, int index)
{
    const struct sketch *sketch = &mosaic->sketches->items[index];
    EACH_CELL(sketch->box, x, y, i)
    {
        float *mean = mosaic->means[cell_index(&mosaic->sketches->grid, x, y)];
        float depth = mosaic->depths[index][i];
        for (int c = 0; c < 4; c++)
            mean[c] += depth * (c < 3 ? sketch->colors[i][c] : 1);
    }
}

/* Cells that differ greatly show different things, not different brightness, and have little say.
 */
static void even_out(const struct mosaic *mosaic, int index)
{
    const struct sketch *sketch = &mosaic->sketches->items[index];
    float(*changes)[4] = xcalloc(cell_count(&sketch->box), sizeof *changes);
    EACH_CELL(sketch->box, x, y, i)
    {
        const float *mean = mosaic->means[cell_index(&mosaic->sketches->grid, x, y)];
        if (!sketch_covers(sketch, i))
            continue;
        float size = 0;
        for (int c = 0; c < 3; c++) {
            float own = sketch->colors[i][c], wanted = mean[c] / mean[3];
            changes[i][c] = own > 0 && wanted > 0 ? (wanted - own) / (wanted + own) : 0;
            size += changes[i][c] * changes[i][c];
        }
        float say = 1 / ((1 + 20 * size) * (1 + 20 * size));
        for (int c = 0; c < 4; c++)
            changes[i][c] = c < 3 ? changes[i][c] * say : say;
    }
    for (int pass = 0; pass < 2; pass++)
        blur_cells((float *)changes, &sketch->box, 4, GAIN_RADIUS);
    for (size_t i = 0; i < cell_count(&sketch->box); i++)
        for (int c = 0; c < 3; c++) {
            float change = CLAMP(changes[i][c] / (changes[i][3] + 1e-3F), -0.4F, 0.4F);
            sketch->controls[i][c] *= (1 + change) / (1 - change);
        }
    free(changes);
}

/* Cells on the panorama's outline have no owner, and each photo that touches one may show there. */
static void set_weights(const struct mosaic *mosaic, int index)
{
    struct sketch *sketch = &mosaic->sketches->items[index];
    const struct cell_box *box = &sketch->box;
    float *weights = xmalloc(cell_count(box) * sizeof *weights);
    int left = box->x + box->width, top = box->y + box->height, right = box->x, bottom = box->y;
    EACH_CELL(*box, x, y, i)
    {
        int owner = mosaic->owners[cell_index(&mosaic->sketches->grid, x, y)];
        weights[i] = owner == index;
        if (owner != index && !(owner == NOBODY && sketch->colors[i][3] > 0))
            continue;
        left = MIN(left, x - 2), right = MAX(right, x + 3);
        top = MIN(top, y - 2), bottom = MAX(bottom, y + 3);
    }
    sketch->shown = (struct cell_box){ left, top, MAX(right - left, 0), MAX(bottom - top, 0) };
    blur_cells(weights, box, 1, 1);
    for (size_t i = 0; i < cell_count(box); i++)
        sketch->controls[i][3] = MAX(weights[i], 1e-5F);
    free(weights);
}

void lay_seams(const struct sketches *sketches)
{
    size_t count = cell_count(&sketches->grid);
    struct mosaic mosaic = { sketches, frame_alloc(count * sizeof(int)),
                             frame_alloc(sketches->count * sizeof(float *)),
                             frame_alloc(count * sizeof(float[4])) };
    for (size_t i = 0; i < count; i++)
        mosaic.owners[i] = NOBODY;
    for (int i = 0; i < sketches->count; i++) {
        mosaic.depths[i] = depths_inside(&sketches->items[i]);
        add_photo(&mosaic, i);
        add_to_means(&mosaic, i);
    }
    for (int i = 0; i < sketches->count; i++) {
        even_out(&mosaic, i);
        set_weights(&mosaic, i);
    }
}
