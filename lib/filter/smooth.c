/* The blurs that work on a window of rows. The Gaussian is in gaussian.c. */
#include "filter/smooth.h"

#include "color/convert.h"
#include "filter/mixing.h"
#include "filter/smooth_bands.h"

#include <math.h>

/* Each band starts its sums afresh, so bands grow with the window to keep that cost in bounds. */
static struct source *slide(struct source *in, band_fn *run, struct window window, int band_rows,
                            int depth)
{
    return source_new(&(struct stage){ .info = with_depth(in->info, depth),
                                       .input = in,
                                       .run = run,
                                       .state = FRAME_COPY(window),
                                       .margin = window.radius,
                                       .band_rows = round_up(band_rows, MAX_LANES),
                                       .costly = !band_rows && window.radius > 2 });
}

struct source *smooth_box(struct source *in, int radius, int repeats, enum edge edge)
{
    struct mixing mixing = mix_begin(in, MIX_STORED);
    struct source *image = mixing.input;
    for (int left = repeats; left > 0; left--)
        image = slide(image, ISA_PICK(box_band), (struct window){ .radius = radius, .edge = edge },
                      MAX(32, radius), left > 1 ? DEPTH_FLOAT : mixing.depth);
    return mix_end(&mixing, image);
}

struct source *smooth_deriche(struct source *in, double sigma, enum edge edge)
{
    /* Beyond 7 sigma lies 1e-5 of the response, so the recursion may start there. */
    struct window window = { .radius = (int)ceil(7 * sigma), .edge = edge, .sigma = sigma };
    struct mixing mixing = mix_begin(in, MIX_STORED);
    return mix_end(&mixing, slide(mixing.input, ISA_PICK(deriche_band), window,
                                  MAX(32, 2 * window.radius), mixing.depth));
}

struct source *smooth_median(struct source *in, int radius, enum edge edge)
{
    struct window window = { .radius = radius, .edge = edge };
    band_fn *run = radius <= 2 ? ISA_PICK(median_network_band) : median_histogram_band;
    if (radius == 0)
        return in;
    if (!in->info.alpha) /* a median picks a value, so labels and masks keep their kind */
        return slide(in, run, window, 0, image_depth(&in->info));
    struct mixing mixing = mix_begin(in, MIX_KEEPS_NAN);
    return mix_end(&mixing, slide(mixing.input, run, window, 0, mixing.depth));
}

struct source *smooth_bilateral(struct source *in, double sigma, double range_sigma, int radius,
                                enum edge edge)
{
    struct window window = { radius, edge, sigma, range_sigma };
    struct mixing mixing = mix_begin(in, MIX_KEEPS_NAN);
    return mix_end(&mixing, slide(mixing.input, ISA_PICK(bilateral_band), window, 0, mixing.depth));
}
