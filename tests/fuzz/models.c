/* Networks: loaded, and run if they are small. The first byte says what follows: A, the text of an
 * architecture; H, a safetensors header that is still to get its length, and then in a second part
 * the tensors; anything else, a whole file. */
#include "harness.h"

#include "net/forward.h"

enum { MOST_WORK = 20000 };

static bool is_small(const struct net *net)
{
    double work = 0;
    for (int i = 1; i < net->layer_count; i++) {
        const struct net_layer *layer = &net->layers[i], *in = &net->layers[layer->input];
        const struct window *window = &layer->window;
        work += (double)layer->height * layer->width * layer->channels * in->channels *
                    window->height * window->width +
                (in->height + 2.0 * window->pad) * (in->width + 2.0 * window->pad) * in->channels;
    }
    return work < MOST_WORK;
}

static void run(const struct net *net)
{
    const struct net_layer *first = net->layers, *last = &net->layers[net->layer_count - 1];
    struct net_runner *runner = net_runner_new(net, (struct net_run_options){ 0 });
    struct tensor in = tensor_alloc(1, first->height, first->width, first->channels);
    memset(in.values, 0, tensor_picture_size(&in) * sizeof(float));
    struct tensor out = net_run(runner, &in);
    REQUIRE(out.height == last->height && out.width == last->width &&
            out.channels == last->channels);
    fuzz_touch(out.values, tensor_picture_size(&out) * sizeof(float));
    tensor_free(&in);
    tensor_free(&out);
    net_runner_free(runner);
}

/* A model stores the text that net_architecture gives, so that must read back. */
static void read_architecture(const char *given)
{
    struct net *net = net_parse(given, "given", (struct net_defaults){ 6, 7, 1, 3 });
    char *text = net_architecture(net);
    fuzz_forbid_refusal(true);
    struct net *again = net_parse(text, "stored", (struct net_defaults){ 0 });
    fuzz_forbid_refusal(false);
    char *text_again = net_architecture(again);
    REQUIRE(strcmp(text, text_again) == 0);
    free(text);
    free(text_again);
    net_free(again);
    if (is_small(net)) {
        net_own_parameters(net);
        run(net);
    }
    net_free(net);
}

static void read_model(const char *path)
{
    struct model *model = model_open(path);
    for (size_t i = 0; i < model->file.tensors.count; i++) {
        struct stored_tensor *tensor = &model->file.tensors.items[i];
        fuzz_touch(safetensors_floats(&model->file, tensor),
                   shape_count(&tensor->shape) * sizeof(float));
    }
    struct net *net = net_from_model(model);
    if (is_small(net))
        run(net);
    net_free(net);
    model_free(model);
}

static const char *add_length(const char *bytes, size_t size)
{
    const char *header = bytes;
    uint64_t length = fuzz_next_part(&bytes, &size);
    char *file = xmalloc(sizeof length + length + size);
    memcpy(mempcpy(mempcpy(file, &length, sizeof length), header, length), bytes, size);
    const char *path = fuzz_file_or_pipe("input", file, sizeof length + length + size);
    free(file);
    return path;
}

void fuzz_target(const char *bytes, size_t size)
{
    if (*bytes == 'A')
        read_architecture(bytes + 1);
    else if (*bytes == 'H')
        read_model(add_length(bytes + 1, size - 1));
    else
        read_model(fuzz_file_or_pipe("input", bytes, size));
}
