#include "filter/resample.h"

#include "filter/resample_plan.h"

#include <math.h>

static struct span reach(const struct axis *axis, struct span outputs)
{
    double first = axis->origin + outputs.begin * axis->step;
    double last = axis->origin + (outputs.end - 1) * axis->step;
    return (struct span){ (int)ceil(first - axis->radius), (int)floor(last + axis->radius) + 1 };
}

/* The inputs inside [0, size) that stand in for those of `span`; never empty. */
static struct span fold(struct span span, int size, enum edge edge)
{
    if (edge == EDGE_MIRROR)
        span = (struct span){ MIN(span.begin, 2 * size - span.end), MAX(span.end, -span.begin) };
    return (struct span){ CLAMP(span.begin, 0, size - 1), CLAMP(span.end, 1, size) };
}

/* One output's weights, kept while the next output has the same phase. */
struct taps {
    double phase;
    float *weights;
};

static void evaluate_taps(struct taps *taps, const struct axis *axis, int output, float gain)
{
    struct span inputs = reach(axis, (struct span){ output, output + 1 });
    double phase = inputs.begin - (axis->origin + output * axis->step), sum = 0;
    if (phase == taps->phase)
        return;
    taps->phase = phase;
    for (int i = 0; i < inputs.end - inputs.begin; i++)
        sum += taps->weights[i] = (float)axis->kernel(axis, phase + i);
    double scale = axis->unnormalized ? gain : gain / sum;
    for (int i = 0; i < inputs.end - inputs.begin; i++)
        taps->weights[i] = (float)(taps->weights[i] * scale);
}

static bool is_even(const struct weight_block *block)
{
    int last = block->count - BLOCK_OUTPUTS; /* the first output's last input */
    for (int j = 0; j < block->count; j++)
        for (int k = 0; k < BLOCK_OUTPUTS; k++)
            if (block->weights[j][k] !=
                (j >= k && j - k <= last ? block->weights[last - (j - k)][0] : 0))
                return false;
    return last % 2 == 0;
}

static struct weight_block *tabulate(const struct axis *axis, int input_size, struct span outputs,
                                     float gain, void *(*allocate)(size_t bytes))
{
    int count = divide_up(outputs.end - outputs.begin, BLOCK_OUTPUTS);
    size_t longest = (size_t)(2 * axis->radius + BLOCK_OUTPUTS * axis->step) + 3;
    struct weight_block *blocks = allocate((size_t)count * sizeof *blocks);
    struct taps taps = { NAN, allocate(longest * sizeof(float)) };
    float(*weights)[BLOCK_OUTPUTS] = NULL;
    size_t room = 0;
    for (int b = 0; b < count; b++) {
        int first = outputs.begin + b * BLOCK_OUTPUTS,
            end = MIN(first + BLOCK_OUTPUTS, outputs.end);
        struct span inputs = fold(reach(axis, (struct span){ first, end }), input_size, axis->edge);
        size_t length = (size_t)(inputs.end - inputs.begin);
        if (room < length || !weights) {
            room = MAX(length, 1024);
            weights = allocate(room * sizeof *weights);
        }
        memset(weights, 0, length * sizeof *weights);
        for (int output = first; output < end; output++) {
            struct span own = reach(axis, (struct span){ output, output + 1 });
            evaluate_taps(&taps, axis, output, gain);
            for (int j = own.begin; j < own.end; j++) {
                int inside = edge_index(axis->edge, j, input_size);
                if (inside >= 0)
                    weights[inside - inputs.begin][output - first] += taps.weights[j - own.begin];
            }
        }
        blocks[b] = (struct weight_block){ inputs.begin, (int)length, weights, false };
        /* A blur's blocks are alike away from the border, and one copy stays in the cache. */
        if (b > 0 && blocks[b - 1].count == (int)length &&
            memcmp(blocks[b - 1].weights, (const void *)weights, length * sizeof *weights) == 0) {
            blocks[b].weights = blocks[b - 1].weights;
            blocks[b].is_even = blocks[b - 1].is_even;
        } else {
            blocks[b].is_even = is_even(&blocks[b]);
            weights += length;
            room -= length;
        }
    }
    return blocks;
}

struct weight_block *resample_row_blocks(const struct source *self, struct span rows)
{
    const struct resample_plan *plan = self->state;
    return tabulate(&plan->y, self->input->info.height, rows, plan->gain, scratch_alloc);
}

static struct span rows_needed(const struct source *self, int index, struct span rows)
{
    const struct axis *y = &((const struct resample_plan *)self->state)->y;
    int size = self->inputs[index]->info.height;
    struct span to_the_end = reach(y, (struct span){ rows.begin, y->size });
    return (struct span){ fold(to_the_end, size, y->edge).begin,
                          fold(reach(y, rows), size, y->edge).end };
}

static double constant(const struct axis *axis, double distance)
{
    (void)axis, (void)distance;
    return 1;
}

struct axis identity_axis(int size)
{
    return (struct axis){ .size = size, .step = 1, .kernel = constant };
}

static double listed_weight(const struct axis *axis, double distance)
{
    const double *values = axis->context;
    return values[lround((distance + axis->radius) * axis->parameters[0])] * axis->parameters[1];
}

struct axis listed_axis(int size, int count, int origin, const double *values, int stride,
                        double gain, enum edge edge)
{
    double radius = (count - 1) / 2.0;
    return (struct axis){ .size = size,
                          .origin = radius - origin,
                          .step = 1,
                          .radius = radius,
                          .kernel = listed_weight,
                          .parameters = { stride, gain },
                          .context = values,
                          .edge = edge,
                          .unnormalized = true };
}

struct source *resample(struct source *in, struct axis x, struct axis y, int depth)
{
    /* A steep reduction needs hundreds of rows at once, so they are first made narrow. */
    if (y.step > 8 && x.step > 2) {
        in = resample(in, x, identity_axis(in->info.height), DEPTH_FLOAT);
        x = identity_axis(x.size);
    }
    struct image_info info = with_depth(in->info, depth);
    info.width = x.size;
    info.height = y.size;
    struct resample_plan plan = {
        .columns = tabulate(&x, in->info.width, (struct span){ 0, x.size }, 1, frame_alloc),
        .y = y,
        .gain = (float)info.maxval / (float)in->info.maxval,
    };
    for (int b = 0; b < divide_up(x.size, BLOCK_OUTPUTS); b++)
        plan.widest_block = MAX(plan.widest_block, plan.columns[b].count);
    double bytes = fmax((double)row_bytes(&info), (double)row_bytes(&in->info) * y.step);
    return source_new(
        &(struct stage){ .info = info,
                         .input = in,
                         .run = ISA_PICK(resample_band),
                         .needs = rows_needed,
                         .state = FRAME_COPY(plan),
                         .band_rows = round_up((int)(65536 / bytes) + 1, MAX_LANES) });
}

struct source *resample_by(struct source *in, int depth, const void *axes)
{
    return resample(in, ((const struct axis *)axes)[0], ((const struct axis *)axes)[1], depth);
}
