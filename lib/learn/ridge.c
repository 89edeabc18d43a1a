/* Conjugate gradients on the normal equations, which are never formed. All outputs share each pass
 * over the rows. */
#include "base/memory.h"
#include "base/threads.h"
#include "learn/linear.h"
#include "learn/linear_kernels.h"

enum { PARTS = 8, MOST_ROUNDS = 300 };

struct ridge {
    struct feature_rows rows;
    const float *mean, *targets;
    struct linear_model direction; /* the bias holds the targets' means */
    float *parts[PARTS];
};

/* A part of X' times the centred targets, or without those, of X' X times the direction. */
static void multiply_part(void *context, int part)
{
    const struct ridge *job = context;
    const struct linear_kernels *kernels = ISA_PICK(linear_kernels);
    size_t outputs = job->direction.outputs, count = job->rows.count;
    int length = job->rows.dimensions;
    float *row = buffer_alloc(length * sizeof *row);
    float *sums = memset(job->parts[part], 0, outputs * length * sizeof *sums);
    for (size_t i = count * part / PARTS; i < count * (part + 1) / PARTS; i++) {
        kernels->subtract(row, job->rows.row[i], job->mean, length,
                          job->rows.row[MIN(i + 1, count - 1)]);
        for (size_t k = 0; k < outputs; k++)
            kernels->add_scaled(
                sums + k * length, row,
                job->targets ? job->targets[i * outputs + k] - job->direction.bias[k]
                             : kernels->dot(row, job->direction.weights + k * length, length),
                length);
    }
    buffer_free(row);
}

static float *multiply(struct ridge *job)
{
    int length = job->direction.outputs * job->rows.dimensions;
    parallel_for(PARTS, multiply_part, job);
    for (int part = 1; part < PARTS; part++)
        ISA_PICK(linear_kernels)->add_scaled(job->parts[0], job->parts[part], 1, length);
    return job->parts[0];
}

/* Returns false once the residual's square is below `enough`. */
static bool descend(float *weights, float *residual, float *direction, float *product, int length,
                    float penalty, float enough)
{
    const struct linear_kernels *kernels = ISA_PICK(linear_kernels);
    kernels->add_scaled(product, direction, penalty, length);
    float before = kernels->dot(residual, residual, length);
    float curve = kernels->dot(direction, product, length);
    if (before <= enough || curve <= 0)
        return false;
    kernels->add_scaled(weights, direction, before / curve, length);
    kernels->add_scaled(residual, product, -before / curve, length);
    float kept = kernels->dot(residual, residual, length) / before;
    for (int i = 0; i < length; i++)
        direction[i] = residual[i] + kept * direction[i];
    return true;
}

struct linear_model ridge_train(struct feature_rows rows, const float *targets, int outputs,
                                double penalty)
{
    const struct linear_kernels *kernels = ISA_PICK(linear_kernels);
    int length = rows.dimensions;
    size_t bytes = (size_t)outputs * length * sizeof(float);
    struct arena memory = { 0 };
    float *mean = arena_alloc(&memory, length * sizeof *mean);
    float *enough = arena_alloc(&memory, outputs * sizeof *enough);
    feature_spread(mean, rows, NULL);
    struct linear_model model = linear_alloc(outputs, length);
    struct ridge job = { rows, mean, targets, linear_alloc(outputs, length), { 0 } };
    for (size_t i = 0; i < (size_t)rows.count * outputs; i++)
        job.direction.bias[i % outputs] += targets[i] / (float)rows.count;
    for (int part = 0; part < PARTS; part++)
        job.parts[part] = arena_alloc(&memory, bytes);
    float *residuals = memcpy(arena_alloc(&memory, bytes), multiply(&job), bytes);
    memcpy(job.direction.weights, residuals, bytes);
    job.targets = NULL;
    for (size_t k = 0; k < (size_t)outputs; k++)
        enough[k] = 1e-7F * kernels->dot(residuals + k * length, residuals + k * length, length);
    for (int round = 0, busy = 1; busy && round < MOST_ROUNDS; round++) {
        float *products = multiply(&job);
        busy = 0;
        for (size_t k = 0, at = 0; k < (size_t)outputs; k++, at += length)
            busy += descend(model.weights + at, residuals + at, job.direction.weights + at,
                            products + at, length, (float)penalty, enough[k]);
    }
    for (size_t k = 0; k < (size_t)outputs; k++)
        model.bias[k] =
            job.direction.bias[k] - kernels->dot(model.weights + k * length, mean, length);
    linear_free(&job.direction);
    arena_free(&memory);
    return model;
}
