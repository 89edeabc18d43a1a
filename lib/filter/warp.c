#include "filter/warp.h"

#include "base/fail.h"
#include "color/convert.h"
#include "color/srgb.h"
#include "filter/warp_plan.h"
#include "geometry/homography.h"
#include "geometry/lens.h"
#include "image/background.h"
#include "math/vector3.h"

/* An affine map that keeps the picture the right way up can let go of rows as it passes them. */
static bool streams(const struct warp_plan *plan)
{
    return plan->map == MAP_AFFINE && plan->inverse[1][1] > 0 && plan->edge != EDGE_MIRROR;
}

static struct span rows_needed(const struct source *self, int index, struct span rows)
{
    const struct warp_plan *plan = self->state;
    if (index > 0)
        return (struct span){ rows.begin - 1, rows.end + 1 };
    if (!streams(plan))
        return all_input_rows(self, index, rows);
    const double *down = plan->inverse[1];
    double across = down[0] * (self->info.width + MAX_LANES), last = self->input->info.height - 1;
    double reach = 2 * plan->radius * fmax(plan->span, 1) + 3;
    double top = down[1] * rows.begin + down[2] + fmin(across, 0);
    double bottom = down[1] * rows.end + down[2] + fmax(across, 0);
    return (struct span){ (int)fmax(fmin(top, last) - reach, 0),
                          (int)fmin(fmax(bottom, 0) + reach, last) + 1 };
}

static struct source *start(struct source *in, struct source *flow, struct warp_plan *plan,
                            const struct warp_options *options)
{
    const struct image_info *from = &in->info;
    bool picks = from->kind == KIND_LABELS || from->kind == KIND_MASK;
    plan->filter = picks ? FILTER_NEAREST : options->filter;
    plan->radius = fmaxf((float)filter_radius(plan->filter), 1);
    plan->edge = options->edge;
    plan->pixel_bytes = from->channels * sample_bytes(from->type);
    plan->background = background_pixel(from, options->background);
    if (plan->filter != FILTER_NEAREST) {
        plan->soft_outline = is_srgb_picture(from) || from->alpha || from->kind == KIND_RADIANCE;
        if (is_srgb_picture(from) && !options->stored)
            plan->light_table = srgb_light_table(from->maxval);
        plan->byte_light = plan->light_table && from->maxval == UINT8_MAX && !from->alpha;
    }
    if (!streams(plan))
        check_holdable(image_name(from), from);
    struct stage stage = { .info = *from,
                           .inputs = (struct source *[]){ in, flow },
                           .input_count = flow ? 2 : 1,
                           .run = ISA_PICK(warp_band),
                           .needs = rows_needed,
                           .state = FRAME_COPY(*plan),
                           .band_rows = TILE_HEIGHT };
    stage.info.width = flow ? flow->info.width : options->width;
    stage.info.height = flow ? flow->info.height : options->height;
    stage.costly = (int64_t)stage.info.width * stage.info.height >= 1 << 16;
    return source_new(&stage);
}

/* A blended bitmap needs more levels than two. */
static struct source *with_levels(struct source *in, const struct warp_options *options)
{
    bool blends = options->filter != FILTER_NEAREST && in->info.kind != KIND_LABELS &&
                  in->info.kind != KIND_MASK;
    return blends && image_depth(&in->info) == 1 ? convert_depth(in, UINT8_MAX) : in;
}

/* Both ends of each vector go through the map. */
static void move_vectors(const struct source *self, struct span rows)
{
    const struct warp_plan *plan = self->state;
    for (int y = rows.begin; y < rows.end; y++) {
        const float *in = (const float *)self->input->row[y];
        float *out = (float *)self->row[y];
        for (int x = 0; x < self->info.width; x++, in += 2, out += 2) {
            double point[2] = { x, y };
            homography_apply(plan->inverse, point);
            if (plan->map == MAP_LENS)
                lens_distort(&plan->camera, point);
            point[0] += in[0];
            point[1] += in[1];
            if (plan->map == MAP_LENS)
                lens_undistort(&plan->camera, point);
            bool in_front = homography_apply(plan->forward, point) > 0;
            out[0] = in_front ? (float)(point[0] - x) : NAN;
            out[1] = in_front ? (float)(point[1] - y) : NAN;
        }
    }
}

static double largest_singular_value(double a, double b, double c, double d)
{
    return (hypot(a + d, b - c) + hypot(a - d, b + c)) / 2;
}

struct source *warp_undistorted(struct source *in, const struct camera *camera,
                                const double forward[3][3], const struct warp_options *options)
{
    struct warp_plan plan = { .map = forward[2][0] || forward[2][1] ? MAP_PROJECTIVE : MAP_AFFINE };
    if (camera && camera_distorts(camera)) {
        plan.map = MAP_LENS;
        plan.camera = *camera;
        plan.valid_square = (float)lens_valid_square(camera);
    }
    /* The side of the horizon that holds the input's centre is the one in front. */
    double centre[2] = { (in->info.width - 1) / 2.0, (in->info.height - 1) / 2.0 };
    double divisor = homography_apply(forward, centre);
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            plan.forward[i][j] = forward[i][j] / (divisor != 0 ? divisor : 1);
    invert3x3(plan.inverse, plan.forward);
    plan.span = largest_singular_value(plan.inverse[0][0], plan.inverse[0][1], plan.inverse[1][0],
                                       plan.inverse[1][1]);
    struct source *out = start(with_levels(in, options), NULL, &plan, options);
    if (in->info.kind != KIND_FLOW)
        return out;
    return source_new(&(struct stage){
        .info = out->info, .input = out, .run = move_vectors, .state = out->state });
}

struct source *warp_homography(struct source *in, const double forward[3][3],
                               const struct warp_options *options)
{
    return warp_undistorted(in, NULL, forward, options);
}

struct source *warp_by_flow(struct source *in, struct source *flow,
                            const struct warp_options *options)
{
    const struct image_info *field = &flow->info;
    if (field->type != SAMPLE_FLOAT || field->channels != 2 || field->alpha)
        fail_at(image_name(field), 0,
                "this is not flow: expected .flo, or .npy of two float channels");
    return start(with_levels(in, options), flow, &(struct warp_plan){ .map = MAP_FLOW }, options);
}
