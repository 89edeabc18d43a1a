/* A network from its text. */
#include "base/fail.h"
#include "base/text.h"
#include "net/net.h"

#include <math.h>

enum { MAX_LAYERS = 4096, MAX_OUTPUTS = 1 << 20, MAX_WINDOW = 1 << 12, MAX_KEYS = 12 };

const char *const net_layer_names[] = { "input",   "conv",    "local",   "fc",
                                        "maxpool", "avgpool", "relu",    "batchnorm",
                                        "add",     "dropout", "softmax", NULL };

#define WINDOW_KEYS "name", "from", "size", "stride", "pad"
static const char *const layer_keys[][MAX_KEYS] = {
    [NET_INPUT] = { "name", "size", "channels", "mean", "std", "crop" },
    [NET_CONV] = { WINDOW_KEYS, "outputs", "dilation", "bias" },
    [NET_LOCAL] = { WINDOW_KEYS, "outputs", "dilation", "bias" },
    [NET_FC] = { "name", "from", "outputs", "bias" },
    [NET_MAXPOOL] = { WINDOW_KEYS },
    [NET_AVGPOOL] = { WINDOW_KEYS },
    [NET_RELU] = { "name", "from" },
    [NET_BATCHNORM] = { "name", "from" },
    [NET_ADD] = { "name", "from", "with" },
    [NET_DROPOUT] = { "name", "from", "rate" },
    [NET_SOFTMAX] = { "name", "from" },
};

struct parser {
    struct net *net;
    struct net_defaults defaults;
    long line;
    enum net_layer_type type;
    const char *values[MAX_KEYS]; /* of this line, by its type's keys */
    int counts[COUNT(layer_keys)];
    long lines[MAX_LAYERS];
};

#define REFUSE(parser, ...) fail_at((parser)->net->name, (parser)->line, __VA_ARGS__)

static const char *value_of(const struct parser *parser, const char *key)
{
    int index = name_index(layer_keys[parser->type], key);
    return index < 0 ? NULL : parser->values[index];
}

/* A fallback below `low` makes the key a must. */
static int read_integer(const struct parser *parser, const char *key, int low, int high,
                        int fallback)
{
    const char *text = value_of(parser, key);
    if (!text && fallback < low)
        REFUSE(parser, "%s needs %s=N", net_layer_names[parser->type], key);
    int64_t value = fallback;
    const char *end = text ? scan_integer(text, &value) : "";
    if (!end || *end || value < low || value > high)
        REFUSE(parser, "%s takes a whole number from %d to %d", key, low, high);
    return (int)value;
}

/* N or WxH. False if the key is absent. */
static bool read_size(const struct parser *parser, int largest, int *width, int *height)
{
    const char *text = value_of(parser, "size");
    if (!text)
        return false;
    int64_t across = 0;
    const char *end = scan_integer(text, &across);
    int64_t down = across;
    if (end && (*end | 0x20) == 'x')
        end = scan_integer(end + 1, &down);
    if (!end || *end || MIN(across, down) < 1 || MAX(across, down) > largest)
        REFUSE(parser, "size takes N or WxH, from 1 to %d", largest);
    *width = (int)across;
    *height = (int)down;
    return true;
}

/* One value may stand for all `count`. */
static void read_levels(const struct parser *parser, const char *key, float *levels, int count,
                        float fallback)
{
    const char *text = value_of(parser, key), *end = text;
    int given = 0;
    while (end && given < count && (!given || *end == ',')) {
        double value = 0;
        end = scan_level(end + (given > 0), &value);
        levels[given++] = (float)CLAMP(value, -1e30, 1e30);
    }
    if (text && (!end || *end || (given != 1 && given != count)))
        REFUSE(parser, "%s takes a number%s", key,
               count > 1 ? ", or one for each channel with commas between" : "");
    for (int i = given; i < count; i++)
        levels[i] = text ? levels[0] : fallback;
}

static bool read_flag(const struct parser *parser, const char *key)
{
    static const char *const names[] = { "no", "yes", "false", "true", "0", "1", NULL };
    const char *text = value_of(parser, key);
    int index = text ? name_index(names, text) : 1;
    if (index < 0)
        REFUSE(parser, "%s takes yes or no", key);
    return index % 2;
}

static int find_earlier(const struct net *net, const char *name)
{
    for (int i = 0; i < net->layer_count; i++)
        if (strcmp(net->layers[i].name, name) == 0)
            return i;
    return -1;
}

static int read_link(const struct parser *parser, const char *key, int fallback)
{
    const char *name = value_of(parser, key);
    int index = name ? find_earlier(parser->net, name) : fallback;
    if (name && index < 0)
        REFUSE(parser, "no earlier layer is named '%.60s'%s", name,
               net_suggest_layer(parser->net, name));
    return index;
}

static void read_input(const struct parser *parser, struct net_layer *layer)
{
    struct net *net = parser->net;
    layer->height = parser->defaults.height;
    layer->width = parser->defaults.width;
    if (!read_size(parser, MAX_SIDE, &layer->width, &layer->height) && !layer->width)
        REFUSE(parser, "input needs size=WxH");
    layer->channels =
        read_integer(parser, "channels", 1, NET_MAX_COLORS, parser->defaults.channels);
    read_levels(parser, "mean", net->mean, layer->channels, 0);
    read_levels(parser, "std", net->std, layer->channels, 1);
    read_levels(parser, "crop", &net->crop, 1, 0);
    for (int i = 0; i < layer->channels; i++)
        if (net->std[i] < 1e-20F)
            REFUSE(parser, "std must be above 0");
    if (net->crop && (net->crop < 0.1F || net->crop > 1))
        REFUSE(parser, "crop takes a number from 0.1 to 1");
}

static void read_window(const struct parser *parser, struct net_layer *layer,
                        const struct net_layer *in)
{
    struct window *window = &layer->window;
    bool pools = layer->type == NET_MAXPOOL || layer->type == NET_AVGPOOL;
    if (layer->type == NET_FC || !read_size(parser, MAX_WINDOW, &window->width, &window->height)) {
        if (layer->type != NET_FC && !pools)
            REFUSE(parser, "%s needs size=N", net_layer_names[layer->type]);
        if (value_of(parser, "stride") || value_of(parser, "pad"))
            REFUSE(parser, "a pool with no size covers the whole map, and takes no stride or pad");
        layer->global = pools;
        window->height = in->height;
        window->width = in->width;
        return;
    }
    int least = MIN(window->height, window->width);
    window->dilation = read_integer(parser, "dilation", 1, 64, 1);
    window->stride = read_integer(parser, "stride", 1, MAX_WINDOW, pools ? least : 1);
    window->pad = pools ? read_integer(parser, "pad", 0, least / 2, 0)
                        : read_integer(parser, "pad", 0,
                                       MAX(window->height, window->width) * window->dilation,
                                       (least - 1) * window->dilation / 2);
}

static int read_outputs(const struct parser *parser)
{
    const char *text = value_of(parser, "outputs");
    if (text && strcmp(text, "classes") == 0 && parser->defaults.classes)
        return parser->defaults.classes;
    return read_integer(parser, "outputs", 1, MAX_OUTPUTS,
                        parser->type == NET_FC ? parser->defaults.classes : 0);
}

static void read_layer(const struct parser *parser, struct net_layer *layer)
{
    const struct net *net = parser->net;
    const struct net_layer *in = &net->layers[layer->input];
    layer->channels = in->channels;
    if (layer->type <= NET_AVGPOOL)
        read_window(parser, layer, in);
    if (layer->type <= NET_FC) {
        layer->channels = read_outputs(parser);
        layer->has_bias = read_flag(parser, "bias");
    }
    layer->height = window_outputs(&layer->window, layer->window.height, in->height);
    layer->width = window_outputs(&layer->window, layer->window.width, in->width);
    if (!layer->height || !layer->width)
        REFUSE(parser, "the window does not fit: the map here is only %dx%d", in->width,
               in->height);
    if (layer->type == NET_DROPOUT) {
        read_levels(parser, "rate", &layer->rate, 1, 0.5F);
        if (layer->rate < 0 || layer->rate >= 1)
            REFUSE(parser, "rate takes a number from 0 to below 1");
    }
    if (layer->type != NET_ADD)
        return;
    if ((layer->with = read_link(parser, "with", -1)) < 0)
        REFUSE(parser, "add needs with=NAME, the earlier layer to add");
    const struct net_layer *with = &net->layers[layer->with];
    if (with->height != in->height || with->width != in->width || with->channels != in->channels)
        REFUSE(parser, "cannot add '%s', %dx%d with %d channels, to '%s', %dx%d with %d",
               with->name, with->width, with->height, with->channels, in->name, in->width,
               in->height, in->channels);
}

static void check_sizes(const struct parser *parser, const struct net_layer *layer)
{
    struct tensor_shape shape =
        net_parameter_shape(parser->net, parser->net->layer_count, NET_WEIGHT);
    double weights = 1, values = (double)layer->height * layer->width * layer->channels;
    for (int i = 0; i < shape.rank; i++)
        weights *= (double)shape.sides[i];
    if (fmax(weights, values) >= (double)MAX_HELD_SAMPLES ||
        MAX(layer->height, layer->width) > MAX_SIDE)
        REFUSE(parser, "this layer is past the limit of 2^31 weights or values, or 2^20 a side");
}

static char *read_name(struct parser *parser)
{
    const char *given = value_of(parser, "name"), *type = net_layer_names[parser->type];
    int *count = &parser->counts[parser->type];
    ++*count;
    if (given && find_earlier(parser->net, given) >= 0)
        REFUSE(parser, "there is already a layer named '%.60s'", given);
    if (given || parser->type == NET_INPUT)
        return xprintf("%s", given ? given : type);
    for (;; ++*count) {
        char *name = xprintf("%s%d", type, *count);
        if (find_earlier(parser->net, name) < 0)
            return name;
        free(name);
    }
}

static void add_layer(struct parser *parser)
{
    struct net *net = parser->net;
    if (net->layer_count == MAX_LAYERS)
        REFUSE(parser, "a network has at most %d layers", MAX_LAYERS);
    if (net->layer_count && parser->type == NET_INPUT)
        REFUSE(parser, "input must be the first layer, and the only one of its type");
    net->layers = xrealloc(net->layers, (size_t)(net->layer_count + 1) * sizeof *net->layers);
    struct net_layer *layer = &net->layers[net->layer_count];
    *layer = (struct net_layer){ .type = parser->type,
                                 .input = read_link(parser, "from", net->layer_count - 1),
                                 .with = -1,
                                 .window = { 1, 1, 1, 0, 1 } };
    if (parser->type == NET_INPUT)
        read_input(parser, layer);
    else
        read_layer(parser, layer);
    check_sizes(parser, layer);
    layer->name = read_name(parser);
    parser->lines[net->layer_count++] = parser->line;
}

/* Cuts off the next word, which ends at a blank or at `stop`. Blanks may follow a comma. */
static char *take_word(char **at, char stop, bool *stopped)
{
    char *word = (char *)skip_blanks(*at), *from = word, *to = word;
    while (*from && !is_blank(*from) && *from != stop)
        if ((*to++ = *from++) == ',')
            from = (char *)skip_blanks(from);
    from = (char *)skip_blanks(from);
    *stopped = *from && *from == stop;
    *at = from + *stopped;
    *to = 0;
    return word;
}

static void read_line(struct parser *parser, char *at)
{
    bool paired;
    const char *word = take_word(&at, 0, &paired);
    if (!*word)
        return;
    int type = name_index(net_layer_names, word);
    if (type < 0)
        REFUSE(parser, "unknown type of layer '%.40s'%s", word,
               suggest_name(net_layer_names, word));
    memset(parser->values, 0, sizeof parser->values);
    if (!parser->net->layer_count && type != NET_INPUT)
        add_layer(parser);
    parser->type = (enum net_layer_type)type;
    while (*at) {
        word = take_word(&at, '=', &paired);
        int key = name_index(layer_keys[type], word);
        if (!paired)
            REFUSE(parser, "expected KEY=VALUE, not '%.40s'", word);
        if (key < 0)
            REFUSE(parser, "%s has no key '%.40s'%s", net_layer_names[type], word,
                   suggest_name(layer_keys[type], word));
        if (parser->values[key])
            REFUSE(parser, "%s is given twice", word);
        const char *value = parser->values[key] = take_word(&at, 0, &paired);
        if (!*value || strchr(value, '='))
            REFUSE(parser, "%s has no value", word);
    }
    add_layer(parser);
}

/* A layer that leads nowhere is most likely a wrong link. */
static void check_all_used(struct parser *parser)
{
    const struct net *net = parser->net;
    bool used[MAX_LAYERS] = { false };
    for (int i = 1; i < net->layer_count; i++)
        used[net->layers[i].input] = used[MAX(net->layers[i].with, 0)] = true;
    for (int i = 0; i < net->layer_count - 1; i++)
        if (!used[i])
            fail_at(net->name, parser->lines[i], "no later layer reads '%s'", net->layers[i].name);
}

struct net *net_parse(const char *text, const char *name, struct net_defaults defaults)
{
    struct net *net = xcalloc(1, sizeof *net);
    net->name = name;
    struct parser parser = { .net = net, .defaults = defaults };
    while (*text) {
        char *line = xstrndup(text, strcspn(text, "#\r\n"));
        parser.line++;
        read_line(&parser, line);
        free(line);
        text += strcspn(text, "\r\n");
        text += strncmp(text, "\r\n", 2) == 0 ? 2 : *text != 0;
    }
    if (net->layer_count < 2)
        fail_at(name, 0, "the architecture has no layers; see lightpipe-model(5)");
    check_all_used(&parser);
    return net;
}

char *net_read_text(const char *path)
{
    struct input *in = input_open(path);
    input_expect_text(in, "an architecture");
    size_t length;
    const char *text = input_rest(in, &length);
    if (strlen(text) != length)
        fail_at(in->name, 0, "not an architecture, which is text; see lightpipe-model(5)");
    char *copy = xstrndup(text, length);
    input_close(in);
    return copy;
}
