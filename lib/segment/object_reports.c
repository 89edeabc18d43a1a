/* Objects as a table, as SVG and as a drawing. */
#include "draw/canvas.h"
#include "draw/false_color.h"
#include "image/samples.h"
#include "segment/objects.h"
#include "segment/outlines.h"
#include "segment/overlay.h"

#define SHAPE_COLUMNS                                                                             \
    "image", "label", "x", "y", "area", "perimeter", "box_x", "box_y", "box_width", "box_height", \
        "major", "minor", "angle", "class"

/* Fixed decimals suit pixels; other units may be of any size. */
static void put_length(struct table_writer *table, double pixels, double pixel_size)
{
    if (pixel_size == 1)
        table_put_fixed(table, pixels, 3);
    else
        table_put_real(table, pixels * pixel_size, 7);
}

void write_object_rows(struct sink *sink, const struct objects *objects, double pixel_size,
                       const char *name, long frame)
{
    static const char *const plain[] = { SHAPE_COLUMNS, NULL };
    static const char *const colored[] = { SHAPE_COLUMNS, "mean", "red", "green", "blue", NULL };
    struct table_writer *table = sink_table(sink, objects->colors ? colored : plain);
    for (int32_t i = 1; i <= objects->count; i++) {
        const struct measures *object = &objects->measures[i];
        table_put_image(table, name, frame);
        table_put_integer(table, objects->labels[i]);
        put_length(table, object->x, pixel_size);
        put_length(table, object->y, pixel_size);
        if (pixel_size == 1)
            table_put_integer(table, (int64_t)object->area);
        else
            table_put_real(table, object->area * pixel_size * pixel_size, 10);
        put_length(table, object->perimeter, pixel_size);
        table_put_integer(table, object->left);
        table_put_integer(table, object->top);
        table_put_integer(table, object->right - object->left + 1);
        table_put_integer(table, object->bottom - object->top + 1);
        put_length(table, object->major, pixel_size);
        put_length(table, object->minor, pixel_size);
        table_put_fixed(table, object->angle, 3);
        table_put_integer(table, objects->classes[i]);
        if (!objects->colors)
            continue;
        const double *rgb = objects->colors[i].level;
        table_put_real(table, LUMA_RED * rgb[0] + LUMA_GREEN * rgb[1] + LUMA_BLUE * rgb[2], 6);
        for (int c = 0; c < 3; c++)
            table_put_real(table, rgb[c], 6);
    }
}

struct path {
    char *items;
    size_t count, capacity;
};

static void add_outline(void *context, int32_t label, const struct corner *corners, size_t count)
{
    enum { LONGEST_STEP = 24 };
    struct path *path = (struct path *)context + label;
    LIST_RESERVE(*path, path->count + LONGEST_STEP * count);
    char *at = path->items + path->count;
    at += sprintf(at, "M%d %d", corners->x, corners->y);
    for (size_t i = 1; i < count; i++)
        at += corners[i].y == corners[i - 1].y ? sprintf(at, "H%d", corners[i].x)
                                               : sprintf(at, "V%d", corners[i].y);
    path->count = at + sprintf(at, "Z") - path->items;
}

void write_object_outlines(struct output *out, const struct objects *objects, bool diagonal)
{
    int width = objects->runs.width, height = objects->runs.height;
    struct path *paths = frame_alloc((objects->count + 1) * sizeof *paths);
    trace_outlines(&objects->runs, diagonal, add_outline, paths);
    output_printf(out,
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
                  "viewBox=\"0 0 %d %d\">\n",
                  width, height, width, height);
    for (int32_t i = 1; i <= objects->count; i++) {
        float color[4];
        label_color(objects->labels[i], color);
        for (int c = 0; c < 3 && objects->colors && objects->colors[i].weight > 0; c++)
            color[c] = (float)CLAMP(objects->colors[i].level[c], 0, 1);
        output_printf(out, "<path id=\"object-%d\" fill=\"#%02lx%02lx%02lx\" d=\"%s\"/>\n",
                      objects->labels[i], lrintf(255 * color[0]), lrintf(255 * color[1]),
                      lrintf(255 * color[2]), paths[i].items);
        free(paths[i].items);
    }
    output_printf(out, "</svg>\n");
}

/* The centroid, or if the object lacks that pixel, the middle of its longest run in that row. */
static struct spot spot_inside(const struct objects *objects, int32_t place)
{
    const struct measures *object = &objects->measures[place];
    int y = (int)lrint(object->y), longest = 0;
    const struct run *held = run_at(&objects->runs, (int)lrint(object->x), y);
    struct spot spot = { object->x, object->y };
    for (int x = object->left; x <= object->right && !(held && held->label == place); x++) {
        const struct run *run = run_at(&objects->runs, x, y);
        if (run && run->label == place && run->end - run->begin > longest) {
            longest = run->end - run->begin;
            spot.x = (run->begin + run->end - 1) / 2.0;
        }
        x = run ? run->end - 1 : x;
    }
    return spot;
}

struct source *draw_objects(const struct objects *objects, struct source *picture)
{
    struct runs labels = object_labels(objects);
    struct source *drawing = draw_overlay(&labels, picture, OVERLAY_COLORS);
    struct canvas *canvas = canvas_new();
    for (int32_t i = 1; i <= objects->count; i++) {
        char text[16];
        snprintf(text, sizeof text, "%d", objects->labels[i]);
        int size = (int)CLAMP(objects->measures[i].minor, 9, 14 * drawing_scale(&drawing->info));
        struct text_size box = text_measure(text, size);
        struct spot at = spot_inside(objects, i);
        at.x = rint(fmax(fmin(at.x - box.width / 2.0, labels.width - box.width), 0));
        at.y = rint(fmax(fmin(at.y - box.height / 2.0, labels.height - box.height), 0));
        canvas_text(canvas, (struct spot){ at.x + 1, at.y + 1 }, text, size,
                    (struct pen){ .color = { 0, 0, 0, 1 } });
        canvas_text(canvas, at, text, size, (struct pen){ .color = { 1, 1, 1, 1 } });
    }
    return canvas_paint(canvas, drawing);
}
