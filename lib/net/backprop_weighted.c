/* Convolutions and locally and fully connected layers, as products with the matrix of patches. */
#include "net/backprop_layers.h"

/* How many sets of weights a layer has. Row r of the patches uses set r modulo this. */
static int weight_sets(const struct net_layer *layer)
{
    return layer->type == NET_LOCAL ? layer->height * layer->width : 1;
}

static struct matrix_view weights_of(const struct net_layer *layer, const float *values,
                                     size_t count, int set)
{
    size_t each = count / weight_sets(layer);
    return matrix_of(values + set * each, (int)(each / layer->channels), layer->channels);
}

static struct matrix_view work_weights(const struct layer_work *work, int set)
{
    return weights_of(work->layer, work->values[NET_WEIGHT], work->state->blocks[NET_WEIGHT].count,
                      set);
}

void weighted_pack(struct backprop *graph, int index)
{
    const struct net_layer *layer = &graph->net->layers[index];
    struct backprop_layer *state = &graph->layers[index];
    if (weight_sets(layer) > 1)
        return;
    struct parameter_block block = state->blocks[NET_WEIGHT];
    struct matrix_view weights = weights_of(layer, graph->values + block.offset, block.count, 0);
    state->packed[0][0] = matrix_pack(weights);
    if (graph->layers[state->input].learns)
        state->packed[1][0] = matrix_pack(matrix_transposed(weights));
}

/* The patches at one place of every picture, which lie evenly spaced. */
static struct matrix_view patches_of_set(struct matrix_view all, int sets, int set)
{
    if (sets == 1)
        return all;
    int count = all.rows.count / sets;
    ptrdiff_t step = count > 1 ? axis_offset(&all.rows, sets) - axis_offset(&all.rows, 0) : 0;
    return (struct matrix_view){ all.values + axis_offset(&all.rows, set),
                                 { count, step, NULL },
                                 all.columns };
}

void weighted_forward(const struct layer_work *work)
{
    struct patches patches = patches_of(&work->in, work->layer->window, true);
    int sets = weight_sets(work->layer);
    ptrdiff_t outputs = work->out.channels;
    for (int set = 0; set < sets; set++)
        matrix_multiply(&(struct product){ .a = patches_of_set(patches.view, sets, set),
                                           .b = work_weights(work, set),
                                           .packed_b = work->state->packed[0][0],
                                           .out = work->out.values + set * outputs,
                                           .out_step = sets * outputs });
    patches_free(&patches);
}

/* Rows of the output's gradient, counted among those of one set. */
static struct matrix_view gradient_rows(const struct layer_work *work, int set, int first,
                                        int count)
{
    ptrdiff_t outputs = work->out.channels, step = weight_sets(work->layer) * outputs;
    return (struct matrix_view){ work->out_gradient + set * outputs + first * step,
                                 { count, step, NULL },
                                 { (int)outputs, 1, NULL } };
}

/* Adds the gradient of one row of the patches to the pixels that it came from. */
static void scatter_patch(const struct layer_work *work, float *in_gradient, int row,
                          const float *patch)
{
    struct window window = work->layer->window;
    const struct tensor *in = &work->in, *out = &work->out;
    float *picture = in_gradient + row / (out->height * out->width) * tensor_picture_size(in);
    int top = row / out->width % out->height * window.stride - window.pad;
    int left = row % out->width * window.stride - window.pad;
    const struct backprop_kernels *kernels = pass_kernels();
    for (int j = 0; j < window.height; j++)
        for (int i = 0; i < window.width; i++, patch += in->channels) {
            int y = top + j * window.dilation, x = left + i * window.dilation;
            if (y >= 0 && y < in->height && x >= 0 && x < in->width)
                kernels->add(picture + ((size_t)y * in->width + x) * in->channels, patch,
                             in->channels);
        }
}

/* Whether the matrix of patches is the input itself. */
static bool patches_are_input(const struct layer_work *work)
{
    struct window window = work->layer->window;
    bool single = window.height == 1 && window.width == 1 && window.stride == 1;
    bool whole = window.height == work->in.height && window.width == work->in.width;
    return !window.pad && weight_sets(work->layer) == 1 && (single || whole);
}

static float *input_gradient(const struct layer_work *work)
{
    enum { CHUNK = 96 };
    int sets = weight_sets(work->layer);
    int rows = work->out.count * work->out.height * work->out.width / sets;
    float *gradient = pass_take(work->pass, tensor_size(&work->in));
    struct product product = { .a = gradient_rows(work, 0, 0, rows),
                               .b = matrix_transposed(work_weights(work, 0)),
                               .packed_b = work->state->packed[1][0],
                               .out = gradient };
    if (patches_are_input(work)) {
        matrix_multiply(&product);
        return gradient;
    }
    size_t length = (size_t)product.b.columns.count;
    memset(gradient, 0, tensor_size(&work->in) * sizeof(float));
    product.out = pass_take(work->pass, MIN(rows, CHUNK) * length);
    for (int set = 0; set < sets; set++)
        for (int first = 0; first < rows; first += CHUNK) {
            product.a = gradient_rows(work, set, first, MIN(CHUNK, rows - first));
            product.b = matrix_transposed(work_weights(work, set));
            matrix_multiply(&product);
            for (int i = 0; i < product.a.rows.count; i++)
                scatter_patch(work, gradient, (first + i) * sets + set, product.out + i * length);
        }
    pass_give(work->pass, product.out);
    return gradient;
}

float *weighted_backward(const struct layer_work *work)
{
    struct patches patches = patches_of(&work->in, work->layer->window, true);
    int sets = weight_sets(work->layer);
    size_t each = work->state->blocks[NET_WEIGHT].count / sets;
    for (int set = 0; set < sets; set++)
        matrix_multiply(
            &(struct product){ .a = matrix_transposed(patches_of_set(patches.view, sets, set)),
                               .b = gradient_rows(work, set, 0, patches.view.rows.count / sets),
                               .out = work->gradients[NET_WEIGHT] + set * each });
    patches_free(&patches);
    return work->input_learns ? input_gradient(work) : NULL;
}
