/* Every layer's gradient against finite differences, and the pass against the inference code. */
#include "check.h"
#include "learn/losses.h"
#include "learn/optimizer.h"
#include "net/forward.h"

enum { PICTURES = 4, MAX_PLACES = 1024, PROBES = 6 };

struct trial {
    const char *name, *layers;
    int last_frozen;
    bool paired;
};

/* Each starts with a layer that learns, so that the gradient by every input is checked too. */
#define START(size, outputs) \
    "input channels=2 size=" size "\nconv size=1 outputs=" outputs " name=a\n"
static const struct trial trials[] = {
    { .name = "convolution",
      START("7x6", "3") "conv size=3 outputs=5\nconv size=2x3 outputs=3 pad=0" },
    { .name = "stride",
      START("9x8", "3") "conv size=3 outputs=4 stride=2\nconv size=1 stride=2 outputs=3" },
    { .name = "dilation", START("7x6", "3") "conv size=3 outputs=17 dilation=2 bias=no" },
    { .name = "tiles",
      START("7x6", "16") "conv size=3 outputs=32\nconv size=3 outputs=16 bias=no" },
    { .name = "many tiles", START("15x14", "16") "conv size=3 outputs=16" },
    { .name = "local",
      START("5x4", "3") "local size=3 outputs=4\nlocal size=2 stride=2 outputs=3" },
    { .name = "fully connected", START("3x4", "3") "fc outputs=19\nfc outputs=4 bias=no" },
    { .name = "max pooling", START("6x4", "9") "maxpool size=2" },
    { .name = "overlapping max pooling", START("4x5", "3") "maxpool size=3 stride=2 pad=1" },
    { .name = "mean pooling", START("7x6", "9") "avgpool size=3 stride=2 pad=1\navgpool" },
    { .name = "ReLU", START("3x3", "5") "relu\nconv size=1 outputs=3" },
    { .name = "batch normalisation", START("13x11", "5") "batchnorm\nfc outputs=16\nbatchnorm" },
    { .name = "batch normalisation with ReLU", START("3x3", "5") "batchnorm\nrelu\nfc outputs=3" },
    { .name = "residual links",
      START("4x4", "4") "conv size=3 outputs=4\nbatchnorm name=b\n"
                        "add with=a\nadd with=b name=c\nadd with=c" },
    { .name = "dropout", START("4x4", "4") "dropout rate=0.3\nfc outputs=3" },
    { .name = "softmax", START("4x4", "4") "softmax\nconv size=3 outputs=3" },
    { .name = "frozen start",
      START("4x4", "16") "batchnorm\nconv size=3 outputs=16\nadd with=a",
      2 },
    { .name = "pairs", START("3x3", "4") "fc outputs=7", 0, true },
};

struct bench {
    const struct trial *trial;
    struct backprop *graph;
    struct backprop_pass *pass;
    struct tensor input;
    int classes[PICTURES * MAX_PLACES];
};

static struct tensor run(struct bench *bench, bool training)
{
    memcpy(backprop_begin(bench->pass, PICTURES).values, bench->input.values,
           PICTURES * tensor_picture_size(&bench->input) * sizeof(float));
    return backprop_forward(bench->pass, training, 7);
}

static double loss_of(struct bench *bench)
{
    float weights[64];
    for (int i = 0; i < COUNT(weights); i++)
        weights[i] = 1 + (float)(i % 3);
    struct tensor output = run(bench, true);
    float *gradient = backprop_output_gradient(bench->pass);
    return bench->trial->paired ? pair_loss(gradient, &output).sum
                                : class_loss(gradient, &output, bench->classes, weights).sum;
}

static double slope(struct bench *bench, int layer, float *value, float step)
{
    float before = *value;
    double losses[2];
    for (int side = 0; side < 2; side++) {
        *value = before + (side ? step : -step);
        backprop_refresh(bench->graph, layer);
        losses[side] = loss_of(bench);
    }
    *value = before;
    backprop_refresh(bench->graph, layer);
    return (losses[1] - losses[0]) / (2 * step);
}

static void check_block(struct bench *bench, int layer, struct parameter_block block,
                        const float *gradients)
{
    double size = 0;
    for (size_t i = 0; i < block.count; i++)
        size += pow(gradients[block.offset + i - bench->graph->frozen], 2) / (double)block.count;
    for (int probe = 0; block.count && probe < PROBES; probe++) {
        size_t at = block.offset + (size_t)(next_random() * (double)block.count);
        double expected = gradients[at - bench->graph->frozen], found = 0;
        double allowed = 0.005 * sqrt(size) + 0.005;
        /* A step may cross the corner of a ReLU or a maximum; a shorter one then does not. */
        for (int shorter = 0; shorter < 3; shorter++) {
            found =
                slope(bench, layer, bench->graph->values + at, 0.02F / (float)(1 << 2 * shorter));
            if (fabs(found - expected) <= allowed)
                break;
        }
        CHECK(fabs(found - expected) <= allowed, "%s, layer %d: gradient %g, difference %g",
              bench->trial->name, layer, expected, found);
    }
}

static void check_against_inference(struct bench *bench, struct net *net)
{
    backprop_store(bench->graph, net);
    struct net_runner *runner = net_runner_new(net, (struct net_run_options){ 0 });
    struct tensor expected = net_run(runner, &bench->input), found = run(bench, false);
    for (size_t i = 0; i < PICTURES * tensor_picture_size(&found); i++)
        CHECK(fabsf(found.values[i] - expected.values[i]) < 1e-3F, "%s: output %g, not %g",
              bench->trial->name, found.values[i], expected.values[i]);
    tensor_free(&expected);
    net_runner_free(runner);
}

static void check_trial(const struct trial *trial)
{
    static struct bench bench;
    struct net *net = net_parse(trial->layers, trial->name, (struct net_defaults){ 0 });
    free(start_parameters(net, false, 1));
    int last = net->layer_count - 1;
    for (int i = 1; i <= last; i++)
        for (int which = NET_BIAS; which < NET_PARAMETERS; which++) {
            struct tensor_shape shape = net_parameter_shape(net, i, which);
            for (size_t k = 0; shape.rank && k < shape_count(&shape); k++)
                net->layers[i].parameters[which][k] += (float)next_random() - 0.5F;
        }
    bench.trial = trial;
    bench.graph = backprop_new(net, last, trial->last_frozen);
    bench.pass = backprop_pass_new(bench.graph);
    bench.input = tensor_alloc(PICTURES, net->layers[0].height, net->layers[0].width, 2);
    for (size_t i = 0; i < PICTURES * tensor_picture_size(&bench.input); i++)
        bench.input.values[i] = 2 * (float)next_random() - 1;
    for (int i = 0; i < COUNT(bench.classes); i++) /* -1 is ignored */
        bench.classes[i] = i % 4 == 3 ? -1 : (int)(next_random() * net->layers[last].channels);

    float *gradients = buffer_alloc((bench.graph->count - bench.graph->frozen) * sizeof(float));
    loss_of(&bench);
    backprop_backward(bench.pass, gradients);
    for (int i = trial->last_frozen + 1; i <= last; i++)
        for (int which = NET_WEIGHT; which <= NET_BIAS; which++)
            check_block(&bench, i, bench.graph->layers[i].blocks[which], gradients);
    check_against_inference(&bench, net);

    buffer_free(gradients);
    tensor_free(&bench.input);
    backprop_pass_free(bench.pass);
    backprop_free(bench.graph);
    net_free(net);
}

int main(void)
{
    for (int i = 0; i < COUNT(trials); i++)
        check_trial(&trials[i]);
    return 0;
}
