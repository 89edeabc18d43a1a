#include "learn/augment.h"

#include "base/fail.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"

#include <math.h>

enum { NONE, SHIFT, SCALE, ROTATE, SPIN, FLIP, COLOR, CONTRAST, BLUR };
static const char *const names[] = { "none", "shift", "scale",    "rotate", "spin",
                                     "flip", "color", "contrast", "blur",   NULL };

struct augmentation augmentation_named(const char *list, struct augmentation amounts)
{
    bool named[COUNT(names)] = { false };
    char *copy = xprintf("%s", list), *rest = NULL;
    for (char *name = strtok_r(copy, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest)) {
        int index = name_index(names, name);
        if (index < 0)
            fail_usage("--augment takes none, shift, scale, rotate, spin, flip, color, contrast "
                       "and blur, not '%s'%s",
                       name, suggest_name(names, name));
        named[index] = true;
    }
    free(copy);
    int changes = 0;
    for (int i = SHIFT; i <= BLUR; i++)
        changes += named[i];
    if (named[NONE] == (changes > 0))
        fail_usage("--augment takes either none or a list of changes");
    return (struct augmentation){ .shift = named[SHIFT] ? amounts.shift : 0,
                                  .scale = named[SCALE] ? amounts.scale : 0,
                                  .stretch = named[SCALE] ? amounts.stretch : 0,
                                  .rotation = named[SPIN]     ? 180
                                              : named[ROTATE] ? amounts.rotation
                                                              : 0,
                                  .flip = named[FLIP],
                                  .color = named[COLOR] ? amounts.color : 0,
                                  .contrast = named[CONTRAST] ? amounts.contrast : 0,
                                  .blur = named[BLUR] ? amounts.blur : 0 };
}

bool augmentation_varies(const struct augmentation *amounts)
{
    return amounts->shift || amounts->scale || amounts->stretch || amounts->rotation ||
           amounts->flip || amounts->color || amounts->contrast || amounts->blur;
}

struct dice {
    uint64_t key;
    uint32_t thrown;
};

static float within(struct dice *dice, float limit)
{
    return limit * (2 * random_unit(dice->key, dice->thrown++) - 1);
}

/* Output pixel (x, y) comes from origin + x * across + y * down. */
struct placement {
    float origin[2], across[2], down[2];
};

static struct placement place(struct input_shape out, struct input_shape in,
                              const struct augmentation *amounts, struct dice *dice)
{
    float size = exp2f(within(dice, amounts->scale));
    float stretch = exp2f(within(dice, amounts->stretch / 2)), axis = within(dice, (float)M_PI);
    float turn = within(dice, amounts->rotation * (float)M_PI / 180);
    float mirror = within(dice, amounts->flip) < 0 ? -1 : 1;
    /* A turn, after a stretch along some axis. */
    float even = size * (stretch + 1 / stretch) / 2, odd = size * (stretch - 1 / stretch) / 2;
    float c = even * cosf(turn), s = even * sinf(turn), p = odd * cosf(axis), q = odd * sinf(axis);
    struct placement to = { .across = { mirror * (c + p), mirror * (s + q) },
                            .down = { q - s, c - p } };
    for (int i = 0; i < 2; i++) {
        float shift = within(dice, amounts->shift * (float)(i ? out.height : out.width));
        if (!amounts->scale && !amounts->rotation) /* whole pixels stay sharp */
            shift = roundf(shift);
        to.origin[i] = shift + 0.5F * ((float)((i ? in.height : in.width) - 1) -
                                       to.across[i] * (float)(out.width - 1) -
                                       to.down[i] * (float)(out.height - 1));
    }
    return to;
}

static void resample_bilinear(float *out, struct input_shape out_shape, const float *in,
                              struct input_shape shape, struct placement to)
{
    ptrdiff_t channels = shape.channels, line = channels * shape.width;
    float last_x = (float)(shape.width - 1), last_y = (float)(shape.height - 1);
    for (int j = 0; j < out_shape.height; j++)
        for (int i = 0; i < out_shape.width; i++) {
            float x = to.origin[0] + (float)i * to.across[0] + (float)j * to.down[0];
            float y = to.origin[1] + (float)i * to.across[1] + (float)j * to.down[1];
            x = CLAMP(x, 0, last_x);
            y = CLAMP(y, 0, last_y);
            int left = (int)x, top = (int)y;
            float u = x - (float)left, v = y - (float)top;
            ptrdiff_t right = x < last_x ? channels : 0, below = y < last_y ? line : 0;
            const float *at = in + top * line + left * channels;
            for (const float *end = at + channels; at < end; at++) {
                float upper = at[0] + u * (at[right] - at[0]);
                float lower = at[below] + u * (at[below + right] - at[below]);
                *out++ = upper + v * (lower - upper);
            }
        }
}

/* out = in + weight * (its second difference), between blocks of `step` floats. */
static void diffuse(float *restrict out, const float *restrict in, size_t count, size_t step,
                    float weight)
{
    for (size_t i = 0; i < count; i++)
        out[i] = in[i];
    for (size_t i = step; i < count; i++)
        out[i] += weight * (in[i - step] - in[i]);
    for (size_t i = step; i < count; i++)
        out[i - step] += weight * (in[i] - in[i - step]);
}

/* Each pass of three taps adds up to a half to the variance. */
static void blur(float *levels, struct input_shape shape, float sigma)
{
    size_t count = shape_samples(shape), line = count / shape.height;
    int passes = (int)ceilf(2 * sigma * sigma);
    float *spare = xmalloc(count * sizeof(float));
    for (int pass = 0; pass < passes; pass++) {
        float weight = sigma * sigma / (float)(2 * passes);
        for (size_t row = 0; row < count; row += line)
            diffuse(spare + row, levels + row, line, shape.channels, weight);
        diffuse(levels, spare, count, line, weight);
    }
    free(spare);
}

static void change_tones(float *levels, struct input_shape shape,
                         const struct augmentation *amounts, struct dice *dice)
{
    size_t count = shape_samples(shape);
    float gain = within(dice, amounts->contrast), bend = within(dice, amounts->contrast);
    for (int c = 0; c < shape.channels; c++) {
        float factor = exp2f(gain + within(dice, amounts->color));
        for (size_t i = c; i < count; i += shape.channels) {
            float held = CLAMP(levels[i], 0, 1); /* a parabola stands in for a gamma curve */
            levels[i] = factor * (levels[i] + bend * held * (1 - held));
        }
    }
}

void augment_levels(float *out, struct input_shape out_shape, const float *in,
                    struct input_shape in_shape, const struct augmentation *amounts, uint64_t key)
{
    struct dice dice = { key, 0 };
    resample_bilinear(out, out_shape, in, in_shape, place(out_shape, in_shape, amounts, &dice));
    float sigma = within(&dice, amounts->blur); /* half stay sharp */
    if (sigma > 0)
        blur(out, out_shape, sigma);
    if (amounts->color || amounts->contrast)
        change_tones(out, out_shape, amounts, &dice);
}
