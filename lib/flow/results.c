#include "flow/results.h"

#include "flow/local_flow.h"
#include "image/channels.h"

#include <math.h>

struct flow_view {
    struct flow_result flow;
    const struct padded_plane *picture;
};

static void flow_band(const struct source *self, struct span rows)
{
    const struct flow_view *view = self->state;
    const struct flow_field *field = &view->flow.field;
    int width = self->info.width;
    float *doubled[] = { scratch_alloc((width + 1) * sizeof(float)),
                         scratch_alloc((width + 1) * sizeof(float)) };
    for (int y = rows.begin; y < rows.end; y++) {
        const float *parts[2];
        for (int i = 0; i < 2; i++) {
            const struct padded_plane *plane = i ? &field->v : &field->u;
            if (view->flow.level)
                ISA_PICK(double_flow_row)(doubled[i], plane, y);
            parts[i] = view->flow.level ? doubled[i] : plane_row(plane, y);
        }
        float *out = (float *)self->row[y];
        channel_runs()->join(out, parts, width, 2, SAMPLE_FLOAT, 1, 1);
        for (int x = 0; view->picture->may_be_unknown && x < width; x++)
            if (isnan(plane_row(view->picture, y)[x]))
                out[2 * x] = out[2 * x + 1] = NAN;
    }
}

struct source *flow_image(const struct flow_result *flow, const struct flow_frame *first)
{
    struct flow_view view = { *flow, first->pyramids->levels };
    struct image_info info = { .width = view.picture->width,
                               .height = view.picture->height,
                               .channels = 2,
                               .kind = KIND_FLOW };
    return source_new(&(struct stage){
        .info = with_depth(info, DEPTH_FLOAT), .run = flow_band, .state = FRAME_COPY(view) });
}

const struct flow_field *flow_at_full_size(struct flow_result *flow, const struct flow_frame *first)
{
    const struct padded_plane *picture = first->pyramids->levels;
    if (flow->level)
        *flow =
            (struct flow_result){ flow_field_double(flow->field, picture->width, picture->height),
                                  0 };
    return &flow->field;
}

struct source *occlusion_mask(const struct flow_field *forward, const struct flow_field *backward)
{
    struct flow_check check = { .forward = *forward, .backward = *backward };
    struct image_info info = picture_info(forward->u.width, forward->u.height, 1, UINT8_MAX);
    info.kind = KIND_MASK;
    return source_new(&(struct stage){
        .info = info, .run = ISA_PICK(occlusion_band), .state = FRAME_COPY(check) });
}

/* The mismatch over the weaker eigenvalue is the square of how far the window could be out. */
static void confidence_band(const struct source *self, struct span rows)
{
    static const float NOISE = 2e-5F;
    for (int y = rows.begin; y < rows.end; y++) {
        const float *in = (const float *)self->input->row[y];
        float *out = (float *)self->row[y];
        for (int x = 0; x < self->info.width; x++, in += 4) {
            float half_gap = 0.5F * (in[0] - in[2]);
            float weaker = 0.5F * (in[0] + in[2]) - sqrtf(half_gap * half_gap + in[1] * in[1]);
            out[x] = weaker > 0 ? weaker / (weaker + MAX(in[3], 0) + NOISE) : 0;
        }
    }
}

struct source *flow_confidence(const struct flow_field *flow, const struct flow_frame *first,
                               const struct flow_frame *second,
                               const struct flow_settings *settings)
{
    struct flow_check check = { .forward = *flow, .level = flow_level_of(first, second, 0, flow) };
    struct image_info info = picture_info(flow->u.width, flow->u.height, 1, DEPTH_FLOAT);
    info.kind = KIND_DATA;
    struct stage stage = { .info = info,
                           .run = ISA_PICK(evidence_band),
                           .state = FRAME_COPY(check) };
    stage.info.channels = 4;
    struct source *means =
        window_means(source_new(&stage), settings->window == WINDOW_BOX, settings->radius);
    return source_new(&(struct stage){ .info = info, .input = means, .run = confidence_band });
}
