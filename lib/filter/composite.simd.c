#include "base/simd_math.h"
#include "color/srgb.h"
#include "color/srgb_bytes.h"
#include "filter/composite_bands.h"
#include "image/channels.h"
#include "image/samples.h"

enum { BLOCK = COMPOSITE_BLOCK };
#define TINY vsplat(1e-20F)

/* A run of pixels: a block for each colour, then one for alpha. Grey has one for all colours. */
struct layer {
    float *values, *alpha;
    int colors;
};

static struct layer layer_new(int colors)
{
    struct layer layer = { scratch_zeros((colors + 1) * sizeof(float[BLOCK])), NULL, colors };
    layer.alpha = layer.values + colors * BLOCK;
    return layer;
}

static void fill(float *block, float value)
{
    for (int i = 0; i < BLOCK; i++)
        block[i] = value;
}

static void apply_curve(float *values, size_t count, enum curve curve, bool encodes)
{
    if (curve == CURVE_EXACT)
        (encodes ? PER_ISA(srgb_encode_run) : PER_ISA(srgb_decode_run))(values, count);
    for (size_t i = 0; curve == CURVE_QUICK && encodes && i < count; i += LANES)
        vstore(values + i, vcode_of_light(vload(values + i), 1));
    for (size_t i = 0; curve == CURVE_QUICK && !encodes && i < count; i += LANES)
        vstore(values + i, vlight_of_level(vload(values + i)));
}

/* The curve belongs to straight colour. A colour above its alpha, which glows, is kept. */
static void curve_premultiplied(float *values, const float *alpha, size_t count, enum curve curve,
                                bool encodes)
{
    float weights[BLOCK];
    for (size_t i = 0; i < count; i += LANES) {
        vfloat color = vload(values + i), weight = vmax(vmax(color, vload(alpha + i)), TINY);
        vstore(weights + i, weight);
        vstore(values + i, color / weight);
    }
    apply_curve(values, count, curve, encodes);
    for (size_t i = 0; i < count; i += LANES)
        vstore(values + i, vload(values + i) * vload(weights + i));
}

static void multiply(float *values, const float *factors, size_t count)
{
    for (size_t i = 0; i < count; i += LANES)
        vstore(values + i, vload(values + i) * vload(factors + i));
}

static const uint8_t *pixel_at(const struct source *source, int x, int y)
{
    return source->row[y] + sample_bytes(source->info.type) * source->info.channels * x;
}

static void load_layer(const struct layer *layer, const struct source *source, int x, int y,
                       size_t count)
{
    const struct image_info *info = &source->info;
    PER_ISA(channel_kernels)
        .split(layer->values, BLOCK, pixel_at(source, x, y), count, info->channels, info->type,
               info->maxval);
    for (size_t i = 0; info->alpha && info->type == SAMPLE_FLOAT && i < count; i += LANES)
        vstore(layer->alpha + i, vclamp(vload(layer->alpha + i), 0, 1));
}

/* To the values that are mixed, still straight or premultiplied as they were stored. */
static void decode_layer(const struct layer *layer, size_t count, struct coding coding)
{
    for (int c = 0; c < layer->colors && coding.curve; c++)
        if (coding.premultiplied)
            curve_premultiplied(layer->values + c * BLOCK, layer->alpha, count, coding.curve,
                                false);
        else
            apply_curve(layer->values + c * BLOCK, count, coding.curve, false);
}

/* Colour-difference keying. A pixel is the subject plus a share of the screen, and the subject is
 * taken to have no strength of the screen's colour, so the pixel's strength gives that share. */
static void remove_screen(const struct layer *layer, size_t count, const struct screen *screen)
{
    float low = screen->tolerance / 8, high = 1 - screen->tolerance;
    float slope = 1 / MAX(high - low * high, 1e-6F), inverse_strength = 1 / screen->strength;
    /* Sorted so that the first channel is bright, the last dark, and the middle one either. */
    int order[3], first = 0, last = 2;
    for (int c = 0; c < 3; c++)
        order[screen->bright[c] ? first++ : last--] = c;
    bool two_bright = first == 2;
    float *planes[3], color[3];
    for (int k = 0; k < 3; k++) {
        planes[k] = layer->values + order[k] * BLOCK;
        color[k] = screen->color[order[k]];
    }
    /* The subject is no brighter than white, which limits the share in a bright yellow. */
    float inverse_room = 1.1F / MAX(1 - (two_bright ? color[2] : MAX(color[1], color[2])), 1e-6F);
    for (size_t i = 0; i < count; i += LANES) {
        vfloat v[3] = { vload(planes[0] + i), vload(planes[1] + i), vload(planes[2] + i) };
        vfloat strength = two_bright ? vmin(v[0], v[1]) - v[2] : v[0] - vmax(v[1], v[2]);
        vfloat room = (1 - (two_bright ? v[2] : vmax(v[1], v[2]))) * inverse_room;
        vfloat share = vclamp(vmin(strength * inverse_strength, room), 0, 1);
        vfloat gain = 1 / vmax(1 - share, vsplat(1e-6F));
        UNROLLED_FOR (int k = 0; k < 3; k++)
            v[k] = vmax(vsplat(0), v[k] - share * color[k]) * gain;
        vfloat spill = two_bright ? vmin(v[0], v[1]) - v[2] : v[0] - vmax(v[1], v[2]);
        spill = vmax(spill, vsplat(0));
        vfloat peak = vmax(vmax(vload(planes[0] + i), vload(planes[1] + i)),
                           vmax(vload(planes[2] + i), vsplat(1)));
        UNROLLED_FOR (int k = 0; k < 3; k++)
            vstore(planes[k] + i,
                   vmin(peak, k == 0 || (k == 1 && two_bright) ? v[k] - spill : v[k]));
        vstore(layer->alpha + i, vload(layer->alpha + i) * vclamp((high - share) * slope, 0, 1));
    }
}

struct workspace {
    const struct compositing *plan;
    const struct source *self;
    struct layer front, back, out;
    float *cover; /* the matte times the opacity */
    const float **results;
};

/* A matte is its alpha if it has one, and else its grey level. */
static void load_cover(float *cover, const struct composite_job *job, int x, int y, size_t count)
{
    const struct image_info *info = &job->matte->info;
    const uint8_t *pixels = pixel_at(job->matte, x, y);
    if (info->alpha)
        for (size_t i = 0; i < count; i++)
            cover[i] = sample_at(pixels, (i + 1) * info->channels - 1, info->type) / info->maxval;
    else
        PER_ISA(sample_kernels).to_gray(cover, pixels, count, info, 1.0F / (float)info->maxval);
    for (size_t i = 0; i < count; i += LANES)
        vstore(cover + i, vclamp(vload(cover + i), 0, 1) * job->opacity);
}

static bool is_all(const float *values, size_t count, float level)
{
    vint differs = { 0 };
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        if (vmask_bits(vload(values + i) != level))
            return false;
    if (i < count)
        differs = (vload(values + i) != level) & (LANE_INDEX < (int)(count - i));
    return !vmask_bits(differs);
}

static void divide_by_alpha(const struct layer *layer, size_t count)
{
    for (size_t i = 0; i < count; i += LANES) {
        vfloat alpha = vload(layer->alpha + i);
        vfloat inverse = vselect(alpha > 1e-7F, 1 / alpha, vsplat(0));
        for (float *at = layer->values + i; at < layer->alpha; at += BLOCK)
            vstore(at, vload(at) * inverse);
    }
}

enum coverage { COVERS_NONE, COVERS_PART, COVERS_ALL };

/* Fills the front layer with premultiplied values, unless one image can just be copied. */
static enum coverage prepare_front(struct workspace *work, int x, int y, size_t count)
{
    const struct compositing *plan = work->plan;
    const struct composite_job *job = &plan->job;
    const struct layer *front = &work->front;
    bool has_alpha = job->front->info.alpha, fades = job->matte || job->opacity < 1;
    if (job->matte)
        load_cover(work->cover, job, x, y, count);
    if (plan->copies_back && fades && is_all(work->cover, count, 0))
        return COVERS_NONE;
    bool uncovered = plan->copies_front && (!fades || is_all(work->cover, count, 1));
    if (uncovered && !has_alpha)
        return COVERS_ALL;
    load_layer(front, job->front, x, y, count);
    if (!has_alpha)
        fill(front->alpha, 1);
    if (uncovered && is_all(front->alpha, count, 1))
        return COVERS_ALL;
    bool premultiplied = plan->front.premultiplied && has_alpha;
    if (plan->copies_back && !premultiplied && is_all(front->alpha, count, 0))
        return COVERS_NONE;
    decode_layer(front, count, (struct coding){ plan->front.curve, premultiplied });
    if (job->key) {
        if (premultiplied)
            divide_by_alpha(front, count);
        premultiplied = false;
        remove_screen(front, count, &plan->screen);
        if (plan->copies_back && is_all(front->alpha, count, 0))
            return COVERS_NONE;
    }
    if (fades)
        multiply(front->alpha, work->cover, count);
    for (int c = 0; c < front->colors && (fades || !premultiplied); c++)
        multiply(front->values + c * BLOCK, premultiplied ? work->cover : front->alpha, count);
    return COVERS_PART;
}

static void prepare_back(struct workspace *work, int x, int y, size_t count)
{
    const struct compositing *plan = work->plan;
    const struct layer *back = &work->back;
    bool has_alpha = plan->job.back->info.alpha;
    load_layer(back, plan->job.back, x, y, count);
    decode_layer(back, count,
                 (struct coding){ plan->back.curve, plan->back.premultiplied && has_alpha });
    for (int c = 0; c < back->colors && has_alpha && !plan->back.premultiplied; c++)
        multiply(back->values + c * BLOCK, back->alpha, count);
}

ALWAYS_INLINE vfloat blended(struct blend blend, vfloat front, vfloat front_alpha, vfloat back,
                             vfloat back_alpha)
{
    return front * (blend.front_base + blend.front_slope * back_alpha + blend.product * back) +
           back * (blend.back_base + blend.back_slope * front_alpha);
}

/* An unknown value is transparent. Where the output has no alpha to say so, the known weight is
 * divided out, and nothing known leaves it unknown. */
static void blend_unknowns(float *out, const float *front, const float *back,
                           const struct workspace *work, size_t count)
{
    struct blend blend = work->plan->blend;
    bool has_alpha = work->self->info.alpha;
    for (size_t i = 0; i < count; i += LANES) {
        vint front_known = ~vis_nan(vload(front + i)), back_known = ~vis_nan(vload(back + i));
        vfloat f = (vfloat)((vint)vload(front + i) & front_known);
        vfloat b = (vfloat)((vint)vload(back + i) & back_known);
        vfloat fa = (vfloat)((vint)vload(work->front.alpha + i) & front_known);
        vfloat ba = (vfloat)((vint)vload(work->back.alpha + i) & back_known);
        vfloat color = blended(blend, f, fa, b, ba), alpha = blended(blend, fa, fa, ba, ba);
        alpha = vmin(alpha, vsplat(1));
        vstore(out + i, has_alpha ? color : vselect(back_known, color, color / alpha));
        vfloat so_far = out == work->out.values ? alpha : vload(work->out.alpha + i);
        vstore(work->out.alpha + i, vmax(so_far, alpha));
    }
}

static void blend_block(float *out, const float *front, const float *back,
                        const struct workspace *work, size_t count)
{
    struct blend blend = work->plan->blend;
    const float *front_alpha = work->front.alpha, *back_alpha = work->back.alpha;
    for (size_t i = 0; i < count; i += LANES)
        vstore(out + i, vmin(blended(blend, vload(front + i), vload(front_alpha + i),
                                     vload(back + i), vload(back_alpha + i)),
                             vsplat(1)));
}

static void blend_and_store(const struct workspace *work, void *pixels, size_t count)
{
    const struct image_info *info = &work->self->info;
    const struct layer *out = &work->out, *front = &work->front, *back = &work->back;
    struct coding coding = work->plan->output;
    bool is_float = info->type == SAMPLE_FLOAT;
    for (int c = 0; c < out->colors; c++)
        (is_float ? blend_unknowns : blend_block)(
            out->values + c * BLOCK, front->values + (front->colors > 1 ? c : 0) * BLOCK,
            back->values + (back->colors > 1 ? c : 0) * BLOCK, work, count);
    if (info->alpha && !is_float)
        blend_block(out->alpha, front->alpha, back->alpha, work, count);
    if (info->alpha && !coding.premultiplied)
        divide_by_alpha(out, count);
    for (int c = 0; c < out->colors && coding.curve; c++)
        if (info->alpha && coding.premultiplied)
            curve_premultiplied(out->values + c * BLOCK, out->alpha, count, coding.curve, true);
        else
            apply_curve(out->values + c * BLOCK, count, coding.curve, true);
    PER_ISA(channel_kernels)
        .join(pixels, work->results, count, info->channels, info->type, info->maxval, info->maxval);
}

static void lay_bytes(const struct workspace *work, uint8_t *out, int x, int y, size_t count)
{
    const struct composite_job *job = &work->plan->job;
    if (job->matte)
        load_cover(work->cover, job, x - job->x, y - job->y, count);
    struct byte_overlay run = { .out = out,
                                .front = pixel_at(job->front, x - job->x, y - job->y),
                                .back = pixel_at(job->back, x, y),
                                .cover = work->cover,
                                .count = count,
                                .has_alpha = job->front->info.alpha,
                                .in_light = work->plan->output.curve };
    PER_ISA(composite_bytes_over)(&run);
}

/* Pixels from `begin` to `end` of a row, which all lie inside the front or all outside it. */
static void composite_span(struct workspace *work, int y, int begin, int end, bool inside)
{
    const struct compositing *plan = work->plan;
    const struct composite_job *job = &plan->job;
    size_t size = sample_bytes(work->self->info.type) * work->self->info.channels;
    if (!inside && !plan->copies_back && begin < end)
        memset(work->front.values, 0, (work->front.colors + 1) * sizeof(float[BLOCK]));
    for (int x = begin; x < end; x += BLOCK) {
        size_t count = MIN(end - x, BLOCK);
        uint8_t *out = work->self->row[y] + x * size;
        if (inside && plan->lays_bytes) {
            lay_bytes(work, out, x, y, count);
            continue;
        }
        enum coverage coverage = inside ? prepare_front(work, x - job->x, y - job->y, count)
                                 : plan->copies_back ? COVERS_NONE
                                                     : COVERS_PART;
        if (coverage == COVERS_ALL) {
            memcpy(out, pixel_at(job->front, x - job->x, y - job->y), count * size);
        } else if (coverage == COVERS_NONE && job->back) {
            memcpy(out, pixel_at(job->back, x, y), count * size);
        } else {
            if (job->back)
                prepare_back(work, x, y, count);
            blend_and_store(work, out, count);
        }
    }
}

void PER_ISA(composite_band)(const struct source *self, struct span rows)
{
    const struct compositing *plan = self->state;
    const struct composite_job *job = &plan->job;
    const struct image_info *front = &job->front->info;
    int colors = color_channels(&self->info), width = self->info.width;
    struct workspace work = { .plan = plan,
                              .self = self,
                              .front = layer_new(color_channels(front)),
                              .back =
                                  layer_new(job->back ? color_channels(&job->back->info) : colors),
                              .out = layer_new(colors),
                              .cover = scratch_alloc(sizeof(float[BLOCK])),
                              .results = scratch_alloc((colors + 1) * sizeof(float *)) };
    for (int c = 0; c <= colors; c++)
        work.results[c] = work.out.values + c * BLOCK;
    fill(work.cover, job->opacity);
    fill(work.back.alpha, job->back ? 1 : plan->background[3]);
    for (int c = 0; c < colors && !job->back; c++)
        fill(work.back.values + c * BLOCK, plan->background[MIN(c, 2)] * plan->background[3]);

    for (int y = rows.begin; y < rows.end; y++) {
        bool crosses = y >= job->y && y - job->y < front->height;
        int begin = crosses ? CLAMP(job->x, 0, width) : 0;
        int end = crosses ? CLAMP(job->x + front->width, 0, width) : 0;
        composite_span(&work, y, 0, begin, false);
        composite_span(&work, y, begin, end, true);
        composite_span(&work, y, end, width, false);
    }
}
