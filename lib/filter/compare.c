/* SSIM is that of Wang, Bovik, Sheikh and Simoncelli (2004): an 11x11 Gaussian window of sigma
 * 1.5, averaged over channels and over the windows that lie inside the image. */
#include "filter/compare.h"

#include "base/fail.h"
#include "color/convert.h"
#include "filter/compare_bands.h"

#include <math.h>

static const double SSIM_SIGMA = 1.5;

static void widen_range(void *context, const struct source *source, struct span rows)
{
    float *range = context, low = range[0], high = range[1];
    for (int y = rows.begin; y < rows.end; y++) {
        for (size_t i = 0; i < row_samples(&source->info); i++) {
            float value = ((const float *)source->row[y])[i];
            low = value < low ? value : low;
            high = value > high ? value : high;
        }
    }
    range[0] = low;
    range[1] = high;
}

static struct source *as_floats_like(struct source *image, const struct image_info *other)
{
    int colors = MAX(color_channels(&image->info), color_channels(other));
    return convert_depth(convert_channels(image, colors, image->info.alpha || other->alpha),
                         DEPTH_FLOAT);
}

static struct band_totals add_up(const struct band_totals *bands, int height)
{
    struct band_totals sum = { 0 };
    for (int i = 0; i < divide_up(height, COMPARE_BAND_ROWS); i++) {
        sum.signal += bands[i].signal;
        sum.squared_error += bands[i].squared_error;
        sum.max_error = fmax(sum.max_error, bands[i].max_error);
        sum.ssim += bands[i].ssim;
        sum.compared += bands[i].compared;
        sum.missing += bands[i].missing;
        sum.windows += bands[i].windows;
    }
    return sum;
}

static double decibels(double power, double noise)
{
    return noise == 0 ? INFINITY : 10 * log10(power / noise);
}

static void weigh_window(double weights[SSIM_RADIUS + 1])
{
    double sum = 0;
    for (int i = -SSIM_RADIUS; i <= SSIM_RADIUS; i++)
        sum += weights[abs(i)] = exp(-i * i / (2 * SSIM_SIGMA * SSIM_SIGMA));
    for (int i = 0; i <= SSIM_RADIUS; i++)
        weights[i] /= sum;
}

/* Label maps from other programs carry no tag, and must not be read as levels. */
static void adopt_labels(struct source *image, const struct image_info *other)
{
    if (other->kind == KIND_LABELS && image->info.kind == KIND_PICTURE)
        image->info.kind = KIND_LABELS;
}

/* Light and an sRGB picture are compared in the truth's terms. */
static struct source *coded_like(struct source *result, const struct image_info *truth)
{
    if (truth->kind == KIND_RADIANCE)
        return convert_to_light(result);
    bool encodes = result->info.kind == KIND_RADIANCE && is_srgb_picture(truth);
    return encodes ? convert_depth(result, UINT16_MAX) : result;
}

struct comparison compare_images(struct source *truth, struct source *result, double peak)
{
    adopt_labels(truth, &result->info);
    adopt_labels(result, &truth->info);
    result = coded_like(result, &truth->info);
    int truth_colors = color_channels(&truth->info), result_colors = color_channels(&result->info);
    if (truth_colors != result_colors && truth_colors * result_colors != 3)
        fail("channels differ: the truth has %d and the result %d", truth_colors, result_colors);
    struct source *pair[] = { as_floats_like(truth, &result->info),
                              as_floats_like(result, &truth->info) };
    struct image_info info = pair[0]->info;
    struct compare_state state = {
        .totals = frame_alloc(divide_up(info.height, COMPARE_BAND_ROWS) * sizeof *state.totals),
        .border = MIN(info.width, info.height) > 2 * SSIM_RADIUS ? SSIM_RADIUS : 0,
    };
    if (peak == PEAK_TRUTH_RANGE) {
        float range[2] = { INFINITY, -INFINITY };
        source_keep(truth);
        source_drain(convert_depth(truth, DEPTH_FLOAT), widen_range, range);
        if (!(range[1] > range[0]))
            fail_no_answer("the truth has no range to serve as the peak; give --peak a number");
        peak = (double)range[1] - range[0];
    }
    state.peak = peak;
    weigh_window(state.weights);
    source_scan((struct stage){ .inputs = pair,
                                .input_count = 2,
                                .run = ISA_PICK(compare_band),
                                .state = &state,
                                .margin = SSIM_RADIUS,
                                .band_rows = COMPARE_BAND_ROWS });

    struct band_totals sum = add_up(state.totals, info.height);
    double mean_squared = sum.squared_error / (double)sum.compared;
    return (struct comparison){ .psnr = decibels(peak * peak, mean_squared),
                                .snr = decibels(sum.signal, sum.squared_error),
                                .ssim = sum.ssim / (double)sum.windows,
                                .rmse = sqrt(mean_squared),
                                .max_error = sum.max_error,
                                .compared = sum.compared,
                                .missing = sum.missing };
}

/* The angle is Barron's: between (u, v, 1) of the two fields. Sums stand in for the means. */
static void add_flow_errors(const struct source *self, struct span rows)
{
    struct comparison *sum = (struct comparison *)self->state + rows.begin / COMPARE_BAND_ROWS;
    for (int y = rows.begin; y < rows.end; y++) {
        const float *a = (const float *)self->inputs[0]->row[y];
        const float *b = (const float *)self->inputs[1]->row[y];
        for (int x = 0; x < self->info.width; x++, a += 2, b += 2) {
            double u = a[0], v = a[1], du = b[0] - u, dv = b[1] - v, twist = u * dv - v * du;
            sum->missing += !isnan(u + v) && isnan(du + dv);
            if (isnan(du + dv))
                continue;
            double squared = du * du + dv * dv;
            sum->compared++;
            sum->epe += sqrt(squared);
            sum->aae += atan2(sqrt(squared + twist * twist), 1 + u * b[0] + v * b[1]);
            sum->max_error = fmax(sum->max_error, sqrt(squared));
        }
    }
}

struct comparison compare_flow(struct source *truth, struct source *result)
{
    int count = divide_up(truth->info.height, COMPARE_BAND_ROWS);
    struct comparison *bands = frame_alloc(count * sizeof *bands), total = { 0 };
    source_scan((struct stage){ .inputs = (struct source *[]){ truth, result },
                                .input_count = 2,
                                .run = add_flow_errors,
                                .state = bands,
                                .band_rows = COMPARE_BAND_ROWS });
    for (int i = 0; i < count; i++) {
        total.epe += bands[i].epe;
        total.aae += bands[i].aae;
        total.max_error = fmax(total.max_error, bands[i].max_error);
        total.compared += bands[i].compared;
        total.missing += bands[i].missing;
    }
    total.epe /= (double)total.compared;
    total.aae *= 180 / M_PI / (double)total.compared;
    return total;
}
