/* The array of parameters, and what is known of each layer before any picture passes. */
#include "net/backprop_layers.h"

static bool has_matrix(const struct net_layer *layer)
{
    return layer->type == NET_CONV || layer->type == NET_LOCAL || layer->type == NET_FC;
}

/* Between our order of weights and the network's. */
static void copy_block(const struct backprop *graph, int index, enum net_parameter which,
                       float *stored, bool to_net)
{
    const struct net_layer *layer = &graph->net->layers[index];
    struct parameter_block block = graph->layers[index].blocks[which];
    float *ours = graph->values + block.offset, *end = ours + block.count;
    size_t taps = 1, inputs = 1, outputs = block.count;
    if (which == NET_WEIGHT && has_matrix(layer)) {
        taps = (size_t)layer->window.height * layer->window.width;
        inputs = (size_t)graph->net->layers[layer->input].channels;
        outputs = (size_t)layer->channels;
    }
    for (; ours < end; ours += taps * inputs * outputs)
        for (size_t k = 0; k < outputs; k++)
            for (size_t c = 0; c < inputs; c++)
                for (size_t tap = 0; tap < taps; tap++, stored++) {
                    float *value = ours + (tap * inputs + c) * outputs + k;
                    if (to_net)
                        *stored = *value;
                    else
                        *value = *stored;
                }
}

static void lay_out(struct backprop *graph, int last_frozen)
{
    for (int i = 0; i <= graph->last; i++) {
        for (int which = 0; which < NET_PARAMETERS; which++) {
            struct tensor_shape shape = net_parameter_shape(graph->net, i, which);
            size_t count = shape.rank ? shape_count(&shape) : 0;
            graph->layers[i].blocks[which] = (struct parameter_block){ graph->count, count };
            graph->count += (count + MAX_LANES - 1) / MAX_LANES * MAX_LANES;
        }
        if (i <= last_frozen)
            graph->frozen = graph->count;
    }
    graph->values = buffer_alloc(graph->count * sizeof(float));
    memset(graph->values, 0, graph->count * sizeof(float));
}

static int reader_count(const struct backprop *graph, int layer)
{
    int count = 0;
    for (int i = layer + 1; i <= graph->last; i++)
        count += (graph->net->layers[i].input == layer) + (graph->net->layers[i].with == layer);
    return count;
}

static int giver(const struct backprop *graph, int layer)
{
    return layer >= 0 && graph->layers[layer].absorbed ? graph->layers[layer].input : layer;
}

static void connect(struct backprop *graph, int index, bool frozen)
{
    const struct net_layer *layer = &graph->net->layers[index];
    struct backprop_layer *all = graph->layers, *state = &all[index];
    state->input = giver(graph, layer->input);
    state->with = giver(graph, layer->with);
    state->in_tiles = suits_tiles(graph->net, index);
    state->learns = !frozen && (state->blocks[NET_WEIGHT].count || all[state->input].learns ||
                                (state->with >= 0 && all[state->with].learns));
    if (layer->type == NET_RELU && graph->net->layers[layer->input].type == NET_BATCHNORM &&
        index < graph->last && reader_count(graph, layer->input) == 1) {
        state->absorbed = all[state->input].absorbs = true;
        return;
    }
    all[state->input].last_reader = index;
    if (state->with >= 0)
        all[state->with].last_reader = index;
}

struct backprop *backprop_new(const struct net *net, int last, int last_frozen)
{
    struct backprop *graph = xmalloc(sizeof *graph);
    *graph = (struct backprop){ .net = net,
                                .last = last,
                                .layers = xcalloc(last + 1, sizeof *graph->layers) };
    lay_out(graph, last_frozen);
    for (int i = 1; i <= last; i++) {
        connect(graph, i, i <= last_frozen);
        for (int which = 0; which < NET_PARAMETERS; which++)
            copy_block(graph, i, which, net->layers[i].parameters[which], false);
        backprop_refresh(graph, i);
    }
    return graph;
}

static void free_packed(struct backprop_layer *state)
{
    for (int way = 0; way < COUNT(state->packed); way++)
        for (int i = 0; i < COUNT(state->packed[way]); i++)
            buffer_free(state->packed[way][i]);
    memset(state->packed, 0, sizeof state->packed);
}

void backprop_refresh(struct backprop *graph, int layer)
{
    free_packed(&graph->layers[layer]);
    if (graph->layers[layer].in_tiles)
        tiled_pack(graph, layer);
    else if (has_matrix(&graph->net->layers[layer]))
        weighted_pack(graph, layer);
}

void backprop_store(const struct backprop *graph, struct net *net)
{
    for (int i = 1; i <= graph->last; i++)
        for (int which = 0; graph->layers[i].learns && which < NET_PARAMETERS; which++)
            copy_block(graph, i, which, net->layers[i].parameters[which], true);
}

void backprop_free(struct backprop *graph)
{
    for (int i = 0; i <= graph->last; i++)
        free_packed(&graph->layers[i]);
    free(graph->layers);
    buffer_free(graph->values);
    free(graph);
}
