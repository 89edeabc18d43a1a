#include "cli/side_output.h"
#include "draw/table_marks.h"
#include "io/box_set.h"
#include "learn/detector.h"
#include "segment/overlay.h"
#include "stream/picture_files.h"

static const char *model_path, *masks_path;
static double min_size = NAN;
static struct detection_request request = { DEFAULT_MIN_SCORE, DEFAULT_DETECTION_OVERLAP,
                                            .most = -1 };
static struct detector *detector;
static struct sink masks;

static const struct cli_option options[] = {
    { 'm', "model", "MODEL", "from imglearn --boxes", CLI_FILE(&model_path) },
    { 's', "min-score", "S", "the least chance of being right",
      CLI_LEVEL(&request.min_score, 0, 1) },
    { 'n', "max", "N", "the most objects in a frame", CLI_INTEGER(&request.most, 1, MAX_LABEL) },
    { 0, "min-size", "PIXELS",
      "of the smallest object, as the root of its box's area (default: by the model's examples)",
      CLI_REAL(&min_size, 1, MAX_SIDE) },
    { 0, "overlap", "FRACTION", "boxes of a class that overlap by more are one object",
      CLI_LEVEL(&request.overlap, 0, 1) },
    { 0, "masks", "FILE", "also write label maps, in which n is the frame's n-th object",
      CLI_FILE(&masks_path) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgdetect",
    .summary = "object detection with a trained model: boxes, classes and instance masks",
    .operands = "[IMAGE|FOLDER]...",
    .example = "imgdetect --model gears.safetensors -f tsv photo.jpg",
    .writes = WRITES_IMAGES | WRITES_TABLES,
    .options = options,
};

static void list_objects(struct cli_run *run, const struct detections *found)
{
    struct table_writer *table = sink_table(&run->sink, box_columns);
    for (size_t i = 0; i < found->count; i++) {
        cli_put_image(table, &run->stream);
        table_put_rect(table, found->boxes[i].rect);
        table_put_text(table, detector->labels.items[found->boxes[i].label]);
        table_put_fixed(table, found->boxes[i].score, 6);
    }
}

static struct source *draw_objects(struct source *picture, const struct detections *found)
{
    if (found->masks) {
        struct runs runs =
            runs_of(instance_labels(found, picture->info.width, picture->info.height), NULL, NULL);
        picture = draw_overlay(&runs, picture, OVERLAY_COLORS);
    }
    struct canvas *canvas = canvas_new();
    draw_scored_boxes(canvas, &picture->info, found->boxes, found->count, detector->labels.items);
    return canvas_paint(canvas, drawing_ground(picture, "boxes"));
}

static void process(struct cli_run *run, struct source *picture)
{
    bool draws = !is_table_format(run->sink.format);
    if (draws)
        source_keep(picture);
    struct detections found = detect_objects(detector, picture, &request);
    if (masks_path)
        sink_image(&masks, instance_labels(&found, picture->info.width, picture->info.height));
    side_output_end_frame(&masks);
    if (draws)
        sink_image(&run->sink, draw_objects(picture, &found));
    else
        list_objects(run, &found);
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    if (!model_path)
        fail_usage("give --model MODEL, which imglearn --boxes makes");
    detector = detector_open(model_path);
    if (min_size < least_searchable_size(detector))
        fail_usage("with this model, --min-size must be at least %.0f",
                   ceilf(least_searchable_size(detector)));
    if (cli_given(&min_size)) {
        detector->smallest = (float)min_size;
        detector->smallest_is_fixed = true;
    }
    struct picture_files files = picture_files_list(cli.operands, cli.operand_count, false);
    cli.operands = files.paths.items;
    cli.operand_count = (int)files.paths.count;
    request.masks = masks_path;
    masks = side_output_open("masks", masks_path, FORMAT_DEFAULT);
    int status = cli_each_frame(&cli, process);
    side_output_close(&masks);
    picture_files_finish(&files);
    detector_free(detector);
    return status;
}
