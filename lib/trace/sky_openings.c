#include "trace/sky_openings.h"

#include "base/threads.h"

enum { FEWEST_RUNS = 8, MOST_RUNS = 1024, FEWEST_LANDINGS = 3 };

#define RAYS_PER_COLUMN 12000.0 /* which sets how fine the cells are */
#define WIDEST_OPENING 0.3      /* of the hemisphere, for a table to be worth its shadow rays */

struct survey {
    const struct trace_job *job;
    const struct sky_openings *grid;
    int32_t *landings;
};

static void survey_run(void *context, int run)
{
    const struct survey *survey = context;
    ISA_PICK(survey_sky)
    (survey->job, survey->grid, run, survey->landings + (size_t)run * SURVEY_RUN);
}

static size_t lay_grid(struct sky_openings *grid, const struct world *world, double rays)
{
    float sides[3], area = 0;
    for (int i = 0; i < 3; i++)
        sides[i] = world->high[i] - world->low[i];
    for (int i = 0; i < 3; i++)
        area += sides[i] * sides[(i + 1) % 3] / 3;
    float longest = MAX(MAX(sides[0], sides[1]), sides[2]);
    grid->per_length = fminf(sqrtf((float)(rays / RAYS_PER_COLUMN) / area), 64 / longest);
    size_t count = FACINGS;
    for (int i = 0; i < 3; i++) {
        grid->counts[i] = (int)(sides[i] * grid->per_length) + 1;
        grid->low[i] = world->low[i] - ((float)grid->counts[i] / grid->per_length - sides[i]) / 2;
        count *= grid->counts[i];
    }
    return count;
}

/* Few rays land in a cell, so each also counts a little for the bins around it. The chance that
 * two of them share a bin tells how wide the opening is, however few they are. */
static bool make_table(float sums[OPENING_BINS + 1], const uint8_t *bins, size_t count)
{
    double tally[OPENING_BINS] = { 0 }, spread[OPENING_BINS] = { 0 }, pairs = 0, total = 0, sum = 0;
    for (size_t i = 0; i < count; i++)
        pairs += 2 * tally[bins[i]]++;
    if ((double)count * (double)(count - 1) > pairs * WIDEST_OPENING * OPENING_BINS / 2)
        return false;
    for (int bin = 0; bin < OPENING_BINS; bin++)
        for (int k = 0; k < 9 && tally[bin] > 0; k++) {
            unsigned x = bin % OPENING_SIDE + k % 3 - 1, y = bin / OPENING_SIDE + k / 3 - 1;
            double weight = tally[bin] * (k == 4 ? 1 : (k % 2 ? 0.5 : 0.25) / sqrt((double)count));
            if (x < OPENING_SIDE && y < OPENING_SIDE) {
                spread[y * OPENING_SIDE + x] += weight;
                total += weight;
            }
        }
    sums[0] = 0;
    for (int bin = 0; bin < OPENING_BINS; bin++) {
        sum += spread[bin];
        sums[bin + 1] = (float)(sum / total);
    }
    return true;
}

static size_t make_tables(struct sky_openings *openings, size_t cells, const int32_t *landings,
                          size_t count)
{
    size_t *ends = xcalloc(cells + 1, sizeof *ends);
    uint8_t *bins = xmalloc(count);
    for (size_t i = 0; i < count; i++)
        if (landings[i] >= 0)
            ends[landings[i] / OPENING_BINS + 1]++;
    for (size_t cell = 0; cell < cells; cell++)
        ends[cell + 1] += ends[cell];
    for (size_t i = 0; i < count; i++)
        if (landings[i] >= 0)
            bins[ends[landings[i] / OPENING_BINS]++] = (uint8_t)(landings[i] % OPENING_BINS);
    LIST(float) tables = { 0 };
    openings->table_of = xmalloc(cells * sizeof *openings->table_of);
    for (size_t cell = 0, first = 0; cell < cells; first = ends[cell++]) {
        LIST_RESERVE(tables, tables.count + OPENING_BINS + 3);
        bool made = ends[cell] - first >= FEWEST_LANDINGS &&
                    make_table(tables.items + tables.count, bins + first, ends[cell] - first);
        openings->table_of[cell] = made ? (int32_t)(tables.count / (OPENING_BINS + 1)) : -1;
        tables.count += made ? OPENING_BINS + 1 : 0;
    }
    openings->tables = (float(*)[OPENING_BINS + 1]) tables.items;
    free(ends);
    free(bins);
    return tables.count;
}

struct sky_openings *sky_openings_new(const struct trace_job *job, double rays)
{
    int runs = (int)fmin(rays / SURVEY_RUN, MOST_RUNS);
    if (runs < FEWEST_RUNS)
        return NULL;
    size_t count = (size_t)runs * SURVEY_RUN;
    struct sky_openings *openings = xcalloc(1, sizeof *openings);
    size_t cells = lay_grid(openings, job->world, (double)count);
    struct survey survey = { job, openings, xmalloc(count * sizeof(int32_t)) };
    parallel_for(runs, survey_run, &survey);
    bool helps = make_tables(openings, cells, survey.landings, count);
    free(survey.landings);
    if (helps)
        return openings;
    sky_openings_free(openings);
    return NULL;
}

void sky_openings_free(struct sky_openings *openings)
{
    if (!openings)
        return;
    free(openings->table_of);
    free(openings->tables);
    free(openings);
}
