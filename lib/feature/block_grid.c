#include "feature/block_grid.h"

#include "base/threads.h"
#include "feature/lucas_kanade.h"

#include <math.h>

struct matching {
    const struct padded_plane *from, *to;
    const struct block_settings *settings;
    struct block_grid grid;
    int left, top;
};

static void match_range(void *context, size_t begin, size_t end)
{
    const struct matching *job = context;
    const struct block_settings *settings = job->settings;
    size_t bytes = sizeof(float) * 4 * block_work_side(settings) * block_work_side(settings);
    float *work = memset(buffer_alloc(bytes), 0, bytes), half = 0.5F * (float)(settings->side - 1);
    struct lk_window window =
        lk_window_new(settings->side, settings->side, INFINITY, settings->score == MATCH_NCC);
    for (size_t i = begin; i < end; i++) {
        int left = job->left + (int)(i % job->grid.columns) * settings->step;
        int top = job->top + (int)(i / job->grid.columns) * settings->step;
        struct block_move found = { (float)left + half, (float)top + half, NAN, NAN, NAN };
        job->grid.moves[i] = found;
        ISA_PICK(search_block)(&found, job->from, job->to, left, top, settings, work);
        struct lk_move move = { found.x, found.y, found.dx, found.dy, 0 };
        if (match_merit(settings->score, found.score) >=
                match_merit(settings->score, settings->limit) &&
            lk_polish(&window, job->from, job->to, &move))
            job->grid.moves[i] =
                (struct block_move){ move.x, move.y, move.dx, move.dy, found.score };
    }
    lk_window_free(&window);
    buffer_free(work);
}

struct block_grid match_blocks(const struct padded_plane *from, const struct padded_plane *to,
                               const struct block_settings *settings)
{
    int across = from->width - settings->side, down = from->height - settings->side;
    struct matching job = { .from = from,
                            .to = to,
                            .settings = settings,
                            .grid = { .step = settings->step },
                            .left = across % settings->step / 2,
                            .top = down % settings->step / 2 };
    if (across < 0 || down < 0)
        return job.grid;
    job.grid.columns = across / settings->step + 1;
    job.grid.rows = down / settings->step + 1;
    size_t count = (size_t)job.grid.columns * job.grid.rows;
    job.grid.moves = frame_alloc(count * sizeof *job.grid.moves);
    parallel_ranges(count, 32, match_range, &job);
    return job.grid;
}

static int nearest_block(const struct block_grid *grid, int pixel, float first, int count)
{
    return CLAMP((int)(((float)pixel - first) / (float)grid->step + 0.5F), 0, count - 1);
}

static void flow_band(const struct source *self, struct span rows)
{
    const struct block_grid *grid = self->state;
    for (int y = rows.begin; y < rows.end; y++) {
        const struct block_move *moves =
            grid->moves +
            (size_t)nearest_block(grid, y, grid->moves->y, grid->rows) * grid->columns;
        float *out = (float *)self->row[y];
        for (int x = 0; x < self->info.width; x++) {
            const struct block_move *move = moves + nearest_block(grid, x, moves->x, grid->columns);
            *out++ = move->dx;
            *out++ = move->dy;
        }
    }
}

struct source *block_flow(const struct block_grid *grid, int width, int height)
{
    struct image_info info = { .width = width,
                               .height = height,
                               .channels = 2,
                               .type = SAMPLE_FLOAT,
                               .maxval = 1,
                               .kind = KIND_FLOW };
    return source_new(
        &(struct stage){ .info = info, .run = flow_band, .state = FRAME_COPY(*grid) });
}
