#include "feature/gabor.h"

#include "feature/derivative_tiles.h"
#include "feature/gabor_bands.h"
#include "feature/gray.h"
#include "filter/convolve.h"

#include <math.h>

static const double REACH = 3.2;                  /* in sigmas */
static const double LONGEST_SEPARATE_REACH = 120; /* beyond it, Fourier tiles are quicker */

double gabor_reach(const struct gabor *gabor)
{
    return REACH * gabor->sigma / fmin(gabor->aspect, 1);
}

static struct weights make_kernel(const struct gabor *gabor, double phase)
{
    double cosine = cos(gabor->angle * M_PI / 180), sine = sin(gabor->angle * M_PI / 180);
    double crest_sigma = gabor->sigma / gabor->aspect;
    int right = (int)ceil(REACH * hypot(gabor->sigma * cosine, crest_sigma * sine));
    int down = (int)ceil(REACH * hypot(gabor->sigma * sine, crest_sigma * cosine));
    struct weights kernel = { 2 * right + 1, 2 * down + 1, right, down, NULL };
    size_t count = weight_count(&kernel), i = 0;
    double *bell = frame_alloc(count * sizeof *bell), bell_sum = 0, wave_sum = 0;
    kernel.values = frame_alloc(count * sizeof *kernel.values);
    for (int y = -down; y <= down; y++) {
        for (int x = -right; x <= right; x++, i++) {
            double along = x * cosine - y * sine, across = x * sine + y * cosine;
            bell[i] = exp(-(pow(along / gabor->sigma, 2) + pow(across / crest_sigma, 2)) / 2);
            kernel.values[i] = cos(2 * M_PI * along / gabor->wavelength + phase * M_PI / 180);
            bell_sum += bell[i];
            wave_sum += bell[i] * kernel.values[i];
        }
    }
    for (i = 0; i < count; i++)
        kernel.values[i] = (kernel.values[i] - wave_sum / bell_sum) * bell[i] * 2 / bell_sum;
    return kernel;
}

static struct source *respond(struct source *in, const struct gabor *gabor, double phase)
{
    struct correlation correlation = { .weights = make_kernel(gabor, phase), .edge = gabor->edge };
    struct source *out = correlate(in, &correlation, DEPTH_FLOAT);
    out->info.kind = KIND_DATA;
    return out;
}

static void energy_band(const struct source *self, struct span rows)
{
    size_t count = row_samples(&self->info), channels = self->info.channels;
    for (int y = rows.begin; y < rows.end; y++) {
        const float *even = (const float *)self->inputs[0]->row[y];
        const float *odd = (const float *)self->inputs[1]->row[y];
        float *out = (float *)self->row[y];
        for (size_t i = 0; i < count; i++)
            out[i] = sqrtf(even[i] * even[i] + odd[i] * odd[i]);
        for (size_t i = channels - 1; self->info.alpha && i < count; i += channels)
            out[i] = even[i];
    }
}

static struct source *join(struct source *const *inputs, int count, struct image_info info,
                           band_fn *run)
{
    return source_new(
        &(struct stage){ .info = info, .inputs = inputs, .input_count = count, .run = run });
}

/* The wave turns by `step` radians a pixel. */
static struct gabor_axis plan_axis(double sigma, double step)
{
    struct gabor_axis axis = { .radius = (int)ceil(REACH * sigma) };
    size_t bytes = ((size_t)axis.radius + 1) * sizeof(float);
    axis.bell = frame_alloc(bytes);
    axis.even = frame_alloc(bytes);
    axis.odd = frame_alloc(bytes);
    double sum = 0;
    for (int i = -axis.radius; i <= axis.radius; i++)
        sum += exp(-pow(i / sigma, 2) / 2);
    for (int i = 0; i <= axis.radius; i++) {
        double bell = exp(-pow(i / sigma, 2) / 2) / sum;
        axis.bell[i] = (float)bell;
        axis.even[i] = (float)(bell * cos(step * i));
        axis.odd[i] = (float)(bell * sin(step * i));
        axis.flat += (i ? 2 : 1) * bell * cos(step * i);
    }
    return axis;
}

static struct source *filter_separably(struct source *picture, const struct gabor *gabor)
{
    double angle = gabor->angle * M_PI / 180, phase = gabor->phase * M_PI / 180;
    double step = 2 * M_PI / gabor->wavelength, crest_sigma = gabor->sigma / gabor->aspect;
    bool runs_across = fmod(gabor->angle, 180) == 0;
    struct gabor_plan plan = {
        .x = plan_axis(runs_across ? gabor->sigma : crest_sigma, step * cos(angle)),
        .y = plan_axis(runs_across ? crest_sigma : gabor->sigma, -step * sin(angle)),
        .is_energy = isnan(phase),
        .even_share = (float)cos(phase),
        .odd_share = (float)-sin(phase),
        .edge = gabor->edge,
    };
    plan.stride = round_up(TILE_WIDTH + 2 * plan.x.radius, 4 * MAX_LANES) + MAX_LANES;
    plan.cosines = frame_alloc(plan.stride * sizeof(float));
    plan.sines = frame_alloc(plan.stride * sizeof(float));
    for (size_t x = 0; x < plan.stride; x++) {
        plan.cosines[x] = (float)cos(step * cos(angle) * (double)x);
        plan.sines[x] = (float)sin(step * cos(angle) * (double)x);
    }
    return source_new(&(struct stage){ .info = gray_info(picture),
                                       .input = picture,
                                       .run = ISA_PICK(gabor_band),
                                       .state = FRAME_COPY(plan),
                                       .margin = plan.y.radius,
                                       .band_rows = TILE_HEIGHT,
                                       .costly = true });
}

bool gabor_is_quick(const struct gabor *gabor, const struct image_info *info)
{
    return (gabor->aspect == 1 || fmod(gabor->angle, 90) == 0) &&
           gabor_reach(gabor) <= LONGEST_SEPARATE_REACH && info->type != SAMPLE_FLOAT;
}

struct source *gabor_filter(struct source *picture, const struct gabor *gabor, bool per_channel)
{
    if (gabor_is_quick(gabor, &picture->info) && (!per_channel || picture->info.channels == 1))
        return filter_separably(picture, gabor);
    struct source *in = per_channel ? picture : one_channel(picture);
    if (!isnan(gabor->phase))
        return respond(in, gabor, gabor->phase);
    struct source *even = respond(in, gabor, 0), *parts[] = { even, respond(in, gabor, 90) };
    return join(parts, 2, even->info, energy_band);
}

static void strongest_band(const struct source *self, struct span rows)
{
    size_t count = row_samples(&self->info);
    for (int y = rows.begin; y < rows.end; y++) {
        float *out = memcpy(self->row[y], self->input->row[y], row_bytes(&self->info));
        for (int k = 1; k < self->input_count; k++) {
            const float *in = (const float *)self->inputs[k]->row[y];
            for (size_t i = 0; i < count; i++)
                out[i] = fabsf(in[i]) > fabsf(out[i]) ? in[i] : out[i];
        }
    }
}

struct source *strongest_response(struct source *const *responses, int count)
{
    return count == 1 ? responses[0] : join(responses, count, responses[0]->info, strongest_band);
}

static void stack_band(const struct source *self, struct span rows)
{
    size_t step = self->input->info.channels, colors = color_channels(&self->input->info);
    for (int y = rows.begin; y < rows.end; y++) {
        float *out = (float *)self->row[y];
        for (size_t x = 0; x < (size_t)self->info.width; x++)
            for (int k = 0; k < self->input_count; k++)
                for (size_t c = 0; c < colors; c++)
                    *out++ = ((const float *)self->inputs[k]->row[y])[x * step + c];
    }
}

struct source *stack_responses(struct source *const *responses, int count)
{
    struct image_info info = responses[0]->info;
    info.channels = color_channels(&info) * count;
    info.alpha = false;
    check_image_size(image_name(&info), info.width, info.height, info.channels);
    return join(responses, count, info, stack_band);
}
