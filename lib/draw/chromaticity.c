#include "draw/chromaticity.h"

#include "color/observer.h"
#include "color/srgb.h"
#include "draw/axes.h"
#include "math/matrix3.h"

#include <stdatomic.h>
#include <stdio.h>

/* Beyond these the chromaticity hardly changes. */
enum { VIOLET_END = 380, RED_END = 700, LOCUS_POINTS = RED_END - VIOLET_END + 1 };

static struct spot spot_of_xyz(const struct axes *axes, double x, double y, double z)
{
    return axes_spot(axes, x / (x + y + z), y / (x + y + z));
}

/* Each chromaticity at its brightest in sRGB, after adding the white that brings it in gamut. */
static void paint_row(uint8_t *pixels, const struct axes *axes, int y, int left, int right)
{
    double to_rgb[3][3];
    primaries_from_xyz(to_rgb, &standard_primaries[PRIMARIES_SRGB]);
    struct spot origin = axes_spot(axes, 0, 0), unit = axes_spot(axes, 1, 1);
    struct image_info info = picture_info(right - left, 1, 3, UINT8_MAX);
    float *light = xcalloc(row_samples(&info) + MAX_LANES, sizeof(float));
    for (int x = left; x < right; x++) {
        double xyz[3] = { (x - origin.x) / (unit.x - origin.x),
                          (y - origin.y) / (unit.y - origin.y) };
        double rgb[3];
        xyz[2] = 1 - xyz[0] - xyz[1];
        apply3x3(rgb, to_rgb, xyz);
        double white = -MIN(MIN(rgb[0], rgb[1]), MIN(rgb[2], 0));
        double brightest = MAX(MAX(rgb[0], rgb[1]), rgb[2]) + white;
        for (int c = 0; c < 3; c++)
            light[3 * (x - left) + c] = (float)((rgb[c] + white) / brightest);
    }
    srgb_store_light(pixels + 3 * left, light, info.width, &info);
    free(light);
}

/* The outline is convex, so a row is inside it between its outermost crossings. */
static void paint_visible(const struct image *paper, const struct axes *axes,
                          const struct spot *locus)
{
    for (int y = axes->top; y <= axes->bottom; y++) {
        double left = INFINITY, right = -INFINITY;
        for (int i = 0; i < LOCUS_POINTS; i++) {
            struct spot a = locus[i], b = locus[(i + 1) % LOCUS_POINTS];
            if ((a.y <= y) == (b.y <= y))
                continue;
            double x = a.x + (y - a.y) / (b.y - a.y) * (b.x - a.x);
            left = MIN(left, x);
            right = MAX(right, x);
        }
        if (left < right)
            paint_row(image_row(paper, y), axes, y, (int)ceil(left), (int)ceil(right));
    }
}

struct scatter {
    const struct axes *axes;
    int width;
    _Atomic uint8_t *coverage;
};

static void scatter_band(const struct source *self, struct span rows)
{
    const struct scatter *scatter = self->state;
    const struct image_info *info = &self->input->info;
    const struct axes axes = *scatter->axes;
    struct spot origin = axes_spot(&axes, 0, 0), unit = axes_spot(&axes, 1, 1);
    for (int y = rows.begin; y < rows.end; y++) {
        const float *xyz = (const float *)self->input->row[y];
        for (int x = 0; x < info->width; x++, xyz += info->channels) {
            double share = 1.0 / (xyz[0] + xyz[1] + xyz[2]);
            double across = origin.x + 0.5 + xyz[0] * share * (unit.x - origin.x);
            double down = origin.y + 0.5 + xyz[1] * share * (unit.y - origin.y);
            if (!(across >= axes.left && across < axes.right && down >= axes.top &&
                  down < axes.bottom) ||
                (info->alpha && xyz[3] <= 0))
                continue;
            _Atomic uint8_t *at =
                &scatter->coverage[(size_t)down * scatter->width + (size_t)across];
            if (!atomic_load_explicit(at, memory_order_relaxed))
                atomic_store_explicit(at, UINT8_MAX, memory_order_relaxed);
        }
    }
}

static void draw_colors(struct canvas *canvas, const struct axes *axes,
                        const struct chromaticity_diagram *diagram)
{
    struct pen pen = plot_pen(axes, 0, 0, 0);
    if (diagram->names) {
        source_load(diagram->colors);
        const float *xyz = (const float *)diagram->colors->row[0];
        for (int i = 0; i < diagram->colors->info.width; i++, xyz += 3) {
            struct spot at = spot_of_xyz(axes, xyz[0], xyz[1], xyz[2]);
            canvas_circle(canvas, at, axes->text / 4.0, pen);
            at.x += axes->text / 2.0;
            draw_plot_text(canvas, axes, at, (struct spot){ 0, 0.5 }, diagram->names[i], pen);
        }
        return;
    }
    void *coverage = frame_alloc((size_t)diagram->width * diagram->height);
    source_scan((struct stage){ .input = diagram->colors,
                                .run = scatter_band,
                                .state = &(struct scatter){ axes, diagram->width, coverage } });
    pen.color[3] = 0.7F;
    canvas_stencil(canvas, (struct spot){ 0, 0 }, diagram->width, diagram->height, coverage, pen);
}

static void number_locus(struct canvas *canvas, const struct axes *axes, const struct spot *locus)
{
    static const int wavelengths[] = { 460, 480, 490, 500, 510, 520, 540, 560, 580, 600, 620, 700 };
    for (int i = 0; i < COUNT(wavelengths); i++) {
        int index = wavelengths[i] - VIOLET_END;
        struct spot at = locus[index], before = locus[index - 8];
        struct spot after = locus[MIN(index + 8, LOCUS_POINTS - 1)];
        double length = hypot(after.x - before.x, after.y - before.y);
        struct spot out = { (after.y - before.y) / length, (before.x - after.x) / length };
        if (at.x - axes->left < 3 * axes->text) /* no room outside */
            out = (struct spot){ -out.x, -out.y };
        struct spot end = { at.x + out.x * axes->text / 2, at.y + out.y * axes->text / 2 };
        char text[16];
        snprintf(text, sizeof text, "%d", wavelengths[i]);
        canvas_line(canvas, at, end, plot_pen(axes, 0, 0, 0));
        draw_plot_text(canvas, axes, end, (struct spot){ 0.5 - 0.65 * out.x, 0.5 - 0.65 * out.y },
                       text, plot_pen(axes, 0, 0, 0));
    }
}

struct source *draw_chromaticity(const struct chromaticity_diagram *diagram)
{
    struct axes axes = { .high = { 0.8, 0.9 } };
    axes_fit(&axes, diagram->width, diagram->height);
    struct spot locus[LOCUS_POINTS];
    for (int i = 0; i < LOCUS_POINTS; i++) {
        double xyz[3];
        observer_at(xyz, VIOLET_END + i);
        locus[i] = spot_of_xyz(&axes, xyz[0], xyz[1], xyz[2]);
    }
    struct image paper = plot_paper(diagram->width, diagram->height, "chromaticity");
    paint_visible(&paper, &axes, locus);

    struct canvas *canvas = canvas_new();
    draw_axes(canvas, &axes);
    canvas_polygon(canvas, locus, LOCUS_POINTS, plot_pen(&axes, 0, 0, 0));
    number_locus(canvas, &axes, locus);
    if (diagram->colors)
        draw_colors(canvas, &axes, diagram);
    for (int i = 0; i < diagram->gamut_count; i++) {
        struct spot corners[4];
        for (int c = 0; c < 4; c++)
            corners[c] = axes_spot(&axes, diagram->gamuts[i].xy[c][0], diagram->gamuts[i].xy[c][1]);
        float shade = i ? 0.45F : 0;
        canvas_polygon(canvas, corners, 3, plot_pen(&axes, shade, shade, shade));
        canvas_circle(canvas, corners[3], axes.text / 6.0, plot_pen(&axes, shade, shade, shade));
    }
    return canvas_paint(canvas, source_of_image(&paper));
}
