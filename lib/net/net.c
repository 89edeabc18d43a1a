#include "net/net.h"

#include "base/fail.h"
#include "base/text.h"

#include <math.h>

static const char *const parameter_names[] = { "weight", "bias", "running_mean", "running_var" };

struct tensor_shape net_parameter_shape(const struct net *net, int layer, enum net_parameter which)
{
    const struct net_layer *self = &net->layers[layer];
    if (self->type == NET_BATCHNORM)
        return SHAPE(self->channels);
    if (self->type == NET_INPUT || self->type > NET_FC || which > NET_BIAS ||
        (which == NET_BIAS && !self->has_bias))
        return (struct tensor_shape){ 0 };
    int64_t inputs = net->layers[self->input].channels;
    int height = self->window.height, width = self->window.width;
    if (self->type == NET_LOCAL)
        return which == NET_BIAS
                   ? SHAPE(self->height, self->width, self->channels)
                   : SHAPE(self->height, self->width, self->channels, inputs, height, width);
    if (which == NET_BIAS)
        return SHAPE(self->channels);
    return self->type == NET_FC ? SHAPE(self->channels, inputs * height * width)
                                : SHAPE(self->channels, inputs, height, width);
}

/* With the fewest digits that give each value back. */
static void put_levels(FILE *text, const char *key, const float *levels, int count)
{
    fprintf(text, " %s=", key);
    for (int i = 0; i < count; i++) {
        char number[32];
        int digits = 1;
        do
            snprintf(number, sizeof number, "%.*g", digits, levels[i]);
        while ((float)strtod(number, NULL) != levels[i] && digits++ < 9);
        fprintf(text, "%s%s", i ? "," : "", number);
    }
}

static void put_layer(FILE *text, const struct net *net, int index)
{
    const struct net_layer *layer = &net->layers[index];
    const struct window *window = &layer->window;
    fprintf(text, "%s name=%s", net_layer_names[layer->type], layer->name);
    if (layer->type == NET_INPUT) {
        fprintf(text, " size=%dx%d channels=%d", layer->width, layer->height, layer->channels);
        put_levels(text, "mean", net->mean, layer->channels);
        put_levels(text, "std", net->std, layer->channels);
        if (net->crop)
            put_levels(text, "crop", &net->crop, 1);
        return;
    }
    if (layer->input != index - 1)
        fprintf(text, " from=%s", net->layers[layer->input].name);
    if (layer->type == NET_ADD)
        fprintf(text, " with=%s", net->layers[layer->with].name);
    if (layer->type <= NET_FC)
        fprintf(text, " outputs=%d bias=%s", layer->channels, layer->has_bias ? "yes" : "no");
    if (layer->type <= NET_AVGPOOL && layer->type != NET_FC && !layer->global)
        fprintf(text, " size=%dx%d stride=%d pad=%d", window->width, window->height, window->stride,
                window->pad);
    if (window->dilation > 1)
        fprintf(text, " dilation=%d", window->dilation);
    if (layer->type == NET_DROPOUT)
        put_levels(text, "rate", &layer->rate, 1);
}

char *net_architecture(const struct net *net)
{
    char *result = NULL;
    size_t length;
    FILE *text = open_memstream(&result, &length);
    for (int i = 0; text && i < net->layer_count; i++) {
        put_layer(text, net, i);
        fputc('\n', text);
    }
    if (!text || fclose(text) != 0)
        fail("out of memory");
    return result;
}

bool model_has_net(const struct model *model)
{
    return model_text(model, "architecture");
}

static char *parameter_name(const struct net_layer *layer, enum net_parameter which)
{
    return xprintf("%s.%s", layer->name, parameter_names[which]);
}

static void load_parameter(struct net *net, int layer, enum net_parameter which,
                           const struct model *model)
{
    struct tensor_shape shape = net_parameter_shape(net, layer, which);
    char *name = parameter_name(&net->layers[layer], which);
    float **values = &net->layers[layer].parameters[which];
    if (shape.rank && which == NET_WEIGHT && net->layers[layer].type <= NET_FC)
        *values = (float *)model_loose_floats(model, name, shape);
    else if (shape.rank)
        *values = (float *)model_floats(model, name, shape);
    else if (model_has_tensor(model, name))
        fail_at(model->name, 0, "the architecture has no use for the tensor '%s'", name);
    free(name);
}

struct net *net_from_model(const struct model *model)
{
    if (!model_has_net(model))
        fail_at(model->name, 0, "this %.40s model holds no network", model->kind);
    char *place = xprintf("%s: architecture", model->name);
    struct net *net =
        net_parse(model_text(model, "architecture"), place, (struct net_defaults){ 0 });
    net->name = model->name;
    free(place);
    for (int i = 1; i < net->layer_count; i++)
        for (int which = 0; which < NET_PARAMETERS; which++)
            if (net->layers[i].type <= NET_FC || net->layers[i].type == NET_BATCHNORM)
                load_parameter(net, i, which, model);
    return net;
}

void net_to_model(const struct net *net, struct model *model)
{
    char *text = net_architecture(net);
    model_put_text(model, "architecture", text);
    free(text);
    for (int i = 1; i < net->layer_count; i++)
        for (int which = 0; which < NET_PARAMETERS; which++) {
            struct tensor_shape shape = net_parameter_shape(net, i, which);
            char *name = parameter_name(&net->layers[i], which);
            if (shape.rank)
                model_put_floats(model, name, shape, net->layers[i].parameters[which]);
            free(name);
        }
}

void net_free(struct net *net)
{
    if (!net)
        return;
    for (int i = 0; i < net->layer_count; i++)
        free(net->layers[i].name);
    free(net->layers);
    arena_free(&net->memory);
    free(net);
}

void net_own_parameters(struct net *net)
{
    struct arena before = net->memory;
    net->memory = (struct arena){ 0 };
    for (int i = 1; i < net->layer_count; i++)
        for (int which = 0; which < NET_PARAMETERS; which++) {
            struct tensor_shape shape = net_parameter_shape(net, i, which);
            if (!shape.rank)
                continue;
            struct net_layer *layer = &net->layers[i];
            size_t count = shape_count(&shape);
            float *own = arena_alloc(&net->memory, count * sizeof(float));
            float start =
                layer->type == NET_BATCHNORM && (which == NET_WEIGHT || which == NET_VARIANCE);
            if (layer->parameters[which])
                memcpy(own, (const void *)layer->parameters[which], count * sizeof(float));
            else
                for (size_t k = 0; k < count; k++)
                    own[k] = start;
            layer->parameters[which] = own;
        }
    arena_free(&before);
}

void net_truncate(struct net *net, int last)
{
    int *places = xcalloc((size_t)last + 1, sizeof *places), kept = 0;
    places[0] = places[last] = 1;
    for (int i = last; i > 0; i--)
        if (places[i])
            places[net->layers[i].input] = places[MAX(net->layers[i].with, 0)] = 1;
    for (int i = 0; i < net->layer_count; i++) {
        struct net_layer layer = net->layers[i];
        if (i > last || !places[i]) {
            free(layer.name);
            continue;
        }
        layer.input = i ? places[layer.input] : -1;
        layer.with = layer.with < 0 ? -1 : places[layer.with];
        net->layers[places[i] = kept++] = layer;
    }
    net->layer_count = kept;
    free(places);
}

const char *net_suggest_layer(const struct net *net, const char *name)
{
    const char **names = xcalloc((size_t)net->layer_count + 1, sizeof *names);
    for (int i = 0; i < net->layer_count; i++)
        names[i] = net->layers[i].name;
    const char *suggestion = suggest_name(names, name);
    free(names);
    return suggestion;
}

int net_find_layer(const struct net *net, const char *name)
{
    size_t length = strlen(name);
    int found = 0;
    for (int i = 1; i < net->layer_count; i++) {
        const char *own = net->layers[i].name;
        if (strcmp(own, name) == 0)
            return i;
        if (strncmp(own, name, length) == 0 && own[length] == '.')
            found = i;
    }
    if (found)
        return found;
    char listed[400] = "";
    for (int i = 1, used = 0; i < net->layer_count && used < (int)sizeof listed; i++) {
        const char *own = net->layers[i].name;
        int stem = (int)strcspn(own, ".");
        if (strncmp(own, net->layers[i - 1].name, (size_t)stem + 1) != 0)
            used += snprintf(listed + used, sizeof listed - (size_t)used, " %.*s", stem, own);
    }
    fail_usage("%s has no layer '%.60s'; it has%s", net->name, name, listed);
}

int net_feature_layer(const struct net *net)
{
    for (int i = net->layer_count - 1; i > 0; i--)
        if (net->layers[i].type == NET_FC)
            return net->layers[i].input ? net->layers[i].input : i;
    return net->layer_count - 1;
}
