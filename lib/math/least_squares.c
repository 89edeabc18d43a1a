#include "math/least_squares.h"

#include "base/memory.h"
#include "math/skyline.h"

#include <math.h>

#define NUDGE 1e-7

struct workspace {
    const struct least_squares *problem;
    double *residuals, *weights, *jacobian; /* of one block; a row for each parameter */
    struct skyline normal;                  /* each parameter is a block of its own */
    double *undamped, *gradient, *trial;    /* the first is a copy of its values */
};

static double squared_length(const double *residuals, int dimensions)
{
    double sum = 0;
    for (int k = 0; k < dimensions; k++)
        sum += residuals[k] * residuals[k];
    return sum;
}

static double total_loss(const struct workspace *work, const double *parameters)
{
    const struct least_squares *problem = work->problem;
    double total = 0, knee = problem->robust_scale * problem->robust_scale;
    double excess = 0; /* a product of 1 + square / knee, less 1: one logarithm serves many */
    for (int b = 0; b < problem->block_count; b++) {
        problem->residuals(problem->context, b, parameters, work->residuals);
        for (size_t i = 0; i < problem->blocks[b].observations; i++) {
            double square =
                squared_length(work->residuals + i * problem->dimensions, problem->dimensions);
            if (knee > 0)
                excess += square / knee * (1 + excess);
            else
                total += square;
            if (excess > 1e20) {
                total += knee * log1p(excess);
                excess = 0;
            }
        }
    }
    return total + knee * log1p(excess);
}

/* Four sums, so that the additions overlap. */
static double long_dot(const double *a, const double *b, size_t count)
{
    double sums[4] = { 0 };
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (size_t k = 0; k < 4; k++)
            sums[k] += a[i + k] * b[i + k];
    for (; i < count; i++)
        sums[0] += a[i] * b[i];
    return sums[0] + sums[1] + sums[2] + sums[3];
}

static void add_block(const struct workspace *work, int index, double *parameters)
{
    const struct least_squares *problem = work->problem;
    const struct residual_block *block = &problem->blocks[index];
    size_t count = block->observations * problem->dimensions;
    double knee = problem->robust_scale * problem->robust_scale;
    problem->residuals(problem->context, index, parameters, work->residuals);
    for (size_t i = 0; i < count; i += problem->dimensions) {
        double square = squared_length(work->residuals + i, problem->dimensions);
        for (int k = 0; k < problem->dimensions; k++)
            work->weights[i + k] = knee > 0 ? sqrt(knee / (knee + square)) : 1;
    }
    for (int j = 0; j < block->parameter_count; j++) {
        double *row = work->jacobian + j * count, *parameter = parameters + block->parameters[j];
        double kept = *parameter;
        *parameter += NUDGE;
        problem->residuals(problem->context, index, parameters, row);
        *parameter = kept;
        for (size_t i = 0; i < count; i++)
            row[i] = (row[i] - work->residuals[i]) * work->weights[i] * (1 / NUDGE);
    }
    for (size_t i = 0; i < count; i++)
        work->residuals[i] *= work->weights[i];
    for (int j = 0; j < block->parameter_count; j++) {
        const double *row = work->jacobian + j * count;
        work->gradient[block->parameters[j]] += long_dot(row, work->residuals, count);
        for (int k = 0; k <= j; k++) {
            int p = work->normal.column[block->parameters[j]];
            int q = work->normal.column[block->parameters[k]];
            work->normal.row[MAX(p, q)][MIN(p, q)] +=
                long_dot(row, work->jacobian + k * count, count);
        }
    }
}

/* Leaves the damped step's end in work->trial, and returns the loss there. */
static double try_step(const struct workspace *work, const double *parameters, double damping)
{
    const struct skyline *normal = &work->normal;
    double largest = 0;
    memcpy(normal->values, work->undamped, normal->value_count * sizeof(double));
    memset(normal->right, 0, normal->size * sizeof(double));
    for (int i = 0; i < normal->unknowns; i++) {
        largest = fmax(largest, normal->row[i][i]);
        normal->right[normal->column[i]] = work->gradient[i];
    }
    for (int i = 0; i < normal->unknowns; i++) /* the floor holds what nothing depends on */
        normal->row[i][i] += damping * (normal->row[i][i] + 1e-6 * largest);
    if (!skyline_solve(normal))
        return INFINITY;
    for (int i = 0; i < normal->unknowns; i++)
        work->trial[i] = parameters[i] - normal->right[normal->column[i]];
    return total_loss(work, work->trial);
}

static struct skyline normal_equations(const struct least_squares *problem)
{
    LIST(int) pairs = { 0 };
    for (int b = 0; b < problem->block_count; b++) {
        const struct residual_block *block = &problem->blocks[b];
        for (int i = 0; i < block->parameter_count * block->parameter_count; i++) {
            *LIST_ADD(pairs) = block->parameters[i / block->parameter_count];
            *LIST_ADD(pairs) = block->parameters[i % block->parameter_count];
        }
    }
    int count = problem->parameter_count, *sizes = xmalloc(count * sizeof *sizes);
    for (int i = 0; i < count; i++)
        sizes[i] = 1;
    struct buckets neighbors = buckets_of_pairs((void *)pairs.items, (int)pairs.count / 2, count);
    struct skyline normal = skyline_new(sizes, count, 0, &neighbors);
    buckets_free(&neighbors);
    free(sizes);
    free(pairs.items);
    return normal;
}

static struct workspace allocate(const struct least_squares *problem, struct arena *arena)
{
    size_t line = problem->parameter_count * sizeof(double), longest = 0, largest = 0;
    for (int b = 0; b < problem->block_count; b++) {
        size_t bytes = problem->blocks[b].observations * problem->dimensions * sizeof(double);
        longest = MAX(longest, bytes);
        largest = MAX(largest, bytes * problem->blocks[b].parameter_count);
    }
    struct skyline normal = normal_equations(problem);
    return (struct workspace){ .problem = problem,
                               .residuals = arena_alloc(arena, longest),
                               .weights = arena_alloc(arena, longest),
                               .jacobian = arena_alloc(arena, largest),
                               .normal = normal,
                               .undamped = arena_alloc(arena, normal.value_count * sizeof(double)),
                               .gradient = arena_alloc(arena, line),
                               .trial = arena_alloc(arena, line) };
}

double minimize_squares(const struct least_squares *problem, double *parameters)
{
    struct arena arena = { 0 };
    struct workspace work = allocate(problem, &arena);
    size_t line = problem->parameter_count * sizeof(double);
    double loss = total_loss(&work, parameters), damping = 1e-5;
    for (int step = 0; step < problem->max_steps; step++) {
        skyline_clear(&work.normal);
        memset(work.gradient, 0, line);
        for (int b = 0; b < problem->block_count; b++)
            add_block(&work, b, parameters);
        memcpy(work.undamped, work.normal.values, work.normal.value_count * sizeof(double));
        double next, before = loss;
        while (!((next = try_step(&work, parameters, damping)) < loss) && damping < 1e4)
            damping *= 30;
        if (!(next < loss))
            break;
        memcpy(parameters, work.trial, line);
        loss = next;
        damping = fmax(damping / 10, 1e-8);
        if (before - loss < 1e-6 * before)
            break;
    }
    skyline_free(&work.normal);
    arena_free(&arena);
    return loss;
}
