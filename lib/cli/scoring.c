#include "cli/scoring.h"

#include "base/fail.h"
#include "segment/read_labels.h"
#include "segment/scores.h"

#include <math.h>

enum { IMAGES = 1, FLOW = 2, DISPARITY = 4, REGIONS = 8, ALL = IMAGES | FLOW | DISPARITY };

#define TO_IMAGES "to images; give --max-epe"
#define TO_MOTION "to flow and with --disparity"
#define TO_REGIONS "to masks and label maps, or with --regions"

const struct score_kind score_kinds[SCORE_COUNT] = {
    { "psnr", true, IMAGES, TO_IMAGES },
    { "snr", true, IMAGES, TO_IMAGES },
    { "ssim", true, IMAGES, TO_IMAGES },
    { "epe", false, FLOW | DISPARITY, TO_MOTION },
    { "aae", false, FLOW, "" },
    { "rmse", false, IMAGES | DISPARITY, "" },
    { "max_error", false, ALL, "" },
    { "missing", false, ALL, "" },
    { "outliers", false, FLOW | DISPARITY, TO_MOTION },
    { "overlap", true, REGIONS, TO_REGIONS },
    { "covering", true, REGIONS, TO_REGIONS },
    { "rand", true, REGIONS, TO_REGIONS },
    { "boundary_f", true, REGIONS, TO_REGIONS },
};

bool has_score(const struct scoring *scoring, enum score score)
{
    int subject = scoring->flow ? FLOW : scoring->disparity ? DISPARITY : IMAGES;
    return score_kinds[score].subjects & (subject | (scoring->regions ? REGIONS : 0));
}

static bool may_be_regions(const struct image_info *info)
{
    return info->channels == 1 && (info->type != SAMPLE_FLOAT || info->kind == KIND_LABELS);
}

void choose_scores(struct scoring *scoring, const struct scored_frame *first)
{
    bool is_masked = first->mask || first->excluded;
    scoring->flow = first->truth->info.kind == KIND_FLOW;
    if (scoring->regions && (scoring->flow || scoring->disparity || is_masked))
        fail_usage("--regions does not go with flow, --disparity, --mask or --exclude");
    scoring->regions_guessed = !scoring->regions;
    if (!scoring->flow && !scoring->disparity && !is_masked)
        scoring->regions |= are_regions(&first->truth->info, &first->result->info) &&
                            may_be_regions(&first->truth->info) &&
                            may_be_regions(&first->result->info);
    const char **column = scoring->columns;
    *column++ = "image";
    for (int i = 0; i < SCORE_COUNT; i++)
        if (has_score(scoring, i))
            *column++ = score_kinds[i].name;
}

static void check_subject(const struct scoring *scoring, const struct image_info *info)
{
    if ((info->kind == KIND_FLOW) != scoring->flow)
        fail("flow can be compared only with flow");
    if (scoring->disparity && (info->type != SAMPLE_FLOAT || info->channels != 1))
        fail_at(image_name(info), 0,
                "disparity is one channel of floats; scale a stored picture to pixels with imgcalc "
                "-f pfm");
}

/* A mask may be compared with a picture that is none, which has no such scores. */
static struct region_scores score_regions(const struct scoring *scoring, struct scored_frame frame)
{
    struct region_scores none = { NAN, NAN, NAN, NAN };
    if (!scoring->regions)
        return none;
    source_keep(frame.truth);
    source_keep(frame.result);
    struct labelling labels;
    if (scoring->regions_guessed &&
        !(try_read_labels(frame.truth, &labels) && try_read_labels(frame.result, &labels)))
        return none;
    return compare_regions(frame.truth, frame.result, scoring->tolerance);
}

void score_frame(double scores[SCORE_COUNT], const struct scoring *scoring,
                 struct scored_frame frame)
{
    check_subject(scoring, &frame.truth->info);
    check_subject(scoring, &frame.result->info);
    frame.result = in_terms_of(frame.result, frame.truth);
    struct region_scores regions = score_regions(scoring, frame);
    if (frame.mask)
        frame.truth = known_within(frame.truth, frame.mask, false);
    if (frame.excluded)
        frame.truth = known_within(frame.truth, frame.excluded, true);
    bool as_kitti = scoring->flow && isnan(scoring->outlier);
    double outlier = as_kitti ? 3 : isnan(scoring->outlier) ? 1 : scoring->outlier;
    struct comparison of =
        scoring->flow || scoring->disparity
            ? compare_motion(frame.truth, frame.result, outlier, as_kitti ? 0.05 : 0)
            : compare_images(frame.truth, frame.result, scoring->peak);
    if (!of.compared)
        fail_no_answer("frame %ld: no value is known in both the truth and the result",
                       frame.number);
    const double all[SCORE_COUNT] = { of.psnr,
                                      of.snr,
                                      of.ssim,
                                      of.epe,
                                      of.aae,
                                      of.rmse,
                                      of.max_error,
                                      (double)of.missing,
                                      of.outliers,
                                      regions.overlap,
                                      regions.covering,
                                      regions.rand,
                                      regions.boundary_f };
    memcpy(scores, all, sizeof all);
}

void write_scores(struct sink *sink, const struct scoring *scoring, const char *name, long frame,
                  const double scores[SCORE_COUNT])
{
    struct table_writer *table = sink_table(sink, scoring->columns);
    table_put_image(table, name, frame);
    for (int i = 0; i < SCORE_COUNT; i++) {
        if (i == SCORE_MISSING)
            table_put_integer(table, (int64_t)scores[i]);
        else if (has_score(scoring, i))
            table_put_real(table, scores[i], 7);
    }
}
