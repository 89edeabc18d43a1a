/* SLIC: k-means in features and position, where a pixel chooses among the centres of the nine grid
 * cells around it. The centres settle on a part of the rows, and then all pixels choose. */
#include "base/threads.h"
#include "segment/clusters.h"
#include "segment/components.h"
#include "segment/segment.h"
#include "segment/sets.h"

enum { DEFAULT_REGIONS = 400, ROUNDS = 6, SAMPLED_ROWS = 6 };
#define DEFAULT_POSITION 0.15

struct lattice {
    struct features features;
    int across, down, dimensions;
    float position, *places; /* the weight of a pixel's step, and each x times that */
    float *centers;
    double *sums;   /* for each cell and each of its nine centres: the dimensions, and a count */
    double *errors; /* by row of cells */
    bool wants_errors;
    struct label_map map; /* with no pixels until the last round */
};

static int cell_start(int cell, int cells, int size)
{
    return (int)((int64_t)cell * size / cells);
}

/* The centres that a cell's pixels choose from, and their numbers. */
static struct centers rivals_of(const struct lattice *lattice, int column, int row, float *at,
                                int32_t *numbers)
{
    struct centers rivals = { 0, at };
    for (int v = MAX(row - 1, 0); v < MIN(row + 2, lattice->down); v++)
        for (int u = MAX(column - 1, 0); u < MIN(column + 2, lattice->across); u++) {
            numbers[rivals.count] = v * lattice->across + u;
            for (size_t d = 0, size = lattice->dimensions; at && d < size; d++)
                at[rivals.count * size + d] = lattice->centers[numbers[rivals.count] * size + d];
            rivals.count++;
        }
    return rivals;
}

static void add_points(double *sums, const struct point_planes *points, const int32_t *nearest)
{
    for (int x = 0, size = points->dimensions; x < points->count; x++) {
        double *sum = sums + nearest[x] * (size + 1);
        for (int d = 0; d < size; d++)
            sum[d] += points->plane[d][x];
        sum[size]++;
    }
}

static void assign_cell_row(void *context, int row)
{
    const struct lattice *lattice = context;
    int width = lattice->features.width, height = lattice->features.height;
    int top = cell_start(row, lattice->down, height),
        end = cell_start(row + 1, lattice->down, height);
    int step = lattice->map.at ? 1 : MAX((end - top) / SAMPLED_ROWS, 1);
    size_t size = 9 * (size_t)(lattice->dimensions + 1);
    int32_t *nearest = buffer_alloc(width * sizeof *nearest), numbers[9];
    float *down = buffer_alloc(width * sizeof *down), at[9 * MAX_DIMENSIONS];
    float *squares = lattice->wants_errors ? buffer_alloc(width * sizeof *squares) : NULL;
    double *sums = lattice->sums + (size_t)row * lattice->across * size;
    memset(sums, 0, lattice->across * size * sizeof *sums);
    lattice->errors[row] = 0;
    for (int y = top + step / 2; y < end; y += step) {
        for (int x = 0; x < width; x++)
            down[x] = lattice->position * (float)y;
        for (int column = 0; column < lattice->across; column++) {
            int left = cell_start(column, lattice->across, width);
            int count = cell_start(column + 1, lattice->across, width) - left;
            struct point_planes points =
                row_points(&lattice->features, left, y, count, lattice->places, down);
            lattice->errors[row] += ISA_PICK(nearest_centers)(
                nearest, squares, &points, rivals_of(lattice, column, row, at, numbers));
            for (int x = 0; x < count && lattice->map.at; x++)
                lattice->map.at[(size_t)y * width + left + x] = numbers[nearest[x]];
            if (!lattice->map.at)
                add_points(sums + column * size, &points, nearest);
        }
    }
    buffer_free(nearest);
    buffer_free(down);
    buffer_free(squares);
}

static void move_centers(const struct lattice *lattice)
{
    size_t size = lattice->dimensions + 1, cells = (size_t)lattice->across * lattice->down;
    double *totals = xcalloc(cells * size, sizeof *totals);
    int32_t numbers[9];
    for (size_t cell = 0; cell < cells; cell++) {
        int column = (int)(cell % lattice->across), row = (int)(cell / lattice->across);
        for (int k = rivals_of(lattice, column, row, NULL, numbers).count; k-- > 0;)
            for (size_t d = 0; d < size; d++)
                totals[numbers[k] * size + d] += lattice->sums[(cell * 9 + k) * size + d];
    }
    for (size_t cell = 0; cell < cells; cell++)
        for (size_t d = 0; d < size - 1 && totals[cell * size + size - 1] > 0; d++)
            lattice->centers[cell * (size - 1) + d] =
                (float)(totals[cell * size + d] / totals[cell * size + size - 1]);
    free(totals);
}

static struct lattice lattice_new(const struct segment_job *job)
{
    struct lattice lattice = { .features = job_features(job), .wants_errors = job->wants_energies };
    int width = lattice.features.width, height = lattice.features.height;
    int channels = lattice.features.channels;
    double wanted = job->regions ? job->regions : DEFAULT_REGIONS;
    double side = fmax(sqrt((double)width * height / wanted), 2);
    lattice.down = (int)CLAMP(rint(height / side), 1, wanted);
    lattice.across = (int)CLAMP(rint(wanted / lattice.down), 1, divide_up(width, 2));
    lattice.dimensions = channels + 2;
    lattice.position = (float)((isnan(job->position) ? DEFAULT_POSITION : job->position) / side);
    size_t cells = (size_t)lattice.across * lattice.down;
    lattice.places = frame_buffer(width * sizeof(float));
    lattice.centers = frame_buffer(cells * lattice.dimensions * sizeof(float));
    lattice.sums = frame_buffer(cells * 9 * (lattice.dimensions + 1) * sizeof(double));
    lattice.errors = frame_alloc(lattice.down * sizeof(double));
    for (int x = 0; x < width; x++)
        lattice.places[x] = lattice.position * (float)x;
    for (size_t cell = 0; cell < cells; cell++) {
        float *center = lattice.centers + cell * lattice.dimensions;
        int x = cell_start((int)(cell % lattice.across) * 2 + 1, 2 * lattice.across, width);
        int y = cell_start((int)(cell / lattice.across) * 2 + 1, 2 * lattice.down, height);
        for (int c = 0; c < channels; c++)
            center[c] = lattice.features.plane[c][(size_t)y * width + x];
        center[channels] = lattice.position * (float)x;
        center[channels + 1] = lattice.position * (float)y;
    }
    return lattice;
}

struct source *segment_superpixel(struct segment_job *job)
{
    struct lattice lattice = lattice_new(job);
    for (int round = 0; round < ROUNDS; round++) {
        parallel_for(lattice.down, assign_cell_row, &lattice);
        double error = 0;
        for (int row = 0; row < lattice.down; row++)
            error += lattice.errors[row];
        note_energy(job, error);
        move_centers(&lattice);
    }
    lattice.map = label_map_new(lattice.features.width, lattice.features.height);
    lattice.map.count = lattice.across * lattice.down;
    parallel_for(lattice.down, assign_cell_row, &lattice);
    struct runs pieces = label_map_runs(&lattice.map, sets_new(lattice.map.count + 1) + 1);
    struct runs whole = absorb_strays(&pieces);
    return runs_image(&whole, KIND_LABELS);
}
