/* Descriptors without labels, after Dosovitskiy et al.: each patch of the pictures is a class of
 * its own, whose examples are its variations. In place of a last layer with weights for thousands
 * of classes, each class is stood for by the descriptor of one more variation. */
#include "base/fail.h"
#include "base/random.h"
#include "base/threads.h"
#include "feature/net_descriptor.h"
#include "image/samples.h"
#include "learn/architectures.h"
#include "learn/augment.h"
#include "learn/examples.h"
#include "learn/picture_input.h"
#include "learn/trainer.h"
#include "math/shuffle.h"

#include <math.h>

enum { PATCH_SIDE = 32, MAX_PATCHES = 8192, PICTURE_SIDE = 512, SCALES = 4, TRIES = 3 };

static const struct augmentation amounts = { .shift = 0.05F,
                                             .scale = 0.25F,
                                             .stretch = 0.5F,
                                             .rotation = 15,
                                             .color = 0.5F,
                                             .contrast = 0.7F,
                                             .blur = 2 };

/* A patch with room about it to vary in. Its levels are low + sample * step. */
struct seed {
    float low, step;
    uint8_t *samples; /* a plane for each channel; NULL where the picture was flat */
};

struct nursery {
    struct examples examples;
    struct input_shape shape, roomy; /* of a patch and of a seed, with the pictures' channels */
    struct augmentation augmentation;
    struct seed *seeds;
    int *firsts; /* the seeds of each scale of each picture, and then their count */
    int *order;
    uint64_t key;
};

static struct input_shape scaled_shape(const struct nursery *nursery, int index)
{
    const struct image_info *info = &nursery->examples.pictures[index / SCALES].info;
    double scale = exp2(-0.5 * (index % SCALES));
    return (struct input_shape){ (int)ceil(info->width * scale), (int)ceil(info->height * scale),
                                 nursery->shape.channels };
}

/* Patches that overlap much could not be told apart. */
static double room_for_seeds(const struct nursery *nursery, int index)
{
    struct input_shape picture = scaled_shape(nursery, index), patch = nursery->shape;
    double across = fmax(1 + 4.0 * (picture.width - patch.width) / patch.width, 0);
    double down = fmax(1 + 4.0 * (picture.height - patch.height) / patch.height, 0);
    return fmax(across * down, index % SCALES == 0);
}

static int share_out_seeds(struct nursery *nursery)
{
    int count = nursery->examples.count * SCALES;
    double total = 0, so_far = 0;
    for (int i = 0; i < count; i++)
        total += room_for_seeds(nursery, i);
    nursery->firsts = xcalloc((size_t)count + 1, sizeof(int));
    for (int i = 0; i < count; i++) {
        so_far += room_for_seeds(nursery, i);
        nursery->firsts[i + 1] = (int)lround(so_far * fmin(MAX_PATCHES / total, 1));
    }
    return nursery->firsts[count];
}

static const float *pixel_at(const float *levels, struct input_shape shape, int x, int y)
{
    size_t pixel =
        (size_t)CLAMP(y, 0, shape.height - 1) * shape.width + CLAMP(x, 0, shape.width - 1);
    return levels + pixel * shape.channels;
}

/* Large only where a patch changes in both directions. */
static float detail_at(const float *levels, struct input_shape shape, int left, int top,
                       struct input_shape patch)
{
    float xx = 0, xy = 0, yy = 0;
    int c = shape.channels / 2;
    for (int y = top + patch.height / 4; y <= top + 3 * patch.height / 4; y += 2)
        for (int x = left + patch.width / 4; x <= left + 3 * patch.width / 4; x += 2) {
            float dx = pixel_at(levels, shape, x + 1, y)[c] - pixel_at(levels, shape, x - 1, y)[c];
            float dy = pixel_at(levels, shape, x, y + 1)[c] - pixel_at(levels, shape, x, y - 1)[c];
            xx += dx * dx;
            xy += dx * dy;
            yy += dy * dy;
        }
    return xx + yy - 0.99F * hypotf(xx - yy, 2 * xy);
}

static struct seed cut_seed(const float *levels, struct input_shape shape, int left, int top,
                            struct input_shape roomy)
{
    size_t count = shape_samples(roomy);
    float *cut = buffer_alloc(count * sizeof(float)), *to = cut, low = INFINITY, high = -INFINITY;
    for (int c = 0; c < shape.channels; c++)
        for (int y = top; y < top + roomy.height; y++)
            for (int x = left; x < left + roomy.width; x++, to++) {
                *to = pixel_at(levels, shape, x, y)[c];
                low = MIN(low, *to);
                high = MAX(high, *to);
            }
    for (size_t i = 0; i < count; i++)
        cut[i] -= low;
    struct seed seed = { low, (high - low) / UINT8_MAX, buffer_alloc(count) };
    samples()->from_floats(seed.samples, cut, count, SAMPLE_U8, 1 / seed.step, UINT8_MAX);
    buffer_free(cut);
    return seed;
}

/* Each is the most detailed of a few places. */
static void gather_seeds(void *context, int index)
{
    struct nursery *nursery = context;
    if (nursery->firsts[index] == nursery->firsts[index + 1])
        return;
    struct input_shape shape = scaled_shape(nursery, index), patch = nursery->shape;
    float *levels = buffer_alloc(shape_samples(shape) * sizeof(float));
    picture_levels(levels, &nursery->examples.pictures[index / SCALES], shape);
    int across = shape.width - patch.width, down = shape.height - patch.height;
    for (int i = nursery->firsts[index]; i < nursery->firsts[index + 1]; i++) {
        uint64_t key = random_key(nursery->key, i);
        float best = 0;
        int left = 0, top = 0;
        for (int try = 0; try < (best > 0 ? TRIES : 8 * TRIES); try++) {
            int x = across < 0 ? across / 2 : (int)(random_bits(key, 2 * try) % (across + 1));
            int y = down < 0 ? down / 2 : (int)(random_bits(key, 2 * try + 1) % (down + 1));
            float detail = detail_at(levels, shape, x, y, patch);
            if (detail > best) {
                best = detail;
                left = x - (nursery->roomy.width - patch.width) / 2;
                top = y - (nursery->roomy.height - patch.height) / 2;
            }
        }
        if (best > 0)
            nursery->seeds[i] = cut_seed(levels, shape, left, top, nursery->roomy);
    }
    buffer_free(levels);
}

/* Colour changes reach a grey network as changes in the mixture of the channels. */
static void fill(const void *context, int example, uint64_t key, float *input, int *classes)
{
    const struct nursery *nursery = context;
    const struct seed *seed = &nursery->seeds[nursery->order[example]];
    struct input_shape roomy = nursery->roomy, shape = nursery->shape;
    size_t pixels = (size_t)roomy.width * roomy.height;
    float *levels = buffer_alloc(pixels * sizeof(float)), weights[3] = { 1, 0, 0 };
    if (roomy.channels == 3) {
        const float luma[] = { LUMA_RED, LUMA_GREEN, LUMA_BLUE };
        for (int c = 0; c < 3; c++)
            weights[c] = luma[c] * exp2f(nursery->augmentation.color * 2 *
                                         (2 * random_unit(random_key(key, 0), c) - 1));
    }
    float gain = seed->step / (weights[0] + weights[1] + weights[2]);
    for (size_t i = 0; i < pixels; i++)
        levels[i] = seed->low;
    for (int c = 0; c < roomy.channels; c++)
        for (size_t i = 0; i < pixels; i++)
            levels[i] += gain * weights[c] * (float)seed->samples[c * pixels + i];
    roomy.channels = shape.channels = 1;
    augment_levels(input, shape, levels, roomy, &nursery->augmentation, key);
    buffer_free(levels);
    standardize_patch(input, shape_samples(shape));
    /* Dim patches come out of that with less contrast than others. */
    float dimming = exp2f(-2 * nursery->augmentation.contrast * random_unit(random_key(key, 0), 3));
    for (size_t i = 0; i < shape_samples(shape); i++)
        input[i] *= dimming;
    *classes = NO_CLASS;
}

static struct net *read_examples_and_net(struct nursery *nursery,
                                         const struct learn_options *options)
{
    struct architecture architecture = architecture_read(options);
    struct input_shape shape = { options->width ? options->width : PATCH_SIDE,
                                 options->height ? options->height : PATCH_SIDE, 1 };
    struct net *net = architecture.text ? architecture_net(&architecture, options, shape, 0)
                                        : default_descriptor(shape);
    free(architecture.text);
    const struct net_layer *input = &net->layers[0];
    if (input->width != input->height || input->width < 4 || input->width > MAX_PATCH_SIDE ||
        input->channels != 1 || states_mean_or_std(net) || net->crop)
        fail_usage("a patch is a grey square of 4 to %d pixels a side, with no mean, std or crop",
                   MAX_PATCH_SIDE);
    nursery->examples = examples_read(options, PICTURE_SIDE, false);
    int channels = examples_shape(&nursery->examples, options, PICTURE_SIDE).channels == 3 ? 3 : 1;
    int margin = (input->width * 3 + 7) / 8;
    nursery->shape = (struct input_shape){ input->width, input->height, channels };
    nursery->roomy =
        (struct input_shape){ input->width + 2 * margin, input->height + 2 * margin, channels };
    return net;
}

/* Puts the seeds that were found in random order, and returns their count. */
static int find_seeds(struct nursery *nursery, uint64_t *fingerprint)
{
    int planned = share_out_seeds(nursery), count = 0;
    nursery->seeds = xcalloc(planned, sizeof *nursery->seeds);
    parallel_for(nursery->examples.count * SCALES, gather_seeds, nursery);
    for (int i = 0; i < planned; i++) {
        struct seed seed = nursery->seeds[i];
        if (!seed.samples)
            continue;
        nursery->seeds[count++] = seed;
        *fingerprint =
            fingerprint_add(*fingerprint, (float[]){ seed.low, seed.step }, 2 * sizeof(float));
        *fingerprint = fingerprint_add(*fingerprint, seed.samples, shape_samples(nursery->roomy));
    }
    if (count < 16)
        fail_no_answer("only %d patches have any detail; give larger pictures or more", count);
    nursery->order = random_order(count, random_key(nursery->key, MAX_PATCHES));
    free(nursery->firsts);
    examples_free(&nursery->examples);
    return count;
}

void learn_surrogate(const struct learn_options *options, struct output *out)
{
    struct nursery nursery = { .key = random_key(options->seed, MAX_PATCHES),
                               .augmentation = options->augment
                                                   ? augmentation_named(options->augment, amounts)
                                                   : amounts };
    if (!augmentation_varies(&nursery.augmentation))
        fail_usage("--method surrogate learns from variations, so --augment must name some");
    struct net *net = read_examples_and_net(&nursery, options);
    struct lesson lesson = { .fill = fill,
                             .context = &nursery,
                             .paired = true,
                             .fingerprint = fingerprint_add(0, &nursery.augmentation,
                                                            sizeof nursery.augmentation) };
    int count = find_seeds(&nursery, &lesson.fingerprint);
    lesson.held_out =
        MIN((int)lround(count * (options->validation < 0 ? 0.03 : options->validation)), count - 2);
    lesson.count = count - lesson.held_out;
    struct training_score score =
        train_network(net, &lesson, options, (struct training_defaults){ 12, 256 });
    if (lesson.held_out >= 16 || options->validation > 0)
        report_accuracy((int)score.right, (int)score.count);

    struct model *model = model_new("surrogate");
    model_put_text(model, "layer", net->layers[net->layer_count - 1].name);
    net_to_model(net, model);
    training_write(model, options, out);
    model_free(model);
    net_free(net);
    for (int i = 0; i < count; i++)
        buffer_free(nursery.seeds[i].samples);
    free(nursery.seeds);
    free(nursery.order);
}
