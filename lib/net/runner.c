#include "net/runner.h"

#include "base/fail.h"

#include <math.h>

static void fold_normalization(struct net_runner *runner, int index)
{
    const struct net_layer *layer = &runner->net->layers[index];
    const struct net_layer *before = &runner->net->layers[layer->input];
    const float *bias = is_convolution(before) ? before->parameters[NET_BIAS] : NULL;
    float *const *own = layer->parameters;
    struct net_step *step = &runner->steps[index];
    step->scale = arena_alloc(&runner->memory, 3 * (size_t)layer->channels * sizeof(float));
    step->shift = step->scale + layer->channels;
    step->shift_after_bias = step->shift + layer->channels;
    for (int i = 0; i < layer->channels; i++) {
        float scale = step->scale[i] =
            own[NET_WEIGHT][i] / sqrtf(own[NET_VARIANCE][i] + BATCHNORM_EPSILON);
        step->shift[i] = own[NET_BIAS][i] - own[NET_MEAN][i] * scale;
        step->shift_after_bias[i] = step->shift[i] + (bias ? bias[i] * scale : 0);
    }
}

static void plan_window(struct net_runner *runner, int index, struct net_run_options options)
{
    const struct net_layer *layer = &runner->net->layers[index];
    const struct net_step *in = &runner->steps[layer->input];
    struct net_step *step = &runner->steps[index];
    struct window *window = &step->window;
    *window = layer->window;
    step->global = layer->global && !options.dense;
    int64_t stride = (int64_t)in->stride * window->stride;
    bool spreads = options.max_stride && (in->dilation > 1 || stride > options.max_stride);
    int64_t dilation = (int64_t)in->dilation * (spreads ? window->stride : 1);
    int64_t reach = (int64_t)MAX(window->height, window->width) * window->dilation * in->dilation;
    if (MAX(dilation, reach) > MAX_SIDE)
        fail_at(runner->net->name, 0, "layer '%s' reaches over more than 2^20 pixels", layer->name);
    step->stride = spreads ? in->stride : (int)MIN(stride, MAX_SIDE);
    step->dilation = (int)dilation;
    window->stride = spreads ? 1 : window->stride;
    window->pad *= in->dilation;
    window->dilation *= in->dilation;
}

struct net_runner *net_runner_new(const struct net *net, struct net_run_options options)
{
    struct net_runner *runner = xcalloc(1, sizeof *runner);
    runner->net = net;
    runner->last = options.layer ? options.layer : net->layer_count - 1;
    runner->steps = xcalloc((size_t)runner->last + 1, sizeof *runner->steps);
    runner->steps[0].stride = runner->steps[0].dilation = 1;
    for (int i = 1; i <= runner->last; i++) {
        plan_window(runner, i, options);
        pthread_mutex_init(&runner->steps[i].preparing, NULL);
        if (net->layers[i].type == NET_BATCHNORM)
            fold_normalization(runner, i);
    }
    return runner;
}

void net_runner_free(struct net_runner *runner)
{
    if (!runner)
        return;
    for (int i = 1; i <= runner->last; i++) {
        pthread_mutex_destroy(&runner->steps[i].preparing);
        buffer_free(runner->steps[i].prepared[0]);
        buffer_free(runner->steps[i].prepared[1]);
    }
    free(runner->steps);
    arena_free(&runner->memory);
    free(runner);
}

const struct net *net_runner_net(const struct net_runner *runner)
{
    return runner->net;
}

struct net_map *net_all_maps(const struct net_runner *runner, int height, int width)
{
    struct net_map *maps = xcalloc((size_t)runner->last + 1, sizeof *maps);
    maps[0] = (struct net_map){ height, width, runner->net->layers[0].channels, 1, 0, 0 };
    for (int i = 1; i <= runner->last; i++) {
        const struct net_layer *layer = &runner->net->layers[i];
        struct net_map in = maps[layer->input];
        struct window window = window_at(&runner->steps[i], in.height, in.width);
        maps[i] = (struct net_map){
            window_outputs(&window, window.height, in.height),
            window_outputs(&window, window.width, in.width),
            layer->channels,
            runner->steps[i].stride,
            in.left + ((window.width - 1.0) * window.dilation / 2 - window.pad) * in.stride,
            in.top + ((window.height - 1.0) * window.dilation / 2 - window.pad) * in.stride
        };
        if (!in.height || !maps[i].height || !maps[i].width)
            maps[i].height = maps[i].width = 0;
    }
    return maps;
}

struct net_map net_map_of(const struct net_runner *runner, int layer, int height, int width)
{
    struct net_map *maps = net_all_maps(runner, height, width);
    struct net_map map = maps[layer ? layer : runner->last];
    free(maps);
    return map;
}
