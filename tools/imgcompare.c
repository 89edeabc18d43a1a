#include "base/text.h"
#include "cli/cli.h"
#include "cli/scoring.h"
#include "stream/stream_set.h"

static struct scoring scoring = { .peak = 1, .outlier = NAN, .tolerance = -1 };
static bool peak_given;
static const char *mask_path, *exclude_path;
static double limits[SCORE_COUNT];

static void parse_peak(const char *text)
{
    const char *end = scan_level(text, &scoring.peak);
    if (strcmp(text, "range") == 0)
        scoring.peak = PEAK_TRUTH_RANGE;
    else if (!end || *end || scoring.peak <= 0)
        fail_usage("--peak takes a level above 0 or 'range', not '%s'", text);
    peak_given = true;
}

static const struct cli_option options[] = {
    { 0, "peak", "LEVEL",
      "full scale for PSNR and SSIM (default 1), or 'range' for the truth's own range",
      CLI_CALL(parse_peak) },
    { 0, "mask", "FILE", "score only where this is white", CLI_FILE(&mask_path) },
    { 0, "exclude", "FILE", "score only where this is black", CLI_FILE(&exclude_path) },
    { 0, "disparity", NULL, "score as disparity, in pixels", CLI_FLAG(&scoring.disparity) },
    { 0, "outlier", "PIXELS",
      "an outlier is off by more (default 1; for flow, 3 and 5% of the truth)",
      CLI_REAL(&scoring.outlier, 0, INFINITY) },
    { 0, "regions", NULL, "score as masks or label maps, even if neither is tagged as one",
      CLI_FLAG(&scoring.regions) },
    { 0, "tolerance", "PIXELS", "how far a boundary may be out (default 0.75% of the diagonal)",
      CLI_REAL(&scoring.tolerance, 0, MAX_SIDE) },
    { 0, "min-psnr", "DB", "exit with 3 if a frame's PSNR is lower",
      CLI_REAL(&limits[SCORE_PSNR], -INFINITY, INFINITY) },
    { 0, "min-snr", "DB", "exit with 3 if a frame's SNR is lower",
      CLI_REAL(&limits[SCORE_SNR], -INFINITY, INFINITY) },
    { 0, "min-ssim", "SCORE", "exit with 3 if a frame's SSIM is lower",
      CLI_REAL(&limits[SCORE_SSIM], -1, 1) },
    { 0, "max-error", "LEVEL", "exit with 3 if any sample differs by more",
      CLI_LEVEL(&limits[SCORE_MAX_ERROR], 0, INFINITY) },
    { 0, "max-epe", "PIXELS", "exit with 3 if a frame's mean error of flow or disparity is higher",
      CLI_REAL(&limits[SCORE_EPE], 0, INFINITY) },
    { 0, "max-outliers", "SHARE", "exit with 3 if a frame has more outliers",
      CLI_LEVEL(&limits[SCORE_OUTLIERS], 0, 1) },
    { 0, "min-overlap", "SCORE", "exit with 3 if a frame's overlap is lower",
      CLI_LEVEL(&limits[SCORE_OVERLAP], 0, 1) },
    { 0, "min-covering", "SCORE", "exit with 3 if a frame's covering is lower",
      CLI_LEVEL(&limits[SCORE_COVERING], 0, 1) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgcompare",
    .summary = "score a result against the truth: PSNR, SSIM, flow error, overlap",
    .example = "imgsmooth photo.jpg | imgcompare --min-psnr 25 photo.jpg",
    .operands = "TRUTH [RESULT]",
    .min_operands = 1,
    .max_operands = 2,
    .writes = WRITES_TABLES,
    .options = options,
};

static void refuse_idle_options(void)
{
    for (int i = 0; i < SCORE_COUNT; i++)
        cli_only_with(&limits[i], has_score(&scoring, i), score_kinds[i].cases);
    cli_only_with(&scoring.outlier, has_score(&scoring, SCORE_EPE), score_kinds[SCORE_EPE].cases);
    cli_only_with(&scoring.tolerance, scoring.regions, score_kinds[SCORE_OVERLAP].cases);
    if (peak_given && !has_score(&scoring, SCORE_PSNR))
        fail_usage("--peak applies only to images");
}

static char first_miss[128];

static void check_thresholds(long frame, const double scores[SCORE_COUNT])
{
    bool limits_values = false;
    for (int i = 0; i < SCORE_COUNT && !*first_miss; i++) {
        double limit = limits[i], allowed = limit;
        /* Levels are floats, so a difference of exactly 1/255 may come out a rounding error higher.
         */
        if (i == SCORE_MAX_ERROR)
            allowed += fmin(1e-7, 0.01 * limit);
        if (i == SCORE_MISSING && limits_values)
            limit = allowed = 0;
        limits_values |= !isnan(limit);
        if (!isnan(limit) &&
            !(score_kinds[i].higher_is_better ? scores[i] >= allowed : scores[i] <= allowed))
            snprintf(first_miss, sizeof first_miss, "frame %ld: %s is %g, which misses %g", frame,
                     score_kinds[i].name, scores[i], limit);
    }
}

int main(int argc, char **argv)
{
    for (int i = 0; i < SCORE_COUNT; i++)
        limits[i] = NAN;
    struct cli cli = cli_parse(&tool, argc, argv);
    const char *paths[4] = { cli.operands[0], cli.operand_count > 1 ? cli.operands[1] : "-" };
    int count = 2;
    if (mask_path)
        paths[count++] = mask_path;
    if (exclude_path)
        paths[count++] = exclude_path;
    struct stream_set set = stream_set_begin(paths, count);
    struct sink sink = cli_sink(&cli);
    while (stream_set_next(&set)) {
        struct scored_frame frame = { set.frame, set.frames[0], set.frames[1],
                                      mask_path ? set.frames[2] : NULL,
                                      exclude_path ? set.frames[count - 1] : NULL };
        if (set.frame == 0)
            choose_scores(&scoring, &frame);
        if (scoring.flow ||
            (frame.truth->info.type == SAMPLE_FLOAT && frame.truth->info.channels == 1))
            cli_refuse_drawing(frame.result);
        stream_set_check_sizes(&set);
        refuse_idle_options();
        double scores[SCORE_COUNT];
        score_frame(scores, &scoring, frame);
        frame_end();
        write_scores(&sink, &scoring, stream_set_still_name(&set, 1), set.frame, scores);
        sink_end_frame(&sink);
        check_thresholds(set.frame, scores);
    }
    sink_close(&sink);
    if (*first_miss)
        fail_no_answer("%s", first_miss);
    return STATUS_DONE;
}
