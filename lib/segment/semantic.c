/* Labels from a score for each class at each pixel, smoothed by expansion moves. */
#include "base/fail.h"
#include "base/threads.h"
#include "filter/resize.h"
#include "image/channels.h"
#include "image/statistics.h"
#include "segment/potts.h"
#include "segment/segment.h"
#include "segment/sets.h"

#define PER_NAT (POTTS_UNIT / 1.0F)
#define LEAST_PROBABILITY 1e-6F
enum { MOST_SWEEPS = 8 };

struct labelling_costs {
    struct potts potts;
    int classes, label;
    bool probabilities;
    uint16_t *costs; /* a plane for each class */
    int32_t *gains;
};

/* Costs count from the pixel's best class. An unknown score is the worst. */
static void cost_band(const struct source *self, struct span rows)
{
    const struct labelling_costs *job = self->state;
    size_t width = self->info.width, pixels = width * self->info.height;
    size_t stride = round_up((int)width, MAX_LANES);
    float *scores = scratch_alloc((job->classes + 1) * stride * sizeof *scores);
    float *best = scores + job->classes * stride;
    for (int y = rows.begin; y < rows.end; y++) {
        uint16_t *labels = memset(job->potts.labels + y * width, 0, width * sizeof *labels);
        channel_runs()->split(scores, stride, self->input->row[y], width, job->classes,
                              self->info.type, self->info.maxval);
        for (int k = 0; k < job->classes; k++) {
            float *own = scores + k * stride;
            if (job->probabilities)
                ISA_PICK(log_run)(own, (int)width, LEAST_PROBABILITY);
            for (size_t x = 0; x < width; x++) {
                own[x] = own[x] > -1e30F ? own[x] : -1e30F;
                bool leads = k == 0 || own[x] > best[x];
                labels[x] = leads ? (uint16_t)k : labels[x];
                best[x] = leads ? own[x] : best[x];
            }
        }
        for (int k = 0; k < job->classes; k++)
            for (size_t x = 0; x < width; x++)
                job->costs[k * pixels + y * width + x] =
                    (uint16_t)MIN((best[x] - scores[k * stride + x]) * PER_NAT + 0.5F, UINT16_MAX);
    }
}

static void find_gains(void *context, size_t begin, size_t end)
{
    const struct labelling_costs *job = context;
    size_t pixels = (size_t)job->potts.width * job->potts.height;
    const uint16_t *labels = job->potts.labels, *costs = job->costs;
    for (size_t i = begin; i < end; i++)
        job->gains[i] = costs[labels[i] * pixels + i] - costs[job->label * pixels + i];
}

static double energy_of(const struct labelling_costs *job)
{
    size_t pixels = (size_t)job->potts.width * job->potts.height;
    int64_t energy = potts_boundary_cost(&job->potts);
    for (size_t i = 0; i < pixels; i++)
        energy += job->costs[job->potts.labels[i] * pixels + i];
    return (double)energy / PER_NAT;
}

/* Scores of another size are stretched over the picture, if they have its shape. */
static struct source *fitted_scores(const struct segment_job *job)
{
    struct source *scores = job->scores;
    struct image_info *info = &scores->info;
    info->alpha = false;
    info->kind = KIND_DATA;
    if (info->channels < 2)
        fail_at(image_name(info), 0,
                "scores need a channel, or a frame, for each of two or more "
                "classes");
    if (!job->picture)
        return scores;
    int width = job->picture->info.width, height = job->picture->info.height;
    if (info->width == width && info->height == height)
        return scores;
    if (fabs((double)info->width * height - (double)info->height * width) >
        2.0 * MAX(width, height))
        fail_at(image_name(info), 0,
                "scores of %dx%d do not have the shape of the %dx%d picture; classes go last, as "
                "(height, width, class)",
                info->width, info->height, width, height);
    return resize(scores, width, height, FILTER_BILINEAR, true);
}

struct source *segment_semantic(struct segment_job *job)
{
    struct source *scores = fitted_scores(job);
    const struct image_info *info = &scores->info;
    source_keep(scores);
    struct moments range = measure_moments(scores, (struct selection){ ALL_COLORS, false });
    struct features features = job->picture
                                   ? job_features(job)
                                   : (struct features){ info->width, info->height, 0, { 0 }, 1 };
    size_t pixels = (size_t)info->width * info->height;
    struct labelling_costs costs = {
        .potts = potts_new(&features, job->neighbors, job->smoothness),
        .classes = info->channels,
        .probabilities = range.min > -1e-4 && range.max < 1.0001 * info->maxval,
        .costs = frame_buffer(pixels * info->channels * sizeof(uint16_t)),
        .gains = frame_buffer(pixels * sizeof(int32_t)),
    };
    source_scan((struct stage){ .input = scores, .run = cost_band, .state = &costs });
    double energy = energy_of(&costs), before = INFINITY;
    note_energy(job, energy);
    for (int sweep = 0; sweep < MOST_SWEEPS && energy < 0.998 * before; sweep++) {
        for (costs.label = 0; costs.label < costs.classes; costs.label++) {
            parallel_ranges(pixels, 1 << 16, find_gains, &costs);
            potts_expand(&costs.potts, costs.label, costs.gains);
        }
        before = energy;
        note_energy(job, energy = energy_of(&costs));
    }
    struct label_map map = { info->width, info->height, costs.classes, costs.gains };
    for (size_t i = 0; i < pixels; i++)
        map.at[i] = costs.potts.labels[i];
    return label_map_image(&map, sets_new(costs.classes));
}
