#include "base/threads.h"
#include "solve/solver_kernels.h"

enum {
    BAND_CELLS = 1 << 15, /* fewer are not worth waking a thread for */
    FUSED_SWEEPS = 8      /* the rows of more would not stay in the cache */
};

float *grid_plane(struct grid_system *system)
{
    /* Planes start in different cache sets, since loops read many at the same index. */
    size_t stagger = (system->memory.buffers.count % 12 * 5 + 1) * MAX_LANES;
    size_t bytes =
        (stagger + (system->grid.height + 2) * system->grid.stride + MAX_LANES) * sizeof(float);
    float *block = memset(arena_alloc(&system->memory, bytes), 0, bytes);
    return block + stagger + system->grid.stride;
}

struct grid_system grid_system_new(int width, int height, int components)
{
    size_t half = round_up(divide_up(width, 2) + 1, MAX_LANES);
    struct grid_system system = { .grid = { width, height, half, 2 * half },
                                  .components = components };
    for (int c = 0; c < components; c++) {
        system.u[c] = grid_plane(&system);
        system.b[c] = grid_plane(&system);
    }
    for (int i = 0; i < 2 * components - 1; i++)
        system.a[i] = grid_plane(&system);
    system.right = grid_plane(&system);
    system.down = grid_plane(&system);
    return system;
}

void grid_system_free(struct grid_system *system)
{
    if (system->coarser)
        grid_system_free(system->coarser);
    free(system->coarser);
    arena_free(&system->memory);
    *system = (struct grid_system){ 0 };
}

void grid_put_row(const struct grid *grid, float *plane, int y, const float *values)
{
    ISA_PICK(solver_kernels)->put_row(grid, grid_row(grid, plane, y), values);
}

void grid_get_row(const struct grid *grid, const float *plane, int y, float *values)
{
    ISA_PICK(solver_kernels)->get_row(grid, plane + grid_index(grid, 0, y), values);
}

void grid_seal_plane_row(const struct grid *grid, float *plane, int y)
{
    size_t evens = (grid->width + 1) / 2, odds = grid->width / 2;
    float *row = grid_row(grid, plane, y);
    memset(row + evens, 0, (grid->half - evens) * sizeof *row);
    memset(row + grid->half + odds, 0, (grid->half - odds) * sizeof *row);
}

void grid_seal_row(const struct grid_system *system, int y)
{
    const struct grid *grid = &system->grid;
    float *planes[] = { system->u[0], system->u[1], system->a[0],  system->a[1], system->a[2],
                        system->b[0], system->b[1], system->right, system->down };
    for (int i = 0; i < COUNT(planes); i++)
        if (planes[i])
            grid_seal_plane_row(grid, planes[i], y);
    system->right[grid_index(grid, grid->width - 1, y)] = 0;
    if (y == grid->height - 1)
        memset(grid_row(grid, system->down, y), 0, grid->stride * sizeof(float));
}

enum { MAX_BANDS = 512 };

struct bands {
    int rows, height;
    void (*job)(void *context, int begin, int end);
    struct grid_sums (*summing_job)(void *context, int begin, int end);
    void *context;
    struct grid_sums *sums;
};

static void run_band(void *context, int index)
{
    const struct bands *bands = context;
    int begin = index * bands->rows, end = MIN(begin + bands->rows, bands->height);
    if (bands->job)
        bands->job(bands->context, begin, end);
    else
        bands->sums[index] = bands->summing_job(bands->context, begin, end);
}

static int run_bands(const struct grid *grid, struct bands bands)
{
    int64_t wanted = (int64_t)grid->width * grid->height / BAND_CELLS;
    bands.height = grid->height;
    bands.rows = divide_up(grid->height, (int)CLAMP(wanted, 1, MAX_BANDS));
    int count = divide_up(grid->height, bands.rows);
    parallel_for(count, run_band, &bands);
    return count;
}

void grid_bands(const struct grid *grid, void (*job)(void *context, int begin, int end),
                void *context)
{
    run_bands(grid, (struct bands){ .job = job, .context = context });
}

struct grid_sums grid_sum_bands(const struct grid *grid,
                                struct grid_sums (*job)(void *context, int begin, int end),
                                void *context)
{
    struct grid_sums sums[MAX_BANDS], total = { 0 };
    int count =
        run_bands(grid, (struct bands){ .summing_job = job, .context = context, .sums = sums });
    for (int i = 0; i < count; i++) {
        total.first += sums[i].first;
        total.second += sums[i].second;
    }
    return total;
}

/* A step updates one colour, and needs the step before it in the rows above and below. So each
 * band first does all that it can alone, a row less at both ends with each step, and then the
 * wedges left between the bands are filled. That is exactly a series of whole steps. */
struct relaxation {
    const struct grid_system *system;
    int steps, bands;
    float omega;
};

static int band_start(const struct relaxation *job, int band)
{
    return (int)((int64_t)job->system->grid.height * band / job->bands);
}

/* Step k covers the rows from begin + k x begin_slope to before end + k x end_slope. */
static void relax_rows(const struct relaxation *job, int begin, int begin_slope, int end,
                       int end_slope)
{
    const struct solver_kernels *kernels = ISA_PICK(solver_kernels);
    for (int front = begin; front < end + (job->steps - 1) * (end_slope + 1); front++)
        for (int step = 0; step < job->steps; step++) {
            int y = front - step;
            if (y >= begin + step * begin_slope && y < end + step * end_slope)
                kernels->relax(job->system, y, front & 1, job->omega);
        }
}

static void relax_band(void *context, int band)
{
    const struct relaxation *job = context;
    relax_rows(job, band_start(job, band), band > 0, band_start(job, band + 1),
               band + 1 < job->bands ? -1 : 0);
}

static void relax_wedge(void *context, int wedge)
{
    int border = band_start(context, wedge + 1);
    relax_rows(context, border, -1, border, 1);
}

void grid_relax(const struct grid_system *system, int sweeps, float omega)
{
    const struct grid *grid = &system->grid;
    for (int passes = divide_up(sweeps, FUSED_SWEEPS); passes > 0; passes--) {
        int now = sweeps / passes;
        int64_t worthwhile = (int64_t)grid->width * grid->height * now / BAND_CELLS;
        int bands = (int)MIN(worthwhile, MIN(thread_count(), grid->height / (4 * now)));
        struct relaxation job = { system, 2 * now, MAX(bands, 1), omega };
        parallel_for(job.bands, relax_band, &job);
        parallel_for(job.bands - 1, relax_wedge, &job);
        sweeps -= now;
    }
}
