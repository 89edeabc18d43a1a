#include "base/text.h"
#include "cli/segment_run.h"

static const char *const method_names[] = { "merge",     "threshold",  "kmeans", "grow",
                                            "watershed", "superpixel", "snake",  "levelset",
                                            "graphcut",  "semantic",   NULL };
static const char *const feature_names[] = { "auto", "gray", "lab", "texture", "values", NULL };
static const char *const by_names[] = { "auto", "means", "contrast", NULL };
static const char *const tone_names[] = { "any", "bright", "dark", NULL };
static const char *const lighting_names[] = { "auto", "even", "uneven", NULL };
static const char *const neighbor_names[] = { "8", "4", NULL };
static const char *const style_names[] = { "colors", "outlines", "means", NULL };

static struct segment_run run = { .job = { SEGMENT_DEFAULTS } };
static int neighbors;

static void scan_pair(const char *text, double *pair, const char *complaint)
{
    const char *end = scan_level(skip_blanks(text), pair);
    if (!end || *end != ',' || !(end = scan_level(skip_blanks(end + 1), pair + 1)) || *end)
        fail_usage("%s, not '%s'", complaint, text);
}

static void add_point(const char *text)
{
    LIST_RESERVE(run.points, run.points.count + 2);
    scan_pair(text, run.points.items + run.points.count, "--at takes X,Y");
    run.points.count += 2;
}

static void set_means(const char *text)
{
    scan_pair(text, run.job.means, "--means takes two levels, as in 0.2,0.8");
    if (run.job.means[0] == run.job.means[1])
        fail_usage("--means takes two different levels");
}

static const struct cli_option options[] = {
    { 'm', "method", "METHOD", "how to segment", CLI_CHOICE(&run.job.method, method_names) },
    { 0, "features", "KIND", "what to compare", CLI_CHOICE(&run.job.feature_kind, feature_names) },
    { 's', "sigma", "PIXELS", "blur first", CLI_REAL(&run.job.sigma, 0, 1000) },
    { 't', "threshold", "LEVEL", "a level, a tolerance or a strength, by method",
      CLI_LEVEL(&run.job.threshold, -1e30, 1e30) },
    { 'n', "regions", "N", "how many, for merge, watershed and superpixel",
      CLI_INTEGER(&run.job.regions, 1, MAX_LABEL) },
    { 'k', "classes", "N", "how many, for threshold, kmeans and semantic",
      CLI_INTEGER(&run.job.classes, 2, MAX_CHANNELS) },
    { 0, "by", "CUE", "what merge and levelset follow", CLI_CHOICE(&run.job.by, by_names) },
    { 0, "objects", "TONE", "what threshold picks", CLI_CHOICE(&run.job.objects, tone_names) },
    { 0, "lighting", "KIND", "for threshold", CLI_CHOICE(&run.job.lighting, lighting_names) },
    { 0, "min-area", "PIXELS", "threshold drops what is smaller; merge joins it more readily",
      CLI_REAL(&run.job.min_area, 0, 1e12) },
    { 0, "position", "WEIGHT", "how much place counts, for kmeans and superpixel",
      CLI_REAL(&run.job.position, 0, 1000) },
    { 'b', "box", "WxH+X+Y", "a box around the object", CLI_REGION(&run.box) },
    { 0, "at", "X,Y", "a seed; may be repeated", CLI_CALL(add_point) },
    { 0, "markers", "FILE", "seeds or strokes, as a mask or labels", CLI_FILE(&run.markers.path) },
    { 0, "background", "FILE", "graphcut: a mask of strokes on the background",
      CLI_FILE(&run.background.path) },
    { 0, "means", "BACK,OBJECT", "graphcut: the two grey levels", CLI_CALL(set_means) },
    { 0, "scores", "FILE", "semantic: the scores that go with the picture",
      CLI_FILE(&run.scores_path) },
    { 0, "smoothness", "FACTOR", "how much a boundary costs",
      CLI_REAL(&run.job.smoothness, 0, 10) },
    { 0, "neighbors", "N", "of a pixel, in a cut", CLI_CHOICE(&neighbors, neighbor_names) },
    { 0, "inflate", NULL, "a contour grows from its start", CLI_FLAG(&run.job.inflate) },
    { 'd', "draw", NULL, "paint the regions on the picture", CLI_FLAG(&run.draws) },
    { 0, "style", "STYLE", "paint them so", CLI_CHOICE(&run.style, style_names) },
    { 0, "cutout", NULL, "write the picture, clear outside the object", CLI_FLAG(&run.cuts_out) },
    { 0, "boundaries", NULL, "merge: write the whole hierarchy, as the strength of boundaries",
      CLI_FLAG(&run.job.strengths) },
    { 0, "range", "[LOW,]HIGH", "the scale of a drawing of those", CLI_TEXT(&run.range) },
    { 0, "energy", "FILE", "also list the energy at each step", CLI_FILE(&run.energy_path) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgseg",
    .summary = "segmentation by merging, threshold, superpixels, watershed, GrabCut and more",
    .example = "imgseg --box 220x170+50+35 --cutout photo.jpg -o object.png",
    .options = options,
};

/* Whether the method is among these words. */
static bool method_in(const char *names)
{
    return strstr(names, method_names[run.job.method]);
}

static void only_for(const void *target, const char *names)
{
    char cases[128];
    snprintf(cases, sizeof cases, "to %s", names);
    cli_only_with(target, method_in(names), cases);
}

static void check_methods(void)
{
    struct segment_job *job = &run.job;
    only_for(&job->threshold, "merge, threshold, grow, watershed, snake and levelset");
    only_for(&job->regions, "merge, watershed and superpixel");
    only_for(&job->classes, "threshold, kmeans and semantic");
    only_for(&job->by, "merge and levelset");
    only_for(&job->objects, "threshold");
    only_for(&job->lighting, "threshold");
    only_for(&job->min_area, "threshold and merge");
    only_for(&job->position, "kmeans and superpixel");
    only_for(&run.box, "graphcut, snake and levelset");
    only_for(&run.markers.path, "grow, watershed, snake, levelset and graphcut");
    only_for(&run.background.path, "graphcut");
    only_for(&run.scores_path, "semantic");
    only_for(&job->smoothness, "snake, levelset, graphcut and semantic");
    only_for(&neighbors, "graphcut and semantic");
    only_for(&job->inflate, "snake and levelset");
    only_for(&job->strengths, "merge");
    only_for(&run.cuts_out, "threshold, grow, snake, levelset, graphcut and semantic");
    only_for(&run.energy_path, "kmeans, superpixel, snake, levelset, graphcut and semantic");
    if (run.points.count &&
        (run.markers.path || !method_in("grow watershed snake levelset graphcut")))
        fail_usage("--at applies only to the methods that take --markers, in its place");
    if (!isnan(job->means[0]) && !method_in("graphcut"))
        fail_usage("--means applies only to graphcut");
}

static void check_combinations(enum format format)
{
    struct segment_job *job = &run.job;
    bool marked = run.points.count || run.markers.path, given = !isnan(job->threshold);
    bool by_level =
        method_in("threshold") && (given || job->classes || job->lighting == LIGHTING_EVEN);
    bool follows_edges = !method_in("levelset") || job->by == BY_CONTRAST;
    bool has_picture = !method_in("semantic") || run.scores_path;
    if (method_in("grow") && !marked)
        fail_usage("grow needs seeds: give --at X,Y or --markers FILE");
    if ((job->classes > UINT8_MAX && !method_in("semantic")) || (job->threshold < 0 && !by_level))
        fail_usage(job->threshold < 0 ? "--threshold cannot be negative here"
                                      : "--classes goes up to 255");
    cli_only_with(&job->threshold, !job->regions && !job->classes && !job->strengths,
                  "without --regions, --classes and --boundaries");
    cli_only_with(&job->threshold, !(marked && method_in("watershed")), "without markers");
    cli_only_with(&job->regions, !marked && !job->strengths, "without markers and --boundaries");
    cli_only_with(&job->threshold, follows_edges, "with --by contrast");
    cli_only_with(&job->inflate, follows_edges, "with --by contrast");
    cli_only_with(&job->inflate, marked || run.box.width, "with --box, --at or --markers");
    cli_only_with(&job->lighting, !given, "without --threshold");
    cli_only_with(&job->objects, !job->classes, "without --classes");
    cli_only_with(&job->min_area, !by_level, "without --threshold, --classes and --lighting even");
    cli_only_with(&job->feature_kind,
                  job->feature_kind == FEATURES_GRAY || (!by_level && isnan(job->means[0])),
                  "where no grey level is given or sought");
    cli_only_with(&job->feature_kind, has_picture, "with --scores and a picture");
    cli_only_with(&job->sigma, has_picture, "with --scores and a picture");
    cli_only_with(&run.box, !marked || method_in("graphcut"), "without --at and --markers");
    cli_only_with(&run.cuts_out, has_picture && !run.draws && !(by_level && job->classes),
                  "to an object in a picture, without --draw");
    cli_only_with(&job->strengths, !run.draws, "without --draw");
    cli_only_with(&run.range, job->strengths && !is_float_format(format), "to drawn --boundaries");
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    if (!cli_given(&run.job.method) && run.box.width)
        run.job.method = SEGMENT_GRAPHCUT;
    run.draws |= cli_given(&run.style);
    run.job.neighbors = neighbors ? 4 : 8;
    run.job.seed = cli.seed;
    check_methods();
    check_combinations(cli.format);
    run.job.inflate |= run.points.count > 0;
    return segment_frames(&cli, &run);
}
