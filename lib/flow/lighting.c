#include "flow/frame.h"

#include <math.h>

enum { SAMPLE_SIDE = 24 };

struct lighting_sample {
    float values[2][FLOW_COLORS];
    float steepness[2];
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
            for (int i = 0; i < 2; i++) {
                const struct padded_plane *const *planes = i ? level->second : level->first;
                ptrdiff_t stride = planes[0]->stride;
                ptrdiff_t index = i ? lrintf(to_y) * stride + lrintf(to_x) : y * stride + x;
                const float *at = planes[0]->origin + index;
                sum += samples[count].steepness[i] =
                    fabsf(at[1] - at[-1]) + fabsf(at[stride] - at[-stride]);
                for (int c = 0; c < level->channels; c++)
                    sum += samples[count].values[i][c] = planes[c]->origin[index];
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

/* A shadow alters the spread of values too, but only a gain alters the slopes. */
static bool slopes_confirm(double gain, const struct lighting_sample *samples, int count)
{
    double gained = 0;
    for (const struct lighting_sample *at = samples; at < samples + count; at++)
        gained += fabsf(at->steepness[0] - at->steepness[1]) -
                  fabs(at->steepness[0] - gain * at->steepness[1]) / sqrt(gain);
    return gained > 0;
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
    for (int c = 0; c < FLOW_COLORS; c++) {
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
        double gain = hypot(seen.deviation[0], noise) / hypot(seen.deviation[1], noise);
        level.gain[1] = level.gain[0] * (slopes_confirm(gain, samples, count) ? (float)gain : 1);
        for (int i = 0; i < 2; i++)
            for (int c = 0; c < level.channels; c++)
                level.offset[i][c] = (float)(-seen.mean[i][c] * level.gain[i]);
    }
    return unless_unchanged(level, samples, count);
}
