/* SLIC: k-means in features and position, where a pixel chooses among the centres of the nine grid
 * cells around it. The centres settle on a sample of each cell, and then all pixels choose. */
#include "base/threads.h"
#include "segment/clusters.h"
#include "segment/components.h"
#include "segment/segment.h"
#include "segment/sets.h"

enum { DEFAULT_REGIONS = 400, ROUNDS = 4, SAMPLED_SIDE = 8 };
#define DEFAULT_POSITION 0.15

struct lattice {
    struct features features;
    int across, down, dimensions;
    float position, *places; /* the weight of a pixel's step, and each x times that */
    float *centers;
    float *samples; /* for each cell, a plane of `room` for each dimension */
    size_t room;
    float *sums;    /* for each cell and each of its nine centres: the dimensions, and a count */
    double *errors; /* by row of cells */
    bool wants_errors;
    struct label_map map;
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

static struct box cell_box(const struct lattice *lattice, int column, int row)
{
    int width = lattice->features.width, height = lattice->features.height;
    int x = cell_start(column, lattice->across, width), y = cell_start(row, lattice->down, height);
    return (struct box){ x, y, cell_start(column + 1, lattice->across, width) - x,
                         cell_start(row + 1, lattice->down, height) - y };
}

static float *samples_of(const struct lattice *lattice, size_t cell, struct point_planes *points)
{
    struct box box =
        cell_box(lattice, (int)(cell % lattice->across), (int)(cell / lattice->across));
    float *first = lattice->samples + cell * lattice->dimensions * lattice->room;
    points->dimensions = lattice->dimensions;
    points->count = MIN(box.width, SAMPLED_SIDE) * MIN(box.height, SAMPLED_SIDE);
    for (size_t d = 0; d < (size_t)lattice->dimensions; d++)
        points->plane[d] = first + d * lattice->room;
    return first;
}

/* An even grid of each cell's pixels. The centre starts at the middle one. */
static void sample_cell_row(void *context, int row)
{
    const struct lattice *lattice = context;
    size_t channels = lattice->features.channels, room = lattice->room;
    struct point_planes points;
    for (int column = 0; column < lattice->across; column++) {
        size_t cell = (size_t)row * lattice->across + column;
        struct box box = cell_box(lattice, column, row);
        int across = MIN(box.width, SAMPLED_SIDE), down = MIN(box.height, SAMPLED_SIDE),
            xs[SAMPLED_SIDE];
        float *out = samples_of(lattice, cell, &points);
        for (int u = 0; u < across; u++)
            xs[u] = box.x + cell_start(2 * u + 1, 2 * across, box.width);
        for (int v = 0; v < down; v++) {
            int y = box.y + cell_start(2 * v + 1, 2 * down, box.height);
            for (int u = 0; u < across; u++, out++) {
                for (size_t c = 0; c < channels; c++)
                    out[c * room] =
                        lattice->features.plane[c][(size_t)y * lattice->features.width + xs[u]];
                out[channels * room] = lattice->places[xs[u]];
                out[(channels + 1) * room] = lattice->position * (float)y;
            }
        }
        for (int d = 0; d < lattice->dimensions; d++)
            lattice->centers[cell * lattice->dimensions + d] =
                points.plane[d][down / 2 * across + across / 2];
    }
}

ALWAYS_INLINE void add_points(float *restrict sums, const struct point_planes *points,
                              const int32_t *nearest, int dimensions)
{
    for (int i = 0; i < points->count; i++) {
        float *sum = sums + nearest[i] * (dimensions + 1);
        for (int d = 0; d < dimensions; d++)
            sum[d] += points->plane[d][i];
        sum[dimensions]++;
    }
}

static void assign_samples(void *context, int row)
{
    const struct lattice *lattice = context;
    size_t size = 9 * (size_t)(lattice->dimensions + 1);
    int32_t nearest[SAMPLED_SIDE * SAMPLED_SIDE], numbers[9];
    float squares[COUNT(nearest)], at[9 * MAX_DIMENSIONS];
    struct point_planes points;
    lattice->errors[row] = 0;
    for (int column = 0; column < lattice->across; column++) {
        size_t cell = (size_t)row * lattice->across + column;
        float *sums = memset(lattice->sums + cell * size, 0, size * sizeof *sums);
        samples_of(lattice, cell, &points);
        lattice->errors[row] +=
            ISA_PICK(nearest_centers)(nearest, lattice->wants_errors ? squares : NULL, &points,
                                      rivals_of(lattice, column, row, at, numbers));
        if (lattice->dimensions == 5)
            add_points(sums, &points, nearest, 5);
        else
            add_points(sums, &points, nearest, lattice->dimensions);
    }
}

static void assign_pixels(void *context, int row)
{
    const struct lattice *lattice = context;
    size_t width = lattice->features.width, channels = lattice->features.channels;
    int32_t *nearest = buffer_alloc(width * sizeof *nearest), numbers[9];
    float *down = buffer_alloc(width * sizeof *down), at[9 * MAX_DIMENSIONS];
    nearest_centers_fn *search = ISA_PICK(nearest_centers);
    for (int column = 0; column < lattice->across; column++) {
        struct box box = cell_box(lattice, column, row);
        struct centers rivals = rivals_of(lattice, column, row, at, numbers);
        struct point_planes points =
            row_points(&lattice->features, box.x, box.y, box.width, lattice->places, down);
        for (int y = box.y; y < box.y + box.height; y++) {
            for (int x = box.x; x < box.x + box.width; x++)
                down[x] = lattice->position * (float)y;
            search(nearest, NULL, &points, rivals);
            for (int x = 0; x < box.width; x++)
                lattice->map.at[y * width + box.x + x] = numbers[nearest[x]];
            for (size_t c = 0; c < channels; c++)
                points.plane[c] += width;
        }
    }
    buffer_free(nearest);
    buffer_free(down);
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
    lattice.sums = frame_buffer(cells * 9 * (lattice.dimensions + 1) * sizeof(float));
    lattice.room = MIN(divide_up(width, lattice.across), SAMPLED_SIDE) *
                   MIN(divide_up(height, lattice.down), SAMPLED_SIDE);
    lattice.samples = frame_buffer(cells * lattice.dimensions * lattice.room * sizeof(float));
    lattice.errors = frame_alloc(lattice.down * sizeof(double));
    for (int x = 0; x < width; x++)
        lattice.places[x] = lattice.position * (float)x;
    parallel_for(lattice.down, sample_cell_row, &lattice);
    return lattice;
}

struct source *segment_superpixel(struct segment_job *job)
{
    struct lattice lattice = lattice_new(job);
    for (int round = 0; round < ROUNDS; round++) {
        parallel_for(lattice.down, assign_samples, &lattice);
        double error = 0;
        for (int row = 0; row < lattice.down; row++)
            error += lattice.errors[row];
        note_energy(job, error);
        move_centers(&lattice);
    }
    lattice.map = label_map_new(lattice.features.width, lattice.features.height);
    lattice.map.count = lattice.across * lattice.down;
    parallel_for(lattice.down, assign_pixels, &lattice);
    struct runs pieces = label_map_runs(&lattice.map, sets_new(lattice.map.count + 1) + 1);
    struct runs whole = absorb_strays(&pieces);
    return runs_image(&whole, KIND_LABELS);
}
