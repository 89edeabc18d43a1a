#include "learn/optimizer.h"

#include "base/random.h"
#include "base/threads.h"

#include <math.h>

/* Past this many outputs, making a step orthogonal costs more than it saves. */
enum { WIDEST_ORTHOGONAL = 256 };

static const float TUNING_SHARE = 0.1F; /* of the rate, for layers that were trained before */
static const float OFFSET_UNIT = 0.25F; /* stands for the size of biases and of gains */

static size_t fan_in(const struct net *net, int index)
{
    const struct net_layer *layer = &net->layers[index];
    return (size_t)layer->window.height * layer->window.width * net->layers[layer->input].channels;
}

enum layer_origin *start_parameters(struct net *net, bool has_head, uint64_t key)
{
    enum layer_origin *origins = xcalloc(net->layer_count, sizeof *origins);
    for (int i = net->layer_count - 1; i > 0; i--) {
        bool has_matrix = net_parameter_shape(net, i, NET_WEIGHT).rank > 1;
        if (!net->layers[i].parameters[NET_WEIGHT])
            origins[i] = has_head && has_matrix ? ORIGIN_HEAD : ORIGIN_HIDDEN;
        has_head &= !has_matrix;
    }
    net_own_parameters(net);
    for (int i = 1; i < net->layer_count; i++) {
        struct tensor_shape shape = net_parameter_shape(net, i, NET_WEIGHT);
        if (origins[i] == ORIGIN_TRAINED || shape.rank <= 1)
            continue;
        /* He's variance, which a ReLU passes on unchanged; but first scores are nearly even. */
        float bound = sqrtf(6 / (float)fan_in(net, i)) * (origins[i] == ORIGIN_HEAD ? 0.1F : 1);
        uint64_t layer_key = random_key(key, i);
        for (size_t k = 0, count = shape_count(&shape); k < count; k++)
            net->layers[i].parameters[NET_WEIGHT][k] =
                bound * (2 * random_unit(layer_key, (uint32_t)k) - 1);
    }
    return origins;
}

static float weight_unit(const struct optimizer *optimizer, int layer)
{
    const struct backprop *graph = optimizer->graph;
    if (graph->net->layers[layer].type == NET_BATCHNORM)
        return OFFSET_UNIT;
    if (optimizer->origins[layer] != ORIGIN_TRAINED)
        return 1 / sqrtf((float)fan_in(graph->net, layer));
    struct parameter_block block = graph->layers[layer].blocks[NET_WEIGHT];
    double squares = 0;
    for (size_t i = block.offset; i < block.offset + block.count; i++)
        squares += (double)graph->values[i] * graph->values[i];
    return (float)sqrt(squares / (double)block.count);
}

struct optimizer optimizer_new(struct backprop *graph, const enum layer_origin *origins)
{
    size_t count = graph->count - graph->frozen;
    struct optimizer optimizer = { .graph = graph,
                                   .origins = origins,
                                   .first = xcalloc(count, sizeof(float)),
                                   .second = xcalloc(count, sizeof(float)),
                                   .units = xcalloc(graph->last + 1, sizeof(float)),
                                   .order = xcalloc(graph->last + 1, sizeof(int)) };
    for (int i = 1; i <= graph->last; i++) {
        size_t size = graph->layers[i].blocks[NET_WEIGHT].count;
        if (!size || !graph->layers[i].learns)
            continue;
        optimizer.units[i] = weight_unit(&optimizer, i);
        int at = optimizer.layer_count++;
        for (; at && graph->layers[optimizer.order[at - 1]].blocks[NET_WEIGHT].count < size; at--)
            optimizer.order[at] = optimizer.order[at - 1];
        optimizer.order[at] = i;
    }
    return optimizer;
}

void optimizer_free(struct optimizer *optimizer)
{
    free(optimizer->first);
    free(optimizer->second);
    free(optimizer->units);
    free(optimizer->order);
}

static void multiply_square(float *out, const float *a, const float *b, int side)
{
    matrix_multiply(&(struct product){
        .a = matrix_of(a, side, side), .b = matrix_of(b, side, side), .out = out });
}

/* out = x with its singular values brought near 1, by Newton-Schulz steps x = x p(x'x). They are
 * taken on the small square x'x, and applied to x once. */
static void make_orthogonal(float *out, struct matrix_view x)
{
    enum { STEPS = 5 };
    int side = x.columns.count;
    size_t size = (size_t)side * side;
    const struct optimizer_kernels *kernels = ISA_PICK(optimizer_kernels);
    float *gram = buffer_alloc(4 * size * sizeof(float)), *factor = gram + size;
    float *total = factor + size, *spare = total + size, trace = 1e-14F;
    matrix_multiply(&(struct product){ .a = matrix_transposed(x), .b = x, .out = gram });
    for (size_t i = 0; i < size; i += side + 1)
        trace += gram[i];
    for (size_t i = 0; i < size; i++) /* The trickle is for units that are idle. */
        gram[i] = gram[i] / trace + 1e-12F;
    for (int step = 0; step < STEPS; step++) {
        multiply_square(factor, gram, gram, side);
        kernels->blend(factor, gram, size, 2.0315F, -4.775F);
        for (size_t i = 0; i < size; i += side + 1)
            factor[i] += 3.4445F;
        if (step)
            multiply_square(spare, total, factor, side);
        memcpy(total, step ? spare : factor, size * sizeof(float));
        if (step < STEPS - 1) {
            multiply_square(spare, gram, factor, side);
            multiply_square(gram, factor, spare, side);
        }
    }
    for (size_t i = 0; i < size; i++)
        total[i] *= 1 / sqrtf(trace);
    matrix_multiply(&(struct product){ .a = x, .b = matrix_of(total, side, side), .out = out });
    buffer_free(gram);
}

static void move_orthogonally(const struct update *update, int outputs)
{
    const struct optimizer_kernels *kernels = ISA_PICK(optimizer_kernels);
    int inputs = (int)(update->count / outputs);
    kernels->momentum(update);
    make_orthogonal(update->second, matrix_of(update->gradient, inputs, outputs));
    /* Its elements are then of size 1 in the mean, as Adam's are at most. */
    kernels->blend(update->values, update->second, update->count, update->keep,
                   -update->rate * sqrtf((float)MAX(inputs, outputs)));
}

struct step_job {
    const struct optimizer *optimizer;
    const struct descent *descent;
};

static void move_block(const struct step_job *job, int index, enum net_parameter which)
{
    const struct optimizer *optimizer = job->optimizer;
    const struct descent *descent = job->descent;
    const struct optimizer_kernels *kernels = ISA_PICK(optimizer_kernels);
    const struct net_layer *layer = &optimizer->graph->net->layers[index];
    struct parameter_block block = optimizer->graph->layers[index].blocks[which];
    size_t at = block.offset - optimizer->graph->frozen;
    bool is_matrix = which == NET_WEIGHT && layer->type != NET_BATCHNORM;
    float rate = descent->rate * (optimizer->origins[index] == ORIGIN_TRAINED ? TUNING_SHARE : 1);
    struct update update = { .values = optimizer->graph->values + block.offset,
                             .gradient = descent->gradients[0] + at,
                             .first = optimizer->first + at,
                             .second = optimizer->second + at,
                             .count = block.count,
                             .scale = descent->scale,
                             .rate = rate * (is_matrix ? optimizer->units[index] : OFFSET_UNIT),
                             .keep = is_matrix ? fmaxf(1 - rate * descent->decay, 0) : 1 };
    for (int shard = 1; shard < descent->shards; shard++)
        kernels->blend(update.gradient, descent->gradients[shard] + at, block.count, 1, 1);
    if (which == NET_MEAN || which == NET_VARIANCE)
        kernels->blend(update.values, update.gradient, block.count, 1 - descent->moments_rate,
                       descent->moments_rate / (float)descent->shards);
    else if (is_matrix && optimizer->origins[index] == ORIGIN_HIDDEN && layer->type != NET_LOCAL &&
             layer->channels <= WIDEST_ORTHOGONAL)
        move_orthogonally(&update, layer->channels);
    else
        kernels->adam(&update, 1 / (1 - powf(FIRST_MEMORY, (float)descent->step + 1)),
                      1 / (1 - powf(SECOND_MEMORY, (float)descent->step + 1)));
}

static void move_layer(void *context, int turn)
{
    const struct step_job *job = context;
    int layer = job->optimizer->order[turn];
    for (int which = 0; which < NET_PARAMETERS; which++)
        move_block(job, layer, which);
    backprop_refresh(job->optimizer->graph, layer);
}

void optimizer_step(struct optimizer *optimizer, const struct descent *descent)
{
    parallel_for(optimizer->layer_count, move_layer, &(struct step_job){ optimizer, descent });
}
