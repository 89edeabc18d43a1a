#include "solve/thin_holes.h"

#include "base/memory.h"
#include "base/threads.h"

#include <math.h>

enum { FARTHEST_KNOWN = 9, SMOOTH_SWEEPS = 8, SWEEPS_A_ROUND = 2 };
#define SMOOTH_OMEGA 1.4F
#define OMEGA 1.6F

struct place {
    int x, y;
};

struct listing {
    const struct thin_job *job;
    LIST(struct place) places;
    int32_t *numbers; /* by pixel: its cell, from 1 */
    size_t black, holes, linked;
    struct thin_cells cells;
};

static float *level_at(const struct thin_job *job, int x, int y, int channel)
{
    return job->levels + ((size_t)y * job->channels + channel) * job->width + x;
}

static bool is_known(const struct thin_job *job, int x, int y)
{
    return x >= 0 && x < job->width && y >= 0 && y < job->height && !isnan(*level_at(job, x, y, 0));
}

static bool is_near_known(const struct thin_job *job, int x, int y)
{
    for (int d = 1; d <= FARTHEST_KNOWN; d++)
        if (is_known(job, x - d, y) || is_known(job, x + d, y) || is_known(job, x, y - d) ||
            is_known(job, x, y + d))
            return true;
    return false;
}

/* Lists the pixel, or the nearest within the border, if that is new. */
static int32_t cell_at(struct listing *list, int x, int y)
{
    struct place place = { CLAMP(x, 0, list->job->width - 1), CLAMP(y, 0, list->job->height - 1) };
    int32_t *number = &list->numbers[(size_t)place.y * list->job->width + place.x];
    if (!*number) {
        *LIST_ADD(list->places) = place;
        *number = (int32_t)list->places.count;
    }
    return *number - 1;
}

static bool list_holes(struct listing *list)
{
    const struct thin_job *job = list->job;
    for (int white = 0; white < 2; white++) {
        list->black = list->places.count;
        for (int y = 0; y < job->height; y++) {
            const float *row = level_at(job, 0, y, 0);
            for (int x = (y + white) % 2; x < job->width; x += 2) {
                if (!isnan(row[x]))
                    continue;
                if (!is_near_known(job, x, y) ||
                    list->places.count > (size_t)job->width * job->height / 2)
                    return false;
                cell_at(list, x, y);
            }
        }
    }
    list->holes = list->places.count;
    return true;
}

static void link_cells(struct listing *list)
{
    struct thin_sides *sides = list->cells.sides =
        xcalloc(3 * list->holes + MAX_LANES, sizeof *sides);
    for (size_t i = 0; i < list->holes; i++) {
        struct place at = list->places.items[i];
        sides[i].left = cell_at(list, at.x - 1, at.y);
        sides[i].up = cell_at(list, at.x, at.y - 1);
    }
    list->linked = list->places.count;
    for (size_t i = 0; i < list->linked; i++) {
        struct place at = list->places.items[i];
        sides[i].right = cell_at(list, at.x + 1, at.y);
        sides[i].down = cell_at(list, at.x, at.y + 1);
    }
}

/* Values are held about the centre, in units of the spread. */
static void load_cells(struct listing *list)
{
    const struct thin_job *job = list->job;
    size_t room = list->places.count + MAX_LANES;
    list->cells.values = xcalloc(room, sizeof(thin_pixel));
    list->cells.links = xmalloc(room * sizeof(float));
    for (size_t i = 0; i < room; i++)
        list->cells.links[i] = 1;
    for (size_t i = list->holes; i < list->places.count; i++) {
        struct place at = list->places.items[i];
        for (int c = 0; c < job->channels; c++)
            list->cells.values[i][c] =
                (*level_at(job, at.x, at.y, c) - job->centres[c]) / job->spread;
    }
}

static void store_holes(const struct listing *list)
{
    const struct thin_job *job = list->job;
    for (size_t i = 0; i < list->holes; i++) {
        struct place at = list->places.items[i];
        for (int c = 0; c < job->channels; c++)
            *level_at(job, at.x, at.y, c) =
                list->cells.values[i][c] * job->spread + job->centres[c];
    }
}

struct sweep {
    const struct listing *list;
    size_t first;
    float omega, *squares; /* by range */
};

static void link_range(void *context, size_t begin, size_t end)
{
    const struct listing *list = context;
    ISA_PICK(thin_kernels)->set_links(&list->cells, begin, end, list->job->softness);
}

static void relax_range(void *context, size_t begin, size_t end)
{
    const struct sweep *sweep = context;
    sweep->squares[begin / THIN_GRAIN] +=
        ISA_PICK(thin_kernels)
            ->relax(&sweep->list->cells, sweep->first + begin, sweep->first + end, sweep->omega);
}

/* Returns the residual that the first sweep met. */
static double sweep_holes(const struct listing *list, int sweeps, float omega)
{
    size_t ranges = list->holes / THIN_GRAIN + 1;
    float *squares = xcalloc(ranges, sizeof *squares);
    double sum = 0;
    for (int i = 0; i < sweeps; i++) {
        parallel_ranges(list->black, THIN_GRAIN, relax_range,
                        &(struct sweep){ list, 0, omega, squares });
        parallel_ranges(list->holes - list->black, THIN_GRAIN, relax_range,
                        &(struct sweep){ list, list->black, omega, squares });
        for (size_t k = 0; i == 0 && k < ranges; k++)
            sum += squares[k];
    }
    free(squares);
    return sqrt(sum);
}

static bool minimise(struct listing *list)
{
    sweep_holes(list, SMOOTH_SWEEPS, SMOOTH_OMEGA);
    double first = 0;
    for (int round = 0; round < list->job->rounds; round++) {
        parallel_ranges(list->linked, THIN_GRAIN, link_range, list);
        double residual = sweep_holes(list, SWEEPS_A_ROUND, OMEGA);
        first = round ? first : residual;
        if (residual <= list->job->tolerance * first)
            return true;
    }
    return false;
}

bool fill_thin_holes(const struct thin_job *job, bool *converged)
{
    if (job->channels > THIN_CHANNELS || (int64_t)job->width * job->height >= INT32_MAX)
        return false;
    struct listing list = { .job = job,
                            .numbers = xcalloc((size_t)job->width * job->height, sizeof(int32_t)) };
    bool thin = list_holes(&list);
    if (thin) {
        link_cells(&list);
        load_cells(&list);
        *converged = minimise(&list);
        store_holes(&list);
    }
    free(list.numbers);
    free(list.places.items);
    free(list.cells.values);
    free(list.cells.links);
    free(list.cells.sides);
    return thin;
}
