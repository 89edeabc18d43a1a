/* A network: a list of layers, each reading earlier ones. lightpipe-model(5) gives the text:
 *
 *   input size=28x28 channels=1 mean=0.5 std=0.25    also crop=0.95, to cut out the middle
 *   conv outputs=32 size=3 name=first                also stride=1 pad=1 dilation=1 bias=yes
 *   batchnorm
 *   relu name=kept
 *   local outputs=32 size=3                          keys as for conv
 *   add with=kept                                    any layer takes from=NAME
 *   maxpool size=2                                   also stride=SIZE pad=0
 *   avgpool                                          with no size, over the whole map
 *   dropout rate=0.5
 *   fc                                               with no outputs, one for each class
 *   softmax
 *
 * forward.h runs it, and picture.h feeds it. */
#pragma once

#include "net/model.h"
#include "net/tensor.h"

enum net_layer_type {
    NET_INPUT,
    NET_CONV,
    NET_LOCAL,
    NET_FC, /* a convolution whose window is its whole input */
    NET_MAXPOOL,
    NET_AVGPOOL, /* padding is left out of the mean */
    NET_RELU,
    NET_BATCHNORM,
    NET_ADD,
    NET_DROPOUT, /* does nothing outside training */
    NET_SOFTMAX  /* over the channels */
};

extern const char *const net_layer_names[];

/* Laid out as in PyTorch, in memory and in files:
 *   conv, fc    weight[output][channel][y][x], bias[output]
 *   local       weight[out y][out x][output][channel][y][x], bias[out y][out x][output]
 *   batchnorm   all four, [channel] */
enum net_parameter { NET_WEIGHT, NET_BIAS, NET_MEAN, NET_VARIANCE, NET_PARAMETERS };

#define BATCHNORM_EPSILON 1e-5F

struct net_layer {
    enum net_layer_type type;
    char *name;           /* by default the type and a count, as in "conv2" */
    int input, with;      /* earlier layers; `with` is NET_ADD's second, else -1 */
    struct window window; /* 1x1 for layers that have none */
    bool global;          /* a pool over the whole map */
    bool has_bias;
    float rate;                  /* of dropout */
    int height, width, channels; /* of the output, for an input of the stated size */
    /* NULL where the layer has none. Until net_own_parameters they are read-only, and weights
     * other than batchnorm's are as from model_loose_floats. */
    float *parameters[NET_PARAMETERS];
};

/* Whether it does the same at every place, and so fits a picture of any size. */
static inline bool net_layer_slides(const struct net_layer *layer)
{
    return !layer->global && layer->type != NET_FC && layer->type != NET_LOCAL;
}

enum { NET_MAX_COLORS = 4 };

struct net {
    struct net_layer *layers; /* the first is the input, and has its size and channels */
    int layer_count;
    float mean[NET_MAX_COLORS], std[NET_MAX_COLORS]; /* the input is (level - mean) / std */
    float crop; /* the share of the shorter side that is kept; 0 stretches the whole picture */
    const char *name; /* of the file, for messages */
    struct arena memory;
};

/* What the text may leave out; 0 where it must not. */
struct net_defaults {
    int height, width, channels, classes;
};

/* It has no parameters yet. `name` must outlast the network. */
struct net *net_parse(const char *text, const char *name, struct net_defaults defaults);

/* The text of an architecture file. The caller frees it. */
char *net_read_text(const char *path);

/* The text, with nothing left out. The caller frees it. */
char *net_architecture(const struct net *net);

/* Its parameters lie in the model, which must outlast it. Fails if the model has no network. */
struct net *net_from_model(const struct model *model);
bool model_has_net(const struct model *model);

/* Adds the architecture, and tensors named as "conv1.weight". The network must last until the
 * model is written. */
void net_to_model(const struct net *net, struct model *model);

void net_free(struct net *net);

/* Rank 0 where the layer has no such parameter. */
struct tensor_shape net_parameter_shape(const struct net *net, int layer, enum net_parameter which);

/* Makes all parameters writable and the network's own. Those that were NULL become 0, but 1 for
 * batchnorm's weights and variances. */
void net_own_parameters(struct net *net);

/* Keeps this layer, which becomes the last, and those that it needs. */
void net_truncate(struct net *net, int last);

/* The layer of that name, or else the last whose name starts with it and a dot, as ResNet's
 * "layer3". An unknown name is bad usage. */
int net_find_layer(const struct net *net, const char *name);

/* As suggest_name, among the layers. */
const char *net_suggest_layer(const struct net *net, const char *name);

/* What the last fully connected layer reads; or the last layer, if there is none. */
int net_feature_layer(const struct net *net);
