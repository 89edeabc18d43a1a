#include "net/resnet.h"

#include "base/fail.h"

enum { STAGES = 4, NAME_BYTES = 64 };

struct writer {
    const struct safetensors *file;
    FILE *text;
    json_t *layers; /* the names that may own tensors, as a set */
};

static const struct stored_tensor *weights_of(const struct writer *writer, const char *prefix,
                                              const char *layer)
{
    char name[2 * NAME_BYTES];
    snprintf(name, sizeof name, "%s%s.weight", prefix, layer);
    return safetensors_find(writer->file, name);
}

static void claim(const struct writer *writer, const char *prefix, const char *layer)
{
    char *name = xprintf("%s%s", prefix, layer);
    json_object_set_new(writer->layers, name, json_true());
    free(name);
}

static _Noreturn void refuse_variant(const struct writer *writer, const char *prefix,
                                     const char *name, const char *fault)
{
    fail_at(writer->file->in->name, 0,
            "'%s%s' %s, so this is not a plain ResNet-18, -34, -50, -101 or -152", prefix, name,
            fault);
}

/* A convolution and its normalisation. `from` may be NULL. */
static void put_convolution(const struct writer *writer, const char *prefix, const char *name,
                            const char *norm, int size, int stride, const char *from)
{
    const struct stored_tensor *weights = weights_of(writer, prefix, name);
    if (!weights || weights->shape.rank != 4)
        refuse_variant(writer, prefix, name, "is not there as a convolution");
    fprintf(writer->text, "conv name=%s%s outputs=%d size=%d stride=%d bias=no%s%s\n", prefix, name,
            (int)weights->shape.sides[0], size, stride, from ? " from=" : "", from ? from : "");
    fprintf(writer->text, "batchnorm name=%s%s\n", prefix, norm);
    claim(writer, prefix, name);
    claim(writer, prefix, norm);
}

/* `last` is the name of the block's input, and becomes that of its output. */
static void put_block(const struct writer *writer, const char *prefix, int stride, char *last)
{
    static const char *const convolutions[] = { "conv1", "conv2", "conv3" };
    static const char *const norms[] = { "bn1", "bn2", "bn3" };
    bool bottleneck = weights_of(writer, prefix, "conv3");
    int count = bottleneck ? 3 : 2;
    for (int i = 0; i < count; i++) {
        put_convolution(writer, prefix, convolutions[i], norms[i], bottleneck && i != 1 ? 1 : 3,
                        i == count - 2 ? stride : 1, NULL);
        if (i < count - 1)
            fprintf(writer->text, "relu name=%sact%d\n", prefix, i + 1);
    }
    if (stride > 1 || weights_of(writer, prefix, "downsample.0")) {
        put_convolution(writer, prefix, "downsample.0", "downsample.1", 1, stride, last);
        snprintf(last, NAME_BYTES, "%sbn%d", prefix, count);
    }
    fprintf(writer->text, "add name=%sadd with=%s\n", prefix, last);
    snprintf(last, NAME_BYTES, "%sact%d", prefix, count);
    fprintf(writer->text, "relu name=%s\n", last);
}

static void put_stages(const struct writer *writer)
{
    char last[NAME_BYTES] = "maxpool", prefix[NAME_BYTES / 2];
    for (int stage = 1; stage <= STAGES; stage++)
        for (int block = 0;; block++) {
            snprintf(prefix, sizeof prefix, "layer%d.%d.", stage, block);
            if (block && !weights_of(writer, prefix, "conv1"))
                break;
            put_block(writer, prefix, stage > 1 && !block ? 2 : 1, last);
        }
}

/* A part that went unused, such as squeeze and excitation, would make every answer wrong. */
static void check_all_claimed(const struct writer *writer)
{
    for (size_t i = 0; i < writer->file->tensors.count; i++) {
        const char *name = writer->file->tensors.items[i].name, *dot = strrchr(name, '.');
        char *layer = xstrndup(name, dot ? (size_t)(dot - name) : 0);
        bool claimed = json_object_get(writer->layers, layer);
        free(layer);
        if (!claimed)
            refuse_variant(writer, "", name, "is an unknown part");
    }
}

char *resnet_architecture(const struct safetensors *file, int *classes)
{
    struct writer writer = { .file = file };
    if (!weights_of(&writer, "layer1.0.", "conv1"))
        return NULL;
    char *text = NULL;
    size_t length;
    writer.layers = json_object();
    writer.text = open_memstream(&text, &length);
    if (!writer.text)
        fail("out of memory");
    fputs("input size=224x224 channels=3 mean=0.485,0.456,0.406 std=0.229,0.224,0.225 crop=0.95\n",
          writer.text);
    put_convolution(&writer, "", "conv1", "bn1", 7, 2, NULL);
    fputs("relu name=act1\nmaxpool name=maxpool size=3 stride=2 pad=1\n", writer.text);
    put_stages(&writer);
    fputs("avgpool name=global_pool\n", writer.text);
    const struct stored_tensor *classifier = weights_of(&writer, "", "fc");
    *classes = 0;
    if (classifier) {
        if (classifier->shape.rank != 2 || !shape_count(&classifier->shape))
            refuse_variant(&writer, "", "fc", "is not a matrix");
        *classes = (int)classifier->shape.sides[0];
        fprintf(writer.text, "fc name=fc outputs=%d\nsoftmax name=softmax\n", *classes);
        claim(&writer, "", "fc");
    }
    if (fclose(writer.text) != 0)
        fail("out of memory");
    check_all_claimed(&writer);
    json_decref(writer.layers);
    return text;
}
