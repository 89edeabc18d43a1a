#include "base/path.h"
#include "cli/cli.h"
#include "draw/canvas.h"
#include "draw/false_color.h"
#include "feature/locate.h"
#include "io/box_set.h"
#include "stream/picture_files.h"

#include <unistd.h>

static struct locate_settings settings = { .min_score = 0.25 };
static int max_count = -1;
static LIST(const char *) object_options;

static void note_object(const char *text)
{
    *LIST_ADD(object_options) = text;
}

static const struct cli_option options[] = {
    { 0, "object", "[LABEL=]FILE", "an object, instead of the first operand; may be repeated",
      CLI_CALL(note_object) },
    { 0, "min-score", "SCORE", "the least share of an object's detail that must be seen",
      CLI_LEVEL(&settings.min_score, 0.01, 1) },
    { 'n', "max", "N", "the most objects in a frame (default all)",
      CLI_INTEGER(&max_count, 1, MAX_MESH_ELEMENTS) },
    { 0 }
};

static const struct cli_tool tool = {
    .name = "imglocate",
    .summary = "find known objects in a scene from their pictures, at any size, turn and slant",
    .example = "imgwarp --rotate 30 photo.jpg | imglocate photo.jpg -f tsv",
    .operands = "OBJECT [IMAGE]...",
    .writes = WRITES_IMAGES | WRITES_TABLES,
    .options = options,
};

static struct known_objects objects;
static size_t total_found;

/* Each frame of the file is a view of the one object. */
static void add_file(const char *path, const char *label)
{
    const char *name = last_name(path), *end = stem_end(name);
    char *stem = xstrndup(name, end > name ? (size_t)(end - name) : strlen(name));
    struct image_stream stream = stream_begin(&path, 1);
    for (struct source *picture; (picture = stream_next(&stream)); frame_end())
        known_objects_add(&objects, picture,
                          label                                     ? label
                          : stream.in->size >= 0 && stream.in->path ? stem
                                                                    : "object");
    free(stem);
}

/* A subfolder holds views of one object. */
static void add_path(const char *path, const char *label)
{
    struct picture_files files = picture_files_list(&path, 1, false);
    for (size_t i = 0; i < files.paths.count; i++) {
        const char *file = files.paths.items[i], *below = file + strlen(path);
        bool in_subfolder = strchr(below + strspn(below, "/"), '/');
        add_file(file, !label && in_subfolder ? files.folders.items[i] : label);
    }
    picture_files_finish(&files);
}

static void add_object(const char *text)
{
    const char *equals = access(text, F_OK) == 0 ? NULL : strchr(text, '=');
    char *label = equals && equals > text ? xstrndup(text, (size_t)(equals - text)) : NULL;
    add_path(label ? equals + 1 : text, label);
    free(label);
}

static void list_sightings(struct cli_run *run, struct sightings found)
{
    static const char *const columns[] = { "image", "x",       "y",  "width", "height", "label",
                                           "score", "matches", "x1", "y1",    "x2",     "y2",
                                           "x3",    "y3",      "x4", "y4",    NULL };
    struct table_writer *table = sink_table(&run->sink, columns);
    for (const struct sighting *at = found.items; at < found.items + found.count; at++) {
        cli_put_image(table, &run->stream);
        table_put_rect(table, at->box);
        table_put_text(table, at->label);
        table_put_fixed(table, at->score, 3);
        table_put_integer(table, at->matches);
        for (int i = 0; i < 8; i++)
            table_put_fixed(table, at->corners[i / 2][i % 2], 2);
    }
}

static struct source *draw_sightings(struct source *scene, struct sightings found)
{
    struct canvas *canvas = canvas_new();
    int size = (int)(13 * drawing_scale(&scene->info));
    for (int captions = 0; captions < 2; captions++)
        for (const struct sighting *at = found.items; at < found.items + found.count; at++) {
            struct pen pen = marking_pen(&scene->info);
            if (objects.list.count > 1)
                label_color(at->kind + 1, pen.color);
            struct spot corners[4], top = { 0, INFINITY };
            for (int i = 0; i < 4; i++) {
                corners[i] = (struct spot){ at->corners[i][0], at->corners[i][1] };
                top = corners[i].y < top.y - 2 ? corners[i] : top;
            }
            if (!captions) {
                canvas_polygon(canvas, corners, 4, rim_pen(pen));
                canvas_polygon(canvas, corners, 4, pen);
                continue;
            }
            char *text = xprintf("%s %.2f", at->label, at->score);
            struct text_size extent = caption_measure(text, size);
            top.x = fmax(fmin(round(top.x), scene->info.width - extent.width), 0);
            top.y = fmax(round(top.y) - extent.height, 0);
            canvas_caption(canvas, top, text, size, pen);
            free(text);
        }
    return canvas_paint(canvas, drawing_ground(scene, "objects"));
}

static void search_frame(struct cli_run *run, struct source *scene)
{
    struct sightings found = locate_objects(&objects, scene, &settings);
    found.count = max_count > 0 ? MIN(found.count, max_count) : found.count;
    total_found += found.count;
    if (is_table_format(run->sink.format))
        list_sightings(run, found);
    else
        sink_image(&run->sink, draw_sightings(scene, found));
}

int main(int argc, char **argv)
{
    struct cli cli = cli_parse(&tool, argc, argv);
    settings.seed = cli.seed;
    if (!object_options.count) {
        if (!cli.operand_count--)
            fail_usage("give a picture of the OBJECT to find, or a folder of such");
        note_object(*cli.operands++);
    }
    for (size_t i = 0; i < object_options.count; i++) {
        if (strcmp(object_options.items[i], "-") == 0 && !cli.operand_count)
            fail_usage("the object and the scene cannot both be standard input");
        add_object(object_options.items[i]);
    }
    cli_each_frame(&cli, search_frame);
    known_objects_free(&objects);
    if (!total_found)
        fail_no_answer("no object is found");
    return STATUS_DONE;
}
