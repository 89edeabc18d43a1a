#include "recon/stereo_volume.h"

#include "base/threads.h"
#include "flow/speckles.h"

#include <math.h>

enum { SIDE_MARGIN = WIDEST };

/* Most is taken by a turned copy of a vector's worth of rows. */
static size_t work_bytes(int width, int count)
{
    return (size_t)ISA_PICK(stereo_path_kernels)->vector_bytes * (width + 3 * WIDEST) * (count + 3);
}

static struct stereo_features
describe_view(struct arena *memory, const struct stereo_search *search, int view, struct span rows)
{
    struct stereo_features features = { .top = rows.begin - CENSUS_REACH };
    features.stride = round_up(search->result.width, WIDEST) + 5 * WIDEST;
    features.plane = features.stride * (rows.end - rows.begin + 2 * CENSUS_REACH + WIDEST);
    size_t bytes = features.plane * FEATURE_PLANES;
    features.origin = (uint8_t *)arena_alloc(memory, bytes) + 2 * WIDEST;
    ISA_PICK(stereo_cost_kernels)->describe(search, &features, view, rows);
    return features;
}

static void drop_disputed(const struct stereo_search *search, int y, const uint16_t *right)
{
    float *row = plane_row(&search->result, y);
    for (int x = 0, width = search->result.width; x < width; x++) {
        int index = (int)(row[x] + 0.5F), there = x - index - search->low;
        bool agrees = (unsigned)there < (unsigned)width && abs(right[there] - index) <= 1;
        row[x] = agrees ? row[x] + (float)search->low : NAN;
    }
}

static struct stereo_search narrowed(const struct stereo_search *whole, size_t top)
{
    struct stereo_search band = *whole;
    if (whole->band_ranges) {
        struct span range = whole->band_ranges[top / whole->tile_rows];
        band.low = CLAMP(range.begin, whole->low, whole->low + whole->count - 1);
        band.count = CLAMP(range.end, band.low + 1, whole->low + whole->count) - band.low;
    }
    return band;
}

static void search_band(void *context, size_t begin, size_t end)
{
    enum { ROW_CELLS = 1 << 17 };
    const struct stereo_search band = narrowed(context, begin), *search = &band;
    int width = search->result.width, height = search->result.height, radius = search->radius;
    int padded = round_up(width, WIDEST);
    int inner =
        round_up(divide_up(width, divide_up(width, MAX(ROW_CELLS / search->count, 256))), WIDEST);
    struct arena memory = { 0 };
    struct stereo_tile tile = { .search = search, .rows = { (int)begin, (int)end } };
    tile.reached =
        (struct span){ MAX(tile.rows.begin - search->margin, 0),
                       MIN(tile.rows.end + (search->paths == 4) * search->margin, height) };
    struct span described = { tile.reached.begin - radius, tile.reached.end + radius };
    for (int view = 0; view < 2; view++)
        tile.views[view] = describe_view(&memory, search, view, described);
    int widest = MIN(inner + 2 * SIDE_MARGIN, padded), rows = round_up((int)(end - begin), WIDEST);
    tile.row_bytes =
        (ptrdiff_t)widest * search->count | WIDEST; /* rows avoid each other's cache sets */
    tile.costs = arena_alloc(&memory, tile.row_bytes * (rows + 2 * (search->margin + radius)));
    tile.sums = arena_alloc(&memory, tile.row_bytes * rows);
    tile.work = arena_alloc(&memory, work_bytes(widest, search->count));
    struct row_choice *right = arena_alloc(&memory, rows * sizeof *right);
    uint8_t *right_rows = arena_alloc(&memory, (size_t)3 * rows * padded);
    memset(right_rows, UINT8_MAX, (size_t)3 * rows * padded);
    for (ptrdiff_t j = 0; j < rows; j++)
        right[j] = (struct row_choice){ right_rows + 3 * j * padded,
                                        (void *)(right_rows + (3 * j + 1) * padded) };
    for (int x = 0; x < width; x += inner) {
        tile.left = MAX(x - SIDE_MARGIN, 0);
        tile.width = MIN(x + inner + SIDE_MARGIN, padded) - tile.left;
        ISA_PICK(stereo_cost_kernels)->measure(&tile);
        if (search->paths)
            ISA_PICK(stereo_path_kernels)->sum(&tile);
        ISA_PICK(stereo_path_kernels)
            ->choose(&tile, (struct span){ x, MIN(x + inner, width) }, right);
    }
    for (int y = tile.rows.begin; y < tile.rows.end; y++)
        drop_disputed(search, y, right[y - tile.rows.begin].index);
    struct padded_plane done = search->result;
    done.origin = plane_row(&done, tile.rows.begin);
    done.height = tile.rows.end - tile.rows.begin;
    if (search->least_patch)
        drop_speckles(&(struct flow_field){ done, done }, 1,
                      MIN(search->least_patch, width * done.height / 16));
    fill_plane_border(&search->result, tile.rows);
    arena_free(&memory);
}

void search_disparities(struct stereo_search *search)
{
    search->result =
        padded_plane_alloc(search->pair.first[0]->width, search->pair.first[0]->height);
    parallel_ranges(search->result.height, search->tile_rows, search_band, search);
}
