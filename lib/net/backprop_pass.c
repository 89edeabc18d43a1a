/* The walk forwards and backwards over the layers, and the simplest of them. */
#include "base/fail.h"
#include "base/random.h"
#include "net/backprop_layers.h"

struct backprop_pass *backprop_pass_new(const struct backprop *graph)
{
    struct backprop_pass *pass = xmalloc(sizeof *pass);
    *pass = (struct backprop_pass){ .graph = graph,
                                    .outputs = xcalloc(graph->last + 1, sizeof(float *)),
                                    .gradients = xcalloc(graph->last + 1, sizeof(float *)),
                                    .moments = xcalloc(graph->last + 1, sizeof(float *)) };
    return pass;
}

void backprop_pass_free(struct backprop_pass *pass)
{
    for (size_t i = 0; i < pass->buffers.count; i++)
        buffer_free(pass->buffers.items[i].values);
    free(pass->buffers.items);
    free(pass->outputs);
    free(pass->gradients);
    free(pass->moments);
    free(pass);
}

float *pass_take(struct backprop_pass *pass, size_t count)
{
    for (size_t i = pass->buffers.count; i-- > 0;) {
        struct spare_buffer *buffer = &pass->buffers.items[i];
        if (!buffer->taken && buffer->count >= count && buffer->count <= 2 * count) {
            buffer->taken = true;
            return buffer->values;
        }
    }
    float *values = buffer_alloc(count * sizeof(float));
    *LIST_ADD(pass->buffers) = (struct spare_buffer){ values, count, true };
    return values;
}

void pass_give(struct backprop_pass *pass, float *values)
{
    if (!values)
        return;
    struct spare_buffer *last = &pass->buffers.items[pass->buffers.count - 1], *found = last;
    while (found->values != values)
        found--;
    size_t count = found->count;
    memmove(found, found + 1, (size_t)(last - found) * sizeof *found);
    *last = (struct spare_buffer){ values, count, false };
}

static struct tensor output_of(const struct backprop_pass *pass, int index)
{
    const struct net_layer *layer = &pass->graph->net->layers[index];
    return (struct tensor){ pass->pictures, layer->height, layer->width, layer->channels,
                            pass->outputs[index] };
}

static float *take_for(struct backprop_pass *pass, int layer)
{
    struct tensor shape = output_of(pass, layer);
    if (tensor_size(&shape) >= MAX_HELD_SAMPLES)
        fail("layer %s is past the limit of 2^31 values; use a smaller --size or --batch",
             pass->graph->net->layers[layer].name);
    return pass_take(pass, tensor_size(&shape));
}

static void drop_output(struct backprop_pass *pass, int layer)
{
    pass_give(pass, pass->outputs[layer]);
    pass->outputs[layer] = NULL;
}

struct tensor backprop_begin(struct backprop_pass *pass, int pictures)
{
    for (size_t i = 0; i < pass->buffers.count; i++)
        pass->buffers.items[i].taken = false;
    for (int i = 0; i <= pass->graph->last; i++)
        pass->outputs[i] = pass->gradients[i] = NULL;
    pass->pictures = pictures;
    pass->outputs[0] = take_for(pass, 0);
    return output_of(pass, 0);
}

static struct layer_work work_of(struct backprop_pass *pass, int index)
{
    const struct backprop *graph = pass->graph;
    const struct backprop_layer *state = &graph->layers[index];
    struct layer_work work = { .pass = pass,
                               .index = index,
                               .layer = &graph->net->layers[index],
                               .state = state,
                               .in = output_of(pass, state->input),
                               .out = output_of(pass, index),
                               .out_gradient = pass->gradients[index],
                               .input_learns = graph->layers[state->input].learns };
    for (int which = 0; which < NET_PARAMETERS; which++)
        work.values[which] = graph->values + state->blocks[which].offset;
    return work;
}

static void linear_forward(const struct layer_work *work)
{
    (work->state->in_tiles ? tiled_forward : weighted_forward)(work);
    size_t period = work->state->blocks[NET_BIAS].count, size = tensor_size(&work->out);
    const struct backprop_kernels *kernels = pass_kernels();
    for (size_t i = 0; period && i < size; i += period)
        kernels->add(work->out.values + i, work->values[NET_BIAS], period);
}

static float *linear_backward(const struct layer_work *work)
{
    size_t period = work->state->blocks[NET_BIAS].count, size = tensor_size(&work->out);
    const struct backprop_kernels *kernels = pass_kernels();
    memset(work->gradients[NET_BIAS], 0, period * sizeof(float));
    for (size_t i = 0; period && i < size; i += period)
        kernels->add(work->gradients[NET_BIAS], work->out_gradient + i, period);
    return (work->state->in_tiles ? tiled_backward : weighted_backward)(work);
}

static struct window pool_window(const struct layer_work *work)
{
    return work->layer->global ? (struct window){ work->in.height, work->in.width, 1, 0, 1 }
                               : work->layer->window;
}

static void pool_forward(const struct layer_work *work)
{
    pass_kernels()->pool(work, pool_window(work));
}

static float *pool_backward(const struct layer_work *work)
{
    float *gradient = take_for(work->pass, work->state->input);
    pass_kernels()->pool_backward(work, pool_window(work), gradient);
    return gradient;
}

static void relu_forward(const struct layer_work *work)
{
    pass_kernels()->relu(work->out.values, work->in.values, tensor_size(&work->out));
}

static float *relu_backward(const struct layer_work *work)
{
    pass_kernels()->relu_backward(work->out_gradient, work->out.values, tensor_size(&work->out));
    return work->out_gradient;
}

/* Hands a buffer to a layer, as a term of its output's gradient. */
static void deliver(struct backprop_pass *pass, int layer, float *gradient)
{
    bool learns = pass->graph->layers[layer].learns;
    if (learns && !pass->gradients[layer]) {
        pass->gradients[layer] = gradient;
        return;
    }
    struct tensor shape = output_of(pass, layer);
    if (learns)
        pass_kernels()->add(pass->gradients[layer], gradient, tensor_size(&shape));
    pass_give(pass, gradient);
}

static void add_forward(const struct layer_work *work)
{
    size_t size = tensor_size(&work->out);
    memcpy(work->out.values, work->in.values, size * sizeof(float));
    pass_kernels()->add(work->out.values, work->pass->outputs[work->state->with], size);
}

static float *add_backward(const struct layer_work *work)
{
    float *copy = take_for(work->pass, work->index);
    memcpy(copy, work->out_gradient, tensor_size(&work->out) * sizeof(float));
    deliver(work->pass, work->state->with, copy);
    return work->out_gradient;
}

static void drop_some(const struct layer_work *work, float *out, const float *in)
{
    pass_kernels()->dropout(out, in, tensor_size(&work->out),
                            work->pass->training ? work->layer->rate : 0,
                            random_key(work->pass->key, work->index));
}

static void dropout_forward(const struct layer_work *work)
{
    drop_some(work, work->out.values, work->in.values);
}

static float *dropout_backward(const struct layer_work *work)
{
    drop_some(work, work->out_gradient, work->out_gradient);
    return work->out_gradient;
}

static void softmax_forward(const struct layer_work *work)
{
    softmax_rows(work->out.values, work->in.values, tensor_size(&work->out) / work->out.channels,
                 work->out.channels);
}

static float *softmax_backward(const struct layer_work *work)
{
    for (size_t i = 0; i < tensor_size(&work->out); i += work->out.channels) {
        float *gradient = work->out_gradient + i, *shares = work->out.values + i, mean = 0;
        for (int c = 0; c < work->out.channels; c++)
            mean += gradient[c] * shares[c];
        for (int c = 0; c < work->out.channels; c++)
            gradient[c] = shares[c] * (gradient[c] - mean);
    }
    return work->out_gradient;
}

static const struct {
    layer_forward_fn *forward;
    layer_backward_fn *backward;
} methods[] = {
    [NET_CONV] = { linear_forward, linear_backward },
    [NET_LOCAL] = { linear_forward, linear_backward },
    [NET_FC] = { linear_forward, linear_backward },
    [NET_MAXPOOL] = { pool_forward, pool_backward },
    [NET_AVGPOOL] = { pool_forward, pool_backward },
    [NET_RELU] = { relu_forward, relu_backward },
    [NET_BATCHNORM] = { batchnorm_forward, batchnorm_backward },
    [NET_ADD] = { add_forward, add_backward },
    [NET_DROPOUT] = { dropout_forward, dropout_backward },
    [NET_SOFTMAX] = { softmax_forward, softmax_backward },
};

/* An output that no gradient will need goes once it has been read. */
static void drop_if_spent(struct backprop_pass *pass, int layer, int reader)
{
    const struct backprop *graph = pass->graph;
    if (layer < 0 || graph->layers[layer].last_reader != reader)
        return;
    for (int i = layer; pass->training && i <= reader; i++)
        if (graph->layers[i].learns)
            return;
    drop_output(pass, layer);
}

struct tensor backprop_forward(struct backprop_pass *pass, bool training, uint64_t key)
{
    pass->training = training;
    pass->key = key;
    for (int i = 1; i <= pass->graph->last; i++) {
        if (pass->graph->layers[i].absorbed)
            continue;
        pass->outputs[i] = take_for(pass, i);
        struct layer_work work = work_of(pass, i);
        methods[work.layer->type].forward(&work);
        drop_if_spent(pass, work.state->input, i);
        drop_if_spent(pass, work.state->with, i);
    }
    return output_of(pass, pass->graph->last);
}

float *backprop_output_gradient(struct backprop_pass *pass)
{
    return pass->gradients[pass->graph->last] = take_for(pass, pass->graph->last);
}

void backprop_backward(struct backprop_pass *pass, float *gradients)
{
    const struct backprop *graph = pass->graph;
    for (int i = graph->last; i > 0; i--) {
        if (!graph->layers[i].learns || graph->layers[i].absorbed)
            continue;
        struct layer_work work = work_of(pass, i);
        for (int which = 0; which < NET_PARAMETERS; which++)
            work.gradients[which] = gradients + (work.state->blocks[which].offset - graph->frozen);
        float *gradient = methods[work.layer->type].backward(&work);
        drop_output(pass, i);
        if (gradient != work.out_gradient)
            pass_give(pass, work.out_gradient);
        deliver(pass, work.state->input, gradient);
    }
}
