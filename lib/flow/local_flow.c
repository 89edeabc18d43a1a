#include "flow/local_flow.h"

#include "filter/smooth.h"
#include "image/channels.h"

enum { TERMS = 5 };

static void gather_terms(const struct source *self, struct span rows)
{
    const struct grid_system *system = self->state;
    const float *planes[] = { system->a[0], system->a[1], system->a[2], system->b[0],
                              system->b[1] };
    float *runs[TERMS];
    for (int i = 0; i < TERMS; i++)
        runs[i] = scratch_alloc(self->info.width * sizeof(float));
    for (int y = rows.begin; y < rows.end; y++) {
        for (int i = 0; i < TERMS; i++)
            grid_get_row(&system->grid, planes[i], y, runs[i]);
        channel_runs()->join(self->row[y], (const float *const *)runs, self->info.width, TERMS,
                             SAMPLE_FLOAT, 1, 1);
    }
}

struct source *window_means(struct source *data, bool box, int radius)
{
    return box ? smooth_box(data, radius, 1, EDGE_MIRROR)
               : gaussian_filter(data, radius / 2.0, EDGE_MIRROR, DEPTH_FLOAT);
}

static void solve_band(const struct source *self, struct span rows)
{
    static const float DAMPING = 1e-5F;
    const struct grid_system *system = self->state;
    for (int y = rows.begin; y < rows.end; y++) {
        const float *at = (const float *)self->input->row[y];
        for (int x = 0; x < system->grid.width; x++, at += TERMS) {
            ptrdiff_t index = grid_index(&system->grid, x, y);
            float *u = system->u[0] + index, *v = system->u[1] + index;
            float damping = DAMPING + 1e-2F * (at[0] + at[2]);
            float xx = at[0] + damping, xy = at[1], yy = at[2] + damping;
            float along_x = at[3] + damping * *u, along_y = at[4] + damping * *v;
            float inverse = 1 / (xx * yy - xy * xy);
            *u = (yy * along_x - xy * along_y) * inverse;
            *v = (xx * along_y - xy * along_x) * inverse;
        }
    }
}

void solve_windows(const struct grid_system *system, bool box, int radius)
{
    struct image_info info =
        picture_info(system->grid.width, system->grid.height, TERMS, DEPTH_FLOAT);
    info.kind = KIND_DATA;
    struct source *terms = source_new(
        &(struct stage){ .info = info, .run = gather_terms, .state = FRAME_COPY(*system) });
    source_scan((struct stage){ .input = window_means(terms, box, radius),
                                .run = solve_band,
                                .state = FRAME_COPY(*system) });
}
