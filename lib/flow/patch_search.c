#include "flow/patch_search.h"

#include "base/random.h"
#include "base/threads.h"
#include "flow/speckles.h"

#include <math.h>

static void describe_rows(const void *cells, struct span rows)
{
    ISA_PICK(patch_kernels)->describe(cells, rows);
}

static struct cell_plane describe_level(const struct flow_frame *frame, int level, float gain)
{
    const struct padded_plane *picture = &frame->pyramids[0].levels[level];
    size_t third = (size_t)(picture->width / CELL_SIDE + PATCH_CELLS + 1) * CELL_BYTES;
    size_t rows = picture->height + PATCH_CELLS * CELL_SIDE;
    struct cell_plane cells = { picture, gain, third, buffer_alloc(rows * CELL_SIDE * third) };
    for_plane_bands(picture, describe_rows, &cells);
    return cells;
}

enum { BAND_ROWS = 32 };

/* Bands shift from round to round, so that matches cross their borders. */
static void improve_band(void *context, int index)
{
    const struct patch_search *search = (const struct patch_search *)context + index % 2;
    int begin = index / 2 * BAND_ROWS - search->round / 2 % 2 * BAND_ROWS / 2;
    struct span rows = { MAX(begin, 0), MIN(begin + BAND_ROWS, search->grid.rows) };
    ISA_PICK(patch_kernels)->improve(search, rows);
}

static void begin_search(void *ways, int index)
{
    struct patch_search *search = (struct patch_search *)ways + index;
    int columns = divide_up(search->from->picture->width, 2);
    int rows = divide_up(search->from->picture->height, 2);
    search->coarser = search->grid;
    search->grid =
        (struct seed_grid){ columns, rows, xmalloc((size_t)columns * rows * sizeof(struct seed)) };
    search->lookalike_count = 2 * columns * rows;
    search->lookalikes = xcalloc(search->lookalike_count, sizeof(int));
    ISA_PICK(patch_kernels)->list_lookalikes(search);
}

static void search_level(struct patch_search ways[2], int rounds, uint64_t key)
{
    parallel_for(2, begin_search, ways);
    for (int round = 0; round < rounds; round++) {
        for (int i = 0; i < 2; i++) {
            ways[i].round = round;
            ways[i].key = random_key(key, 2 * round + i);
        }
        parallel_for(2 * (ways->grid.rows / BAND_ROWS + 2), improve_band, ways);
    }
    for (int i = 0; i < 2; i++) {
        free(ways[i].coarser.seeds);
        free(ways[i].lookalikes);
    }
}

struct checking {
    const struct patch_search *ways;
    struct flow_field matches;
};

static bool is_mutual(const struct patch_search ways[2], int column, int row)
{
    const struct seed_grid *back = &ways[1].grid;
    const struct seed *there = &ways->grid.seeds[row * back->columns + column];
    int x = CLAMP((2 * column + there->dx + 1) / 2, 0, back->columns - 1);
    int y = CLAMP((2 * row + there->dy + 1) / 2, 0, back->rows - 1);
    const struct seed *returning = &back->seeds[y * back->columns + x];
    return abs(there->dx + returning->dx) + abs(there->dy + returning->dy) <= 3;
}

static void check_rows(const void *context, struct span rows)
{
    const struct checking *job = context;
    for (int y = rows.begin; y < rows.end; y++) {
        for (int x = 0; x < job->matches.u.width; x++) {
            float move[2];
            bool good = is_mutual(job->ways, x, y) &&
                        ISA_PICK(patch_kernels)->settle(job->ways, x, y, move);
            plane_row(&job->matches.u, y)[x] = good ? move[0] / 2 : NAN;
            plane_row(&job->matches.v, y)[x] = good ? move[1] / 2 : NAN;
        }
    }
}

struct flow_field match_patches(const struct flow_frame *first, const struct flow_frame *second,
                                int finest, int rounds, uint64_t seed)
{
    enum { LEAST_SIDE = 24 };
    const struct plane_pyramid *pyramid = first->pyramids;
    int level = finest;
    while (level + 1 < pyramid->count &&
           MIN(pyramid->levels[level + 1].width, pyramid->levels[level + 1].height) >= LEAST_SIDE)
        level++;
    struct flow_level lighting = flow_level_of(first, second, level, NULL);
    struct cell_plane cells[2];
    struct patch_search ways[] = { { .from = &cells[0], .to = &cells[1] },
                                   { .from = &cells[1], .to = &cells[0] } };
    for (;; level--) {
        cells[0] = describe_level(first, level, lighting.gain[0]);
        cells[1] = describe_level(second, level, lighting.gain[1]);
        search_level(ways, level == finest ? rounds : 2 * rounds, random_key(seed, level));
        if (level == finest)
            break;
        buffer_free(cells[0].bytes);
        buffer_free(cells[1].bytes);
    }
    struct checking job = { ways, flow_field_alloc(ways->grid.columns, ways->grid.rows) };
    for_plane_bands(&job.matches.u, check_rows, &job);
    for (int i = 0; i < 2; i++) {
        buffer_free(cells[i].bytes);
        free(ways[i].grid.seeds);
    }
    drop_speckles(&job.matches, 1.1F, 12);
    return job.matches;
}
