#include "solve/holes.h"

#include "base/fail.h"
#include "image/samples.h"

#include <math.h>

struct marking {
    struct holes *holes;
    float *peaks, threshold; /* the mask's greatest level in each band, and the least that counts */
};

/* A mask's strongest channel, times its alpha. */
static void load_mask(float *levels, const struct source *mask, int y)
{
    const struct image_info *info = &mask->info;
    load_levels(levels, mask->row[y], row_samples(info), info);
    for (size_t x = 0; x < (size_t)info->width && info->channels > 1; x++) {
        const float *pixel = levels + x * info->channels;
        float level = pixel[0];
        for (int c = 1; c < color_channels(info); c++)
            level = MAX(level, pixel[c]);
        levels[x] = info->alpha ? level * pixel[info->channels - 1] : level;
    }
}

static void peak_band(const struct source *self, struct span rows)
{
    float *levels = scratch_alloc(row_samples(&self->info) * sizeof *levels);
    float *peaks = scratch_zeros(self->info.width * sizeof *peaks), peak = 0;
    for (int y = rows.begin; y < rows.end; y++) {
        load_mask(levels, self->input, y);
        for (int x = 0; x < self->info.width; x++)
            peaks[x] = MAX(levels[x], peaks[x]);
    }
    for (int x = 0; x < self->info.width; x++)
        peak = MAX(peaks[x], peak);
    ((struct marking *)self->state)->peaks[rows.begin / HOLE_TILE] = peak;
}

/* Above the ripples of a JPEG, but low, since a pixel at the edge of a soft brush is spoiled too.
 */
static float mask_threshold(struct source *mask)
{
    int bands = divide_up(mask->info.height, HOLE_TILE);
    struct marking marking = { .peaks = frame_alloc(bands * sizeof(float)) };
    float peak = 0;
    source_keep(mask);
    source_scan((struct stage){
        .input = mask, .run = peak_band, .state = &marking, .band_rows = HOLE_TILE });
    for (int i = 0; i < bands; i++)
        peak = MAX(peak, marking.peaks[i]);
    if (peak == 0)
        WARN_ONCE("%s: the mask is empty; holes are white", image_name(&mask->info));
    return mask->info.kind == KIND_LABELS ? 0 : peak / 10;
}

static void mark_band(const struct source *self, struct span rows)
{
    const struct marking *marking = self->state;
    const struct holes *holes = marking->holes;
    const struct source *mask = self->input_count > 1 ? self->inputs[1] : NULL;
    float *levels = mask ? scratch_alloc(row_samples(&mask->info) * sizeof *levels) : NULL;
    size_t count = row_samples(&self->info), width = holes->width;
    uint8_t *any = scratch_zeros(width);
    for (int y = rows.begin; y < rows.end; y++) {
        uint8_t *restrict marks = holes->marks + y * width;
        const float *row = (const float *)self->input->row[y];
        if (self->info.type == SAMPLE_FLOAT &&
            samples()->count_outside(row, count, -INFINITY, INFINITY))
            for (size_t i = 0; i < count; i++)
                if (isnan(row[i]))
                    marks[i / self->info.channels] = HOLE_UNKNOWN;
        if (mask) {
            float threshold = marking->threshold;
            load_mask(levels, mask, y);
            for (size_t x = 0; x < width; x++)
                marks[x] = levels[x] > threshold ? HOLE_MASKED : marks[x];
        }
        for (size_t x = 0; x < width; x++)
            any[x] |= marks[x];
    }
    for (size_t x = 0; x < width; x++)
        if (any[x])
            holes
                ->clusters[(size_t)(rows.begin / HOLE_TILE) * holes->tiles_across + x / HOLE_TILE] =
                -1;
}

static void include_box(struct hole_box *box, struct hole_box other)
{
    *box = (struct hole_box){ MIN(box->left, other.left), MIN(box->top, other.top),
                              MAX(box->right, other.right), MAX(box->bottom, other.bottom) };
}

static double box_area(struct hole_box box)
{
    return (double)(box.right - box.left) * (box.bottom - box.top);
}

/* Numbers the tiles that touch `seed`, and returns their box. */
static struct hole_box grow_cluster(struct holes *holes, int seed, int *stack, int margin)
{
    int across = holes->tiles_across, down = divide_up(holes->height, HOLE_TILE), pending = 0;
    struct hole_box box = { holes->width, holes->height, 0, 0 };
    holes->clusters[seed] = holes->count + 1;
    stack[pending++] = seed;
    while (pending) {
        int column = stack[--pending] % across, row = stack[pending] / across;
        include_box(&box, (struct hole_box){ MAX(column * HOLE_TILE - margin, 0),
                                             MAX(row * HOLE_TILE - margin, 0),
                                             MIN((column + 1) * HOLE_TILE + margin, holes->width),
                                             MIN((row + 1) * HOLE_TILE + margin, holes->height) });
        for (int y = MAX(row - 1, 0); y < MIN(row + 2, down); y++)
            for (int x = MAX(column - 1, 0); x < MIN(column + 2, across); x++)
                if (holes->clusters[y * across + x] < 0) {
                    holes->clusters[y * across + x] = holes->count + 1;
                    stack[pending++] = y * across + x;
                }
    }
    return box;
}

static void find_clusters(struct holes *holes, int tiles, int margin)
{
    int *stack = xmalloc(tiles * sizeof *stack);
    struct hole_box all = { holes->width, holes->height, 0, 0 };
    double area = 0;
    holes->boxes = frame_alloc((tiles / 2 + 1) * sizeof *holes->boxes);
    for (int tile = 0; tile < tiles; tile++)
        if (holes->clusters[tile] < 0) {
            struct hole_box box = grow_cluster(holes, tile, stack, margin);
            holes->boxes[holes->count++] = box;
            include_box(&all, box);
            area += box_area(box);
        }
    free(stack);
    /* Slanted scratches have boxes that cover each other many times. */
    if (holes->count > 1 && area > box_area(all)) {
        holes->count = 1;
        holes->boxes[0] = all;
        for (int tile = 0; tile < tiles; tile++)
            holes->clusters[tile] = 1;
    }
}

struct holes find_holes(struct source *in, struct source *mask, int margin)
{
    struct holes holes = { .width = in->info.width,
                           .height = in->info.height,
                           .tiles_across = divide_up(in->info.width, HOLE_TILE) };
    if (!mask && in->info.type != SAMPLE_FLOAT)
        return holes;
    int tiles = holes.tiles_across * divide_up(holes.height, HOLE_TILE);
    holes.marks = frame_alloc((size_t)holes.width * holes.height);
    holes.clusters = frame_alloc(tiles * sizeof *holes.clusters);
    struct marking marking = { .holes = &holes, .threshold = mask ? mask_threshold(mask) : 0 };
    source_scan((struct stage){ .inputs = (struct source *[]){ in, mask },
                                .input_count = mask ? 2 : 1,
                                .run = mark_band,
                                .state = &marking,
                                .band_rows = HOLE_TILE });
    find_clusters(&holes, tiles, margin);
    return holes;
}
