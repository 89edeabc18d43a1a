#include "base/first_frame.h"
#include "cli/cli.h"
#include "draw/canvas.h"
#include "draw/sheet.h"
#include "stream/stream_set.h"

#include <sys/resource.h>

enum { USUAL_CELL = 256 };

static struct sheet_layout layout = { .gap = 6, .text_size = 13 };
static struct size cell;
static double background[4] = { 0.125, 0.125, 0.125, 1 };
static bool assemble, paired, full_size, no_labels;
static const char *labels_path, *font;

static const struct cli_option options[] = {
    { 'a', "assemble", NULL, "join tiles edge to edge, unchanged", CLI_FLAG(&assemble) },
    { 'c', "columns", "N", "pictures across", CLI_INTEGER(&layout.columns, 1, MAX_SIDE) },
    { 'r', "rows", "N", "pictures down; with --columns, further ones start a new sheet",
      CLI_INTEGER(&layout.rows, 1, MAX_SIDE) },
    { 'p', "paired", NULL, "read the files side by side, and make a sheet for each frame",
      CLI_FLAG(&paired) },
    { 0, "cell", "WxH", "fit each picture to this (default shrink to 256x256)",
      CLI_SIZE(&cell, MAX_SIDE) },
    { 0, "full-size", NULL, "do not resize the pictures", CLI_FLAG(&full_size) },
    { 'g', "gap", "PIXELS", "between and around the cells", CLI_INTEGER(&layout.gap, 0, MAX_SIDE) },
    { 0, "background", "COLOR", "of the sheet", CLI_COLOR(background) },
    { 0, "labels", "FILE", "one label a line, instead of file names or frame numbers",
      CLI_FILE(&labels_path) },
    { 0, "no-labels", NULL, "leave the labels out", CLI_FLAG(&no_labels) },
    { 0, "font", "FILE", "a TrueType or OpenType font", CLI_FILE(&font) },
    { 0, "font-size", "PIXELS", "the height of an em",
      CLI_INTEGER(&layout.text_size, 1, MAX_TEXT_SIZE) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imgtile",
    .summary = "make a labelled contact sheet or montage, or assemble tiles",
    .example = "imgtile photo.jpg video.ppm -o sheet.png",
    .options = options,
};

static struct input *labels;
static struct thumbnails thumbnails = { .flow = FALSE_COLOR(SHOW_FLOW),
                                        .scalar = FALSE_COLOR(SHOW_SCALAR) };

/* The length of the folder that all the files lie in, which labels have no room for. */
static size_t shared_folder;

static void find_shared_folder(const char *const *paths, int count)
{
    for (int i = 0; i < count; i++) {
        size_t shared = 0, most = i ? shared_folder : strlen(paths[0]);
        for (size_t k = 0; k < most && paths[i][k] == paths[0][k]; k++)
            shared = paths[i][k] == '/' ? k + 1 : shared;
        shared_folder = shared;
    }
}

static char *next_label(const char *name, long frame)
{
    if (assemble || no_labels)
        return NULL;
    if (!labels)
        return name ? xprintf("%s", name + shared_folder) : xprintf("%ld", first_frame() + frame);
    const char *line = input_line(labels);
    if (!line)
        fail_at(labels->name, 0, "it has %ld labels, but there are more pictures", frame);
    return xprintf("%s", line);
}

static struct source *prepare(struct source *frame)
{
    return assemble ? frame : thumbnail(&thumbnails, frame);
}

static void write_sheet(struct sink *sink, const struct sheet_item *items, size_t count)
{
    sink_image(sink, (assemble ? assemble_tiles : contact_sheet)(items, (int)count, &layout));
    frame_end();
    sink_end_frame(sink);
}

/* No picture is held: each band of the sheet draws on the files that it crosses. */
static void tile_side_by_side(const struct cli *cli, struct sink *sink)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
    int count = cli->operand_count;
    struct sheet_item *items = xcalloc(count, sizeof *items);
    for (int i = 0; i < count; i++)
        items[i].label = next_label(cli->operands[i], i);
    for (struct stream_set set = stream_set_begin(cli->operands, count); stream_set_next(&set);) {
        for (int i = 0; i < count; i++)
            items[i].picture = prepare(set.frames[i]);
        write_sheet(sink, items, count);
    }
    for (int i = 0; i < count; i++)
        free(items[i].label);
    free(items);
}

static void tile_in_turn(const struct cli *cli, struct sink *sink)
{
    struct image_stream stream = stream_begin(cli->operands, cli->operand_count);
    LIST(struct image) held = { 0 };
    LIST(struct sheet_item) items = { 0 };
    for (bool more = true; more;) {
        struct source *frame = stream_next(&stream);
        if ((more = frame != NULL)) {
            struct image *image = LIST_ADD(held);
            *image = source_to_image(prepare(frame));
            frame_end();
            bool named = !assemble && !no_labels && !labels;
            LIST_ADD(items)->label =
                next_label(named ? stream_still_name(&stream) : NULL, stream.frame);
        }
        if (more ? held.count != (size_t)layout.columns * layout.rows : !held.count)
            continue;
        for (size_t i = 0; i < held.count; i++)
            items.items[i].picture = source_of_image(&held.items[i]);
        write_sheet(sink, items.items, items.count);
        while (held.count) {
            image_free(&held.items[--held.count]);
            free(items.items[--items.count].label);
        }
    }
    free(held.items);
    free(items.items);
}

static void check_options(const struct cli *cli)
{
    const void *for_sheets[] = { &cell, &full_size, &layout.gap, background, &no_labels };
    const void *for_labels[] = { &labels_path, &font, &layout.text_size };
    for (int i = 0; i < COUNT(for_sheets); i++)
        cli_only_with(for_sheets[i], !assemble, "to contact sheets, not --assemble");
    for (int i = 0; i < COUNT(for_labels); i++)
        cli_only_with(for_labels[i], !assemble && !no_labels, "to contact sheets with labels");
    cli_only_with(&cell, !full_size, "without --full-size");
    cli_only_with(&paired, cli->operand_count > 1, "to two or more files");
    if (assemble && !layout.columns && !layout.rows)
        fail_usage("--assemble needs --columns or --rows");
    int64_t places = (int64_t)layout.columns * layout.rows;
    if (paired && places && places < cli->operand_count)
        fail_usage("%d files do not fit these --columns and --rows", cli->operand_count);
    paired |= assemble && cli->operand_count > 1 && (!places || places == cli->operand_count);
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    check_options(&cli);
    find_shared_folder(cli.operands, cli.operand_count);
    layout.cell_width = cell.width;
    layout.cell_height = cell.height;
    thumbnails.enlarge = cell.width;
    thumbnails.width = cell.width || full_size ? cell.width : USUAL_CELL;
    thumbnails.height = cell.width || full_size ? cell.height : USUAL_CELL;
    for (int c = 0; c < 4; c++)
        layout.background[c] = (float)background[c];
    text_use_font(font);
    if (labels_path)
        input_expect_text(labels = input_open(labels_path), "a list of labels");
    struct sink sink = cli_sink(&cli);
    (paired ? tile_side_by_side : tile_in_turn)(&cli, &sink);
    for (const char *line; labels && (line = input_line(labels));)
        if (*line)
            fail_at(labels->name, 0, "it has more labels than there are pictures");
    if (labels)
        input_close(labels);
    sink_close(&sink);
    return STATUS_DONE;
}
