#include "trace/denoise.h"

#include "base/memory.h"
#include "base/threads.h"

#include <math.h>

enum { SIDE_MARGIN = (1 << DENOISE_LEVELS) + MAX_LANES, ERROR_RADIUS = 2 };

#define LEAST_ALBEDO 0.02F

struct job {
    struct denoise_pass pass;
    float (*pixels)[4];
    const float *errors;
    const struct pixel_guide *guides;
};

static float divisor(const struct pixel_guide *guide, int channel)
{
    return guide->albedo[channel] + LEAST_ALBEDO;
}

static float error_of(const struct job *job, size_t pixel)
{
    const struct pixel_guide *guide = &job->guides[pixel];
    return 3 * job->errors[pixel] / (divisor(guide, 0) + divisor(guide, 1) + divisor(guide, 2));
}

/* Leaves each pixel's squared error in the other set of planes. */
static void split_row(void *context, int y)
{
    const struct job *job = context;
    const struct denoise_pass *pass = &job->pass;
    for (int x = 0; x < pass->width; x++) {
        size_t pixel = (size_t)y * pass->width + x, at = y * pass->stride + x;
        const struct pixel_guide *guide = &job->guides[pixel];
        for (int c = 0; c < 3; c++) {
            pass->from[c][at] = (job->pixels[pixel][c] - guide->sharp[c]) / divisor(guide, c);
            pass->guides[GUIDE_ALBEDO + c][at] = guide->albedo[c];
            pass->guides[GUIDE_NORMAL + c][at] = guide->normal[c];
        }
        pass->guides[GUIDE_DISTANCE][at] = guide->distance;
        pass->guides[GUIDE_PRESENT][at] = 1;
        const float *normal = guide->normal;
        float length = sqrtf(normal[0] * normal[0] + normal[1] * normal[1] + normal[2] * normal[2]);
        pass->guides[GUIDE_MIXTURE][at] = fmaxf(length * (1 - length), 0);
        float error = error_of(job, pixel);
        pass->to[NOISY_VARIANCE][at] = fminf(error * error, 1e30F);
    }
}

/* The gentler side's, so that a silhouette is not taken for a slope. */
static float slope_along(const float *distance, ptrdiff_t step)
{
    return fminf(fabsf(distance[step] - *distance), fabsf(distance[-step] - *distance));
}

static void measure_row(void *context, int y)
{
    const struct denoise_pass *pass = context;
    for (int x = 0; x < pass->width; x++) {
        ptrdiff_t at = y * pass->stride + x;
        float sum = 0, count = 0;
        for (int dy = -ERROR_RADIUS; dy <= ERROR_RADIUS; dy++)
            for (int dx = -ERROR_RADIUS; dx <= ERROR_RADIUS; dx++) {
                sum += pass->to[NOISY_VARIANCE][at + dy * pass->stride + dx];
                count += pass->guides[GUIDE_PRESENT][at + dy * pass->stride + dx];
            }
        pass->from[NOISY_VARIANCE][at] = 0.75F * sum / count + 0.25F * pass->to[NOISY_VARIANCE][at];
        const float *distance = pass->guides[GUIDE_DISTANCE] + at;
        pass->guides[GUIDE_SLOPE][at] =
            slope_along(distance, 1) + slope_along(distance, pass->stride);
    }
}

/* A sparkle that found no like neighbours is held to the brightest of them, as far as its own
 * error allows. */
static float sparkle_gain(const struct job *job, ptrdiff_t at, size_t pixel)
{
    const struct denoise_pass *pass = &job->pass;
    float own = 0, brightest = 0;
    for (int k = 0; k < 9; k++) {
        ptrdiff_t tap = at + (k / 3 - 1) * pass->stride + k % 3 - 1;
        float level = pass->from[0][tap] + pass->from[1][tap] + pass->from[2][tap];
        own = k == 4 ? level : own;
        brightest = k == 4 ? brightest : MAX(brightest, level);
    }
    return own > brightest ? MAX(brightest, own - 3 * fabsf(error_of(job, pixel))) / own : 1;
}

static void join_row(void *context, int y)
{
    const struct job *job = context;
    for (int x = 0; x < job->pass.width; x++) {
        size_t pixel = (size_t)y * job->pass.width + x;
        ptrdiff_t at = y * job->pass.stride + x;
        const struct pixel_guide *guide = &job->guides[pixel];
        float gain = sparkle_gain(job, at, pixel);
        for (int c = 0; c < 3; c++)
            job->pixels[pixel][c] =
                job->pass.from[c][at] * gain * divisor(guide, c) + guide->sharp[c];
    }
}

static float *plane_new(struct arena *arena, const struct denoise_pass *pass)
{
    size_t bytes = (pass->height + 2 * ERROR_RADIUS) * pass->stride * sizeof(float);
    float *plane = memset(arena_alloc(arena, bytes), 0, bytes);
    return plane + ERROR_RADIUS * pass->stride + SIDE_MARGIN;
}

void denoise_render(float (*pixels)[4], const float *errors, const struct pixel_guide *guides,
                    int width, int height)
{
    struct job job = { { .width = width, .height = height }, pixels, errors, guides };
    struct denoise_pass *pass = &job.pass;
    struct arena arena = { 0 };
    pass->stride = round_up(width, MAX_LANES) + 2 * SIDE_MARGIN;
    for (int i = 0; i < NOISY_PLANES; i++) {
        pass->from[i] = plane_new(&arena, pass);
        pass->to[i] = plane_new(&arena, pass);
    }
    for (int i = 0; i < GUIDE_PLANES; i++)
        pass->guides[i] = plane_new(&arena, pass);
    parallel_for(height, split_row, &job);
    parallel_for(height, measure_row, pass);
    for (int level = 0; level < DENOISE_LEVELS; level++) {
        pass->step = 1 << level;
        parallel_for(height, ISA_PICK(denoise_row), pass);
        for (int i = 0; i < NOISY_PLANES; i++) {
            float *filtered = pass->to[i];
            pass->to[i] = pass->from[i];
            pass->from[i] = filtered;
        }
    }
    parallel_for(height, join_row, &job);
    arena_free(&arena);
}
