#include "color/models.h"

#include "base/fail.h"
#include "color/convert.h"
#include "color/models_plan.h"
#include "color/srgb.h"
#include "image/samples.h"
#include "math/matrix3.h"

const char *const color_model_names[] = { "srgb",    "linear",   "hsv",    "hsl",  "yiq",
                                          "yuv",     "ycbcr",    "cmy",    "cmyk", "xyz",
                                          "xyy",     "lab",      "luv",    "p3",   "adobe",
                                          "rec2020", "prophoto", "acescg", NULL };
const char *const gamut_rule_names[] = { "keep", "clip", "map", "mark", NULL };

#define RGB .channels = { "red", "green", "blue" }
/* The second and third channels are signed, and 0 is exactly 128/255. */
#define SIGNED(first, rest) \
    .low = { 0, -(rest)*128 / 255, -(rest)*128 / 255 }, .span = { first, rest, rest }

const struct color_facts color_facts[] = {
    [COLOR_SRGB] = { RGB },
    [COLOR_LINEAR] = { RGB, .transfer = TRANSFER_LINEAR },
    [COLOR_HSV] = { { "hue", "saturation", "value" }, .span = { 360 } },
    [COLOR_HSL] = { { "hue", "saturation", "lightness" }, .span = { 360 } },
    [COLOR_YIQ] = { { "y", "i", "q" }, SIGNED(1, 1.2) },
    [COLOR_YUV] = { { "y", "u", "v" }, SIGNED(1, 1.25) },
    [COLOR_YCBCR] = { { "y", "cb", "cr" }, SIGNED(1, 1.0) },
    [COLOR_CMY] = { .channels = { "cyan", "magenta", "yellow" } },
    [COLOR_CMYK] = { .channels = { "cyan", "magenta", "yellow", "black" } },
    [COLOR_XYZ] = { { "x", "y", "z" }, .span = { 2, 2, 2 } },
    [COLOR_XYY] = { .channels = { "x", "y", "luminance" } },
    [COLOR_LAB] = { { "l", "a", "b" }, SIGNED(100, 255.0) },
    [COLOR_LUV] = { { "l", "u", "v" }, { 0, -134, -140 }, .span = { 100, 354, 262 } },
    [COLOR_P3] = { RGB, .primaries = PRIMARIES_P3 },
    [COLOR_ADOBE] = { RGB, .transfer = TRANSFER_ADOBE, .primaries = PRIMARIES_ADOBE },
    [COLOR_REC2020] = { RGB, .transfer = TRANSFER_REC709, .primaries = PRIMARIES_REC2020 },
    [COLOR_PROPHOTO] = { RGB, .transfer = TRANSFER_PROPHOTO, .primaries = PRIMARIES_PROPHOTO },
    [COLOR_ACESCG] = { RGB, .transfer = TRANSFER_LINEAR, .primaries = PRIMARIES_ACESCG },
};

struct color_space color_space_of(enum color_model model)
{
    return (struct color_space){ model, standard_primaries[color_facts[model].primaries] };
}

static bool is_identity(const struct color_step *step)
{
    double distance = 0;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            distance += fabs(step->matrix[i][j] - (i == j)) + fabs(step->offset[i]);
    return distance < 1e-10;
}

static struct color_step inverse_of(struct color_step step)
{
    struct color_step inverse = step;
    if (step.op == STEP_AFFINE) {
        invert3x3(inverse.matrix, step.matrix);
        for (int i = 0; i < 3; i++)
            inverse.offset[i] = -dot3(inverse.matrix[i], step.offset);
    } else if (step.op == STEP_CURVE) {
        inverse.curve.op = step.curve.op == CURVE_ENCODE ? CURVE_DECODE : CURVE_ENCODE;
    } else {
        inverse.op = STEP_TO_HSV + ((step.op - STEP_TO_HSV) ^ 1); /* they come in pairs */
    }
    return inverse;
}

/* Neighbouring matrices become one, and a coding cancels its decoding. */
static void add(struct color_plan *plan, struct color_step step)
{
    const struct color_step *last = &plan->steps[MAX(plan->count - 1, 0)];
    bool follows_like = plan->count > 0 && last->op == step.op;
    if (follows_like && step.op == STEP_CURVE && last->curve.a == step.curve.a) {
        plan->count--;
        return;
    }
    if (follows_like && step.op == STEP_AFFINE) {
        double product[3][3];
        multiply3x3(product, step.matrix, last->matrix);
        for (int i = 0; i < 3; i++)
            step.offset[i] += dot3(step.matrix[i], last->offset);
        memcpy(step.matrix, product, sizeof product);
        plan->count--;
    }
    if (step.op != STEP_AFFINE || !is_identity(&step))
        plan->steps[plan->count++] = step;
}

static struct color_step scaling(double x, double y, double z)
{
    return (struct color_step){ .matrix = { { x, 0, 0 }, { 0, y, 0 }, { 0, 0, z } } };
}

static struct color_step xyz_to_rgb(const struct primaries *primaries)
{
    struct color_step step = { .op = STEP_AFFINE };
    primaries_from_xyz(step.matrix, primaries);
    return step;
}

/* Luma, and blue and red less luma, each scaled to reach `blue` and `red`. */
static struct color_step color_differences(double blue, double red)
{
    struct color_step step = { .matrix = { { LUMA_RED, 1.0 - LUMA_RED - LUMA_BLUE, LUMA_BLUE } } };
    for (int c = 0; c < 3; c++) {
        step.matrix[1][c] = ((c == 2) - step.matrix[0][c]) * blue / (1 - LUMA_BLUE);
        step.matrix[2][c] = ((c == 0) - step.matrix[0][c]) * red / (1 - LUMA_RED);
    }
    return step;
}

static void add_model(struct color_plan *plan, enum color_model model)
{
    const double sine = sin(33 * M_PI / 180), cosine = cos(33 * M_PI / 180);
    static const enum color_op formulas[COUNT(color_facts)] = { [COLOR_HSV] = STEP_TO_HSV,
                                                                [COLOR_HSL] = STEP_TO_HSL,
                                                                [COLOR_CMYK] = STEP_TO_CMYK,
                                                                [COLOR_XYY] = STEP_TO_XYY,
                                                                [COLOR_LUV] = STEP_TO_LUV };
    if (formulas[model] != STEP_AFFINE)
        add(plan, (struct color_step){ .op = formulas[model] });
    if (model == COLOR_YCBCR)
        add(plan, color_differences(0.5, 0.5));
    if (model == COLOR_YUV || model == COLOR_YIQ)
        add(plan, color_differences(0.436, 0.615));
    if (model == COLOR_YIQ)
        add(plan, (struct color_step){
                      .matrix = { { 1, 0, 0 }, { 0, -sine, cosine }, { 0, cosine, sine } } });
    if (model == COLOR_CMY)
        add(plan, (struct color_step){ .matrix = { { -1, 0, 0 }, { 0, -1, 0 }, { 0, 0, -1 } },
                                       .offset = { 1, 1, 1 } });
    if (model == COLOR_LAB) {
        add(plan, scaling(1 / WHITE_X, 1, 1 / WHITE_Z));
        add(plan, (struct color_step){ .op = STEP_COMPRESS });
        add(plan,
            (struct color_step){ .matrix = { { 0, 116, 0 }, { 500, -500, 0 }, { 0, 200, -200 } } });
    }
}

/* The steps from XYZ to a space's samples, as levels. */
static struct color_plan plan_from_xyz(struct color_space space, bool integers)
{
    const struct color_facts *facts = &color_facts[space.model];
    struct color_plan plan = { 0 };
    if (!is_cie_model(space.model)) {
        add(&plan, xyz_to_rgb(&space.primaries));
        if (facts->transfer != TRANSFER_LINEAR)
            add(&plan,
                (struct color_step){ STEP_CURVE, .curve = { CURVE_ENCODE, facts->transfer, 0 } });
    }
    add_model(&plan, space.model);
    struct color_step packing = scaling(1, 1, 1);
    for (int c = 0; integers && c < 3; c++) {
        packing.matrix[c][c] = facts->span[c] > 0 ? 1 / facts->span[c] : 1;
        packing.offset[c] = -facts->low[c] * packing.matrix[c][c];
    }
    add(&plan, packing);
    return plan;
}

static void add_gamut(struct color_plan *plan, const struct gamut *gamut)
{
    struct color_step into = xyz_to_rgb(&gamut->primaries), out = inverse_of(into);
    struct color_step step = { .op = STEP_CLIP };
    if (gamut->rule == GAMUT_MAP) {
        step.op = STEP_MAP;
        memcpy(step.matrix[0], out.matrix[1], sizeof *out.matrix);
    } else if (gamut->rule == GAMUT_MARK) {
        double light[3], xyz[3], from_srgb[3][3];
        for (int c = 0; c < 3; c++)
            light[c] = srgb_decode((float)gamut->mark[c]);
        primaries_to_xyz(from_srgb, &standard_primaries[PRIMARIES_SRGB]);
        apply3x3(xyz, from_srgb, light);
        apply3x3(step.matrix[0], into.matrix, xyz);
        step.op = STEP_MARK;
    }
    add(plan, into);
    add(plan, step);
    add(plan, out);
}

static struct source *as_model(struct source *in, enum color_model model)
{
    struct image_info *info = &in->info;
    int needed = model == COLOR_CMYK ? 4 : 3;
    if (info->kind == KIND_LABELS)
        fail_at(image_name(info), 0, "a label map has no colours; imgvis makes a picture of it");
    /* Files cannot tell a fourth ink from alpha. */
    if (model == COLOR_CMYK && (info->channels == 4 || info->channels == 5))
        info->alpha = info->channels == 5;
    bool is_rgb = is_picture_model(model) || color_facts[model].transfer == TRANSFER_LINEAR;
    if (is_rgb && color_channels(info) == 1)
        return convert_channels(in, 3, info->alpha);
    if (color_channels(info) != needed)
        fail_at(image_name(info), 0, "%s has %d channels, and this image has %d",
                color_model_names[model], needed, color_channels(info));
    return in;
}

struct source *convert_color(struct source *in, struct color_space from, struct color_space to,
                             const struct gamut *gamut, int depth)
{
    in = as_model(in, from.model);
    bool integers = in->info.type != SAMPLE_FLOAT;
    struct color_plan *plan = frame_alloc(sizeof *plan);
    struct color_plan back = plan_from_xyz(from, integers);
    struct color_plan forth = plan_from_xyz(to, depth != DEPTH_FLOAT);
    for (int i = back.count - 1; i >= 0; i--)
        add(plan, inverse_of(back.steps[i]));
    if (gamut && gamut->rule != GAMUT_KEEP)
        add_gamut(plan, gamut);
    for (int i = 0; i < forth.count; i++)
        add(plan, forth.steps[i]);
    if (integers && plan->count && plan->steps[0].op == STEP_CURVE)
        plan->table = curve_table(&(struct curve){ 1, { plan->steps[0].curve } }, in->info.maxval);

    /* Each model's integers span all the colours of its own primaries. */
    bool same_primaries = true;
    for (int i = 0; i < 8; i++)
        same_primaries &= from.primaries.xy[i / 2][i % 2] == to.primaries.xy[i / 2][i % 2];
    plan->may_clip =
        depth != DEPTH_FLOAT && !(integers && is_picture_model(from.model) && same_primaries);

    struct image_info info = with_depth(in->info, depth);
    info.channels = (to.model == COLOR_CMYK ? 4 : 3) + info.alpha;
    info.alpha &= to.model != COLOR_CMYK; /* in files, it is just a fifth channel */
    info.kind = is_picture_model(to.model) ? KIND_PICTURE : KIND_DATA;
    return source_new(&(struct stage){ .info = info,
                                       .input = in,
                                       .run = ISA_PICK(color_plan_band),
                                       .state = plan,
                                       .costly = true });
}
