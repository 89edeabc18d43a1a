#include "segment/measures.h"

#include "base/threads.h"
#include "image/samples.h"
#include "segment/components.h"

#include <math.h>

/* Cauchy's formula: the perimeter is the width summed over half a turn. An object moved by a step
 * uncovers the step's length times its width across it. Eight directions are used, and each weight
 * is the angle that one stands for, over the length of its step. */
#define AXIS_WEIGHT 0.46364761
#define KNIGHT_WEIGHT (0.39269908 / 2.23606798)
#define DIAGONAL_WEIGHT (0.32175055 / 1.41421356)
#define ALL_WEIGHTS (2 * AXIS_WEIGHT + 4 * KNIGHT_WEIGHT + 2 * DIAGONAL_WEIGHT)

struct measuring {
    const struct runs *runs;
    struct measures *objects;
    double *still_covered[2]; /* by label, weighted, after steps of one row and of two */
};

static int common_length(struct run a, struct run b, int shift)
{
    return MAX(MIN(a.end + shift, b.end) - MAX(a.begin + shift, b.begin), 0);
}

ALWAYS_INLINE void add_overlaps(const struct runs *runs, double *covered, int down)
{
    for (int y = down; y < runs->height; y++) {
        size_t above = runs->start[y - down], last = runs->start[y - down + 1];
        for (size_t i = runs->start[y]; i < runs->start[y + 1]; i++) {
            struct run a = runs->items[i];
            above = run_reaching(runs, y - down, above, a.begin - 2);
            for (size_t k = above; k < last && runs->items[k].begin < a.end + 2; k++) {
                struct run b = runs->items[k];
                if (a.label != b.label)
                    continue;
                int near = common_length(a, b, -1) + common_length(a, b, 1);
                covered[a.label] +=
                    down == 2
                        ? KNIGHT_WEIGHT * near
                        : AXIS_WEIGHT * common_length(a, b, 0) + DIAGONAL_WEIGHT * near +
                              KNIGHT_WEIGHT * (common_length(a, b, -2) + common_length(a, b, 2));
            }
        }
    }
}

/* Until finish_object, the places hold sums about the first pixel, and `perimeter` counts runs. */
static void add_moments(const struct runs *runs, struct measures *objects)
{
    for (int y = 0; y < runs->height; y++)
        for (size_t i = runs->start[y]; i < runs->start[y + 1]; i++) {
            struct run run = runs->items[i];
            struct measures *object = &objects[run.label];
            if (object->area == 0) {
                object->left = object->first_x = run.begin;
                object->top = y;
            }
            double length = run.end - run.begin, dy = y - object->top;
            double dx = run.begin - object->first_x + (length - 1) / 2;
            object->area += length;
            object->perimeter++;
            object->x += length * dx;
            object->y += length * dy;
            object->major += length * (dx * dx + length * length * (1 / 12.0));
            object->minor += length * (dy * dy + 1 / 12.0);
            object->angle += length * dx * dy;
            object->left = MIN(object->left, run.begin);
            object->right = MAX(object->right, run.end - 1);
            object->bottom = y;
        }
}

static void measure_part(void *context, size_t begin, size_t end)
{
    const struct measuring *measuring = context;
    if (begin == 0)
        add_overlaps(measuring->runs, measuring->still_covered[0], 1);
    if (begin <= 1 && end > 1)
        add_moments(measuring->runs, measuring->objects);
    if (end == 3)
        add_overlaps(measuring->runs, measuring->still_covered[1], 2);
}

static void finish_object(struct measures *object, double still_covered)
{
    double area = object->area, x = object->x / area, y = object->y / area;
    double xx = object->major / area - x * x, yy = object->minor / area - y * y;
    double xy = object->angle / area - x * y, spread = sqrt((xx - yy) * (xx - yy) / 4 + xy * xy);
    object->perimeter =
        ALL_WEIGHTS * area - AXIS_WEIGHT * (area - object->perimeter) - still_covered;
    object->x = x + object->first_x;
    object->y = y + object->top;
    object->major = 2 * sqrt((xx + yy) / 2 + spread);
    object->minor = 2 * sqrt(fmax((xx + yy) / 2 - spread, 0));
    object->angle = spread < 1e-9 * xx ? 0 : atan2(-2 * xy, xx - yy) * (90 / M_PI);
    object->angle += object->angle < -89.9995 ? 180 : 0;
}

struct measures *measure_objects(const struct runs *runs, int32_t largest)
{
    size_t count = (size_t)largest + 1;
    struct measuring measuring = { runs,
                                   frame_alloc(count * sizeof(struct measures)),
                                   { frame_alloc(count * sizeof(double)),
                                     frame_alloc(count * sizeof(double)) } };
    parallel_ranges(3, runs->count < 1 << 14 ? 3 : 1, measure_part, &measuring);
    for (size_t i = 0; i < count; i++)
        if (measuring.objects[i].area > 0)
            finish_object(&measuring.objects[i],
                          measuring.still_covered[0][i] + measuring.still_covered[1][i]);
    return measuring.objects;
}

struct summing {
    const struct runs *runs;
    struct mean_color *by_run;
};

ALWAYS_INLINE struct mean_color sum_run(const void *row, struct run run,
                                        const struct image_info *info, enum sample_type type)
{
    struct mean_color sum = { 0 };
    size_t channels = info->channels, step = color_channels(info) == 3;
    for (size_t at = run.begin * channels; at < run.end * channels; at += channels) {
        double weight = info->alpha ? sample_at(row, at + channels - 1, type) : 1, level[3];
        for (size_t c = 0; c < 3; c++)
            level[c] = weight * sample_at(row, at + c * step, type);
        if (type == SAMPLE_FLOAT && isnan(level[0] + level[1] + level[2]))
            continue;
        for (size_t c = 0; c < 3; c++)
            sum.level[c] += level[c];
        sum.weight += weight;
    }
    return sum;
}

static void sum_band(const struct source *self, struct span rows)
{
    const struct summing *summing = self->state;
    const struct runs *runs = summing->runs;
    for (int y = rows.begin; y < rows.end; y++)
        for (size_t i = runs->start[y]; i < runs->start[y + 1]; i++)
            summing->by_run[i] = FOR_SAMPLE_TYPE(self->info.type, sum_run, self->input->row[y],
                                                 runs->items[i], &self->info);
}

struct mean_color *measure_colors(const struct runs *runs, int32_t largest, struct source *picture)
{
    struct summing summing = { runs, frame_buffer(runs->count * sizeof(struct mean_color)) };
    source_scan((struct stage){ .input = picture, .run = sum_band, .state = &summing });
    struct mean_color *means = frame_alloc(((size_t)largest + 1) * sizeof *means);
    for (size_t i = 0; i < runs->count; i++) {
        struct mean_color *mean = &means[runs->items[i].label];
        for (int c = 0; c < 3; c++)
            mean->level[c] += summing.by_run[i].level[c];
        mean->weight += summing.by_run[i].weight;
    }
    for (struct mean_color *mean = means; mean <= means + largest; mean++)
        for (int c = 0; c < 3; c++)
            mean->level[c] =
                mean->weight > 0 ? mean->level[c] / mean->weight / picture->info.maxval : NAN;
    return means;
}
