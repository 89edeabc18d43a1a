#include "draw/canvas.h"

#include "base/fail.h"
#include "color/convert.h"
#include "color/srgb.h"
#include "draw/shapes.h"
#include "image/samples.h"

#include <stdio.h>

static void canvas_free(void *context)
{
    struct canvas *canvas = context;
    free(canvas->shapes.items);
    free(canvas->rows.items);
    free(canvas->segments.items);
}

struct canvas *canvas_new(void)
{
    struct canvas *canvas = frame_alloc(sizeof *canvas);
    frame_defer(canvas_free, canvas);
    return canvas;
}

static void add_shape(struct canvas *canvas, struct shape shape, double top, double bottom)
{
    if (!(shape.pen.color[3] > 0))
        return;
    *LIST_ADD(canvas->shapes) = shape;
    *LIST_ADD(canvas->rows) =
        (struct span){ held_to(top, 0, MAX_SIDE), held_to(bottom + 1, 0, MAX_SIDE) };
}

static void add_segment(struct canvas *canvas, struct spot from, struct spot to)
{
    *LIST_ADD(canvas->segments) = (struct segment){ from, to };
}

/* Makes a shape of the segments from `first` on. */
static void end_path(struct canvas *canvas, size_t first, enum shape_type type, struct pen pen)
{
    size_t count = canvas->segments.count - first;
    double top = INFINITY, bottom = -INFINITY, reach = type == SHAPE_REGION ? 1 : pen.width / 2 + 1;
    for (size_t i = first; i < first + count; i++) {
        struct segment s = canvas->segments.items[i];
        if (!isfinite(s.from.x + s.from.y + s.to.x + s.to.y))
            return;
        top = MIN(top, MIN(s.from.y, s.to.y));
        bottom = MAX(bottom, MAX(s.from.y, s.to.y));
    }
    canvas->most_segments = MAX(canvas->most_segments, count);
    add_shape(canvas, (struct shape){ type, pen, .segments = { first, count } }, top - reach,
              bottom + reach);
}

void canvas_polyline(struct canvas *canvas, const struct spot *spots, size_t count, struct pen pen)
{
    size_t first = canvas->segments.count;
    for (size_t i = count > 1; i < count; i++)
        add_segment(canvas, spots[i ? i - 1 : 0], spots[i]);
    end_path(canvas, first, SHAPE_LINES, pen);
}

void canvas_line(struct canvas *canvas, struct spot from, struct spot to, struct pen pen)
{
    canvas_polyline(canvas, (struct spot[]){ from, to }, 2, pen);
}

void canvas_arrow(struct canvas *canvas, struct spot from, struct spot to, struct pen pen)
{
    size_t first = canvas->segments.count;
    double dx = from.x - to.x, dy = from.y - to.y, length = hypot(dx, dy);
    double head = length > 0 ? MIN(0.4, (4 + 3 * pen.width) / length) : 0;
    add_segment(canvas, from, to);
    for (int side = -1; side <= 1; side += 2)
        add_segment(canvas, to,
                    (struct spot){ to.x + head * (dx + side * dy / 2),
                                   to.y + head * (dy - side * dx / 2) });
    end_path(canvas, first, SHAPE_LINES, pen);
}

void canvas_polygon(struct canvas *canvas, const struct spot *spots, size_t count, struct pen pen)
{
    size_t first = canvas->segments.count;
    for (size_t i = 0; i < count; i++)
        add_segment(canvas, spots[i], spots[i + 1 < count ? i + 1 : 0]);
    end_path(canvas, first, pen.fill ? SHAPE_REGION : SHAPE_LINES, pen);
}

void canvas_circle(struct canvas *canvas, struct spot center, double radius, struct pen pen)
{
    double reach = radius + pen.width / 2 + 1;
    if (radius >= 0 && isfinite(center.x + center.y + radius))
        add_shape(canvas, (struct shape){ SHAPE_CIRCLE, pen, .circle = { center, radius } },
                  center.y - reach, center.y + reach);
}

void canvas_ellipse(struct canvas *canvas, struct spot center, double major, double minor,
                    double angle, struct pen pen)
{
    if (major == minor) {
        canvas_circle(canvas, center, major, pen);
        return;
    }
    /* Chords that stray under 1/40 pixel, from corners set out so as to keep the area. */
    int count = 4 * held_to(ceil(3 * sqrt(MAX(major, minor))), 3, 2048);
    double step = 2 * M_PI / count, grow = sqrt(step / sin(step));
    double c = grow * cos(angle * M_PI / 180), s = grow * sin(angle * M_PI / 180);
    double step_cos = cos(step), step_sin = sin(step), u = 1, v = 0;
    size_t first = canvas->segments.count;
    struct spot start = { center.x + major * c, center.y - major * s }, last = start;
    for (int i = 1; i < count; i++) {
        double turned = u * step_cos - v * step_sin;
        v = u * step_sin + v * step_cos;
        u = turned;
        struct spot next = { center.x + major * u * c - minor * v * s,
                             center.y - major * u * s - minor * v * c };
        add_segment(canvas, last, next);
        last = next;
    }
    add_segment(canvas, last, start);
    end_path(canvas, first, pen.fill ? SHAPE_REGION : SHAPE_CURVE, pen);
}

/* Level edges enclose nothing, so a rectangle is its two upright ones. */
static void add_sides(struct canvas *canvas, double left, double top, double right, double bottom)
{
    add_segment(canvas, (struct spot){ left, top }, (struct spot){ left, bottom });
    add_segment(canvas, (struct spot){ right, bottom }, (struct spot){ right, top });
}

void canvas_box(struct canvas *canvas, struct spot first, double width, double height,
                struct pen pen)
{
    if (!(width > 0 && height > 0))
        return;
    size_t first_segment = canvas->segments.count;
    double left = first.x - 0.5, top = first.y - 0.5, right = left + width, bottom = top + height;
    double inset = pen.aliased ? fmaxf(1, roundf(pen.width)) : pen.width;
    add_sides(canvas, left, top, right, bottom);
    if (!pen.fill && 2 * inset < MIN(width, height))
        add_sides(canvas, right - inset, top + inset, left + inset, bottom - inset);
    end_path(canvas, first_segment, SHAPE_REGION, pen);
}

void canvas_stencil(struct canvas *canvas, struct spot first, int width, int height,
                    const uint8_t *coverage, struct pen pen)
{
    if (!(fabs(first.x) < 2 * MAX_SIDE && fabs(first.y) < 2 * MAX_SIDE))
        return;
    int x = (int)floor(first.x + 0.5), y = (int)floor(first.y + 0.5);
    add_shape(canvas, (struct shape){ SHAPE_STENCIL, pen, .stencil = { x, y, width, coverage } }, y,
              y + height - 1);
}

struct source *canvas_paint(struct canvas *canvas, struct source *picture)
{
    int colors = color_channels(&picture->info);
    if (colors != 1 && colors != 3)
        fail_at(image_name(&picture->info), 0,
                "%s of %d channels is no picture to draw on; imgvis makes one",
                picture->info.kind == KIND_FLOW ? "flow" : "data", colors);
    if (!canvas->shapes.count)
        return picture;
    return source_new(&(struct stage){ .info = picture->info,
                                       .input = picture,
                                       .run = ISA_PICK(paint_band),
                                       .state = canvas,
                                       .costly = canvas->shapes.count > 2000 });
}

struct source *drawing_ground(struct source *picture, const char *subject)
{
    if (picture->info.kind == KIND_LABELS)
        fail_at(image_name(&picture->info), 0,
                "this is a label map, which is no picture to draw on; -f tsv gives the %s",
                subject);
    if (image_depth(&picture->info) == 1)
        picture = convert_depth(picture, UINT8_MAX);
    picture = convert_channels(picture, 3, picture->info.alpha);
    struct image_info info = picture->info;
    info.kind = info.kind == KIND_RADIANCE ? KIND_RADIANCE : KIND_DRAWING;
    snprintf(info.subject, sizeof info.subject, "%s", subject);
    /* Painting nothing is a copy, which carries the tag. */
    return source_new(&(struct stage){
        .info = info, .input = picture, .run = ISA_PICK(paint_band), .state = canvas_new() });
}

void levels_of_color(float levels[4], const float color[4], const struct image_info *info)
{
    for (int c = 0; c < 4; c++)
        levels[c] = c < 3 && info->kind == KIND_RADIANCE ? srgb_decode(color[c]) : color[c];
    if (color_channels(info) == 3)
        return;
    /* In this form a grey keeps its level exactly. */
    levels[0] =
        levels[1] + LUMA_RED * (levels[0] - levels[1]) + LUMA_BLUE * (levels[2] - levels[1]);
    levels[1] = color[3];
}

float drawing_scale(const struct image_info *info)
{
    return fmaxf(1, sqrtf((float)info->width * (float)info->height) / 1000);
}

struct pen marking_pen(const struct image_info *info)
{
    return (struct pen){ .color = { 0.2F, 1, 0.3F, 1 }, .width = 1.4F * drawing_scale(info) };
}

struct pen rim_pen(struct pen pen)
{
    return (struct pen){ .color = { 0, 0, 0, 0.7F * pen.color[3] },
                         .width = pen.width + MAX(pen.width, 1.4F),
                         .aliased = pen.aliased };
}
