#include "feature/padded_plane.h"

#include "base/threads.h"
#include "feature/gray.h"

struct padded_plane padded_plane_alloc(int width, int height)
{
    /* An odd number of cache lines, so that a column does not crowd into a few cache sets. */
    ptrdiff_t stride = round_up(width + 2 * PLANE_BORDER, MAX_LANES) | MAX_LANES;
    size_t count = (size_t)stride * (height + 2 * PLANE_BORDER);
    float *buffer = buffer_alloc(count * sizeof(float));
    memset(buffer + count, 0, BUFFER_SLACK);
    return (struct padded_plane){ width, height, stride, buffer + PLANE_BORDER * (stride + 1),
                                  false };
}

void padded_plane_free(struct padded_plane *plane)
{
    if (plane->origin)
        buffer_free(plane_row(plane, -PLANE_BORDER) - PLANE_BORDER);
    plane->origin = NULL;
}

void fill_plane_border(const struct padded_plane *plane, struct span rows)
{
    for (int y = rows.begin; y < rows.end; y++) {
        float *row = plane_row(plane, y), first = row[0], last = row[plane->width - 1];
        for (int x = -PLANE_BORDER; x < 0; x++)
            row[x] = first;
        for (int x = plane->width; x < plane->stride - PLANE_BORDER; x++)
            row[x] = last;
    }
    size_t bytes = plane->stride * sizeof(float);
    for (int i = 1; i <= PLANE_BORDER; i++) {
        if (rows.begin == 0)
            memcpy(plane_row(plane, -i) - PLANE_BORDER, plane->origin - PLANE_BORDER, bytes);
        if (rows.end == plane->height)
            memcpy(plane_row(plane, rows.end - 1 + i) - PLANE_BORDER,
                   plane_row(plane, rows.end - 1) - PLANE_BORDER, bytes);
    }
}

static void load_band(const struct source *self, struct span rows)
{
    const struct padded_plane *plane = self->state;
    for (int y = rows.begin; y < rows.end; y++)
        load_gray_run(plane_row(plane, y), self->input, y, 0, plane->width);
    fill_plane_border(plane, rows);
}

struct padded_plane padded_plane_load(struct source *picture)
{
    check_holdable(image_name(&picture->info), &picture->info);
    struct padded_plane plane = padded_plane_alloc(picture->info.width, picture->info.height);
    plane.may_be_unknown = picture->info.type == SAMPLE_FLOAT;
    source_keep(picture);
    source_scan((struct stage){ .input = picture, .run = load_band, .state = &plane });
    return plane;
}

struct filling {
    const struct padded_plane *plane;
    void (*run)(const struct padded_plane *plane, struct span rows, const void *context);
    const void *context;
};

static void fill_rows(void *context, size_t begin, size_t end)
{
    const struct filling *filling = context;
    struct span rows = { (int)begin, (int)end };
    filling->run(filling->plane, rows, filling->context);
    fill_plane_border(filling->plane, rows);
}

void padded_plane_fill(const struct padded_plane *plane,
                       void (*run)(const struct padded_plane *plane, struct span rows,
                                   const void *context),
                       const void *context)
{
    enum { BAND_PIXELS = 1 << 17 };
    parallel_ranges(plane->height, BAND_PIXELS / plane->stride + 1, fill_rows,
                    &(struct filling){ plane, run, context });
}

struct plane_pyramid plane_pyramid_build(struct padded_plane base, int most_levels, int least_side)
{
    struct plane_pyramid pyramid = { 1, { base } };
    for (; pyramid.count < MIN(most_levels, MAX_PYRAMID_LEVELS); pyramid.count++) {
        struct padded_plane *half = &pyramid.levels[pyramid.count], *whole = half - 1;
        int width = divide_up(whole->width, 2), height = divide_up(whole->height, 2);
        if (MIN(width, height) < least_side)
            break;
        *half = padded_plane_alloc(width, height);
        half->may_be_unknown = base.may_be_unknown;
        padded_plane_fill(half, ISA_PICK(halve_plane_rows), whole);
    }
    return pyramid;
}

void plane_pyramid_free(struct plane_pyramid *pyramid)
{
    while (pyramid->count)
        padded_plane_free(&pyramid->levels[--pyramid->count]);
}
