/* Batch normalisation in training, with the ReLU that often follows. */
#include "net/backprop_layers.h"

#include <math.h>

static struct channel_terms terms_new(const struct layer_work *work)
{
    size_t period = (size_t)work->in.channels;
    while (period % MAX_LANES)
        period *= 2;
    float *all = pass_take(work->pass, 5 * period);
    memset(all, 0, 5 * period * sizeof(float));
    return (struct channel_terms){ .period = period,
                                   .mean = all,
                                   .scale = all + period,
                                   .shift = all + 2 * period,
                                   .floor = work->state->absorbs ? 0 : -INFINITY,
                                   .first = all + 3 * period,
                                   .second = all + 4 * period };
}

static void set_terms(const struct channel_terms *terms, const struct layer_work *work,
                      const float *mean, const float *variance)
{
    for (size_t i = 0; i < terms->period; i++) {
        size_t c = i % work->in.channels;
        terms->mean[i] = mean[c];
        terms->scale[i] = work->values[NET_WEIGHT][c] / sqrtf(variance[c] + BATCHNORM_EPSILON);
        terms->shift[i] = work->values[NET_BIAS][c];
    }
}

/* Leaves each channel's sums in its first place. */
static void fold_sums(const struct channel_terms *terms, size_t channels)
{
    for (size_t i = channels; i < terms->period; i++) {
        terms->first[i % channels] += terms->first[i];
        terms->second[i % channels] += terms->second[i];
    }
}

static float *seen(const struct layer_work *work, enum net_parameter which)
{
    return work->pass->moments[work->index] + (which == NET_MEAN ? 0 : work->in.channels);
}

static float pixel_count(const struct tensor *tensor)
{
    return (float)tensor->count * (float)tensor->height * (float)tensor->width;
}

/* Sums are taken about the first pixel, lest a large mean swamp the variance. */
static void measure(const struct channel_terms *terms, const struct layer_work *work)
{
    size_t channels = (size_t)work->in.channels;
    for (size_t i = 0; i < terms->period; i++)
        terms->mean[i] = work->in.values[i % channels];
    pass_kernels()->moments(work->in.values, tensor_size(&work->in), terms);
    fold_sums(terms, channels);
    work->pass->moments[work->index] = pass_take(work->pass, 2 * channels);
    float share = 1 / pixel_count(&work->in);
    for (size_t c = 0; c < channels; c++) {
        float offset = terms->first[c] * share;
        seen(work, NET_MEAN)[c] = terms->mean[c] + offset;
        seen(work, NET_VARIANCE)[c] = fmaxf(terms->second[c] * share - offset * offset, 0);
    }
}

void batchnorm_forward(const struct layer_work *work)
{
    struct channel_terms terms = terms_new(work);
    if (work->pass->training && work->state->learns) {
        measure(&terms, work);
        set_terms(&terms, work, seen(work, NET_MEAN), seen(work, NET_VARIANCE));
    } else {
        set_terms(&terms, work, work->values[NET_MEAN], work->values[NET_VARIANCE]);
    }
    pass_kernels()->normalize(work->out.values, work->in.values, tensor_size(&work->in), &terms);
    pass_give(work->pass, terms.mean);
}

float *batchnorm_backward(const struct layer_work *work)
{
    struct channel_terms terms = terms_new(work);
    const float *mean = seen(work, NET_MEAN), *variance = seen(work, NET_VARIANCE);
    size_t channels = (size_t)work->in.channels, size = tensor_size(&work->in);
    float pixels = pixel_count(&work->in);
    set_terms(&terms, work, mean, variance);
    pass_kernels()->gradient_moments(work->out_gradient, work->in.values, size, &terms);
    fold_sums(&terms, channels);
    for (size_t c = 0; c < channels; c++) {
        float spread = variance[c] + BATCHNORM_EPSILON;
        work->gradients[NET_BIAS][c] = terms.first[c];
        work->gradients[NET_WEIGHT][c] = terms.second[c] / sqrtf(spread);
        work->gradients[NET_MEAN][c] = mean[c];
        work->gradients[NET_VARIANCE][c] = variance[c] * pixels / fmaxf(pixels - 1, 1);
        terms.first[c] *= terms.scale[c] / pixels;
        terms.second[c] *= terms.scale[c] / (pixels * spread);
    }
    for (size_t i = channels; i < terms.period; i++) {
        terms.first[i] = terms.first[i - channels];
        terms.second[i] = terms.second[i - channels];
    }
    pass_kernels()->normalize_backward(work->out_gradient, work->in.values, size, &terms);
    pass_give(work->pass, terms.mean);
    return work->out_gradient;
}
