/* SSIM is that of Wang, Bovik, Sheikh and Simoncelli (2004): an 11x11 Gaussian window of sigma
 * 1.5, averaged over channels and over the windows that lie inside the image. */
#include "filter/compare.h"

#include "base/fail.h"
#include "color/convert.h"
#include "filter/compare_bands.h"
#include "image/statistics.h"

#include <math.h>

static const double SSIM_SIGMA = 1.5;

/* In levels, with alpha as a channel like the others. */
static double range_of(struct source *truth)
{
    source_keep(truth);
    struct moments all = measure_moments(truth, (struct selection){ ALL_COLORS, false });
    if (truth->info.alpha) {
        struct moments alpha =
            measure_moments(truth, (struct selection){ truth->info.channels - 1, false });
        moments_merge(&all, &alpha);
    }
    if (!(all.max > all.min))
        fail_no_answer("the truth has no range to serve as the peak; give --peak a number");
    return (all.max - all.min) / (truth->info.kind == KIND_LABELS ? 1 : truth->info.maxval);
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

struct source *in_terms_of(struct source *result, struct source *truth)
{
    adopt_labels(truth, &result->info);
    adopt_labels(result, &truth->info);
    return coded_like(result, &truth->info);
}

struct comparison compare_images(struct source *truth, struct source *result, double peak)
{
    result = in_terms_of(result, truth);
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
    if (peak == PEAK_TRUTH_RANGE)
        peak = range_of(truth);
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

struct motion_scoring {
    double pixels, share;
    struct comparison *bands;
};

/* The angle is Barron's: between (u, v, 1) of the two fields. Sums stand in for the means. */
static void add_motion_errors(const struct source *self, struct span rows)
{
    const struct motion_scoring *job = self->state;
    struct comparison *sum = job->bands + rows.begin / COMPARE_BAND_ROWS;
    int channels = self->input->info.channels;
    for (int y = rows.begin; y < rows.end; y++) {
        const float *a = (const float *)self->inputs[0]->row[y];
        const float *b = (const float *)self->inputs[1]->row[y];
        for (int x = 0; x < self->info.width; x++, a += channels, b += channels) {
            double u = a[0], v = channels > 1 ? a[1] : 0, found_v = channels > 1 ? b[1] : 0;
            double du = b[0] - u, dv = found_v - v, twist = u * dv - v * du;
            sum->missing += !isnan(u + v) && isnan(du + dv);
            if (isnan(du + dv))
                continue;
            double squared = du * du + dv * dv, error = sqrt(squared);
            sum->compared++;
            sum->epe += error;
            sum->rmse += squared;
            sum->outliers += error > job->pixels && error > job->share * sqrt(u * u + v * v);
            if (channels > 1)
                sum->aae += atan2(sqrt(squared + twist * twist), 1 + u * b[0] + v * found_v);
            sum->max_error = fmax(sum->max_error, error);
        }
    }
}

struct comparison compare_motion(struct source *truth, struct source *result, double pixels,
                                 double share)
{
    int count = divide_up(truth->info.height, COMPARE_BAND_ROWS);
    struct comparison *bands = frame_alloc(count * sizeof *bands), total = { 0 };
    source_scan((struct stage){ .inputs = (struct source *[]){ truth, result },
                                .input_count = 2,
                                .run = add_motion_errors,
                                .state = &(struct motion_scoring){ pixels, share, bands },
                                .band_rows = COMPARE_BAND_ROWS });
    for (int i = 0; i < count; i++) {
        total.epe += bands[i].epe;
        total.aae += bands[i].aae;
        total.rmse += bands[i].rmse;
        total.outliers += bands[i].outliers;
        total.max_error = fmax(total.max_error, bands[i].max_error);
        total.compared += bands[i].compared;
        total.missing += bands[i].missing;
    }
    total.epe /= (double)total.compared;
    total.aae *= 180 / M_PI / (double)total.compared;
    total.rmse = sqrt(total.rmse / (double)total.compared);
    total.outliers =
        (total.outliers + (double)total.missing) / (double)(total.compared + total.missing);
    return total;
}

static void hide_band(const struct source *self, struct span rows)
{
    bool inverted = *(const bool *)self->state;
    size_t channels = self->info.channels;
    for (int y = rows.begin; y < rows.end; y++) {
        const float *in = (const float *)self->input->row[y],
                    *mask = (const float *)self->inputs[1]->row[y];
        float *out = (float *)self->row[y];
        for (size_t x = 0; x < (size_t)self->info.width; x++)
            for (size_t i = x * channels; i < (x + 1) * channels; i++)
                out[i] = (mask[x] >= 0.5F) != inverted ? in[i] : NAN;
    }
}

struct source *known_within(struct source *image, struct source *mask, bool inverted)
{
    struct source *inputs[] = { convert_depth(image, DEPTH_FLOAT),
                                convert_depth(convert_channels(mask, 1, false), DEPTH_FLOAT) };
    return source_new(&(struct stage){ .info = inputs[0]->info,
                                       .inputs = inputs,
                                       .input_count = 2,
                                       .run = hide_band,
                                       .state = FRAME_COPY(inverted) });
}
