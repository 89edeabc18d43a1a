#include "recon/scene_flow.h"

#include "image/statistics.h"
#include "math/vector3.h"

struct motion_job {
    struct moment first, second;
    enum motion_axes axes;
    float *least_change; /* by pixel of the second map, among all that arrive there */
};

/* Relative, but a disparity near 0 is uncertain by some part of a pixel. */
static float change_between(const struct motion_job *job, float a, float b)
{
    return fabsf(a - b) / (fminf(fabsf(a), fabsf(b)) + (job->axes == MOTION_IN_PIXELS ? 20.0F : 0));
}

static const float SAME_SURFACE = 0.04F;

/* The index of the nearest pixel, or -1 outside. */
static ptrdiff_t nearest_pixel(const struct image_info *info, float x, float y)
{
    if (!(x > -0.5F && y > -0.5F && x + 0.5F < info->width && y + 0.5F < info->height))
        return -1;
    return (ptrdiff_t)(y + 0.5F) * info->width + (ptrdiff_t)(x + 0.5F);
}

/* Where pixels from different depths arrive together, the one that changes least is the one seen.
 */
static void find_least_changes(const struct motion_job *job, const struct source *flow)
{
    const struct image_info *info = &job->first.map.info;
    const float *before = (const float *)job->first.map.pixels,
                *after = (const float *)job->second.map.pixels;
    for (size_t i = 0; i < (size_t)info->width * info->height; i++)
        job->least_change[i] = INFINITY;
    for (int y = 0; y < info->height; y++) {
        const float *move = (const float *)flow->row[y];
        for (int x = 0; x < info->width; x++, move += 2, before++) {
            ptrdiff_t there = nearest_pixel(info, x + move[0], y + move[1]);
            float change = there < 0 ? NAN : change_between(job, *before, after[there]);
            if (change >= 0 && change < job->least_change[there])
                job->least_change[there] = change;
        }
    }
}

/* Between the four pixels around, leaving out those on another surface than the likeliest. Nothing
 * may have arrived in a gap of the flow, so the least change is taken from all four. */
static float value_on_arrival(const struct motion_job *job, float before, float x, float y)
{
    const struct image_info *info = &job->second.map.info;
    if (isnan(before) || nearest_pixel(info, x, y) < 0)
        return NAN;
    x = CLAMP(x, 0, info->width - 1);
    y = CLAMP(y, 0, info->height - 1);
    float values[4], weights[4], likeliest = NAN, own = INFINITY, least = INFINITY;
    for (int i = 0; i < 4; i++) {
        int column = (int)x + i % 2, row = (int)y + i / 2;
        ptrdiff_t at =
            (ptrdiff_t)MIN(row, info->height - 1) * info->width + MIN(column, info->width - 1);
        weights[i] = (1 - fabsf(x - column)) * (1 - fabsf(y - row));
        values[i] = weights[i] > 0 ? ((const float *)job->second.map.pixels)[at] : NAN;
        float change = change_between(job, before, values[i]);
        likeliest = change < own ? values[i] : likeliest;
        own = change < own ? change : own;
        least = MIN(least, job->least_change[at]);
    }
    float sum = 0, total = 0;
    for (int i = 0; i < 4; i++) {
        if (change_between(job, likeliest, values[i]) < SAME_SURFACE) {
            sum += weights[i] * values[i];
            total += weights[i];
        }
    }
    return own > least + SAME_SURFACE ? NAN : sum / total;
}

static void motion_band(const struct source *self, struct span rows)
{
    const struct motion_job *job = self->state;
    const struct camera *first = &job->first.camera, *second = &job->second.camera;
    for (int y = rows.begin; y < rows.end; y++) {
        const float *move = (const float *)self->input->row[y],
                    *before = image_row(&job->first.map, y);
        float *out = (float *)self->row[y];
        for (int x = 0; x < self->info.width; x++, move += 2, out += 3) {
            float after = value_on_arrival(job, before[x], x + move[0], y + move[1]);
            double motion[3] = { move[0], move[1], after - before[x] }, seen[3], from[3], to[3];
            if (job->axes != MOTION_IN_PIXELS) {
                point_at_depth(seen, first, x, y, before[x]);
                point_to_world(from, first, seen);
                point_at_depth(seen, second, (double)x + move[0], (double)y + move[1], after);
                point_to_world(to, second, seen);
                for (int i = 0; i < 3; i++)
                    motion[i] = to[i] - from[i];
            }
            for (int i = 0; i < 3; i++)
                out[i] = isnan(after)
                             ? NAN
                             : (float)(job->axes == MOTION_IN_CAMERA ? dot3(first->R[i], motion)
                                                                     : motion[i]);
        }
    }
}

struct source *scene_flow(const struct moment *first, const struct moment *second,
                          struct source *flow, enum motion_axes axes)
{
    struct image_info info = picture_info(flow->info.width, flow->info.height, 3, DEPTH_FLOAT);
    info.kind = KIND_DATA;
    struct motion_job job = { *first, *second, axes,
                              (float *)frame_image(&first->map.info).pixels };
    source_load(flow);
    find_least_changes(&job, flow);
    return source_new(&(struct stage){ .info = info,
                                       .input = flow,
                                       .run = motion_band,
                                       .state = FRAME_COPY(job),
                                       .costly = true });
}

static void draw_band(const struct source *self, struct span rows)
{
    float gain = *(const float *)self->state;
    for (int y = rows.begin; y < rows.end; y++) {
        const float *in = (const float *)self->input->row[y];
        for (size_t i = 0, count = row_samples(&self->info); i < count; i++)
            self->row[y][i] =
                isnan(in[i]) ? 0 : (uint8_t)CLAMP(128.5F + gain * in[i], 1, UINT8_MAX);
    }
}

struct source *draw_scene_flow(struct source *motion, double *range)
{
    if (isnan(*range)) {
        double ends[2];
        source_keep(motion);
        struct moments all = measure_quantiles(motion, (struct selection){ .channel = ALL_COLORS },
                                               (double[]){ 0.01, 0.99 }, 2, ends);
        double most =
            fmax(-ends[0], ends[1]) > 0 ? fmax(-ends[0], ends[1]) : fmax(-all.min, all.max);
        *range = most > 0 ? most : NAN;
    }
    float gain = isnan(*range) ? 0 : (float)(127 / *range);
    struct image_info info = picture_info(motion->info.width, motion->info.height, 3, UINT8_MAX);
    info.kind = KIND_DRAWING;
    strcpy(info.subject, "scene flow");
    return source_new(&(struct stage){
        .info = info, .input = motion, .run = draw_band, .state = FRAME_COPY(gain) });
}
