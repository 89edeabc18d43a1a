#include "learn/losses.h"

#include "base/memory.h"
#include "learn/linear.h"
#include "learn/linear_kernels.h"
#include "net/matrix.h"

#include <math.h>

static const float SMOOTHING = 0.02F; /* the share of each target that is spread over all classes */
static const float SHARPNESS = 10;    /* takes cosines to scores */

/* Takes a row of scores to its gradient, in place if need be. */
static void add_choice(struct loss *loss, float *gradient, const float *scores, int count,
                       int truth, float smoothing, float weight)
{
    int best = best_class(scores, count);
    float expected = (1 - smoothing) * scores[truth], even = smoothing / (float)count;
    for (int i = 0; i < count; i++)
        expected += even * scores[i];
    float top = scores[best];
    softmax_rows(gradient, scores, 1, count);
    loss->sum += weight * (top - logf(gradient[best]) - expected);
    loss->weight += weight;
    loss->right += best == truth;
    loss->count++;
    gradient[truth] -= 1 - smoothing;
    for (int i = 0; i < count; i++)
        gradient[i] = weight * (gradient[i] - even);
}

struct loss class_loss(float *gradient, const struct tensor *scores, const int *classes,
                       const float *class_weights)
{
    struct loss loss = { 0 };
    size_t channels = (size_t)scores->channels;
    size_t places = (size_t)scores->count * scores->height * scores->width;
    for (size_t i = 0; i < places; i++)
        if (classes[i] < 0)
            memset(gradient + i * channels, 0, channels * sizeof(float));
        else
            add_choice(&loss, gradient + i * channels, scores->values + i * channels, (int)channels,
                       classes[i], SMOOTHING, class_weights ? class_weights[classes[i]] : 1);
    return loss;
}

struct loss pair_loss(float *gradient, const struct tensor *outputs)
{
    struct loss loss = { 0 };
    const struct linear_kernels *kernels = ISA_PICK(linear_kernels);
    size_t count = (size_t)outputs->count, length = tensor_picture_size(outputs);
    float *units = buffer_alloc(count * (length + count + 1) * sizeof(float));
    float *scores = units + count * length, *gains = scores + count * count;
    for (size_t i = 0; i < count; i++) {
        const float *output = outputs->values + i * length;
        gains[i] = sqrtf(SHARPNESS / (kernels->dot(output, output, (int)length) + 1e-12F));
        for (size_t k = 0; k < length; k++)
            units[i * length + k] = output[k] * gains[i];
    }
    struct matrix_view all = matrix_of(units, (int)count, (int)length);
    struct matrix_view pulls = matrix_of(scores, (int)count, (int)count);
    matrix_multiply(&(struct product){ .a = all, .b = matrix_transposed(all), .out = scores });
    for (size_t i = 0; i < count; i++) {
        float *row = scores + i * count;
        row[i] = -4 * SHARPNESS; /* a view cannot pick itself */
        add_choice(&loss, row, row, (int)count, (int)(i ^ 1), 0, 1);
    }
    matrix_multiply(&(struct product){ .a = pulls, .b = all, .out = gradient });
    matrix_multiply(&(struct product){
        .a = matrix_transposed(pulls), .b = all, .out = gradient, .accumulate = true });
    for (size_t i = 0; i < count; i++) {
        float *row = gradient + i * length, *unit = units + i * length;
        float along = kernels->dot(row, unit, (int)length) / SHARPNESS;
        for (size_t k = 0; k < length; k++)
            row[k] = (row[k] - along * unit[k]) * gains[i];
    }
    buffer_free(units);
    return loss;
}
