#include "base/text.h"
#include "cli/cli.h"
#include "filter/compare.h"
#include "stream/stream_set.h"

static double peak = 1;
static bool peak_given;
static double min_psnr = NAN, min_snr = NAN, min_ssim = NAN, max_error = NAN, max_epe = NAN;

static void parse_peak(const char *text)
{
    const char *end = scan_level(text, &peak);
    if (strcmp(text, "range") == 0)
        peak = PEAK_TRUTH_RANGE;
    else if (!end || *end || peak <= 0)
        fail_usage("--peak takes a level above 0 or 'range', not '%s'", text);
    peak_given = true;
}

static const struct cli_option options[] = {
    { 0, "peak", "LEVEL",
      "full scale for PSNR and SSIM (default 1), or 'range' for the truth's own range",
      CLI_CALL(parse_peak) },
    { 0, "min-psnr", "DB", "exit with 3 if a frame's PSNR is lower",
      CLI_REAL(&min_psnr, -INFINITY, INFINITY) },
    { 0, "min-snr", "DB", "exit with 3 if a frame's SNR is lower",
      CLI_REAL(&min_snr, -INFINITY, INFINITY) },
    { 0, "min-ssim", "SCORE", "exit with 3 if a frame's SSIM is lower",
      CLI_REAL(&min_ssim, -1, 1) },
    { 0, "max-error", "LEVEL", "exit with 3 if any sample differs by more",
      CLI_LEVEL(&max_error, 0, INFINITY) },
    { 0, "max-epe", "PIXELS", "for flow: exit with 3 if a frame's mean endpoint error is higher",
      CLI_REAL(&max_epe, 0, INFINITY) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgcompare",
    .summary = "score a result against the truth",
    .example = "imgsmooth photo.jpg | imgcompare --min-psnr 25 photo.jpg",
    .operands = "TRUTH [RESULT]",
    .min_operands = 1,
    .max_operands = 2,
    .writes = WRITES_TABLES,
    .options = options,
};

static char first_miss[128];

/* An option that was not given is NaN, which nothing misses. */
static void check(long frame, const char *name, double score, bool passes, double limit)
{
    if (!isnan(limit) && !passes && !*first_miss)
        snprintf(first_miss, sizeof first_miss, "frame %ld: %s is %g, which misses %g", frame, name,
                 score, limit);
}

static void check_thresholds(long frame, const struct comparison *score)
{
    /* Levels are floats, so a difference of exactly 1/255 may come out a rounding error higher. */
    double allowed = max_error > 0 ? max_error + fmin(1e-7, 0.01 * max_error) : 0;
    check(frame, "psnr", score->psnr, score->psnr >= min_psnr, min_psnr);
    check(frame, "snr", score->snr, score->snr >= min_snr, min_snr);
    check(frame, "ssim", score->ssim, score->ssim >= min_ssim, min_ssim);
    check(frame, "max_error", score->max_error, score->max_error <= allowed, max_error);
    check(frame, "epe", score->epe, score->epe <= max_epe, max_epe);
    if (!isnan(fmin(fmin(min_psnr, min_snr), fmin(min_ssim, fmin(max_error, max_epe)))))
        check(frame, "missing", (double)score->missing, !score->missing, 0);
}

static struct comparison score_frame(const struct stream_set *set, bool flow)
{
    struct source *truth = set->frames[0], *result = set->frames[1];
    if (flow || (truth->info.type == SAMPLE_FLOAT && truth->info.channels == 1))
        cli_refuse_drawing(result);
    stream_set_check_sizes(set);
    if ((truth->info.kind == KIND_FLOW) != flow || (result->info.kind == KIND_FLOW) != flow)
        fail("flow can be compared only with flow");
    if (flow && peak_given)
        fail_usage("--peak applies only to images");
    cli_only_with(&max_epe, flow, "to flow");
    cli_only_with(&min_psnr, !flow, "to images; give --max-epe");
    cli_only_with(&min_snr, !flow, "to images; give --max-epe");
    cli_only_with(&min_ssim, !flow, "to images; give --max-epe");
    struct comparison score =
        flow ? compare_flow(truth, result) : compare_images(truth, result, peak);
    if (!score.compared)
        fail_no_answer("frame %ld: no value is known in both the truth and the result", set->frame);
    return score;
}

static void write_row(struct sink *sink, struct stream_set *set, const struct comparison *score,
                      bool flow)
{
    static const char *const image_columns[] = { "image", "psnr",      "snr",     "ssim",
                                                 "rmse",  "max_error", "missing", NULL };
    static const char *const flow_columns[] = {
        "image", "epe", "aae", "max_error", "missing", NULL
    };
    const double *values =
        flow ? (double[]){ score->epe, score->aae, score->max_error }
             : (double[]){ score->psnr, score->snr, score->ssim, score->rmse, score->max_error };
    struct table_writer *table = sink_table(sink, flow ? flow_columns : image_columns);
    table_put_image(table, stream_set_still_name(set, 1), set->frame);
    for (int i = 0; i < (flow ? 3 : 5); i++)
        table_put_real(table, values[i], 7);
    table_put_integer(table, score->missing);
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    const char *paths[] = { cli.operands[0], cli.operand_count > 1 ? cli.operands[1] : "-" };
    struct stream_set set = stream_set_begin(paths, COUNT(paths));
    struct sink sink = cli_sink(&cli);
    for (bool flow = false; stream_set_next(&set);) {
        flow |= set.frame == 0 && set.frames[0]->info.kind == KIND_FLOW;
        struct comparison score = score_frame(&set, flow);
        frame_end();
        write_row(&sink, &set, &score, flow);
        sink_end_frame(&sink);
        check_thresholds(set.frame, &score);
    }
    sink_close(&sink);
    if (*first_miss)
        fail_no_answer("%s", first_miss);
    return STATUS_DONE;
}
