#include "draw/histogram_plot.h"

#include "draw/axes.h"

#include <math.h>

static struct pen series_pen(const struct axes *axes, int index, int count, bool rgb)
{
    static const float colors[][3] = { { 0.85F, 0.1F, 0.1F }, { 0.1F, 0.6F, 0.1F },
                                       { 0.1F, 0.3F, 0.9F },  { 0.3F, 0.3F, 0.3F },
                                       { 0.9F, 0.55F, 0 },    { 0, 0.6F, 0.65F },
                                       { 0.65F, 0.2F, 0.7F } };
    const float *color = colors[(count == 1 ? 3 : rgb ? index : index + 3) % COUNT(colors)];
    return plot_pen(axes, color[0], color[1], color[2]);
}

/* Where bins are narrower than pixels, a step shows the fullest of them. */
static void draw_steps(struct canvas *canvas, const struct axes *axes,
                       const struct histogram *histogram, struct pen pen)
{
    int bins = histogram->bins, steps = MIN(bins, axes->right - axes->left), count = 0;
    struct spot *spots = frame_alloc((2 * steps + 2) * sizeof *spots);
    spots[count++] = (struct spot){ axes->left, axes->bottom };
    for (int64_t step = 0; step < steps; step++) {
        double most = 0;
        for (int64_t bin = step * bins / steps; bin < (step + 1) * bins / steps; bin++)
            most = MAX(most, (double)histogram->counts[bin]);
        double y =
            axes_spot(axes, 0, MIN(axes->logarithmic ? log10(1 + most) : most, axes->high.y)).y;
        for (int side = 0; side < 2; side++)
            spots[count++] = (struct spot){
                axes->left + (double)(step + side) * (axes->right - axes->left) / steps, y
            };
    }
    spots[count++] = (struct spot){ axes->right, axes->bottom };
    struct pen wash = pen;
    wash.fill = true;
    wash.color[3] = 0.2F;
    canvas_polygon(canvas, spots, count, wash);
    canvas_polyline(canvas, spots, count, pen);
}

struct source *plot_histograms(const struct histogram *histograms, int count,
                               struct histogram_plot *plot)
{
    double most = 0;
    for (int i = 0; i < count; i++)
        for (int bin = 0; bin < histograms[i].bins; bin++)
            most = MAX(most, (double)histograms[i].counts[bin]);
    plot->peak = plot->peak > 0 ? plot->peak : 1.1 * most;
    double top = MAX(plot->peak, 1), low = histograms->low, high = histograms->high;
    double margin = histograms->whole ? 0.5 : high > low ? 0 : MAX(fabs(low), 1) / 2;
    struct axes axes = { .low = { (low - margin) / plot->unit, 0 },
                         .high = { (high + margin) / plot->unit,
                                   plot->logarithmic ? log10(1 + top) : top },
                         .logarithmic = plot->logarithmic };
    axes_fit(&axes, plot->width, plot->height);
    struct canvas *canvas = canvas_new();
    draw_axes(canvas, &axes);
    for (int i = 0; i < count; i++)
        draw_steps(canvas, &axes, &histograms[i], series_pen(&axes, i, count, plot->rgb));
    struct image paper = plot_paper(plot->width, plot->height, "a histogram");
    return canvas_paint(canvas, source_of_image(&paper));
}
