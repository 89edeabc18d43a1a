#include "learn/architectures.h"

#include "base/fail.h"
#include "base/text.h"

#include <stdarg.h>
#include <strings.h>

static struct net_defaults defaults_of(struct input_shape shape, int classes)
{
    return (struct net_defaults){ shape.height, shape.width, shape.channels, classes };
}

/* From the input line alone, as the layers may not fit any size but the pictures'. */
static int stated_side(const char *text, const char *name)
{
    const char *line = text;
    while (is_space(*line) || *line == '#')
        line += *line == '#' ? strcspn(line, "\r\n") : 1;
    if (strncasecmp(line, "input", 5) != 0)
        return 0;
    char *start = xprintf("%.*s\nrelu", (int)(line + strcspn(line, "\r\n") - text), text);
    struct net *net = net_parse(start, name, (struct net_defaults){ 1, 1, 3, 0 });
    int side = MAX(net->layers[0].width, net->layers[0].height);
    net_free(net);
    free(start);
    return side > 1 ? side : 0;
}

struct architecture architecture_read(const struct learn_options *options)
{
    const char *path = options->architecture_path;
    if (!path)
        return (struct architecture){ 0 };
    char *text = net_read_text(path);
    return (struct architecture){ text, stated_side(text, path) };
}

struct net *architecture_net(const struct architecture *architecture,
                             const struct learn_options *options, struct input_shape shape,
                             int classes)
{
    const char *path = options->architecture_path;
    struct net *net = net_parse(architecture->text, path, defaults_of(shape, classes));
    const struct net_layer *input = &net->layers[0];
    if (options->width && (input->width != options->width || input->height != options->height))
        fail_usage("--size differs from the %dx%d that %s states", input->width, input->height,
                   path);
    return net;
}

struct builder {
    char text[4096];
    size_t length;
};

PRINTF_LIKE(2) static void add_lines(struct builder *builder, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    builder->length += vsnprintf(builder->text + builder->length,
                                 sizeof builder->text - builder->length, format, arguments);
    va_end(arguments);
}

/* Pooling comes before the normalisation, which then has a quarter of the work. */
static void add_block(struct builder *builder, struct input_shape *map, int outputs, bool halves)
{
    add_lines(builder, "conv outputs=%d size=3 bias=no\n", outputs);
    if (halves && MIN(map->width, map->height) >= 2) {
        bool odd = map->width % 2 || map->height % 2; /* padding keeps the last pixel */
        add_lines(builder, odd ? "maxpool size=3 stride=2 pad=1\n" : "maxpool size=2\n");
    } else if (halves) {
        add_lines(builder, "conv outputs=%d size=3 stride=2 bias=no\n", outputs);
    }
    add_lines(builder, "batchnorm\nrelu\n");
    *map = (struct input_shape){ divide_up(map->width, 1 + halves),
                                 divide_up(map->height, 1 + halves), outputs };
}

static bool exceeds(struct input_shape map, int side)
{
    return map.width * map.height > side * side;
}

struct net *default_classifier(struct input_shape shape, int classes, int examples)
{
    enum { MANY_EXAMPLES = 5000 };
    struct builder builder = { .length = 0 };
    struct input_shape map = shape;
    for (; exceeds(map, 90);
         map.width = divide_up(map.width, 2), map.height = divide_up(map.height, 2))
        add_lines(&builder, "conv outputs=16 size=3 stride=2 bias=no\nbatchnorm\nrelu\n");
    add_block(&builder, &map, 16, exceeds(map, 16));
    for (int outputs = 32;; outputs = MIN(2 * outputs, 128)) {
        bool last = outputs > 32 && !exceeds(map, 11);
        add_block(&builder, &map, outputs, false);
        add_block(&builder, &map, outputs, !last && exceeds(map, 8));
        if (last)
            break;
    }
    /* Few examples cannot show what each place of a photo holds. */
    if (examples < MANY_EXAMPLES && exceeds(shape, 32))
        add_lines(&builder, "avgpool\n");
    add_lines(&builder, "fc\nsoftmax\n");
    return net_parse(builder.text, "the default network", defaults_of(shape, classes));
}

struct net *default_descriptor(struct input_shape shape)
{
    struct builder builder = { .length = 0 };
    struct input_shape map = shape;
    add_block(&builder, &map, 16, exceeds(map, 16));
    add_block(&builder, &map, 32, exceeds(map, 8));
    add_block(&builder, &map, 64, exceeds(map, 4));
    add_block(&builder, &map, 64, exceeds(map, 4));
    add_lines(&builder, "fc outputs=128 bias=no\nbatchnorm name=descriptor\n");
    return net_parse(builder.text, "the default network", defaults_of(shape, 0));
}

struct net *with_new_head(const struct model *model, const struct learn_options *options,
                          int classes)
{
    struct net *old = net_from_model(model);
    net_truncate(old,
                 options->layer ? net_find_layer(old, options->layer) : net_feature_layer(old));
    if (options->width) {
        old->layers[0].width = options->width;
        old->layers[0].height = options->height;
    }
    char *body = net_architecture(old), *text = xprintf("%sfc\nsoftmax\n", body);
    struct net *net = net_parse(text, model->name, (struct net_defaults){ .classes = classes });
    for (int i = 1; i < old->layer_count; i++) {
        struct tensor_shape before = net_parameter_shape(old, i, NET_WEIGHT);
        struct tensor_shape after = net_parameter_shape(net, i, NET_WEIGHT);
        if (shape_count(&before) != shape_count(&after))
            fail_usage("layer %s of %s does not fit another --size", net->layers[i].name,
                       model->name);
        memcpy(net->layers[i].parameters, old->layers[i].parameters,
               sizeof old->layers[i].parameters);
    }
    free(text);
    free(body);
    net_free(old);
    return net;
}
