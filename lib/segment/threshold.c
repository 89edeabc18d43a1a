/* Thresholds: a given level, Otsu's classes, or whatever stands out from the backdrop. */
#include "color/palette.h"
#include "filter/crop.h"
#include "segment/backdrop.h"
#include "segment/components.h"
#include "segment/margin.h"

#define FAINTEST_OBJECT (3 / 255.0F)
#define QUIETING_SIGMA 1.5
enum { LEAST_RAGGED_AREA = 150, MOST_NESTED_MARGINS = 3 };

struct classes {
    struct feature_image image;
    int count;
    float *bounds; /* the upper end of each class but the last, in features */
    bool dark;
};

static void classify_band(const struct source *self, struct span rows)
{
    const struct classes *classes = self->state;
    int width = self->info.width, stride = round_up(width, MAX_LANES);
    float *values = scratch_alloc(2 * sizeof *values * stride);
    uint8_t *restrict above = scratch_alloc(width);
    for (int y = rows.begin; y < rows.end; y++) {
        uint8_t *restrict out = self->row[y];
        feature_row(values, stride, &classes->image, 0, y, width);
        if (self->info.kind == KIND_MASK) {
            ISA_PICK(mask_above)(out, values, width, classes->bounds[0], classes->dark);
            continue;
        }
        memset(out, 1, width);
        for (int k = 0; k < classes->count - 1; k++) {
            ISA_PICK(mask_above)(above, values, width, classes->bounds[k], false);
            for (int x = 0; x < width; x++)
                out[x] -= above[x];
        }
    }
}

/* Bytes are compared as they are. */
static void byte_mask_band(const struct source *self, struct span rows)
{
    const struct classes *classes = self->state;
    int maxval = self->input->info.maxval, lowest = 0;
    while (lowest <= maxval && !((float)lowest / (float)maxval > classes->bounds[0]))
        lowest++;
    uint8_t flip = -classes->dark, marked = -(lowest <= maxval), least = (uint8_t)lowest;
    for (int y = rows.begin; y < rows.end; y++) {
        const uint8_t *in = self->input->row[y];
        uint8_t *restrict out = self->row[y];
        for (int x = 0, width = self->info.width; x < width; x++)
            out[x] = (-(in[x] >= least) & marked) ^ flip;
    }
}

static struct source *classified(struct classes classes, bool as_mask)
{
    const struct image_info *info = &classes.image.source->info;
    int width = info->width, height = info->height;
    return source_new(&(struct stage){
        .info = as_mask ? mask_info(width, height) : labels_info(width, height, classes.count),
        .input = classes.image.source,
        .run = as_mask && info->type == SAMPLE_U8 && !info->alpha ? byte_mask_band : classify_band,
        .state = FRAME_COPY(classes) });
}

/* In one dimension, the best k-means are Otsu's classes. */
static struct source *by_level(const struct segment_job *job)
{
    struct classes classes = { feature_image_of(job->picture, FEATURES_GRAY, job->sigma), 2,
                               frame_alloc(MAX(job->classes, 2) * sizeof(float)),
                               job->objects == OBJECTS_DARK };
    if (job->lighting == LIGHTING_UNEVEN) {
        struct backdrop backdrop = backdrop_fit(&classes.image, OBJECTS_ANY);
        classes.image.source = backdrop_removed(&backdrop);
    }
    classes.image = (struct feature_image){ classes.image.source, 1, 1, { 0 }, 1 };
    if (!isnan(job->threshold)) {
        classes.bounds[0] = (float)job->threshold;
        return classified(classes, true);
    }
    struct levels means = *optimal_levels(classes.image.source, MAX(job->classes, 2));
    classes.count = means.count;
    classes.bounds[0] = classes.dark ? -INFINITY : INFINITY;
    for (int k = 0; k < means.count - 1; k++)
        classes.bounds[k] = (means.values[k] + means.values[k + 1]) / 2;
    return classified(classes, !job->classes);
}

/* The objects of a mask, or the gaps between them. */
struct parts {
    struct runs runs;
    bool are_objects;
    struct components pieces;
    int64_t *areas; /* 0 for a piece that was dropped */
};

static struct parts parts_of(struct runs runs, bool are_objects)
{
    struct components pieces = find_components(&runs, are_objects);
    return (struct parts){ runs, are_objects, pieces, component_areas(&runs, pieces) };
}

/* The geometric mean over the objects' pixels, which specks hardly move. */
static double usual_area(const struct parts *objects)
{
    double sum = 0, pixels = 0;
    for (int32_t piece = 1; piece <= objects->pieces.count; piece++) {
        double area = (double)objects->areas[piece];
        sum += area ? area * log(area) : 0;
        pixels += area;
    }
    return pixels ? exp(sum / pixels) : 0;
}

/* Drops the pieces that are tiny beside the usual object, or small and barely past the threshold
 * or of the rare tone, as shadows are. Fine detail of full contrast stays. Returns whether any
 * went. */
static bool tidy(struct parts *parts, double usual, const struct backdrop *backdrop,
                 double min_area)
{
    struct runs *runs = &parts->runs;
    const int32_t *piece_of = parts->pieces.of_run;
    bool objects = parts->are_objects, changed = false;
    double pixels = (double)runs->width * runs->height;
    double tiny = isnan(min_area) ? fmin(usual / 100, 5 + pixels / 4e4) : min_area;
    double small = isnan(min_area) ? fmin(usual / 10, 16 + pixels / 500) : 0;
    /* A larger hole is filled only if it is at least half way to the threshold. */
    double large = objects || small == 0 ? small : usual / 3;
    float clear = objects ? (backdrop->threshold + backdrop->object_score) / 2
                          : backdrop->threshold / 8 + backdrop->noise;
    struct backdrop one_sided = *backdrop;
    one_sided.tone = objects ? backdrop->usual_tone : backdrop->tone;
    int64_t *above = frame_alloc((parts->pieces.count + 1) * sizeof *above);
    for (int y = 0; y < runs->height; y++)
        for (size_t i = runs->start[y]; i < runs->start[y + 1]; i++) {
            double area = (double)parts->areas[piece_of[i]];
            if (area >= tiny && area < large)
                above[piece_of[i]] += backdrop_count_above(
                    &one_sided, runs->items[i], y, area < small ? clear : backdrop->threshold / 2);
        }
    bool *stays = frame_alloc(parts->pieces.count + 1);
    for (int32_t piece = 1; piece <= parts->pieces.count; piece++) {
        int64_t area = parts->areas[piece];
        bool faint = (double)area < large && (5 * above[piece] < 2 * area) == objects;
        stays[piece] = (double)area >= tiny && !faint;
        parts->areas[piece] *= stays[piece];
        changed |= !stays[piece];
    }
    if (changed)
        keep_components(runs, parts->pieces, stays);
    return changed;
}

static struct runs tidied(struct runs mask, const struct backdrop *backdrop, double min_area)
{
    struct parts objects = parts_of(mask, true);
    tidy(&objects, usual_area(&objects), backdrop, min_area);
    if (!objects.runs.count)
        return objects.runs;
    struct parts gaps = parts_of(runs_inverted(&objects.runs), false);
    return tidy(&gaps, usual_area(&objects), backdrop, min_area) ? runs_inverted(&gaps.runs)
                                                                 : objects.runs;
}

struct tone_tally {
    double strong_area, scored_area, clear_area; /* some rows are scored, to see what is clear */
    ;
};

/* An object of low contrast is ragged at the common threshold, and gets a lower one. Of `tones`,
 * the mask keeps what is strong, and the weak pixels that join such an object. */
static struct runs with_faint_objects(const struct runs *tones, const struct backdrop *backdrop)
{
    struct runs merged = runs_as_mask(tones);
    struct components pieces = find_components(&merged, false);
    const int64_t *areas = component_areas(&merged, pieces);
    struct tone_tally *tallies = frame_alloc((pieces.count + 1) * sizeof *tallies);
    int32_t *labels = frame_buffer(tones->count * sizeof *labels);
    for (int y = 0; y < tones->height; y++)
        for (size_t i = tones->start[y], k = merged.start[y]; i < tones->start[y + 1]; i++) {
            struct run run = tones->items[i];
            k = run_reaching(&merged, y, k, run.begin);
            int32_t piece = labels[i] = pieces.of_run[k], length = run.end - run.begin;
            if (run.label == WEAK || areas[piece] < LEAST_RAGGED_AREA)
                continue;
            tallies[piece].strong_area += length;
            if (y % (1 + (int)sqrtf((float)areas[piece]) / 4) == 0) {
                tallies[piece].clear_area +=
                    backdrop_count_above(backdrop, run, y, 1.75F * backdrop->threshold);
                tallies[piece].scored_area += length;
            }
        }
    for (size_t i = 0; i < tones->count; i++) {
        const struct tone_tally *tally = &tallies[labels[i]];
        labels[i] =
            tones->items[i].label != WEAK || (2 * tally->clear_area < tally->scored_area &&
                                              tally->strong_area > 0.3 * (double)areas[labels[i]]);
    }
    return runs_relabelled(tones, labels);
}

static struct backdrop backdrop_for(const struct segment_job *job)
{
    struct feature_image image = job_plain_features(job);
    return backdrop_fit(&image, job->objects);
}

static struct source *standing_out(struct segment_job *job)
{
    struct backdrop backdrop = backdrop_for(job);
    if (isnan(job->sigma) && backdrop.threshold < 3.5F * backdrop.noise) {
        job->sigma = QUIETING_SIGMA;
        backdrop = backdrop_for(job);
    }
    /* With no objects, or few, Otsu's threshold cuts the noise in two. */
    if (backdrop.threshold < 1.5F * backdrop.noise)
        backdrop.threshold = 7 * backdrop.noise;
    backdrop.threshold = fmaxf(backdrop.threshold, FAINTEST_OBJECT);
    backdrop.object_score = fmaxf(backdrop.object_score, 1.5F * backdrop.threshold);
    if (job->min_area == 0)
        return backdrop_mask(&backdrop, false);
    if (backdrop.has_faint)
        backdrop.weak_threshold =
            fminf(fmaxf(0.55F * backdrop.threshold, 3 * backdrop.noise), backdrop.threshold);
    struct runs tones = runs_of(backdrop_mask(&backdrop, false), NULL, NULL);
    struct runs mask =
        backdrop.has_faint ? with_faint_objects(&tones, &backdrop) : runs_as_mask(&tones);
    mask = tidied(mask, &backdrop, job->min_area);
    return runs_image(&mask, KIND_MASK);
}

/* A margin would pass for the backdrop, so the photo in it is read alone. If that shows nothing,
 * it was itself the object. */
static struct source *within_margins(struct segment_job job, int most)
{
    source_keep(job.picture);
    struct margin margin = most ? find_margin(job.picture) : (struct margin){ 0 };
    if (margin.sides) {
        struct box box = margin.inside;
        struct segment_job inner = job;
        inner.picture = crop(job.picture, box.x, box.y, box.width, box.height, EDGE_CLAMP, NULL);
        struct runs mask = runs_of(within_margins(inner, most - 1), NULL, NULL);
        if (margin_holds_objects(&margin, &mask))
            return crop(runs_image(&mask, KIND_MASK), -box.x, -box.y, job.picture->info.width,
                        job.picture->info.height, EDGE_ZERO, NULL);
    }
    return standing_out(&job);
}

struct source *segment_threshold(struct segment_job *job)
{
    if (!isnan(job->threshold) || job->classes || job->lighting == LIGHTING_EVEN)
        return by_level(job);
    return within_margins(*job, MOST_NESTED_MARGINS);
}
