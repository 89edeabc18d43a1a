/* A closed chain of points that lowers its energy: length, which is cheap along edges; bending; and
 * pressure times area. In each round dynamic programming picks the best of all combinations of
 * small steps along the normals. Standing still is one of them, so the energy never rises. */
#include "base/fail.h"
#include "draw/canvas.h"
#include "segment/outlines.h"
#include "segment/segment.h"

enum { MOST_POINTS = 400, FEWEST_POINTS = 12, CHOICES = 3 };
#define SPACING 3.0
#define LEAST_TENSION 0.05
#define STIFFNESS 0.5
#define MOST_PRESSURE 0.04 /* the contour passes through openings wider than 2 / pressure */

struct chain {
    int count;
    struct spot at[MOST_POINTS];
};

struct snake {
    int width, height;
    const float *stopping;
    double stiffness, pressure;
};

static double length_of(struct spot a, struct spot b)
{
    return sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y));
}

static double stopping_at(const struct snake *snake, double x, double y)
{
    x = CLAMP(x, 0, snake->width - 1);
    y = CLAMP(y, 0, snake->height - 1);
    int left = (int)x, top = (int)y, right = left + 1 < snake->width;
    const float *above = snake->stopping + (size_t)top * snake->width + left;
    const float *below = top + 1 < snake->height ? above + snake->width : above;
    double upper = above[0] + (x - left) * (above[right] - above[0]);
    return upper + (y - top) * (below[0] + (x - left) * (below[right] - below[0]) - upper);
}

/* Chains run anticlockwise as seen, which makes the second term their area. */
static double link_cost(const struct snake *snake, struct spot a, struct spot b)
{
    double tension = 0;
    for (int i = 0; i < 2; i++)
        tension += stopping_at(snake, a.x + (0.25 + 0.5 * i) * (b.x - a.x),
                               a.y + (0.25 + 0.5 * i) * (b.y - a.y)) /
                   2;
    return (LEAST_TENSION + tension) * length_of(a, b) +
           snake->pressure * (b.x * a.y - a.x * b.y) / 2;
}

static double bend_cost(const struct snake *snake, struct spot a, struct spot b, struct spot c)
{
    double x = a.x - 2 * b.x + c.x, y = a.y - 2 * b.y + c.y;
    return snake->stiffness * (x * x + y * y);
}

static double energy_of(const struct snake *snake, const struct chain *chain)
{
    double energy = 0;
    for (int i = 0, count = chain->count; i < count; i++) {
        struct spot a = chain->at[i], b = chain->at[(i + 1) % count];
        energy += link_cost(snake, a, b) + bend_cost(snake, a, b, chain->at[(i + 2) % count]);
    }
    return energy;
}

/* Evenly along a closed polygon. */
static void space_out(struct chain *chain, const struct spot *corners, size_t count)
{
    double total = 0, passed = 0;
    if (!count)
        return;
    for (size_t i = 0; i < count; i++)
        total += length_of(corners[i], corners[(i + 1) % count]);
    chain->count = (int)CLAMP(total / SPACING, FEWEST_POINTS, MOST_POINTS);
    size_t side = 0;
    for (int i = 0; i < chain->count; i++) {
        double wanted = total * i / chain->count, length;
        while (passed + (length = length_of(corners[side], corners[(side + 1) % count])) < wanted &&
               side + 1 < count) {
            passed += length;
            side++;
        }
        struct spot a = corners[side], b = corners[(side + 1) % count];
        double share = length > 0 ? (wanted - passed) / length : 0;
        chain->at[i] = (struct spot){ a.x + share * (b.x - a.x), a.y + share * (b.y - a.y) };
    }
}

static double turn_of(struct spot a, struct spot b, struct spot c)
{
    return (b.y - a.y) * (c.x - a.x) - (b.x - a.x) * (c.y - a.y);
}

static double area_of(const struct spot *corners, size_t count)
{
    double area = 0;
    for (size_t i = 2; i < count; i++)
        area += turn_of(corners[0], corners[i - 1], corners[i]) / 2;
    return area;
}

/* Pressure would swell a loop that is inside out. Where an evenly spaced chain crosses itself, this
 * keeps the side with more area. */
static bool untangle(struct chain *chain)
{
    struct spot *at = chain->at;
    double spacing = 1e-9;
    for (int i = 0; i < chain->count; i++)
        spacing = fmax(spacing, length_of(at[i], at[(i + 1) % chain->count]));
    for (int i = 0; i < chain->count; i++)
        for (int k = i + 2; k < chain->count - !i;
             k += (int)CLAMP(length_of(at[i], at[k]) / spacing - 2, 1, MOST_POINTS)) {
            struct spot a = at[i], b = at[i + 1], c = at[k], d = at[(k + 1) % chain->count];
            if (turn_of(a, b, c) * turn_of(a, b, d) >= 0 ||
                turn_of(c, d, a) * turn_of(c, d, b) >= 0)
                continue;
            bool keeps_loop = 2 * area_of(at + i + 1, k - i) > area_of(at, chain->count);
            if (keeps_loop)
                memmove(at, at + i + 1, (k - i) * sizeof *at);
            else
                memmove(at + i + 1, at + k + 1, (chain->count - k - 1) * sizeof *at);
            chain->count = keeps_loop ? k - i : chain->count - (k - i);
            return true;
        }
    return false;
}

/* Two points, from `first`, stand still; that opens the loop into a chain. */
static void list_choices(struct spot (*choices)[CHOICES], const struct snake *snake,
                         const struct chain *chain, int first, double step)
{
    for (int i = 0, count = chain->count; i < count + 2; i++) {
        struct spot before = chain->at[(first + i + count - 1) % count];
        struct spot own = chain->at[(first + i) % count],
                    after = chain->at[(first + i + 1) % count];
        double scale = i % count < 2 ? 0 : step / fmax(length_of(before, after), 1e-9);
        for (int k = 0; k < CHOICES; k++) {
            double move = k == 0 ? 0 : k == 1 ? scale : -scale;
            choices[i][k].x = CLAMP(own.x + move * (after.y - before.y), -0.5, snake->width - 0.5);
            choices[i][k].y = CLAMP(own.y - move * (after.x - before.x), -0.5, snake->height - 0.5);
        }
    }
}

static void take_best_steps(const struct snake *snake, struct chain *chain, int first, double step)
{
    struct spot choices[MOST_POINTS + 2][CHOICES];
    uint8_t earlier[MOST_POINTS + 2][CHOICES][CHOICES];
    double least[CHOICES][CHOICES] = { 0 }, next[CHOICES][CHOICES]; /* by the last two choices */
    int count = chain->count;
    list_choices(choices, snake, chain, first, step);
    for (int i = 2; i < count + 2; i++) {
        for (int b = 0; b < CHOICES; b++)
            for (int c = 0; c < CHOICES; c++) {
                next[b][c] = INFINITY;
                for (int a = 0; a < CHOICES; a++) {
                    double cost = least[a][b] + bend_cost(snake, choices[i - 2][a],
                                                          choices[i - 1][b], choices[i][c]);
                    if (a == 0 || cost < next[b][c]) {
                        next[b][c] = cost;
                        earlier[i][b][c] = (uint8_t)a;
                    }
                }
                next[b][c] += link_cost(snake, choices[i - 1][b], choices[i][c]);
            }
        memcpy(least, next, sizeof least);
    }
    for (int i = count + 1, b = 0, c = 0; i >= 2; i--) {
        int a = earlier[i][b][c];
        chain->at[(first + i) % count] = choices[i][c];
        c = b;
        b = a;
    }
}

struct longest {
    struct chain *chain;
    double area;
};

static void keep_largest(void *context, int32_t label, const struct corner *corners, size_t count)
{
    (void)label;
    struct longest *longest = context;
    struct spot *spots = xmalloc(count * sizeof *spots);
    for (size_t i = 0; i < count; i++)
        spots[i] = (struct spot){ corners[i].x - 0.5, corners[i].y - 0.5 };
    double area = area_of(spots, count);
    if (area > longest->area) {
        longest->area = area;
        space_out(longest->chain, spots, count);
    }
    free(spots);
}

/* Points are spaced evenly again whenever that keeps some of the round's gain. */
static void settle(const struct snake *snake, struct chain *chain, struct segment_job *job)
{
    double energy = energy_of(snake, chain), step = 1;
    struct chain *even = frame_buffer(sizeof *even);
    note_energy(job, energy);
    for (int round = 0, idle = 0; step > 0.1 && round < 2 * (snake->width + snake->height);
         round++) {
        take_best_steps(snake, chain, (int)((unsigned)round * 37 % chain->count), step);
        space_out(even, chain->at, chain->count);
        for (int cuts = 0; cuts < FEWEST_POINTS && untangle(even); cuts++) {
            struct chain cut = *even;
            space_out(even, cut.at, cut.count);
        }
        double after = energy_of(snake, chain), spaced = energy_of(snake, even);
        if (spaced <= after + 0.9 * (energy - after)) {
            *chain = *even;
            after = spaced;
        }
        idle = after < energy - 1e-3 * chain->count * step ? 0 : idle + 1;
        step /= idle > 0 && idle % 3 == 0 ? 2 : 1;
        note_energy(job, energy = after);
    }
}

/* Tension would close a small contour. So it is first enlarged until it nears an edge, and the
 * pressure is made enough for that size. */
static void prepare_inflation(struct snake *snake, struct chain *chain)
{
    struct spot center = { 0, 0 };
    double radius = 0;
    for (int i = 0; i < chain->count; i++) {
        center.x += chain->at[i].x / chain->count;
        center.y += chain->at[i].y / chain->count;
    }
    for (int i = 0; i < chain->count; i++)
        radius += length_of(center, chain->at[i]) / chain->count;
    for (int stopped = 0; radius < 2 / MOST_PRESSURE && (8 * stopped < chain->count || radius < 4);
         radius++) {
        stopped = 0;
        for (struct spot *at = chain->at; at < chain->at + chain->count; at++) {
            at->x = CLAMP(at->x + (at->x - center.x) / radius, -0.5, snake->width - 0.5);
            at->y = CLAMP(at->y + (at->y - center.y) / radius, -0.5, snake->height - 0.5);
            stopped += stopping_at(snake, at->x, at->y) < 0.5;
        }
    }
    snake->pressure = -fmin(2 / radius, 0.3);
}

struct source *segment_snake(struct segment_job *job)
{
    struct features features = job_features(job);
    struct snake snake = { features.width, features.height,
                           edge_stopping(&features, job->sigma, job->threshold, true),
                           STIFFNESS * job->smoothness / pow(SPACING, 3), 0 };
    struct runs start = job_start(job);
    struct chain *chain = frame_alloc(sizeof *chain);
    trace_outlines(&start, true, keep_largest, &(struct longest){ chain, 0 });
    snake.pressure = fmin(4 / sqrt(fmax(area_of(chain->at, chain->count), 1)), MOST_PRESSURE);
    if (job->inflate)
        prepare_inflation(&snake, chain);
    settle(&snake, chain, job);
    struct canvas *canvas = canvas_new();
    canvas_polygon(canvas, chain->at, chain->count,
                   (struct pen){ .color = { 1, 1, 1, 1 }, .fill = true });
    struct runs nothing = runs_relabelled(&start, frame_alloc(start.count * sizeof(int32_t)));
    struct runs inside = runs_of(canvas_paint(canvas, runs_image(&nothing, KIND_MASK)), NULL, NULL);
    if (inside.count < 3 && inside.count < start.count)
        fail_no_answer("%s: the contour met nothing and vanished", image_name(&job->picture->info));
    return runs_image(&inside, KIND_MASK);
}
