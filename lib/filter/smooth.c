/* The blurs that work on a window of rows. The Gaussian is in gaussian.c. */
#include "filter/smooth.h"

#include "filter/mixing.h"
#include "filter/smooth_bands.h"

#include <math.h>

struct sliding {
    band_fn *run;
    struct window window;
    /* Each band starts its sums afresh, so bands grow with the window to bound that cost. */
    int band_rows;
    int extra_passes;
};

static struct source *slide(struct source *in, int depth, const void *context)
{
    const struct sliding *sliding = context;
    for (int left = sliding->extra_passes; left >= 0; left--)
        in = source_new(
            &(struct stage){ .info = with_depth(in->info, left ? DEPTH_FLOAT : depth),
                             .input = in,
                             .run = sliding->run,
                             .state = FRAME_COPY(sliding->window),
                             .margin = sliding->window.radius,
                             .band_rows = round_up(sliding->band_rows, MAX_LANES),
                             .costly = !sliding->band_rows && sliding->window.radius > 2 });
    return in;
}

struct source *smooth_box(struct source *in, int radius, int repeats, enum edge edge)
{
    struct sliding box = {
        ISA_PICK(box_band), { .radius = radius, .edge = edge }, MAX(32, radius), repeats - 1
    };
    return mix(in, MIX_STORED, slide, &box);
}

struct source *smooth_deriche(struct source *in, double sigma, enum edge edge)
{
    /* Beyond 7 sigma lies 1e-5 of the response, so the recursion may start there. */
    struct window window = { .radius = (int)ceil(7 * sigma), .edge = edge, .sigma = sigma };
    struct sliding deriche = { ISA_PICK(deriche_band), window, MAX(32, 2 * window.radius), 0 };
    return mix(in, MIX_STORED, slide, &deriche);
}

struct source *smooth_median(struct source *in, int radius, enum edge edge)
{
    enum sample_type type = in->info.alpha ? SAMPLE_FLOAT : in->info.type;
    int widest_counted = type == SAMPLE_U8 ? 14 : type == SAMPLE_U16 ? 5 : 0;
    struct sliding median = { .run = radius <= 2                ? ISA_PICK(median_network_band)
                                     : radius <= widest_counted ? ISA_PICK(median_count_band)
                                                                : median_histogram_band,
                              .window = { .radius = radius, .edge = edge } };
    if (radius == 0)
        return in;
    if (!in->info.alpha) /* a median picks a value, so labels and masks keep their kind */
        return slide(in, image_depth(&in->info), &median);
    return mix(in, MIX_KEEPS_NAN, slide, &median);
}

struct source *smooth_bilateral(struct source *in, double sigma, double range_sigma, int radius,
                                enum edge edge)
{
    struct sliding bilateral = { .run = ISA_PICK(bilateral_band),
                                 .window = { radius, edge, sigma, range_sigma } };
    return mix(in, MIX_KEEPS_NAN, slide, &bilateral);
}
