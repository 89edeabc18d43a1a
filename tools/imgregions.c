#include "cli/cli.h"
#include "segment/objects.h"
#include "segment/segment.h"
#include "stream/companion.h"

static const char *const neighbor_names[] = { "8", "4", NULL };

static int neighbors;
static double level = NAN;
static const char *labels_path, *svg_path;
static struct companion photo;
static struct object_settings settings = {
    .neck = 0.85, .pixel_size = 1, .min_area = NAN, .max_area = NAN
};

static const struct cli_option options[] = {
    { 'i', "image", "FILE", "the picture: for mean colours, and to draw on",
      CLI_FILE(&photo.path) },
    { 't', "threshold", "LEVEL", "read a picture, whose objects are brighter than this",
      CLI_LEVEL(&level, -1e30, 1e30) },
    { 0, "split", NULL, "part touching objects at their necks", CLI_FLAG(&settings.split) },
    { 0, "neck", "FRACTION", "a neck is narrower than this much of both sides",
      CLI_LEVEL(&settings.neck, 0.01, 1) },
    { 0, "min-area", "AREA", "leave out smaller objects",
      CLI_REAL(&settings.min_area, 0, INFINITY) },
    { 0, "max-area", "AREA", "leave out larger objects",
      CLI_REAL(&settings.max_area, 0, INFINITY) },
    { 0, "clear-border", NULL, "leave out objects that touch the border",
      CLI_FLAG(&settings.clear_border) },
    { 0, "pixel-size", "LENGTH", "a pixel's side in the units to measure in",
      CLI_REAL(&settings.pixel_size, 1e-30, 1e30) },
    { 0, "neighbors", "N", "which pixels touch", CLI_CHOICE(&neighbors, neighbor_names) },
    { 0, "labels", "FILE", "also write the objects as a label map", CLI_FILE(&labels_path) },
    { 0, "svg", "FILE", "also write their outlines as SVG", CLI_FILE(&svg_path) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgregions",
    .summary = "count and measure the connected components of a mask, or a label map's objects",
    .example = "imgseg -m threshold photo.jpg | imgregions --image photo.jpg -f tsv",
    .writes = WRITES_IMAGES | WRITES_TABLES,
    .options = options,
};

static struct sink main_sink, labels_sink, svg_sink;
static bool writes_main;

static void write_outlines(const struct objects *objects)
{
    if (svg_sink.frame > 0 && svg_sink.out && svg_sink.out->target)
        fail_at(svg_path, 0, "an SVG file holds one frame; number the files, as in out%%04d.svg");
    write_object_outlines(sink_output(&svg_sink), objects, settings.diagonal);
    sink_end_frame(&svg_sink);
}

static void process(struct image_stream *stream, struct source *map)
{
    struct source *picture = companion_frame(&photo, &map->info);
    bool lists = is_table_format(main_sink.format);
    if (!isnan(level))
        map = segment_threshold(&(struct segment_job){ .picture = map, .threshold = level });
    struct objects objects = find_objects(map, &settings);
    if (picture && (lists || svg_path)) {
        if (color_channels(&picture->info) != 1 && color_channels(&picture->info) != 3)
            fail_at(photo.path, 0, "mean colours need a grey or RGB image");
        objects.colors =
            measure_colors(&objects.runs, objects.count, companion_frame(&photo, NULL));
    }
    if (labels_path) {
        struct runs labels = object_labels(&objects);
        sink_image(&labels_sink, runs_image(&labels, KIND_LABELS));
        sink_end_frame(&labels_sink);
    }
    if (svg_path)
        write_outlines(&objects);
    if (lists)
        write_object_rows(&main_sink, &objects, settings.pixel_size, stream_still_name(stream),
                          stream->frame);
    else if (writes_main)
        sink_image(&main_sink, draw_objects(&objects, picture));
    frame_end();
    if (writes_main)
        sink_end_frame(&main_sink);
}

static bool is_dash(const char *path)
{
    return path && strcmp(path, "-") == 0;
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    cli_only_with(&settings.neck, settings.split, "with --split");
    if (settings.min_area > settings.max_area)
        fail_usage("--min-area is above --max-area");
    settings.diagonal = neighbors == 0;
    writes_main =
        cli.output || cli.format != FORMAT_DEFAULT || !(is_dash(labels_path) || is_dash(svg_path));
    main_sink = writes_main ? cli_sink(&cli) : (struct sink){ .format = FORMAT_DEFAULT };
    if (labels_path)
        labels_sink = sink_open(labels_path, FORMAT_DEFAULT);
    if (svg_path)
        svg_sink = sink_open(svg_path, FORMAT_TSV);
    struct image_stream stream = stream_begin(cli.operands, cli.operand_count);
    for (struct source *map; (map = companion_lead(&photo, &stream));)
        process(&stream, map);
    sink_close(&labels_sink);
    sink_close(&svg_sink);
    sink_close(&main_sink);
    return STATUS_DONE;
}
