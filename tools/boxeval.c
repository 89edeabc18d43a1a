#include "base/path.h"
#include "cli/box_report.h"
#include "draw/axes.h"

static const char *const rule_names[] = { "coco", "voc", "voc2007", NULL };

static struct box_report report = { .overlap = NAN, .most = -1, .size = { 800, 600 } };
static int rule = RULE_COCO;
static bool curves, recall, any_label;
static const char *true_masks, *masks;

static const struct cli_option options[] = {
    { 'r', "rule", "RULE", "whose average precision", CLI_CHOICE(&rule, rule_names) },
    { 0, "overlap", "FRACTION",
      "the least intersection over union (default 0.5; for coco, the mean over 0.5 to 0.95)",
      CLI_LEVEL(&report.overlap, 0.001, 1) },
    { 'n', "max", "N", "use the best N results of a label in an image (default all; for coco, 100)",
      CLI_INTEGER(&report.most, 1, MAX_MESH_ELEMENTS) },
    { 0, "any-label", NULL, "take all objects as one class", CLI_FLAG(&any_label) },
    { 0, "recall", NULL, "score proposals: how many objects have a box", CLI_FLAG(&recall) },
    { 0, "curves", NULL, "list the points of the curves", CLI_FLAG(&curves) },
    { 0, "masks", "FILE", "score masks: the results' label maps, or a folder of them",
      CLI_FILE(&masks) },
    { 0, "true-masks", "FILE", "the same for the truth", CLI_FILE(&true_masks) },
    { 0, "size", "WxH", "of a plot", CLI_SIZE(&report.size, MAX_PLOT_SIDE) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "boxeval",
    .summary = "score object detections: average precision (mAP) by the VOC and COCO rules, recall",
    .example =
        "imgpropose -f tsv photo.jpg | boxeval --recall <(imgpropose -n 5 -f tsv photo.jpg) -",
    .operands = "TRUTH... RESULT",
    .min_operands = 2,
    .writes = WRITES_IMAGES | WRITES_TABLES,
    .options = options,
};

static void check_usage(const struct cli *cli)
{
    bool plots = report.form == REPORT_PLOT;
    cli_only_with(&rule, !recall, "without --recall");
    cli_only_with(&report.overlap, !recall || report.form == REPORT_FIGURES,
                  "to figures: the curves of --recall cover all overlaps");
    cli_only_with(&report.size, plots, "to a plot, as with -o curves.png");
    if (MIN(report.size.width, report.size.height) < 2 * MIN_PLOT_SIDE)
        fail_usage("a plot needs %d pixels a side", 2 * MIN_PLOT_SIDE);
    if (!masks != !true_masks)
        fail_usage("--masks and --true-masks go together");
    for (int i = 0; masks && i < 2; i++)
        if (!strcasecmp(path_suffix(i ? true_masks : masks), "json"))
            fail_usage("masks must be label maps: COCO's polygons and run lengths are not read");
    int dashes = masks ? !strcmp(masks, "-") + !strcmp(true_masks, "-") : 0;
    for (int i = 0; i < cli->operand_count; i++)
        dashes += !strcmp(cli->operands[i], "-");
    if (dashes > 1)
        fail_usage("only one input can be standard input");
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    bool plots = cli.format != FORMAT_DEFAULT && !is_table_format(cli.format);
    report.form = plots ? REPORT_PLOT : curves ? REPORT_CURVES : REPORT_FIGURES;
    report.rule = (enum precision_rule)rule;
    check_usage(&cli);
    struct sink sink = cli_sink(&cli);
    int last = cli.operand_count - 1;
    struct box_trial trial =
        box_trial_read(cli.operands, last, cli.operands[last], any_label || recall);
    if (masks)
        box_trial_read_masks(&trial, true_masks, masks);
    else if (trial.results.has_outlines)
        warning(
            "%s: only boxes are scored, as 'segmentation' is not read; --masks takes label maps",
            trial.results.name);
    (recall ? report_recall : report_precision)(&sink, &trial, &report);
    frame_end();
    sink_end_frame(&sink);
    sink_close(&sink);
    box_trial_free(&trial);
    return STATUS_DONE;
}
