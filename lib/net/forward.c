#include "base/fail.h"
#include "base/threads.h"
#include "net/layers.h"
#include "net/runner.h"

#include <math.h>

/* One call's plan, shared by its jobs. */
struct run {
    struct net_runner *runner;
    const struct tensor *input, *outputs;
    const int *layers;
    int count;
    struct net_map *maps;
    int *readers; /* of each layer; one that is wanted has one that never comes */
    bool keeps_weights;
};

static int wanted_layer(const struct run *run, int index)
{
    return run->layers[index] ? run->layers[index] : run->runner->last;
}

static void check_fit(const struct run *run, int index)
{
    const struct net *net = run->runner->net;
    const struct net_layer *layer = &net->layers[index];
    const struct net_map *map = &run->maps[index], *with = &run->maps[MAX(layer->with, 0)];
    const char *fault = NULL;
    if (!map->height)
        fault = "has too little to read";
    else if (layer->type == NET_LOCAL &&
             (map->height != layer->height || map->width != layer->width))
        fault = "is locally connected, and so fits no other size";
    else if (layer->type == NET_ADD && (map->height != with->height || map->width != with->width))
        fault = "would add maps of two sizes";
    if (fault)
        fail_at(net->name, 0, "the network is made for %dx%d; at %dx%d its layer '%s' %s",
                net->layers[0].width, net->layers[0].height, run->input->width, run->input->height,
                layer->name, fault);
}

/* Returns the floats in the largest layer of one picture. */
static double count_readers(struct run *run)
{
    const struct net_layer *layers = run->runner->net->layers;
    double largest = 0;
    run->readers = xcalloc((size_t)run->runner->last + 1, sizeof(int));
    for (int i = 0; i < run->count; i++)
        run->readers[wanted_layer(run, i)]++;
    for (int i = run->runner->last; i > 0; i--)
        if (run->readers[i]) {
            run->readers[layers[i].input]++;
            run->readers[MAX(layers[i].with, 0)]++;
        }
    for (int i = 1; i <= run->runner->last; i++)
        if (run->readers[i]) {
            check_fit(run, i);
            largest = fmax(largest,
                           (double)run->maps[i].height * run->maps[i].width * layers[i].channels);
        }
    return largest;
}

/* The type of the next layer, if that alone reads this one; else NET_INPUT. */
static enum net_layer_type sole_reader(const struct run *run, int index)
{
    if (index == run->runner->last || run->readers[index] != 1 || !run->readers[index + 1])
        return NET_INPUT;
    const struct net_layer *next = &run->runner->net->layers[index + 1];
    return next->input == index || next->with == index ? next->type : NET_INPUT;
}

/* Takes over the batchnorm, addition and ReLU that follow, and returns the last of them. */
static int fuse(const struct run *run, const struct tensor *held, int index,
                struct finishing *finishing)
{
    if (sole_reader(run, index) == NET_BATCHNORM) {
        const struct net_step *step = &run->runner->steps[++index];
        finishing->scale = step->scale;
        finishing->bias = step->shift_after_bias;
    }
    if (sole_reader(run, index) == NET_ADD) {
        const struct net_layer *add = &run->runner->net->layers[++index];
        finishing->residual = held[MIN(add->input, add->with)].values;
    }
    finishing->relu = sole_reader(run, index) == NET_RELU;
    return index + finishing->relu;
}

static const float *kept_weights(struct net_step *step, const struct convolution *convolution,
                                 const struct tensor *out)
{
    bool winograd = suits_winograd(convolution, out);
    pthread_mutex_lock(&step->preparing);
    if (!step->prepared[winograd])
        step->prepared[winograd] = prepare_convolution(convolution, winograd);
    pthread_mutex_unlock(&step->preparing);
    return step->prepared[winograd];
}

static int run_weighted(const struct run *run, const struct tensor *held, int index,
                        const struct tensor *out)
{
    const struct net_layer *layer = &run->runner->net->layers[index];
    const struct tensor *in = &held[layer->input];
    struct net_step *step = &run->runner->steps[index];
    int terms = in->channels * step->window.height * step->window.width;
    struct convolution convolution = { .window = step->window,
                                       .weights = matrix_transposed(matrix_of(
                                           layer->parameters[NET_WEIGHT], out->channels, terms)),
                                       .finishing.bias = layer->parameters[NET_BIAS] };
    if (layer->type == NET_LOCAL) {
        connect_locally(&convolution, in, out);
        return index;
    }
    index = fuse(run, held, index, &convolution.finishing);
    if (run->keeps_weights)
        convolution.prepared = kept_weights(step, &convolution, out);
    convolve_tensor(&convolution, in, out);
    return index;
}

struct plain_layer {
    enum net_layer_type type;
    const struct tensor *in, *out;
    struct window window;
    struct finishing finishing;
};

static void run_plain_rows(void *context, size_t begin, size_t end)
{
    const struct plain_layer *layer = context;
    const struct net_kernels *kernels = ISA_PICK(net_kernels);
    const struct tensor *in = layer->in, *out = layer->out;
    size_t at = begin * out->width * out->channels, pixels = (end - begin) * out->width;
    struct finishing finishing = layer->finishing;
    if (finishing.residual)
        finishing.residual += at;
    if (layer->type == NET_MAXPOOL || layer->type == NET_AVGPOOL)
        for (size_t row = begin; row < end; row++)
            kernels->pool_row(in, out, &layer->window, layer->type == NET_AVGPOOL, (int)row);
    else if (layer->type == NET_SOFTMAX)
        kernels->softmax_pixels(out->values + at, in->values + at, pixels, out->channels);
    else
        kernels->finish_pixels(out->values + at, in->values + at, pixels, out->channels,
                               &finishing);
}

/* Returns the last layer that it has dealt with. */
static int run_layer(const struct run *run, const struct tensor *held, int index,
                     const struct tensor *out)
{
    const struct net_layer *layer = &run->runner->net->layers[index];
    if (layer->type <= NET_FC)
        return run_weighted(run, held, index, out);
    const struct net_step *step = &run->runner->steps[index];
    const struct tensor *in = &held[layer->input];
    struct plain_layer plain = { layer->type,
                                 in,
                                 out,
                                 window_at(step, in->height, in->width),
                                 { step->scale, step->shift,
                                   layer->with < 0 ? NULL : held[layer->with].values,
                                   layer->type == NET_RELU } };
    parallel_ranges((size_t)out->count * out->height,
                    1 + 32768 / ((size_t)out->width * out->channels), run_plain_rows, &plain);
    return index;
}

static void check_finite(const struct run *run, const struct tensor *tensor)
{
    bool finite = true;
    for (size_t i = 0; i < tensor->count * tensor_picture_size(tensor); i++)
        finite &= fabsf(tensor->values[i]) < INFINITY;
    if (!finite)
        fail_at(run->runner->net->name, 0,
                "the network's output is not finite: its weights are damaged, or the picture's "
                "values are far too large");
}

static void run_pictures(void *context, size_t begin, size_t end)
{
    const struct run *run = context;
    const struct net_layer *layers = run->runner->net->layers;
    int count = (int)(end - begin), last = run->runner->last;
    struct tensor *held = xcalloc((size_t)last + 1, sizeof *held);
    int *reads = xcalloc((size_t)last + 1, sizeof *reads);
    held[0] = tensor_slice(run->input, (int)begin, count);
    for (int i = 1; i <= last; i++) {
        if (!run->readers[i])
            continue;
        const struct net_map *map = &run->maps[i];
        struct tensor out = tensor_alloc(count, map->height, map->width, map->channels);
        int done = run_layer(run, held, i, &out);
        for (int k = i; k <= done; k++)
            for (int side = 0; side < 2; side++) {
                int read = side ? layers[k].with : layers[k].input;
                if (read > 0 && ++reads[read] == run->readers[read])
                    tensor_free(&held[read]);
            }
        held[i = done] = out;
    }
    for (int i = 0; i < run->count; i++) {
        const struct tensor *result = &held[wanted_layer(run, i)];
        check_finite(run, result);
        memcpy(tensor_slice(&run->outputs[i], (int)begin, count).values, result->values,
               count * tensor_picture_size(result) * sizeof(float));
    }
    for (int i = 1; i <= last; i++)
        tensor_free(&held[i]);
    free(held);
    free(reads);
}

void net_run_layers(struct net_runner *runner, const struct tensor *input, const int *layers,
                    int count, struct tensor *outputs)
{
    enum { CACHED_FLOATS = 1 << 18, MOST_TOGETHER = 48, FEW_PICTURES = 8 };
    if (input->channels != runner->net->layers[0].channels)
        fail_at(runner->net->name, 0, "the network takes %d channels, not %d",
                runner->net->layers[0].channels, input->channels);
    struct run run = { runner, input, outputs,
                       layers, count, .maps = net_all_maps(runner, input->height, input->width) };
    double largest = count_readers(&run);
    int together = (int)CLAMP(CACHED_FLOATS / largest, 1, MOST_TOGETHER);
    together = MAX(1, MIN(together, input->count / thread_count()));
    /* Fresh memory for prepared weights costs more than a few pictures gain by them. */
    run.keeps_weights =
        atomic_fetch_add(&runner->pictures, input->count) + input->count > FEW_PICTURES;
    for (int i = 0; i < count; i++) {
        const struct net_map *map = &run.maps[wanted_layer(&run, i)];
        outputs[i] = tensor_alloc(input->count, map->height, map->width, map->channels);
    }
    if (input->count >= thread_count())
        parallel_ranges((size_t)input->count, (size_t)together, run_pictures, &run);
    else if (input->count)
        run_pictures(&run, 0, (size_t)input->count);
    free(run.maps);
    free(run.readers);
}

struct tensor net_run(struct net_runner *runner, const struct tensor *input)
{
    struct tensor output;
    net_run_layers(runner, input, &runner->last, 1, &output);
    return output;
}
