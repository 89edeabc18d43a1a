#include "recon/poisson.h"

#include "base/progress.h"
#include "base/threads.h"
#include "geometry/cloud.h"
#include "math/buckets.h"
#include "math/vector3.h"

#include <math.h>

/* Bricks reach this many cells past the points, which the spline and the solution both need. */
static const float BAND = 3.5F;

/* A point stops at the level where its area would cover more cells than this. */
static const float WIDEST_SHARE = 2.5F;

struct point {
    float at[3]; /* in finest cells, from the cube's corner */
    float area;  /* in those cells */
    int brick;   /* in the present level, or -1 */
    int last_level;
};

struct brick_work {
    LIST(struct poisson_sample) samples;
    LIST(struct poisson_pin) pins;
    int around[27]; /* bricks, or -1; x fastest */
    float sum;
};

typedef float brick_values[BRICK_CELLS];

struct solving {
    const struct mesh *cloud;
    struct point *points;
    struct brick_field *field;
    float screening, factor;
    int level;
    struct buckets members;
    struct brick_work *work;
    brick_values *residual, *direction, *product;
    brick_values *settled, *settled_above; /* the divergence of points that have stopped */
};

static float level_scale(const struct brick_field *field, int level)
{
    return 1.0F / (float)(1 << (field->finest - level));
}

static void add_bricks(struct brick_field *field, int level, const struct point *points,
                       size_t count)
{
    float scale = level_scale(field, level) / BRICK;
    uint64_t recent[1024] = { 0 };
    for (const struct point *point = points; point < points + count; point++) {
        int low[3], high[3], at[3];
        uint64_t key = 1;
        for (int i = 0; i < 3; i++) {
            low[i] = (int)(point->at[i] * scale + (1 - BAND / BRICK)) - 1;
            high[i] = (int)(point->at[i] * scale + BAND / BRICK);
            key = key << 20 | (unsigned)(low[i] + high[i] + 2);
        }
        uint64_t *slot = &recent[key * 0x9E3779B97F4A7C15U >> 54];
        if (point->last_level < level || *slot == key)
            continue;
        *slot = key;
        for (at[2] = low[2]; at[2] <= high[2]; at[2]++)
            for (at[1] = low[1]; at[1] <= high[1]; at[1]++)
                for (at[0] = low[0]; at[0] <= high[0]; at[0]++)
                    brick_add(field, level, at);
    }
}

/* Makes one sample of the points in each cell, and sends them on to the next level's bricks. */
static void merge_points(void *context, int index)
{
    struct solving *job = context;
    const struct brick *brick = &job->field->levels[job->level].bricks.items[index];
    __auto_type samples = &job->work[index].samples;
    float scale = level_scale(job->field, job->level);
    uint16_t sample_of[BRICK_CELLS] = { 0 };
    FOR_BUCKET (member, job->members, index) {
        struct point *point = &job->points[*member];
        float at[3], area = point->area * scale * scale;
        int cell = 0, child = 0;
        for (int i = 2; i >= 0; i--) {
            at[i] = point->at[i] * scale - (float)(BRICK * brick->place[i]);
            cell = cell * BRICK + (int)at[i];
            child = 2 * child + (at[i] >= 0.5F * BRICK);
        }
        point->brick = brick->children[child];
        if (!sample_of[cell]) {
            *LIST_ADD(*samples) = (struct poisson_sample){ 0 };
            sample_of[cell] = (uint16_t)samples->count;
        }
        struct poisson_sample *sample = &samples->items[sample_of[cell] - 1];
        bool stops = point->last_level == job->level && job->level < job->field->finest;
        float weight = MIN(area, WIDEST_SHARE);
        sample->weight += weight;
        for (int i = 0; i < 3; i++) {
            sample->at[i] += (at[i] - 0.5F - sample->at[i]) * (weight / sample->weight);
            if (point->last_level >= job->level)
                sample->flux[stops][i] += area * cloud_normal(job->cloud, *member)[i];
        }
    }
}

/* Returns the samples, of this brick and those round it, whose splines reach it. */
static struct brick_work meet_neighbors(struct solving *job, int index)
{
    const int *place = job->field->levels[job->level].bricks.items[index].place;
    struct brick_work *work = &job->work[index], reaching = { 0 };
    for (int n = 0; n < 27; n++) {
        const int step[3] = { n % 3 - 1, n / 3 % 3 - 1, n / 9 - 1 };
        int other =
            brick_find(job->field, job->level,
                       (int[]){ place[0] + step[0], place[1] + step[1], place[2] + step[2] });
        work->around[n] = other;
        for (size_t s = 0; other >= 0 && s < job->work[other].samples.count; s++) {
            struct poisson_sample sample = job->work[other].samples.items[s];
            float furthest = 0;
            for (int i = 0; i < 3; i++) {
                sample.at[i] += (float)(BRICK * step[i]);
                furthest = MAX(furthest, fabsf(sample.at[i] - 3.5F));
            }
            if (furthest < 5.499F)
                *LIST_ADD(reaching.samples) = sample;
            if (furthest >= 4.499F)
                continue;
            struct poisson_pin pin = { .weight =
                                           job->screening * MIN(sample.weight, WIDEST_SHARE) };
            for (int i = 2; i >= 0; i--) {
                int cell = (int)(sample.at[i] + 1);
                pin.fraction[i] = sample.at[i] + 1 - (float)cell;
                pin.corner = pin.corner * HALO_SIDE + cell;
            }
            *LIST_ADD(work->pins) = pin;
        }
    }
    return reaching;
}

/* Starts from the level above, which also gives the values round the bricks, for good. */
static void start_brick(void *context, int index)
{
    struct solving *job = context;
    const struct poisson_kernels *kernels = ISA_PICK(poisson_kernels);
    struct brick_level *level = &job->field->levels[job->level];
    struct brick_work *work = &job->work[index], reaching = meet_neighbors(job, index);
    const int *place = level->bricks.items[index].place;
    const struct iso_block inner = { { BRICK * place[0], BRICK * place[1], BRICK * place[2] },
                                     { BRICK, BRICK, BRICK } };
    const struct iso_block outer = { { inner.first[0] - 1, inner.first[1] - 1, inner.first[2] - 1 },
                                     { HALO_SIDE, HALO_SIDE, HALO_SIDE } };
    const struct iso_block above = block_above(&outer); /* the same for both */
    float coarse[6 * 6 * 6] = { 0 }, halo[HALO_CELLS], divergence[BRICK_CELLS] = { 0 };
    if (job->settled_above) {
        bricks_copy(job->field, job->level - 1, job->settled_above, &above, coarse);
        for (int i = 0; i < COUNT(coarse); i++)
            coarse[i] /= 4;
        block_from_above(&inner, coarse, divergence);
    }
    if (job->settled) {
        kernels->spread(divergence, reaching.samples.items, reaching.samples.count, 1);
        memcpy(job->settled[index], divergence, sizeof divergence);
    }
    if (reaching.samples.count)
        kernels->spread(divergence, reaching.samples.items, reaching.samples.count, 0);
    free(reaching.samples.items);
    brick_field_read(job->field, job->level - 1, &above, coarse);
    block_from_above(&outer, coarse, halo);
    for (size_t row = 0; row < (size_t)BRICK * BRICK; row++)
        memcpy(&level->values[index][row * BRICK],
               &halo[((row / BRICK + 1) * HALO_SIDE + row % BRICK + 1) * HALO_SIDE + 1],
               BRICK * sizeof *halo);
    kernels->apply(job->product[index], halo, work->pins.items, work->pins.count);
    work->sum = kernels->step(halo, divergence, divergence, job->product[index], 1);
    memcpy(job->residual[index], divergence, sizeof divergence);
    memcpy(job->direction[index], divergence, sizeof divergence);
}

static void apply_matrix(void *context, int index)
{
    static const brick_values none;
    const struct solving *job = context;
    struct brick_work *work = &job->work[index];
    float halo[HALO_SIDE][HALO_SIDE][HALO_SIDE] = { { { 0 } } };
    const float(*own)[BRICK][BRICK] = (const void *)job->direction[index],
          (*sides[6])[BRICK][BRICK];
    for (int s = 0; s < 6; s++) {
        int other = work->around[(int[]){ 4, 10, 12, 14, 16, 22 }[s]]; /* -z -y -x +x +y +z */
        sides[s] = (const void *)(other < 0 ? none : job->direction[other]);
    }
    for (int a = 0; a < BRICK; a++) {
        memcpy(&halo[0][a + 1][1], sides[0][BRICK - 1][a], sizeof **own);
        memcpy(&halo[a + 1][0][1], sides[1][a][BRICK - 1], sizeof **own);
        memcpy(&halo[a + 1][BRICK + 1][1], sides[4][a][0], sizeof **own);
        memcpy(&halo[BRICK + 1][a + 1][1], sides[5][0][a], sizeof **own);
        for (int b = 0; b < BRICK; b++) {
            memcpy(&halo[a + 1][b + 1][1], own[a][b], sizeof **own);
            halo[a + 1][b + 1][0] = sides[2][a][b][BRICK - 1];
            halo[a + 1][b + 1][BRICK + 1] = sides[3][a][b][0];
        }
    }
    /* Only pins read the halo's edges and corners. */
    for (int n = 0; n < 27 && work->pins.count; n++) {
        const int step[3] = { n % 3 - 1, n / 3 % 3 - 1, n / 9 - 1 };
        int other = work->around[n], low[3], high[3];
        if (other < 0 || abs(step[0]) + abs(step[1]) + abs(step[2]) < 2)
            continue;
        for (int i = 0; i < 3; i++) {
            low[i] = step[i] < 0 ? -1 : step[i] * BRICK;
            high[i] = low[i] + (step[i] ? 1 : BRICK);
        }
        for (int z = low[2]; z < high[2]; z++)
            for (int y = low[1]; y < high[1]; y++)
                for (int x = low[0]; x < high[0]; x++)
                    halo[z + 1][y + 1][x + 1] =
                        job->direction[other][((z & 7) * BRICK + (y & 7)) * BRICK + (x & 7)];
    }
    work->sum = ISA_PICK(poisson_kernels)
                    ->apply(job->product[index], (float *)halo, work->pins.items, work->pins.count);
}

static void take_step(void *context, int index)
{
    const struct solving *job = context;
    job->work[index].sum =
        ISA_PICK(poisson_kernels)
            ->step(job->field->levels[job->level].values[index], job->residual[index],
                   job->direction[index], job->product[index], job->factor);
}

static void turn_direction(void *context, int index)
{
    const struct solving *job = context;
    const float factor = job->factor, *restrict residual = job->residual[index];
    float *restrict direction = job->direction[index];
    for (int i = 0; i < BRICK_CELLS; i++)
        direction[i] = residual[i] + factor * direction[i];
}

struct sweep {
    struct solving *job;
    void (*task)(void *context, int brick);
};

static void sweep_range(void *context, size_t begin, size_t end)
{
    const struct sweep *sweep = context;
    for (size_t brick = begin; brick < end; brick++)
        sweep->task(sweep->job, (int)brick);
}

/* Returns the total of the bricks' sums. */
static double each_brick(struct solving *job, void (*task)(void *context, int brick))
{
    size_t count = job->field->levels[job->level].bricks.count;
    parallel_ranges(count, 32, sweep_range, &(struct sweep){ job, task });
    double total = 0;
    for (size_t brick = 0; brick < count; brick++)
        total += job->work[brick].sum;
    return total;
}

static void solve_level(struct solving *job)
{
    struct brick_level *level = &job->field->levels[job->level];
    size_t count = level->bricks.count, bytes = count * sizeof(brick_values);
    level->values = xmalloc(bytes);
    job->settled = job->level < job->field->finest ? xmalloc(bytes) : NULL;
    job->work = xcalloc(count, sizeof *job->work);
    job->members = buckets_by_key(&job->points->brick, sizeof *job->points,
                                  job->cloud->vertex_count, (int)count);
    each_brick(job, merge_points);
    buckets_free(&job->members);
    double squares = each_brick(job, start_brick), enough = 1e-8 * squares;
    int rounds = count < 200 ? 50 : count < 2000 ? 25 : 12;
    for (rounds += (int)(job->screening / 2); rounds > 0 && squares > enough; rounds--) {
        job->factor = (float)(squares / each_brick(job, apply_matrix));
        double next = each_brick(job, take_step);
        job->factor = (float)(next / squares);
        squares = next;
        each_brick(job, turn_direction);
    }
    for (size_t brick = 0; brick < count; brick++) {
        free(job->work[brick].samples.items);
        free(job->work[brick].pins.items);
    }
    free(job->work);
    free(job->settled_above);
    job->settled_above = job->settled;
}

static struct point *place_points(const struct mesh *cloud, const float *areas,
                                  const struct iso_grid *grid, const struct poisson *poisson)
{
    struct point *points = xcalloc(cloud->vertex_count, sizeof *points);
    const double cell = grid->step[0];
    for (size_t v = 0; v < cloud->vertex_count; v++) {
        struct point *point = &points[v];
        point->area = (float)(areas[v] / (cell * cell));
        point->brick = point->last_level = -1;
        if (!(point->area > 0))
            continue;
        for (int i = 0; i < 3; i++)
            point->at[i] = (float)((cloud->positions[v][i] - grid->origin[i]) / cell +
                                   poisson->first[i] + 0.5);
        point->brick = 0;
        point->last_level = poisson->field.finest;
        for (double share = WIDEST_SHARE; point->area > share && point->last_level > 0;
             point->last_level--)
            share *= 4;
    }
    return points;
}

/* Far from a solid the field is 1/2. Far from a sheet it is 0, and any other value would curl the
 * sheet's rim in order to close it. */
static float far_value(const struct mesh *cloud, const float *areas)
{
    double total = 0, flux[3] = { 0 };
    for (size_t v = 0; v < cloud->vertex_count; v++) {
        total += areas[v];
        for (int i = 0; i < 3; i++)
            flux[i] += areas[v] * cloud_normal(cloud, v)[i];
    }
    return (float)(1 - normalize3(flux) / total) / 2;
}

struct poisson poisson_solve(const struct mesh *cloud, const float *areas,
                             const struct iso_grid *grid, double screening)
{
    struct poisson poisson = { .field.outside = grid->open ? far_value(cloud, areas) : 0.5F };
    struct brick_field *field = &poisson.field;
    while (BRICK << field->finest <
           1.3 * MAX(MAX(grid->points[0], grid->points[1]), grid->points[2]))
        field->finest++;
    for (int i = 0; i < 3; i++)
        poisson.first[i] = ((BRICK << field->finest) - grid->points[i]) / 2;
    struct solving job = { cloud, place_points(cloud, areas, grid, &poisson), field,
                           .screening = (float)screening };
    /* The coarse levels fill the cube, so that they carry the field across holes. */
    for (int n = 0; n < 64; n++)
        brick_add(field, MIN(field->finest, 2), (int[]){ n & 3, n >> 2 & 3, n >> 4 });
    for (int level = 3; level <= field->finest; level++)
        add_bricks(field, level, job.points, cloud->vertex_count);
    size_t most = 0;
    for (int level = 0; level <= field->finest; level++)
        most = MAX(most, field->levels[level].bricks.count);
    job.residual = buffer_alloc(3 * most * sizeof(brick_values));
    job.direction = job.residual + most;
    job.product = job.direction + most;
    for (; job.level <= field->finest && field->levels[job.level].bricks.count; job.level++) {
        solve_level(&job);
        progress_report(0.4 + 0.4 * level_scale(field, job.level));
    }
    buffer_free(job.residual);
    free(job.settled_above);
    free(job.points);
    return poisson;
}

static struct iso_block in_cube(const struct poisson *poisson, struct iso_block block)
{
    for (int i = 0; i < 3; i++)
        block.first[i] += poisson->first[i];
    return block;
}

static void sample_block(void *context, const struct iso_block *block, float *values)
{
    const struct poisson *poisson = context;
    struct iso_block cells = in_cube(poisson, *block);
    brick_field_read(&poisson->field, poisson->field.finest, &cells, values);
}

static bool is_uniform(void *context, const struct iso_block *block)
{
    const struct poisson *poisson = context;
    struct iso_block cells = in_cube(poisson, *block);
    return brick_field_is_uniform(&poisson->field, &cells);
}

struct iso_field poisson_field(struct poisson *poisson)
{
    return (
        struct iso_field){ .sample = sample_block, .is_uniform = is_uniform, .context = poisson };
}
