#include "recon/stereo_planes.h"

#include "base/progress.h"
#include "base/threads.h"

#include <math.h>

struct tile_turn {
    const struct plane_fitting *job;
    int column, row, across; /* the first tile, and how many there are in a row */
};

static void improve_tile(void *context, int index)
{
    const struct tile_turn *turn = context;
    ISA_PICK(stereo_plane_kernels)
        ->improve(turn->job, (turn->column + index % turn->across * 2) * PLANE_TILE,
                  (turn->row + index / turn->across * 2) * PLANE_TILE);
}

void fit_disparity_planes(struct plane_fitting job)
{
    enum { ROUNDS = 4 };
    int width = job.guess->width, height = job.guess->height;
    for (int view = 0; view < 2; view++)
        job.features[view] =
            buffer_alloc((size_t)(width + 1) * height * PLANE_FEATURES * sizeof(float));
    for_plane_bands(job.guess, ISA_PICK(stereo_plane_kernels)->describe, &job);
    job.planes = xmalloc((size_t)width * height * sizeof *job.planes);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            job.planes[(size_t)y * width + x] =
                (struct pixel_plane){ { 0, 0 }, plane_row(job.guess, y)[x], INFINITY };
    for (job.round = 0; job.round < ROUNDS; job.round++) {
        for (int i = 0; i < 4; i++) { /* tiles of one turn do not adjoin */
            struct tile_turn turn = { &job, i % 2, i / 2,
                                      (divide_up(width, PLANE_TILE) + 1 - i % 2) / 2 };
            parallel_for(turn.across * ((divide_up(height, PLANE_TILE) + 1 - i / 2) / 2),
                         improve_tile, &turn);
        }
        progress_report((job.round + 1.0) / ROUNDS);
    }
    const struct pixel_plane *plane = job.planes;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++, plane++)
            plane_row(job.guess, y)[x] =
                CLAMP(plane->slope[0] * x + plane->slope[1] * y + plane->level, job.low, job.high);
    fill_plane_border(job.guess, (struct span){ 0, height });
    free(job.planes);
    buffer_free(job.features[0]);
    buffer_free(job.features[1]);
}
