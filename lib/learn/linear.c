/* Coordinate ascent on the dual problems, a row at a time in random order: Hsieh and others (2008)
 * for the SVM, Shalev-Shwartz and Zhang (2013) for the logistic loss. Rows are centred as they are
 * read, which frees the bias and takes several times fewer passes on features that are all
 * positive. A constant is appended to each, whose weight is the bias. */
#include "learn/linear.h"

#include "base/fail.h"
#include "base/threads.h"
#include "learn/linear_kernels.h"
#include "math/shuffle.h"

#include <math.h>

enum { MOST_PASSES = 400 };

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

static float row_cost(const struct problem *problem, int index)
{
    const float *weights = problem->settings->row_weights;
    return problem->cost * (weights ? weights[index] : 1);
}

/* One class against the rest. Rows far on the right side of the margin rest until the others have
 * settled, and are then looked at again. */
struct machine {
    float *weights, *duals;
    uint8_t *rests;
    float worst, rest_beyond; /* of the gradients: in this pass, and from the last */
    bool sees_all, done;
};

static void improve_machine(struct machine *machine, const struct problem *problem, int index,
                            float sign, const float *row)
{
    float dual = machine->duals[index], ridge = 0.5F / row_cost(problem, index);
    float slope =
        sign * problem->kernels->dot(machine->weights, row, problem->length) - 1 + dual * ridge;
    if (dual == 0 && slope >= 0) {
        machine->rests[index] = slope > machine->rest_beyond;
        return;
    }
    machine->worst = MAX(machine->worst, fabsf(slope));
    float better = dual - slope / (problem->norms[index] + ridge);
    machine->duals[index] = better = MAX(better, 0);
    problem->kernels->add_scaled(machine->weights, row, (better - dual) * sign, problem->length);
}

static void end_pass(struct machine *machine, int count)
{
    static const float TOLERANCE = 0.05F;
    bool settled = machine->worst < TOLERANCE;
    machine->done = settled && machine->sees_all;
    machine->sees_all = settled;
    machine->rest_beyond = MIN(machine->worst, 0.5F);
    machine->worst = 0;
    if (settled)
        memset(machine->rests, machine->done, count);
}

/* The machines of a group share each row's trip from memory, and nothing else. */
static void train_machines(void *context, int group)
{
    const struct problem *problem = context;
    int first = problem->outputs * group / problem->groups, rows = problem->rows.count;
    int count = problem->outputs * (group + 1) / problem->groups - first, busy = count;
    struct machine *machines = xcalloc(count, sizeof *machines);
    for (int k = 0; k < count; k++)
        machines[k] = (struct machine){ problem->weights + (size_t)(first + k) * problem->stride,
                                        xcalloc(rows, sizeof(float)), xcalloc(rows, 1),
                                        .rest_beyond = INFINITY };
    float *row = zeros(problem->stride);
    for (int pass = 0; busy && pass < MOST_PASSES; pass++) {
        int *order = random_order(rows, random_key(problem->settings->seed, pass)), wanted = 0;
        for (int i = 0; i < rows; i++) {
            bool rests = true;
            for (int k = 0; k < count; k++)
                rests &= machines[k].rests[order[i]];
            order[wanted] = order[i];
            wanted += !rests && row_cost(problem, order[i]) > 0;
        }
        for (int i = 0; i < wanted; i++) {
            int own = problem->classes[order[i]] - problem->first_class - first;
            load_row(row, problem, order[i], order[MIN(i + 1, wanted - 1)]);
            for (int k = 0; k < count; k++)
                if (!machines[k].rests[order[i]])
                    improve_machine(&machines[k], problem, order[i], k == own ? 1 : -1, row);
        }
        for (int k = 0; k < count; k++)
            if (!machines[k].done) {
                end_pass(&machines[k], rows);
                busy -= machines[k].done;
            }
        free(order);
    }
    for (int k = 0; k < count; k++) {
        free(machines[k].duals);
        free(machines[k].rests);
    }
    free(machines);
    buffer_free(row);
}

void softmax(float *scores, int count)
{
    float most = scores[0], sum = 0;
    for (int k = 1; k < count; k++)
        most = MAX(most, scores[k]);
    for (int k = 0; k < count; k++)
        sum += scores[k] = expf(scores[k] - most);
    for (int k = 0; k < count; k++)
        scores[k] /= sum;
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
    static const float NEGLIGIBLE = 1e-5F;
    int fixed = problem->first_class, count = problem->outputs + fixed;
    float *way = scores + count, cost = row_cost(problem, index), distance = 0;
    int own = problem->classes[index];
    for (int k = 0; k < count; k++)
        way[k] = scores[k] =
            k < fixed
                ? 0
                : problem->kernels->dot(problem->weights + (size_t)(k - fixed) * problem->stride,
                                        row, problem->length);
    softmax(way, count);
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
    static const double TOLERANCE = 0.002; /* root mean square, in probability */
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
            if (row_cost(problem, order[i]) > 0)
                distance += improve_logistic(problem, order[i], row,
                                             duals + (size_t)order[i] * count, scores);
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
    enum { MOST_IN_A_GROUP = 16 };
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
