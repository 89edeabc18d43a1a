#include "filter/composite_bands.h"

#include "base/fail.h"
#include "color/srgb.h"

const char *const composite_op_names[] = { "over",     "in",       "out",    "atop",
                                           "xor",      "dst-over", "dst-in", "dst-out",
                                           "dst-atop", "src",      "dst",    "clear",
                                           "add",      "multiply", "screen", NULL };

static const struct blend blends[] = {
    [COMPOSITE_OVER] = { 1, 0, 1, -1, 0 },     [COMPOSITE_IN] = { 0, 1, 0, 0, 0 },
    [COMPOSITE_OUT] = { 1, -1, 0, 0, 0 },      [COMPOSITE_ATOP] = { 0, 1, 1, -1, 0 },
    [COMPOSITE_XOR] = { 1, -1, 1, -1, 0 },     [COMPOSITE_DST_OVER] = { 1, -1, 1, 0, 0 },
    [COMPOSITE_DST_IN] = { 0, 0, 0, 1, 0 },    [COMPOSITE_DST_OUT] = { 0, 0, 1, -1, 0 },
    [COMPOSITE_DST_ATOP] = { 1, -1, 0, 1, 0 }, [COMPOSITE_SRC] = { 1, 0, 0, 0, 0 },
    [COMPOSITE_DST] = { 0, 0, 1, 0, 0 },       [COMPOSITE_CLEAR] = { 0, 0, 0, 0, 0 },
    [COMPOSITE_ADD] = { 1, 0, 1, 0, 0 },       [COMPOSITE_MULTIPLY] = { 1, -1, 1, -1, 1 },
    [COMPOSITE_SCREEN] = { 1, 0, 1, 0, -1 },
};

/* Whatever the front's alpha. */
static bool keeps_opaque(const struct blend *blend)
{
    return blend->back_base == 1 &&
           blend->front_base + blend->front_slope + blend->back_slope + blend->product >= 0;
}

/* No curve changes a mask's two levels. */
static bool can_be_light(const struct image_info *info)
{
    return is_srgb_picture(info) || info->kind == KIND_RADIANCE || info->kind == KIND_MASK;
}

static enum image_kind choose_kind(const struct composite_job *job, const struct image_info *front,
                                   const struct image_info *back, bool light)
{
    if (light && (front->kind == KIND_RADIANCE || back->kind == KIND_RADIANCE))
        return KIND_RADIANCE;
    if (front->kind != KIND_MASK || back->kind != KIND_MASK)
        return back->kind == KIND_MASK ? front->kind : back->kind;
    bool blended = front->alpha || back->alpha || job->matte || job->opacity < 1 || !job->back;
    return blended ? KIND_DATA : KIND_MASK;
}

static struct image_info describe_output(const struct composite_job *job, bool light)
{
    const struct image_info *front = &job->front->info,
                            *back = job->back ? &job->back->info : front;
    if (front->kind == KIND_LABELS || back->kind == KIND_LABELS)
        fail_at(
            image_name(front->kind == KIND_LABELS ? front : back), 0,
            "labels are never blended; paint them with imgvis, or pick among them with imgcalc");
    int front_colors = color_channels(front), back_colors = color_channels(back);
    const double *color = job->background;
    if (!job->back)
        back_colors = color[0] == color[1] && color[1] == color[2] ? 1 : 3;
    if (front_colors != back_colors && front_colors > 1 && back_colors > 1)
        fail("the front has %d channels but the back has %d", front_colors, back_colors);

    bool is_float = front->type == SAMPLE_FLOAT || back->type == SAMPLE_FLOAT;
    int depth = is_float ? DEPTH_FLOAT : MAX(front->maxval, back->maxval);
    struct image_info info = *back;
    info.kind = choose_kind(job, front, back, light);
    info.alpha = (job->back ? back->alpha : color[3] < 1) || !keeps_opaque(&blends[job->op]);
    info.channels = MAX(front_colors, back_colors) + info.alpha;
    if (info.alpha && info.channels != 2 && info.channels != 4)
        fail("the result needs alpha, which only grey and RGB can have");
    return with_depth(info, depth == 1 ? UINT8_MAX : depth);
}

static enum curve curve_of(const struct image_info *info, const struct image_info *output)
{
    if (info->type == SAMPLE_FLOAT || info->kind == KIND_MASK)
        return CURVE_NONE;
    return output->type == SAMPLE_U8 ? CURVE_QUICK : CURVE_EXACT;
}

static bool is_stored_alike(const struct image_info *info, struct coding coding,
                            const struct image_info *output, struct coding output_coding)
{
    return info->channels == output->channels && info->alpha == output->alpha &&
           image_depth(info) == image_depth(output) && coding.curve == output_coding.curve &&
           (!info->alpha || coding.premultiplied == output_coding.premultiplied);
}

static bool is_rgb_bytes(const struct image_info *info)
{
    return info->maxval == UINT8_MAX && color_channels(info) == 3;
}

static bool lays_bytes(const struct compositing *plan)
{
    const struct composite_job *job = &plan->job;
    return job->op == COMPOSITE_OVER && plan->copies_back && !job->key &&
           !plan->front.premultiplied && plan->front.curve == plan->back.curve &&
           is_rgb_bytes(&job->front->info) && is_rgb_bytes(&job->back->info) &&
           !job->back->info.alpha;
}

/* The inputs are the back, if there is one, then the front and the matte. */
static struct span rows_needed(const struct source *self, int index, struct span rows)
{
    const struct composite_job *job = &((const struct compositing *)self->state)->job;
    int shift = index == 0 && job->back ? 0 : job->y;
    return (struct span){ rows.begin - shift, rows.end - shift };
}

static void check_placement(const struct composite_job *job, const struct image_info *output)
{
    const struct image_info *front = &job->front->info;
    const struct image_info *matte = job->matte ? &job->matte->info : front;
    if (matte->width != front->width || matte->height != front->height)
        fail_at(image_name(matte), 0, "the matte is %dx%d but the front is %dx%d", matte->width,
                matte->height, front->width, front->height);
    if (job->matte && matte->kind == KIND_LABELS)
        fail_at(image_name(matte), 0, "labels are no matte; make one with imgcalc 'a > 0'");
    if (job->x >= output->width || job->y >= output->height || job->x <= -front->width ||
        job->y <= -front->height)
        WARN_ONCE("at %d,%d the front lies wholly outside the picture", job->x, job->y);
}

struct source *composite(const struct composite_job *job)
{
    const struct image_info *front = &job->front->info,
                            *back = job->back ? &job->back->info : front;
    bool light = !job->stored && can_be_light(front) && can_be_light(back);
    struct image_info info = describe_output(job, light);
    check_placement(job, &info);
    light &= info.kind != KIND_DATA;
    struct compositing plan = {
        .job = *job,
        .blend = blends[job->op],
        .front = { light ? curve_of(front, &info) : CURVE_NONE, job->front_premultiplied },
        .back = { light ? curve_of(back, &info) : CURVE_NONE, job->back_premultiplied },
        .output = { light ? curve_of(&info, &info) : CURVE_NONE, job->output_premultiplied }
    };
    plan.copies_back = job->back && plan.blend.back_base == 1 &&
                       is_stored_alike(back, plan.back, &info, plan.output);
    plan.copies_front = job->op == COMPOSITE_OVER && front->type != SAMPLE_FLOAT && !job->key &&
                        is_stored_alike(front, plan.front, &info, plan.output);
    plan.lays_bytes = lays_bytes(&plan);
    for (int c = 0; c < 4 && !job->back; c++) {
        float level = (float)job->background[c];
        plan.background[c] = light && c < 3 ? srgb_decode(level) : level;
    }
    if (job->key)
        plan.screen = find_screen(job->front, job->key, plan.front.curve);

    struct source *inputs[] = { job->back, job->front, job->matte };
    return source_new(&(struct stage){ .info = info,
                                       .inputs = inputs + !job->back,
                                       .input_count = 1 + !!job->back + !!job->matte,
                                       .needs = rows_needed,
                                       .run = ISA_PICK(composite_band),
                                       .state = FRAME_COPY(plan) });
}
