/* The legend of false_color.h: made-up data goes through the same colouring as the real data. */
#include "color/convert.h"
#include "draw/axes.h"
#include "draw/false_color_bands.h"
#include "draw/tiles.h"
#include "image/samples.h"

#include <stdio.h>

static const struct pen INK = { .color = { 1, 1, 1, 1 }, .width = 1 };
static const float GROUND[4] = { 0, 0, 0, 1 };

/* Lengths are in ems. */
enum { STRIP_HEIGHT = 4, LEAST_WIDTH = 16, MOST_LABELS = 256 };

struct legend {
    struct false_color look;
    struct canvas *canvas;
    int em, width, top;
};

static void write_centered(const struct legend *legend, double x, double y, const char *text)
{
    int width = text_measure(text, legend->em).width;
    x = CLAMP(x - width / 2.0, 0, legend->width - width);
    canvas_text(legend->canvas, (struct spot){ x, y }, text, legend->em, INK);
}

static void put_tick(const struct legend *legend, double x, const char *text)
{
    int em = legend->em, top = legend->top + 2 * em;
    struct pen pen = INK;
    pen.fill = pen.aliased = true;
    canvas_box(legend->canvas, (struct spot){ round(x - em / 24.0), top }, 1 + em / 12.0, em / 3.0,
               pen);
    write_centered(legend, x, top + em / 2.0, text);
}

/* Both ends are named, and round values between them where there is room. */
static void put_ticks(const struct legend *legend, int left, int length)
{
    double low = legend->look.low, high = legend->look.high, span = fabs(high - low);
    int digits = CLAMP(3 + (int)log10(fmax(fabs(low), fabs(high)) / span), 3, 9), widest = 0;
    digits = MAX(digits, MIN((int)log10(fmax(fabs(low), fabs(high))) + 1, 6));
    char text[32];
    for (int end = 0; end < 2; end++) {
        snprintf(text, sizeof text, "%.*g", digits, end ? high : low);
        put_tick(legend, left + end * (length - 1), text);
        widest = MAX(widest, text_measure(text, legend->em).width);
    }
    double room = widest + 2 * legend->em, step = round_step(span * fmax(room / length, 0.1));
    double first = ceil(fmin(low, high) / step);
    for (int i = 0; i <= 10; i++) {
        double value = (first + i) * step + 0.0,
               along = (value - low) / (high - low) * (length - 1);
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (along >= room && along <= length - room)
            put_tick(legend, left + along, text);
    }
}

static struct tile scale_bar(struct legend *legend)
{
    int em = legend->em, length = legend->width - 2 * em;
    struct image_info info = picture_info(length, em + em / 2, 1, DEPTH_FLOAT);
    struct image bar = frame_image(&info);
    double low = legend->look.low, high = legend->look.high;
    for (int y = 0; y < info.height; y++)
        for (int x = 0; x < length; x++)
            ((float *)image_row(&bar, y))[x] = (float)(low + (high - low) * (x + 0.5) / length);
    put_ticks(legend, em, length);
    return (struct tile){ false_color(&legend->look, source_of_image(&bar), ""), em,
                          legend->top + 2 * em - info.height };
}

/* The wheel of flow, or a ball of normals. */
static struct tile disc(struct legend *legend)
{
    bool flow = legend->look.style == SHOW_FLOW;
    int em = legend->em, radius = (STRIP_HEIGHT * em - em / 2) / 2, side = 2 * radius + 1;
    struct image_info info = picture_info(side, side, 3, DEPTH_FLOAT);
    info.channels -= flow;
    struct image disc = frame_image(&info);
    float *out = image_row(&disc, 0), unit = flow ? (float)legend->look.high : 1;
    for (int y = -radius; y <= radius; y++) {
        for (int x = -radius; x <= radius; x++) {
            float u = (float)x / ((float)radius + 0.5F), v = (float)y / ((float)radius + 0.5F);
            float vector[3] = { u, v, -sqrtf(1 - u * u - v * v) };
            for (int c = 0; c < (flow ? 2 : 3); c++)
                *out++ = isnan(vector[2]) ? NAN : unit * vector[c];
        }
    }
    char text[64] = "red right, green up,\nblue facing";
    if (flow)
        snprintf(text, sizeof text, "white is still;\nthe rim is %.4g px", legend->look.high);
    canvas_text(legend->canvas, (struct spot){ side + 1.5 * em, legend->top + 0.8 * em }, text, em,
                INK);
    return (struct tile){ false_color(&legend->look, source_of_image(&disc), ""), em / 2,
                          legend->top + (STRIP_HEIGHT * em - side) / 2 };
}

struct label_list {
    float labels[MOST_LABELS]; /* the least that occur, in order */
    int count;
};

static void note_label(struct label_list *list, float label)
{
    int low = 0, high = list->count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (list->labels[middle] < label)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == MOST_LABELS || (low < list->count && list->labels[low] == label))
        return;
    list->count = MIN(list->count + 1, MOST_LABELS);
    memmove(list->labels + low + 1, list->labels + low, (list->count - 1 - low) * sizeof(float));
    list->labels[low] = label;
}

static void note_labels(void *list, const struct source *data, struct span rows)
{
    float *values = scratch_alloc(data->info.width * sizeof(float));
    for (int y = rows.begin; y < rows.end; y++) {
        samples()->to_gray(values, data->row[y], data->info.width, &data->info, 1);
        for (int x = 0; x < data->info.width; x++)
            if ((!x || values[x] != values[x - 1]) && fabsf(values[x]) >= 1)
                note_label(list, truncf(values[x]));
    }
}

static void swatches(const struct legend *legend, struct source *data)
{
    struct label_list list = { .count = 0 };
    source_keep(data);
    source_drain(data, note_labels, &list);
    int em = legend->em, x = em / 2, line = 0;
    for (int i = 0; i < list.count; i++) {
        char text[48];
        snprintf(text, sizeof text, "%.0f", list.labels[i]);
        int width = caption_measure(text, em).width;
        if (x + width + 2 * em > legend->width && !line++)
            x = em / 2;
        struct spot first = { x, legend->top + em * (line ? 2.2 : 0.5) };
        if (line > 1 || i == MOST_LABELS - 1) {
            canvas_text(legend->canvas, first, "...", em, INK);
            return;
        }
        struct pen pen = INK;
        label_color(list.labels[i], pen.color);
        canvas_caption(legend->canvas, first, text, em, pen);
        x += width + em / 3;
    }
}

struct source *false_color_with_legend(struct false_color *look, struct source *data,
                                       const char *subject)
{
    int em = (int)fminf(13 * drawing_scale(&data->info), fmaxf(13, (float)data->info.width / 40));
    struct legend legend = { .canvas = canvas_new(),
                             .em = em,
                             .width = MAX(data->info.width, LEAST_WIDTH * em),
                             .top = data->info.height };
    struct tile tiles[2] = { { false_color(look, data, subject), 0, 0 } };
    struct coloring coloring = coloring_of(look);
    legend.look = *look;
    legend.look.low = coloring.low;
    legend.look.high = coloring.high;
    struct image_info info = tiles[0].picture->info;
    if (look->style == SHOW_LABELS) {
        swatches(&legend, data);
    } else {
        tiles[1] = look->style < SHOW_FLOW ? scale_bar(&legend) : disc(&legend);
        tiles[1].picture = convert_channels(tiles[1].picture, color_channels(&info), info.alpha);
    }
    info.width = legend.width;
    info.height += STRIP_HEIGHT * em;
    check_image_size(image_name(&info), info.width, info.height, info.channels);
    return canvas_paint(legend.canvas, place_tiles(&info, tiles, tiles[1].picture ? 2 : 1, GROUND));
}
