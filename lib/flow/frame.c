#include "flow/frame.h"

#include "base/fail.h"
#include "feature/gray_levels.h"
#include "filter/smooth.h"
#include "image/channels.h"

#include <math.h>

static void load_color_band(const struct source *self, struct span rows)
{
    const struct padded_plane *planes = self->state;
    const struct image_info *info = &self->input->info;
    size_t stride = round_up(info->width, MAX_LANES);
    float *red = scratch_alloc(info->channels * stride * sizeof(float));
    for (int y = rows.begin; y < rows.end; y++) {
        channel_runs()->split(red, stride, self->input->row[y], info->width, info->channels,
                              info->type, info->maxval);
        const float *green = red + stride, *blue = green + stride, *alpha = blue + stride;
        for (int c = 0; info->alpha && c < FLOW_COLORS; c++)
            for (int x = 0; x < info->width; x++)
                red[c * stride + x] *= alpha[x];
        float *restrict luma = plane_row(&planes[0], y), *restrict warm = plane_row(&planes[1], y);
        float *restrict purple = plane_row(&planes[2], y);
        for (int x = 0; x < info->width; x++) { /* orthogonal axes of equal length */
            luma[x] = (red[x] + green[x] + blue[x]) / 3;
            warm[x] = (red[x] - blue[x]) * 0.408248F;
            purple[x] = (red[x] + blue[x] - 2 * green[x]) * 0.235702F;
        }
    }
    for (int c = 0; c < FLOW_COLORS; c++)
        fill_plane_border(&planes[c], rows);
}

struct flow_frame flow_frame_load(struct source *picture, bool in_color, double blur)
{
    enum { LEAST_SIDE = 8 };
    struct image_info info = gray_info(picture);
    if ((int64_t)info.width * info.height > MAX_FLOW_PIXELS)
        fail_at(image_name(&info), 0, "%dx%d is past flow's limit of 2^28 pixels", info.width,
                info.height);
    struct flow_frame frame = { .channels = 1 };
    if (picture->info.type != SAMPLE_FLOAT)
        frame.least_contrast = 12.0F / (float)MAX(picture->info.maxval, UINT8_MAX);
    struct padded_plane planes[FLOW_COLORS];
    if (in_color && color_channels(&picture->info) == FLOW_COLORS) {
        frame.channels = FLOW_COLORS;
        for (int c = 0; c < FLOW_COLORS; c++) {
            planes[c] = padded_plane_alloc(info.width, info.height);
            planes[c].may_be_unknown = picture->info.type == SAMPLE_FLOAT;
        }
        source_scan((struct stage){ .input = picture, .run = load_color_band, .state = planes });
    } else {
        planes[0] = padded_plane_load(picture);
    }
    for (int c = 0; c < frame.channels; c++)
        frame.pyramids[c] = plane_pyramid_build(planes[c], MAX_PYRAMID_LEVELS, LEAST_SIDE);
    for (int c = 0; blur > 0 && c < frame.channels; c++) {
        struct padded_plane *finest = frame.pyramids[c].levels;
        struct source *sharp = plane_source(finest);
        plane_replace(finest, finest->may_be_unknown
                                  ? smooth_gaussian(sharp, blur, EDGE_CLAMP)
                                  : gaussian_filter(sharp, blur, EDGE_CLAMP, DEPTH_FLOAT));
    }
    return frame;
}

void flow_frame_free(struct flow_frame *frame)
{
    for (int c = 0; c < frame->channels; c++)
        plane_pyramid_free(&frame->pyramids[c]);
}

enum { SAMPLE_SIDE = 24 };

struct lighting_sample {
    float values[2][FLOW_COLORS];
};

static int sample_lighting(struct lighting_sample *samples, const struct flow_level *level,
                           const struct flow_field *flow)
{
    int width = level->first[0]->width, height = level->first[0]->height, count = 0;
    int across = divide_up(width, SAMPLE_SIDE), down = divide_up(height, SAMPLE_SIDE);
    for (int y = down / 2; y < height; y += down) {
        for (int x = across / 2; x < width; x += across) {
            float to_x = x + (flow ? plane_row(&flow->u, y)[x] : 0);
            float to_y = y + (flow ? plane_row(&flow->v, y)[x] : 0);
            if (!(to_x > -0.5F && to_y > -0.5F && to_x < width - 0.5F && to_y < height - 0.5F))
                continue;
            float sum = 0;
            for (int c = 0; c < level->channels; c++) {
                sum += samples[count].values[0][c] = plane_row(level->first[c], y)[x];
                sum += samples[count].values[1][c] =
                    plane_row(level->second[c], (int)(to_y + 0.5F))[(int)(to_x + 0.5F)];
            }
            count += !isnan(sum);
        }
    }
    return count;
}

struct lighting_moments {
    double mean[2][FLOW_COLORS], deviation[2];
};

static double mismatch(const struct lighting_sample *sample, const struct flow_level *level)
{
    return sample->values[0][0] * level->gain[0] + level->offset[0][0] -
           sample->values[1][0] * level->gain[1] - level->offset[1][0];
}

/* Motion that is not yet found looks a little like a change of lighting. */
static struct flow_level unless_unchanged(struct flow_level changed,
                                          const struct lighting_sample *samples, int count)
{
    struct flow_level same = changed;
    same.gain[1] = same.gain[0];
    memcpy(same.offset[1], same.offset[0], sizeof same.offset[1]);
    double gained = 0;
    for (int i = 0; i < count; i++)
        gained += 0.9 * fabs(mismatch(&samples[i], &same)) - fabs(mismatch(&samples[i], &changed));
    return gained > 0 ? changed : same;
}

/* Samples count less the further they are, against `tolerance`, from the level's lighting. */
static struct lighting_moments weigh_samples(const struct lighting_sample *samples, int count,
                                             const struct flow_level *level, double tolerance)
{
    double total = 1e-30, sums[2][FLOW_COLORS] = { 0 }, squares[2] = { 0 };
    for (const struct lighting_sample *at = samples; at < samples + count; at++) {
        double miss = mismatch(at, level) / tolerance;
        double weight = 1 / (1 + miss * miss);
        total += weight;
        for (int i = 0; i < 2; i++) {
            squares[i] += weight * at->values[i][0] * at->values[i][0];
            for (int c = 0; c < FLOW_COLORS; c++)
                sums[i][c] += weight * at->values[i][c];
        }
    }
    struct lighting_moments moments;
    for (int i = 0; i < 2; i++) {
        for (int c = 0; c < FLOW_COLORS; c++)
            moments.mean[i][c] = sums[i][c] / total;
        moments.deviation[i] = sqrt(fmax(squares[i] / total - pow(moments.mean[i][0], 2), 0));
    }
    return moments;
}

struct flow_level flow_level_of(const struct flow_frame *first, const struct flow_frame *second,
                                int index, const struct flow_field *flow)
{
    static const double CONTRAST = 0.2, tolerances[] = { INFINITY, 0.04, 0.02, 0.01 };
    struct flow_level level = { .index = index,
                                .channels = MIN(first->channels, second->channels) };
    for (int c = 0; c < level.channels; c++) {
        level.first[c] = &first->pyramids[c].levels[index];
        level.second[c] = &second->pyramids[c].levels[index];
    }
    struct lighting_sample samples[SAMPLE_SIDE * SAMPLE_SIDE] = { 0 };
    int count = sample_lighting(samples, &level, flow);
    for (int round = 0; round < COUNT(tolerances); round++) {
        struct lighting_moments seen = weigh_samples(samples, count, &level, tolerances[round]);
        if (round == 0) {
            double contrast =
                fmax(fmax(seen.deviation[0], 1e-3 * fabs(seen.mean[0][0])), first->least_contrast);
            level.gain[0] = contrast > 1e-30 ? (float)(CONTRAST / contrast) : 1;
        }
        double noise = 0.01 / level.gain[0]; /* so that flat frames are taken to have equal gain */
        level.gain[1] = (float)(level.gain[0] * hypot(seen.deviation[0], noise) /
                                hypot(seen.deviation[1], noise));
        for (int i = 0; i < 2; i++)
            for (int c = 0; c < level.channels; c++)
                level.offset[i][c] = (float)(-seen.mean[i][c] * level.gain[i]);
    }
    return unless_unchanged(level, samples, count);
}
