#include "color/tone.h"

#include "base/fail.h"
#include "color/convert.h"
#include "color/curve.h"
#include "color/luma.h"
#include "image/statistics.h"

#include <math.h>

const char *const tone_map_names[] = { "reinhard", "hable", "aces", NULL };

static const struct selection visible_colors = { ALL_COLORS, true };

/* An image, and the steps that have yet to be applied to it. */
struct toned {
    struct source *image;
    struct curve pending;
};

static struct source *levels_of(const struct toned *toned)
{
    return toned->pending.count ? apply_curve(toned->image, &toned->pending, DEPTH_FLOAT)
                                : toned->image;
}

static struct source *luminance_of(const struct toned *toned)
{
    return luma_of(apply_curve(toned->image, &toned->pending, DEPTH_FLOAT), LUMA_OF_LIGHT);
}

/* Brings the geometric mean of the luminance to `key`. Black has no logarithm and is left out. */
static double gain_for_key(const struct toned *toned, double key)
{
    source_keep(toned->image);
    struct curve to_stops = { 1, { { .op = CURVE_STOPS } } };
    struct source *stops = apply_curve(luminance_of(toned), &to_stops, DEPTH_FLOAT);
    double mean = measure_moments(stops, visible_colors).mean;
    return isnan(mean) ? 1 : key / exp2(MAX(mean, -120));
}

static void map_tones(struct toned *toned, enum tone_map map, double white)
{
    static const struct curve_step usual[] = {
        [TONE_MAP_REINHARD] = { .op = CURVE_REINHARD, .a = 1e18 },
        [TONE_MAP_HABLE] = { .op = CURVE_HABLE, .a = 11.2 },
        [TONE_MAP_ACES] = { .op = CURVE_ACES, .a = 7.24166 }, /* where the fit reaches 1 */
    };
    struct curve_step step = { usual[map].op, isnan(white) ? usual[map].a : white, 0 };
    if (map != TONE_MAP_REINHARD || color_channels(&toned->image->info) != 3) {
        curve_add(&toned->pending, step.op, step.a, 0);
        return;
    }
    struct source *light = apply_curve(toned->image, &toned->pending, DEPTH_FLOAT);
    struct source *mapped =
        apply_curve(luma_of(light, LUMA_OF_LIGHT), &(struct curve){ 1, { step } }, DEPTH_FLOAT);
    *toned = (struct toned){ .image = with_luma(light, mapped, LUMA_OF_LIGHT, DEPTH_FLOAT) };
}

/* Returns whether the result is light that nothing has coded. */
static bool change_light(struct toned *toned, const struct tone_settings *s, int depth)
{
    const struct image_info info = toned->image->info;
    bool maps = s->tone_map != TONE_MAP_NONE, exposes = !isnan(s->key) || !isnan(s->exposure);
    bool names_coding = s->decode != NO_TRANSFER || s->encode != NO_TRANSFER;
    bool as_srgb = (maps || exposes) && !names_coding && !s->stored && is_srgb_picture(&info);
    if (as_srgb || s->decode != NO_TRANSFER)
        curve_add(&toned->pending, CURVE_DECODE, as_srgb ? TRANSFER_SRGB : s->decode, 0);
    double gain = isnan(s->key) ? 1 : gain_for_key(toned, s->key);
    if (exposes)
        curve_add(&toned->pending, CURVE_LINE, isnan(s->exposure) ? gain : gain * exp2(s->exposure),
                  0);
    if (maps)
        map_tones(toned, s->tone_map, s->white);

    bool coded_later = s->encode != NO_TRANSFER || !isnan(s->gamma) || !isnan(s->log);
    bool light = (maps || info.kind == KIND_RADIANCE) && !coded_later && !s->stored;
    if (!as_srgb && !(light && depth != DEPTH_FLOAT))
        return light;
    curve_add(&toned->pending, CURVE_ENCODE, TRANSFER_SRGB, 0);
    return false;
}

/* The difference comes first, so that a narrow range far from 0 loses nothing. */
static void stretch(struct toned *toned, double low, double high)
{
    if (low != 0)
        curve_add(&toned->pending, CURVE_LINE, 1, -low);
    curve_add(&toned->pending, CURVE_LINE, (float)(1 / (high - low)), 0);
}

static void normalize(struct toned *toned, bool only_if_outside)
{
    source_keep(toned->image);
    struct source *levels = levels_of(toned);
    struct moments found = measure_moments(levels, visible_colors);
    double low = found.min / levels->info.maxval, high = found.max / levels->info.maxval;
    if (high > low && (!only_if_outside || low < 0 || high > 1))
        stretch(toned, low, high);
}

static void add_final_curves(struct curve *curve, const struct tone_settings *s)
{
    if (!isnan(s->log))
        curve_add(curve, CURVE_LOG, s->log, 0);
    if (!isnan(s->exp))
        curve_add(curve, CURVE_EXP, s->exp, 0);
    if (s->contrast != 1 || s->brightness != 0)
        curve_add(curve, CURVE_LINE, s->contrast, 0.5 - 0.5 * s->contrast + s->brightness);
    if (!isnan(s->gamma) && s->gamma != 1)
        curve_add(curve, CURVE_POWER, 1 / s->gamma, 0);
    if (s->invert)
        curve_add(curve, CURVE_LINE, -1, 1);
    if (s->encode != NO_TRANSFER)
        curve_add(curve, CURVE_ENCODE, s->encode, 0);
}

/* Whether every level that comes out is 0 or 1 if every level that goes in is. */
static bool keeps_two_levels(const struct toned *toned)
{
    const float *ends = curve_table(&toned->pending, 1);
    return toned->image->info.type != SAMPLE_FLOAT && (ends[0] <= 0 || ends[0] >= 1) &&
           (ends[1] <= 0 || ends[1] >= 1);
}

static enum image_kind kind_after(enum image_kind kind, const struct tone_settings *s)
{
    if (s->encode != NO_TRANSFER)
        return s->encode == TRANSFER_CINEON ? KIND_DATA : KIND_PICTURE;
    if (s->tone_map != TONE_MAP_NONE || kind == KIND_RADIANCE)
        return KIND_PICTURE;
    return s->decode != NO_TRANSFER ? KIND_DATA : kind;
}

struct source *change_tone(struct source *in, const struct tone_settings *s, int depth)
{
    if (in->info.kind == KIND_LABELS || in->info.kind == KIND_FLOW)
        fail_at(image_name(&in->info), 0, "%s no tones to change; imgvis makes a picture of it",
                in->info.kind == KIND_FLOW ? "flow has" : "a label map has");
    struct toned toned = { .image = in };
    bool light = change_light(&toned, s, depth);
    if (!isnan(s->range[0]))
        stretch(&toned, s->range[0], s->range[1]);
    if (s->normalize || (s->equalize_locally && in->info.type == SAMPLE_FLOAT))
        normalize(&toned, !s->normalize);

    struct curve final = { 0 };
    add_final_curves(&final, s);
    if (s->equalize || s->equalize_locally) {
        int next_depth = final.count || depth == 1 ? DEPTH_FLOAT : depth;
        struct source *levels = levels_of(&toned);
        toned = (struct toned){ .image = s->equalize
                                             ? equalize(levels, next_depth)
                                             : equalize_locally(levels, s->tiling, next_depth) };
    }
    for (int i = 0; i < final.count; i++)
        toned.pending.steps[toned.pending.count++] = final.steps[i];

    enum image_kind kind = light ? KIND_RADIANCE : kind_after(in->info.kind, s);
    if ((kind == KIND_MASK || depth == 1) && !keeps_two_levels(&toned)) {
        kind = kind == KIND_MASK ? KIND_DATA : kind;
        depth = depth == 1 ? UINT8_MAX : depth;
    }
    /* Floats reach integers by the conversion that warns of clipping. */
    struct source *out = apply_curve(toned.image, &toned.pending,
                                     in->info.type == SAMPLE_FLOAT ? DEPTH_FLOAT : depth);
    out->info.kind = kind;
    return convert_depth(out, depth);
}
