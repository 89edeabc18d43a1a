/* The matrix product and the forward pass against plain loops in doubles. */
#include "base/threads.h"
#include "check.h"
#include "net/runner.h"

static float *random_floats(struct arena *arena, size_t count)
{
    float *values = arena_alloc(arena, count * sizeof(float));
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(2 * next_random() - 1);
    return values;
}

static double element(struct matrix_view view, int row, int column)
{
    return view.values[axis_offset(&view.rows, row) + axis_offset(&view.columns, column)];
}

/* The bits of `variant` choose the layouts and what is done to the sums. */
static void check_product(int rows, int terms, int columns, int variant)
{
    struct arena arena = { 0 };
    float *a = random_floats(&arena, rows * terms), *b = random_floats(&arena, terms * columns);
    int step = columns + 3;
    float *before = random_floats(&arena, rows * step), *out = random_floats(&arena, rows * step);
    struct product product = { .a = variant & 1 ? matrix_of(a, rows, terms)
                                                : matrix_transposed(matrix_of(a, terms, rows)),
                               .b = variant & 2 ? matrix_of(b, terms, columns)
                                                : matrix_transposed(matrix_of(b, columns, terms)),
                               .out = memcpy(out, before, sizeof(float) * rows * step),
                               .out_step = step,
                               .accumulate = variant % 3 == 0,
                               .scale = variant & 4 ? random_floats(&arena, columns) : NULL,
                               .bias = variant & 5 ? random_floats(&arena, columns) : NULL,
                               .residual = variant & 4 ? random_floats(&arena, rows * step) : NULL,
                               .relu = variant == 5 };
    float *packed = variant > 5 ? matrix_pack(product.b) : NULL;
    product.packed_b = packed;
    matrix_multiply(&product);
    for (int at = 0; at < rows * step; at++) {
        int i = at / step, j = at % step;
        double sum = product.accumulate || j >= columns ? before[at] : 0;
        for (int k = 0; k < terms && j < columns; k++)
            sum += element(product.a, i, k) * element(product.b, k, j);
        if (j < columns) {
            sum =
                sum * (product.scale ? product.scale[j] : 1) + (product.bias ? product.bias[j] : 0);
            sum = fmax(sum + (product.residual ? product.residual[at] : 0),
                       product.relu ? 0 : -INFINITY);
        }
        CHECK(fabs(out[at] - sum) < 2e-4, "%dx%dx%d, variant %d: (%d, %d) is %g, not %g", rows,
              terms, columns, variant, i, j, out[at], sum);
    }
    buffer_free(packed);
    arena_free(&arena);
}

static float *pixel_at(const struct tensor *tensor, int picture, int y, int x)
{
    bool inside = y >= 0 && y < tensor->height && x >= 0 && x < tensor->width;
    size_t index = ((size_t)picture * tensor->height + y) * tensor->width + x;
    return inside ? tensor->values + index * tensor->channels : NULL;
}

static double windowed(const struct net_layer *layer, struct window window, const struct tensor *in,
                       int picture, int y, int x, int output)
{
    int unit =
        layer->type == NET_LOCAL ? (y * layer->width + x) * layer->channels + output : output;
    int taps = window.height * window.width, count = 0;
    double sum = layer->has_bias ? layer->parameters[NET_BIAS][unit] : 0, largest = -INFINITY;
    for (int tap = 0; tap < taps; tap++) {
        const float *pixel = pixel_at(
            in, picture, y * window.stride - window.pad + tap / window.width * window.dilation,
            x * window.stride - window.pad + tap % window.width * window.dilation);
        for (int c = 0; pixel && layer->type <= NET_FC && c < in->channels; c++)
            sum += pixel[c] * layer->parameters[NET_WEIGHT][(unit * in->channels + c) * taps + tap];
        if (pixel && layer->type > NET_FC) {
            sum += pixel[output];
            largest = fmax(largest, pixel[output]);
            count++;
        }
    }
    return layer->type == NET_MAXPOOL ? largest : sum / MAX(count, 1);
}

static double pointwise(const struct net_layer *layer, const float *pixel, double other, int c)
{
    float *const *own = layer->parameters;
    if (layer->type == NET_BATCHNORM)
        return (pixel[c] - own[NET_MEAN][c]) / sqrt(own[NET_VARIANCE][c] + 1e-5) *
                   own[NET_WEIGHT][c] +
               own[NET_BIAS][c];
    double sum = 0;
    for (int i = 0; layer->type == NET_SOFTMAX && i < layer->channels; i++)
        sum += exp((double)pixel[i] - pixel[c]);
    return sum ? 1 / sum : layer->type == NET_RELU ? fmax(pixel[c], 0) : pixel[c] + other;
}

static struct tensor plain_layer(const struct net_layer *layer, const struct tensor *held)
{
    const struct tensor *in = &held[layer->input];
    struct window window =
        layer->global ? (struct window){ in->height, in->width, 1, 0, 1 } : layer->window;
    struct tensor out =
        tensor_alloc(in->count, window_outputs(&window, window.height, in->height),
                     window_outputs(&window, window.width, in->width), layer->channels);
    for (int at = 0; at < (int)tensor_picture_size(&out) * out.count; at++) {
        int c = at % out.channels, place = at / out.channels, x = place % out.width;
        int y = place / out.width % out.height, picture = place / out.width / out.height;
        out.values[at] =
            (float)(layer->type <= NET_AVGPOOL
                        ? windowed(layer, window, in, picture, y, x, c)
                        : pointwise(layer, pixel_at(in, picture, y, x),
                                    layer->with < 0 ? 0 : held[layer->with].values[at], c));
    }
    return out;
}

static struct net *random_net(const char *text)
{
    struct net *net = net_parse(text, "test", (struct net_defaults){ .classes = 5 });
    net_own_parameters(net);
    for (int i = 0; i < net->layer_count; i++)
        for (int which = 0; which < NET_PARAMETERS; which++) {
            struct tensor_shape shape = net_parameter_shape(net, i, which);
            const struct net_layer *layer = &net->layers[i];
            double terms = which || !shape.rank ? 1
                                                : (double)net->layers[layer->input].channels *
                                                      layer->window.height * layer->window.width;
            for (size_t k = 0; shape.rank && k < shape_count(&shape); k++)
                layer->parameters[which][k] +=
                    (float)((next_random() - 0.5) * (shape.rank > 1 ? 4 / sqrt(terms) : 1));
        }
    return net;
}

static struct tensor random_input(const struct net *net, int count, int height, int width)
{
    struct tensor input = tensor_alloc(count, height, width, net->layers[0].channels);
    for (size_t i = 0; i < count * tensor_picture_size(&input); i++)
        input.values[i] = (float)(2 * next_random() - 1);
    return input;
}

static void check_near(const float *got, const float *expected, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        CHECK(fabsf(got[i] - expected[i]) < 2e-4F * (1 + fabsf(expected[i])),
              "%s: value %zu is %g, not %g", name, i, got[i], expected[i]);
}

/* Stops at each layer in turn, so that every way of fusing them is tried. The first picture runs
 * alone, from weights as they are stored, and must give the very same as in the batch. */
static void check_forward(const char *text, int count, int height, int width)
{
    struct net *net = random_net(text);
    struct tensor *held = xcalloc((size_t)net->layer_count, sizeof *held);
    held[0] = random_input(net, count, height, width);
    struct tensor first = tensor_slice(&held[0], 0, 1);
    for (int i = 1; i < net->layer_count; i++) {
        held[i] = plain_layer(&net->layers[i], held);
        struct net_runner *runner = net_runner_new(net, (struct net_run_options){ .layer = i });
        set_thread_count(3);
        struct tensor alone = net_run(runner, &first);
        runner->pictures = 100; /* from now on it keeps its weights prepared */
        set_thread_count(1 + i % 2);
        struct tensor all = net_run(runner, &held[0]);
        const char *name = net->layers[i].name;
        size_t size = tensor_picture_size(&all);
        CHECK(all.height == held[i].height && all.width == held[i].width, "%s: wrong size", name);
        check_near(all.values, held[i].values, size * count, name);
        CHECK(!memcmp(alone.values, all.values, size * sizeof(float)), "%s: a batch differs", name);
        tensor_free(&alone);
        tensor_free(&all);
        net_runner_free(runner);
    }
    for (int i = 0; i < net->layer_count; i++)
        tensor_free(&held[i]);
    free(held);
    net_free(net);
}

/* With no padding, a cell of the dense map is what the network makes of the window about it. */
static void check_dense(int max_stride, int stride)
{
    enum { SIDE = 14, WIDTH = 31, HEIGHT = 22 };
    struct net *net = random_net("input size=14 channels=2\n conv outputs=16 size=3 pad=0\n relu\n"
                                 "maxpool size=2\n conv outputs=16 size=3 pad=0\n"
                                 "conv outputs=4 size=2 stride=2\n avgpool\n fc\n softmax");
    struct net_runner *plain = net_runner_new(net, (struct net_run_options){ 0 });
    struct net_runner *dense = net_runner_new(net, (struct net_run_options){ 0, true, max_stride });
    struct tensor picture = random_input(net, 1, HEIGHT, WIDTH),
                  cut = tensor_alloc(1, SIDE, SIDE, 2);
    struct tensor scores = net_run(dense, &picture);
    struct net_map map = net_map_of(dense, 0, HEIGHT, WIDTH);
    CHECK(map.stride == stride && map.left == 6.5 && map.top == 6.5 && map.width == scores.width &&
              map.width == (WIDTH - SIDE) / stride + 1 &&
              map.height == (HEIGHT - SIDE) / stride + 1,
          "the dense map is %dx%d at stride %d", map.width, map.height, map.stride);
    for (int cell = 0; cell < map.width * map.height; cell++) {
        int x = cell % map.width, y = cell / map.width;
        for (int row = 0; row < SIDE; row++)
            memcpy(cut.values + row * SIDE * 2,
                   picture.values + ((y * stride + row) * WIDTH + x * stride) * 2,
                   sizeof(float) * SIDE * 2);
        struct tensor one = net_run(plain, &cut);
        check_near(scores.values + cell * 5, one.values, 5, "dense");
        tensor_free(&one);
    }
    tensor_free(&scores);
    tensor_free(&picture);
    tensor_free(&cut);
    net_runner_free(plain);
    net_runner_free(dense);
    net_free(net);
}

/* Through a file, whose architecture must say all that the text did. */
static void check_stored(const char *text)
{
    struct net *nets[2] = { random_net(text) };
    struct model *model = model_new("cnn");
    net_to_model(nets[0], model);
    struct output *out = output_open("net.safetensors");
    model_write(model, out);
    output_commit(out);
    model_free(model);
    nets[1] = net_from_model(model = model_open("net.safetensors"));
    const struct net_layer *size = nets[0]->layers;
    struct tensor input = random_input(nets[0], 1, size->height, size->width), outputs[2];
    for (int i = 0; i < 2; i++) {
        struct net_runner *runner = net_runner_new(nets[i], (struct net_run_options){ 0 });
        outputs[i] = net_run(runner, &input);
        net_runner_free(runner);
        net_free(nets[i]);
    }
    CHECK(
        !memcmp(outputs[0].values, outputs[1].values, tensor_picture_size(outputs) * sizeof(float)),
        "the stored network differs");
    tensor_free(&input);
    tensor_free(&outputs[0]);
    tensor_free(&outputs[1]);
    model_free(model);
}

int main(void)
{
    static const char residual[] =
        "input size=20x16 channels=3\n conv outputs=16 size=5 stride=2\n batchnorm\n relu name=a\n"
        "conv outputs=48 size=3 bias=no\n batchnorm name=b\n conv from=a outputs=48 size=1\n"
        "add with=b\n relu name=c\n conv outputs=48 size=3 dilation=2\n batchnorm\n add with=c\n"
        "relu\n maxpool size=3 stride=2 pad=1\n avgpool\n dropout\n fc\n softmax";
    static const char odd[] =
        "input size=9x7 channels=1\n local outputs=3 size=3x2 stride=2 pad=1\n batchnorm name=a\n"
        "add with=a\n avgpool size=3 stride=1 pad=1\n conv outputs=19 size=1x2 bias=no\n softmax\n"
        "fc outputs=21\n relu\n fc";
    static const int sizes[][3] = { { 1, 1, 1 },     { 7, 5, 3 },     { 13, 901, 37 },
                                    { 200, 9, 140 }, { 50, 800, 64 }, { 5, 0, 4 } };
    for (int i = 0; i < 8 * COUNT(sizes); i++)
        check_product(sizes[i / 8][0], sizes[i / 8][1], sizes[i / 8][2], i % 8);
    check_forward(residual, 3, 16, 20);
    check_forward(residual, 1, 29, 31);
    check_forward(residual, 2, 1, 1);
    check_forward(odd, 5, 7, 9);
    check_forward("input size=4 channels=4\n conv outputs=16 size=1\n conv outputs=16 size=3\n"
                  "maxpool size=2\n fc",
                  1, 35, 38);
    check_forward("input size=8 channels=4\n conv outputs=128 size=1\n conv outputs=80 size=3\n"
                  "conv outputs=16 size=3 pad=0\n maxpool",
                  2, 8, 8);
    check_forward("input size=3 channels=1\n conv outputs=128 size=1\n conv outputs=7 size=3", 2, 3,
                  3);
    check_dense(0, 4);
    check_dense(2, 2);
    check_dense(1, 1);
    check_stored(residual);
    check_stored(odd);
    return 0;
}
