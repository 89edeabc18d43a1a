#include "draw/sheet.h"

#include "base/fail.h"
#include "color/convert.h"
#include "draw/canvas.h"
#include "draw/tiles.h"
#include "filter/resize.h"

/* The least that holds every item. */
static struct image_info common_info(const struct sheet_item *items, int count)
{
    struct image_info info = items[0].picture->info;
    bool all_light = info.kind == KIND_RADIANCE;
    for (int i = 1; i < count; i++)
        all_light &= items[i].picture->info.kind == KIND_RADIANCE;
    int colors = 1, depth = 1;
    for (int i = 0; i < count; i++) {
        const struct image_info *other = &items[i].picture->info;
        bool encoded = other->kind == KIND_RADIANCE && !all_light;
        int own = encoded ? UINT8_MAX : image_depth(other);
        if (depth == DEPTH_FLOAT || own == DEPTH_FLOAT)
            depth = DEPTH_FLOAT;
        else if (depth % own)
            depth = own % depth ? UINT16_MAX : own;
        colors = MAX(colors, color_channels(other));
        info.alpha |= other->alpha;
        info.bitmap &= other->bitmap;
        if (other->kind != info.kind || strcmp(other->subject, info.subject) != 0)
            info.kind = KIND_PICTURE;
    }
    info.channels = colors + info.alpha;
    return with_depth(info, depth);
}

static struct source *conform(struct source *picture, const struct image_info *info)
{
    if (picture->info.kind == KIND_RADIANCE && info->kind != KIND_RADIANCE)
        picture = convert_depth(picture, info->type == SAMPLE_FLOAT ? UINT16_MAX : info->maxval);
    picture = convert_depth(picture, image_depth(info));
    return convert_channels(picture, color_channels(info), info->alpha);
}

static void check_tile(const struct sheet_item *items, int index, int columns)
{
    const struct image_info *info = &items[index].picture->info, *first = &items[0].picture->info;
    int height = items[index - index % columns].picture->info.height;
    int width = items[index % columns].picture->info.width;
    if (info->width != width || info->height != height)
        fail_at(image_name(info), 0,
                "tile %d, in row %d and column %d, is %dx%d where %dx%d would fit", index,
                index / columns, index % columns, info->width, info->height, width, height);
    if ((info->kind == KIND_LABELS) != (first->kind == KIND_LABELS))
        fail_at(image_name(info), 0, "tile %d: label maps do not mix with other images", index);
    int colors = color_channels(info), first_colors = color_channels(first);
    if (colors != first_colors && colors * first_colors != 3)
        fail_at(image_name(info), 0, "tile %d has %d channels but the first has %d", index, colors,
                first_colors);
}

struct source *assemble_tiles(const struct sheet_item *items, int count,
                              const struct sheet_layout *layout)
{
    int columns = layout->columns ? layout->columns : divide_up(count, layout->rows);
    int rows = layout->rows ? layout->rows : divide_up(count, columns);
    if ((int64_t)columns * rows != count)
        fail("%d tiles do not fill a grid of %d columns and %d rows", count, columns, rows);
    int64_t width = 0, height = 0;
    for (int i = 0; i < count; i++) {
        check_tile(items, i, columns);
        width += i < columns ? items[i].picture->info.width : 0;
        height += i % columns ? 0 : items[i].picture->info.height;
    }
    struct image_info info = common_info(items, count);
    check_image_size("the result", width, height, info.channels);
    info.width = (int)width;
    info.height = (int)height;
    struct tile *tiles = frame_alloc(count * sizeof *tiles);
    for (int i = 0; i < count; i++) {
        tiles[i].picture = conform(items[i].picture, &info);
        if (i % columns)
            tiles[i].x = tiles[i - 1].x + tiles[i - 1].picture->info.width;
        if (i >= columns)
            tiles[i].y = tiles[i - columns].y + tiles[i - columns].picture->info.height;
    }
    return place_tiles(&info, tiles, count, layout->background);
}

/* On one line. The ends of a name tell most, so it is the middle that gives way. */
static char *shortened(const char *label, int width, int size)
{
    int length = (int)strlen(label);
    for (int keep = MIN(length, 4 * width);; keep -= 1 + keep / 64) {
        int head = keep / 3, tail = length - (keep - head);
        while (keep < length && head && (label[head] & 0xC0) == 0x80)
            head--;
        while (keep < length && (label[tail] & 0xC0) == 0x80)
            tail++;
        char *text = xprintf("%.*s%s%s", head, label, keep < length ? "\u2026" : "", label + tail);
        for (char *at = text; (at = strchr(at, '\n'));)
            *at = ' ';
        if (!keep || text_measure(text, size).width <= width)
            return text;
        free(text);
    }
}

struct cell {
    int width, height, label_height;
};

static struct cell measure_cell(const struct sheet_item *items, int count,
                                const struct sheet_layout *layout)
{
    enum { EMS_WORTH_WIDENING_FOR = 12 };
    struct cell cell = { layout->cell_width, layout->cell_height, 0 };
    int size = layout->text_size;
    for (int i = 0; i < count; i++) {
        cell.width = MAX(cell.width, items[i].picture->info.width);
        cell.height = MAX(cell.height, items[i].picture->info.height);
        if (!items[i].label)
            continue;
        cell.label_height = text_measure("", size).height + size / 4;
        int wanted = MIN(text_measure(items[i].label, size).width, EMS_WORTH_WIDENING_FOR * size);
        cell.width = MAX(cell.width, layout->cell_width ? 0 : wanted);
    }
    return cell;
}

static struct image_info sheet_info(const struct sheet_item *items, int count,
                                    const float background[4])
{
    struct image_info info = common_info(items, count);
    bool gray = color_channels(&info) == 1 && background[0] == background[1] &&
                background[1] == background[2];
    info.alpha |= background[3] < 1;
    info.channels = (gray ? 1 : 3) + info.alpha;
    if (info.kind == KIND_MASK || info.kind == KIND_DATA)
        info.kind = KIND_PICTURE;
    return info.type == SAMPLE_U8 ? with_depth(info, UINT8_MAX) : info;
}

struct source *contact_sheet(const struct sheet_item *items, int count,
                             const struct sheet_layout *layout)
{
    struct cell cell = measure_cell(items, count, layout);
    int gap = layout->gap, columns = layout->columns;
    int64_t across = cell.width + gap, down = cell.height + cell.label_height + gap;
    if (!columns && layout->rows)
        columns = divide_up(count, layout->rows);
    if (!columns) { /* a little wider than high, with the rows as full as can be */
        int rows = (int)lround(sqrt(0.7 * count * (double)across / (double)down));
        columns = divide_up(count, CLAMP(rows, 1, count));
    }
    int rows = layout->rows ? layout->rows : divide_up(count, columns);
    struct image_info info = sheet_info(items, count, layout->background);
    check_image_size("the sheet", columns * across + gap, rows * down + gap, info.channels);
    info.width = (int)(columns * across + gap);
    info.height = (int)(rows * down + gap);

    struct canvas *canvas = canvas_new();
    struct pen ground = { .width = 1 };
    memcpy(ground.color, layout->background, sizeof ground.color);
    struct tile *tiles = frame_alloc(count * sizeof *tiles);
    for (int i = 0; i < count; i++) {
        const struct image_info *own = &items[i].picture->info;
        int left = (int)(i % columns * across + gap), top = (int)(i / columns * down + gap);
        tiles[i] =
            (struct tile){ conform(items[i].picture, &info), left + (cell.width - own->width) / 2,
                           top + (cell.height - own->height) / 2 };
        if (!items[i].label)
            continue;
        int size = layout->text_size;
        char *text = shortened(items[i].label, cell.width, size);
        left += (cell.width - text_measure(text, size).width) / 2;
        top += cell.height + size / 4;
        canvas_text(canvas, (struct spot){ left, top }, text, size, contrasting_pen(ground));
        free(text);
    }
    return canvas_paint(canvas, place_tiles(&info, tiles, count, layout->background));
}

static bool needs_scale(struct source *frame, struct false_color *shared)
{
    struct false_color own = FALSE_COLOR(SHOW_SCALAR);
    false_color_guess(&own, frame);
    bool outside = own.style == SHOW_SIGNED || own.low < -0.25 || own.high > 1.25;
    if (outside && isnan(shared->high))
        *shared = own;
    return outside;
}

struct source *thumbnail(struct thumbnails *thumbnails, struct source *frame)
{
    const struct image_info *info = &frame->info;
    int width = thumbnails->width, height = thumbnails->height;
    int colors = color_channels(info);
    if (info->kind == KIND_FLOW)
        frame = false_color(&thumbnails->flow, frame, "flow");
    else if (info->kind != KIND_LABELS && info->type == SAMPLE_FLOAT && colors == 1 &&
             needs_scale(frame, &thumbnails->scalar))
        frame = false_color(&thumbnails->scalar, frame, "data");
    else if (info->kind == KIND_LABELS)
        frame = false_color(&(struct false_color)FALSE_COLOR(SHOW_LABELS), frame, "labels");
    else if (colors != 1 && colors != 3)
        fail_at(image_name(info), 0, "data of %d channels is no picture; imgvis makes one", colors);
    if (info->kind == KIND_MASK) { /* as a picture, its thin lines fade instead of vanishing */
        struct image_info picture = *info;
        picture.kind = KIND_PICTURE;
        frame = place_tiles(&picture, &(struct tile){ frame, 0, 0 }, 1, (float[4]){ 0 });
    }
    double scale = fmin((double)width / info->width, (double)height / info->height);
    if (!width || scale == 1 || (scale > 1 && !thumbnails->enlarge))
        return frame;
    return resize(frame, MAX((int)lround(scale * info->width), 1),
                  MAX((int)lround(scale * info->height), 1),
                  scale < 0.5 ? FILTER_AREA : FILTER_CATMULL_ROM, false);
}
