#include "cli/net_descriptor_options.h"
#include "cli/side_output.h"
#include "feature/descriptors.h"
#include "feature/point_stream.h"

enum { ORIENT_AUTO, ORIENT_FIND, ORIENT_UPRIGHT };
static const char *const orient_names[] = { "auto", "find", "upright", NULL };
static const char *const kind_names[] = {
    "sift", "patch", "histogram", "hog", "shape-context", NULL
};

static int kind = DESCRIPTOR_SIFT, orient = ORIENT_AUTO, step = 8, patch_side = 32;
static struct descriptor_settings settings = { .side = DEFAULT_PATCH_SIDE,
                                               .bins = DEFAULT_HISTOGRAM_BINS };
static double scale = 2;
static const char *points_path, *patches_path;
static struct point_stream points;
static struct sink patches;
static struct net_descriptor_settings by_net;
static struct net_descriptor *network;

static const struct cli_option options[] = {
    { 'd', "descriptor", "KIND", "what to say of each point", CLI_CHOICE(&kind, kind_names) },
    { 'p', "points", "TABLE", "describe these x and y, with any scale and angle, and not a grid",
      CLI_FILE(&points_path) },
    { 0, "step", "PIXELS", "between points of the grid", CLI_INTEGER(&step, 1, MAX_SIDE) },
    { 's', "scale", "PIXELS", "a fifteenth of a patch's side; if given, it overrides the table's",
      CLI_REAL(&scale, 0.1, 10000) },
    { 0, "orient", "HOW",
      "auto takes a table's angles or else finds them, and leaves a grid upright",
      CLI_CHOICE(&orient, orient_names) },
    { 0, "side", "N", "for patch: samples along a side",
      CLI_INTEGER(&settings.side, 2, MAX_PATCH_SIDE) },
    { 0, "bins", "N", "for histogram: how many",
      CLI_INTEGER(&settings.bins, 2, MAX_HISTOGRAM_BINS) },
    NET_DESCRIPTOR_OPTIONS(by_net),
    { 0, "patches", "FILE", "also write each point's patch, as a stream", CLI_FILE(&patches_path) },
    { 0, "patch-size", "PIXELS", "side of those patches",
      CLI_INTEGER(&patch_side, 2, MAX_PATCH_SIDE) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgdescribe",
    .summary = "compute descriptors, such as SIFT and HOG, at given points or on a dense grid",
    .example = "imgharris --laplace -f tsv photo.jpg | imgdescribe --points - photo.jpg",
    .writes = WRITES_TABLES,
    .options = options,
};

/* Centred, with every patch inside the picture; a picture too small for that gets one. */
static int grid_line(int size, float *first)
{
    int count = (int)(fmax(size - 2 * PATCH_REACH * scale, 0) / step) + 1;
    *first = 0.5F * (float)(size - 1 - (count - 1) * step);
    return count;
}

static void describe(struct cli_run *run, struct feature_set *set,
                     const struct plane_pyramid *pyramid, int depth)
{
    bool upright = orient == ORIENT_UPRIGHT || (orient == ORIENT_AUTO && !points_path);
    bool overrides = cli_given(&scale);
    for (struct feature *point = set->points; set->count && point < set->points + set->count;
         point++) {
        point->scale = overrides || isnan(point->scale) ? (float)scale : point->scale;
        point->angle = upright ? 0 : orient == ORIENT_FIND ? NAN : point->angle;
        point->response = isnan(point->response) ? 0 : point->response;
    }
    if (network)
        describe_by_net(set, pyramid, network);
    else
        describe_features(set, pyramid, NULL, &settings);
    if (patches_path)
        write_patches(&patches, set, pyramid, NULL, patch_side, depth);
    feature_set_write(&run->sink, set, stream_still_name(&run->stream), run->stream.frame, NULL);
    feature_set_free(set);
}

/* A few rows at a time, as descriptors can far outweigh the picture. */
static void describe_grid(struct cli_run *run, const struct plane_pyramid *pyramid, int depth)
{
    enum { BATCH = 2048 };
    struct feature_set set = { 0 };
    float left, top;
    int columns = grid_line(pyramid->levels->width, &left);
    int rows = grid_line(pyramid->levels->height, &top);
    for (int j = 0; j < rows; j++) {
        for (int i = 0; i < columns; i++)
            feature_set_add(&set, (struct feature){ left + (float)(i * step),
                                                    top + (float)(j * step), NAN, NAN, NAN });
        if (set.count >= BATCH || j == rows - 1) {
            describe(run, &set, pyramid, depth);
            set = (struct feature_set){ 0 };
        }
    }
}

static void process(struct cli_run *run, struct source *picture)
{
    struct plane_pyramid pyramid = patch_pyramid(padded_plane_load(picture));
    if (points_path) {
        struct feature_set set = point_stream_read(&points, &run->stream, &picture->info);
        describe(run, &set, &pyramid, image_depth(&picture->info));
    } else {
        describe_grid(run, &pyramid, image_depth(&picture->info));
    }
    plane_pyramid_free(&pyramid);
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    cli_only_with(&step, !points_path, "to the grid, not to --points");
    cli_only_with(&settings.side, kind == DESCRIPTOR_PATCH, "to --descriptor patch");
    cli_only_with(&settings.bins, kind == DESCRIPTOR_HISTOGRAM, "to --descriptor histogram");
    cli_only_with(&patch_side, patches_path, "with --patches");
    cli_only_with(&kind, !by_net.model_path, "without --model");
    cli_only_with(&by_net.layer, by_net.model_path, "with --model");
    cli_only_with(&by_net.side, by_net.model_path, "with --model");
    settings.kind = (enum descriptor)kind;
    if (points_path && strcmp(points_path, "-") == 0 && !cli.operand_count)
        fail_usage("the points come from standard input, so name the IMAGE");
    if (by_net.model_path)
        network = net_descriptor_open(&by_net);
    if (points_path)
        points = point_stream_open(points_path);
    patches = side_output_open("patches", patches_path, FORMAT_DEFAULT);
    struct cli_run run = { stream_begin(cli.operands, cli.operand_count), cli_sink(&cli), NULL };
    for (struct source *frame; (frame = stream_next(&run.stream));) {
        process(&run, frame);
        frame_end();
        sink_end_frame(&run.sink);
    }
    if (points_path)
        point_stream_close(&points, true);
    if (patches_path)
        sink_close(&patches);
    net_descriptor_free(network);
    sink_close(&run.sink);
    return STATUS_DONE;
}
