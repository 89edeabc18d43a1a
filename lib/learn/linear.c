/* Coordinate ascent on the dual problems, a row at a time in random order: Hsieh and others (2008)
 * for the SVM, Shalev-Shwartz and Zhang (2013) for the logistic loss. Rows are centred as they are
 * read, which frees the bias and takes several times fewer passes on features that are all
 * positive. A constant is appended to each, whose weight is the bias. */
#include "learn/linear.h"

#include "base/fail.h"
#include "base/threads.h"
#include "learn/linear_kernels.h"
#include "math/shuffle.h"
#include "net/tensor.h"

#include <math.h>

enum { MOST_PASSES = 400, MOST_IN_A_GROUP = 16 };

struct problem {
    struct feature_rows rows;
    const int *classes;
    const struct linear_settings *settings;
    const struct linear_kernels *kernels;
    int outputs, first_class, length, stride, groups;
    float *mean, *norms, constant, cost;
    float *weights; /* `stride` apart */
};

static float *zeros(size_t count)
{
    return memset(buffer_alloc(count * sizeof(float)), 0, count * sizeof(float));
}

static void load_row(float *row, const struct problem *problem, int index, int next)
{
    const float *const *rows = problem->rows.row;
    problem->kernels->subtract(row, rows[index], problem->mean, problem->rows.dimensions,
                               rows[next]);
    row[problem->rows.dimensions] = problem->constant;
}

/* One class against the rest. Rows far on the right side of the margin rest until the others have
 * settled, and are then looked at again. */
struct machine {
    float *weights;
    float worst, rest_beyond; /* of the gradients: in this pass, and from the last */
    bool sees_all;
};

/* Machines that share each row's trip from memory, and nothing else. Each has a bit in a mask. */
struct group {
    const struct problem *problem;
    int first, count;
    struct machine machines[MOST_IN_A_GROUP];
    float *duals, *row;
    uint16_t *awake, busy;
};

/* False if the row may rest. */
static bool improve_machine(struct machine *machine, const struct problem *problem, int index,
                            float sign, float *dual, const float *row)
{
    float ridge = 0.5F / problem->cost, before = *dual;
    float slope =
        sign * problem->kernels->dot(machine->weights, row, problem->length) - 1 + before * ridge;
    if (before == 0 && slope >= 0)
        return slope <= machine->rest_beyond;
    machine->worst = MAX(machine->worst, fabsf(slope));
    *dual = fmaxf(before - slope / (problem->norms[index] + ridge), 0);
    problem->kernels->add_scaled(machine->weights, row, (*dual - before) * sign, problem->length);
    return true;
}

static void visit_rows(struct group *group, int pass)
{
    const struct problem *problem = group->problem;
    int rows = problem->rows.count, wanted = 0;
    int *order = random_order(rows, random_key(problem->settings->seed, pass));
    for (int i = 0; i < rows; i++) {
        order[wanted] = order[i];
        wanted += group->awake[order[i]] != 0;
    }
    for (int i = 0; i < wanted; i++) {
        int index = order[i], own = problem->classes[index] - problem->first_class - group->first;
        load_row(group->row, problem, index, order[MIN(i + 1, wanted - 1)]);
        for (unsigned left = group->awake[index]; left; left &= left - 1) {
            int k = __builtin_ctz(left);
            if (!improve_machine(&group->machines[k], problem, index, k == own ? 1 : -1,
                                 group->duals + (size_t)index * group->count + k, group->row))
                group->awake[index] &= ~(1U << k);
        }
    }
    free(order);
}

/* Returns the machines that must look at every row again. */
static unsigned end_pass(struct group *group)
{
    static const float TOLERANCE = 0.15F;
    unsigned waking = 0;
    for (int k = 0; k < group->count; k++) {
        struct machine *machine = &group->machines[k];
        bool settled = machine->worst < TOLERANCE;
        if (settled && machine->sees_all)
            group->busy &= ~(1U << k);
        waking |= (unsigned)settled << k;
        *machine = (struct machine){ machine->weights, 0, MIN(machine->worst / 2, 0.3F), settled };
    }
    return waking;
}

static void train_machines(void *context, int index)
{
    const struct problem *problem = context;
    int first = problem->outputs * index / problem->groups, rows = problem->rows.count;
    int count = problem->outputs * (index + 1) / problem->groups - first;
    struct group group = { problem,
                           first,
                           count,
                           .duals = xcalloc((size_t)rows * count, sizeof(float)),
                           .row = zeros(problem->stride),
                           .awake = xcalloc(rows, sizeof(uint16_t)),
                           .busy = (uint16_t)((1U << count) - 1) };
    for (int k = 0; k < count; k++)
        group.machines[k] =
            (struct machine){ problem->weights + (size_t)(first + k) * problem->stride,
                              .rest_beyond = INFINITY };
    for (unsigned pass = 0, waking = group.busy; group.busy && pass < MOST_PASSES; pass++) {
        for (int i = 0; i < rows; i++)
            group.awake[i] = (uint16_t)((group.awake[i] | waking) & group.busy);
        visit_rows(&group, (int)pass);
        waking = end_pass(&group);
    }
    free(group.duals);
    free(group.awake);
    buffer_free(group.row);
}

/* How far a row's dual probabilities should move along `way`, which leads to the model's own: the
 * root of the dual's slope, by Newton's method within a bracket. */
static float best_step(const float *duals, const float *way, const float *scores, int count,
                       float stiffness)
{
    float pull = 0, square = 0, low = 0, high = 1;
    for (int k = 0; k < count; k++) {
        pull += way[k] * scores[k];
        square += stiffness * way[k] * way[k];
    }
    float step = 1 / (1 + stiffness / 4);
    for (int round = 0; round < 4; round++) {
        float slope = step * square - pull, curve = square;
        for (int k = 0; k < count; k++) {
            float share = MAX(duals[k] + step * way[k], 1e-30F);
            slope += way[k] * logf(share);
            curve += way[k] * way[k] / share;
        }
        *(slope > 0 ? &high : &low) = step;
        float next = step - slope / curve;
        next = next > low && next < high ? next : (low + high) / 2;
        if (fabsf(next - step) < 0.1F * step)
            return next;
        step = next;
    }
    return step;
}

/* Returns the squared distance between the row's two sets of probabilities, which meet at the
 * optimum. A lone output is the second of two, and the first scores 0. */
static float improve_logistic(const struct problem *problem, int index, const float *row,
                              float *duals, float *scores)
{
    static const float NEGLIGIBLE = 1e-4F;
    int fixed = problem->first_class, count = problem->outputs + fixed;
    float *way = scores + count, cost = problem->cost, distance = 0;
    int own = problem->classes[index];
    for (int k = 0; k < count; k++)
        way[k] = scores[k] =
            k < fixed
                ? 0
                : problem->kernels->dot(problem->weights + (size_t)(k - fixed) * problem->stride,
                                        row, problem->length);
    softmax_rows(way, way, 1, count);
    float rest = 0, own_score = scores[own];
    for (int k = 0; k < count; k++) {
        scores[k] -= own_score;
        way[k] = k != own && fabsf(way[k] - duals[k]) > NEGLIGIBLE ? way[k] - duals[k] : 0;
        rest += way[k];
        distance += way[k] * way[k];
    }
    way[own] = -rest;
    if (distance == 0)
        return 0;
    float step =
        best_step(duals, way, scores, count, cost * problem->norms[index] / (1.0F + fixed));
    for (int k = 0; k < count; k++) {
        duals[k] += step * way[k];
        if (k >= fixed && way[k] != 0)
            problem->kernels->add_scaled(problem->weights + (size_t)(k - fixed) * problem->stride,
                                         row, -cost * step * way[k], problem->length);
    }
    return distance;
}

static void train_logistic(const struct problem *problem)
{
    static const double TOLERANCE = 0.01; /* root mean square, in probability */
    int rows = problem->rows.count, count = problem->outputs + problem->first_class;
    float *duals = xcalloc((size_t)rows * count, sizeof *duals);
    float *row = zeros(problem->stride), *scores = zeros(2 * (size_t)count);
    for (int i = 0; i < rows; i++)
        duals[(size_t)i * count + problem->classes[i]] = 1;
    double distance = INFINITY;
    for (int pass = 0; distance > TOLERANCE * TOLERANCE * rows && pass < MOST_PASSES; pass++) {
        int *order = random_order(rows, random_key(problem->settings->seed, pass));
        distance = 0;
        for (int i = 0; i < rows; i++) {
            load_row(row, problem, order[i], order[MIN(i + 1, rows - 1)]);
            distance +=
                improve_logistic(problem, order[i], row, duals + (size_t)order[i] * count, scores);
        }
        free(order);
    }
    buffer_free(scores);
    buffer_free(row);
    free(duals);
}

double feature_spread(float *mean, struct feature_rows rows, float *norms)
{
    enum { RUN = 256 }; /* rows that are summed as floats */
    const struct linear_kernels *kernels = ISA_PICK(linear_kernels);
    int length = rows.dimensions;
    float *row = zeros(length);
    memset(mean, 0, length * sizeof *mean);
    for (int i = 0; i < rows.count; i++) {
        kernels->add_scaled(row, rows.row[i], 1, length);
        if (i % RUN == RUN - 1 || i == rows.count - 1) {
            kernels->add_scaled(mean, row, 1 / (float)rows.count, length);
            memset(row, 0, length * sizeof *row);
        }
    }
    double sum = 0;
    for (int i = 0; i < rows.count; i++) {
        kernels->subtract(row, rows.row[i], mean, length, rows.row[MIN(i + 1, rows.count - 1)]);
        float norm = kernels->dot(row, row, length);
        sum += norm;
        if (norms)
            norms[i] = norm;
    }
    buffer_free(row);
    if (!isfinite(sum))
        fail("the pictures' values are too large to learn from");
    return sum / MAX(rows.count, 1);
}

double usual_cost(enum linear_loss loss, double spread)
{
    return (loss == LOSS_SVM ? 2 : 30) / (spread > 0 ? spread : 1);
}

struct linear_model linear_alloc(int outputs, int dimensions)
{
    return (struct linear_model){ outputs, dimensions, zeros((size_t)outputs * dimensions),
                                  zeros(outputs) };
}

static struct linear_model train(struct feature_rows rows, const int *classes, int outputs,
                                 const struct linear_settings *settings)
{
    int dimensions = rows.dimensions, stride = round_up(dimensions + 1, MAX_LANES);
    struct problem problem = {
        rows,
        classes,
        settings,
        ISA_PICK(linear_kernels),
        outputs,
        .first_class = outputs == 1,
        .length = dimensions + 1,
        .stride = stride,
        .groups = MIN(round_up(divide_up(outputs, MOST_IN_A_GROUP), thread_count()), outputs),
        .mean = zeros(dimensions),
        .norms = zeros(rows.count),
        .weights = zeros((size_t)outputs * stride),
    };
    double spread = feature_spread(problem.mean, rows, problem.norms);
    problem.cost =
        (float)(settings->cost > 0 ? settings->cost : usual_cost(settings->loss, spread));
    problem.constant = spread > 0 ? (float)sqrt(spread) / 2 : 1;
    for (int i = 0; i < rows.count; i++)
        problem.norms[i] += problem.constant * problem.constant;
    if (settings->loss == LOSS_SVM)
        parallel_for(problem.groups, train_machines, &problem);
    else
        train_logistic(&problem);
    struct linear_model model = linear_alloc(outputs, dimensions);
    for (size_t k = 0; k < (size_t)outputs; k++) {
        const float *weights = problem.weights + k * stride;
        memcpy(model.weights + k * dimensions, weights, dimensions * sizeof *weights);
        model.bias[k] = weights[dimensions] * problem.constant -
                        problem.kernels->dot(weights, problem.mean, dimensions);
    }
    buffer_free(problem.mean);
    buffer_free(problem.norms);
    buffer_free(problem.weights);
    return model;
}

struct linear_model linear_train(struct feature_rows rows, const int *classes, int class_count,
                                 const struct linear_settings *settings)
{
    return train(rows, classes, class_count, settings);
}

struct linear_model linear_train_binary(struct feature_rows rows, const int *classes,
                                        const struct linear_settings *settings)
{
    return train(rows, classes, 1, settings);
}

void linear_scores(float *scores, const struct linear_model *model, const float *features)
{
    const struct linear_kernels *kernels = ISA_PICK(linear_kernels);
    for (size_t k = 0; k < (size_t)model->outputs; k++)
        scores[k] = model->bias[k] + kernels->dot(model->weights + k * model->dimensions, features,
                                                  model->dimensions);
}

void linear_free(struct linear_model *model)
{
    buffer_free(model->weights);
    buffer_free(model->bias);
    *model = (struct linear_model){ 0 };
}
