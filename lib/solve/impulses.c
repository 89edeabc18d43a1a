#include "solve/impulses.h"

#include "filter/smooth.h"
#include "image/samples.h"
#include "solve/picture_frames.h"

#include <math.h>

/* Whether most of the values that are far from their median lie at level 0 or 1. */
static bool is_salt_and_pepper(const struct source *in, const struct source *median, float spread)
{
    const struct image_info *info = &in->info;
    int64_t far = 0, extreme = 0;
    for (int y = 0; y < info->height; y += 1 + info->height / 64)
        for (size_t i = 0; i < row_samples(info); i++) {
            float level = sample_at(in->row[y], i, info->type) / (float)info->maxval;
            float usual =
                sample_at(median->row[y], i, median->info.type) / (float)median->info.maxval;
            bool is_far = fabsf(level - usual) > spread / 3;
            far += is_far;
            extreme += is_far && (level == 0 || level == 1);
        }
    return 10 * extreme > 7 * far;
}

/* The convex energy first, so that the one that gives up on outliers starts near the right answer.
 */
static struct source *fit(struct source *in, const struct denoising *settings,
                          struct image_info result, float *spread)
{
    struct source *median = smooth_median(in, 1, EDGE_MIRROR);
    source_load(median);
    struct extent extent = extent_of(median);
    *spread = extent.spread > 0 ? extent.spread
                                : fmaxf(extent_of(in).spread, 1e-3F * extent.magnitude + 1e-6F);
    bool tv = settings->method != RESTORE_TIKHONOV;
    float weight = isnan(settings->weight) ? 1 : (float)settings->weight;
    weight *= tv ? sqrtf((float)in->info.channels) : 10 / *spread;
    struct picture_model model = { .data = DATA_ROBUST,
                                   .weight = 0.7F * weight,
                                   .softness = tv ? 0.03F * *spread : 0,
                                   .inlier = 0.01F * *spread,
                                   .outlier = 100 * *spread,
                                   .only_extremes = is_salt_and_pepper(in, median, *spread) };
    struct solver solver = settings->solver;
    solver.method = solver.method == SOLVER_FASTEST ? SOLVER_SOR : solver.method;
    solver.omega = 1.4F;
    solver.iterations = solver.iterations ? solver.iterations : solver.tolerance > 0 ? 200 : 10;
    struct picture_energy *energy = energy_of(in, median, &model, extent.centres);
    bool converged = picture_energy_minimise(energy, &solver, 2);
    energy->model.outlier = 0.1F * *spread;
    energy->model.weight = 0.23F * weight;
    converged &= picture_energy_minimise(energy, &solver, 2);
    check_converged(converged, &settings->solver);
    return minimiser_of(energy, NULL, result);
}

static void replace_outliers_band(const struct source *self, struct span rows)
{
    float limit = *(const float *)self->state;
    for (int y = rows.begin; y < rows.end; y++) {
        float *out = (float *)self->row[y];
        const float *fitted = (const float *)self->inputs[1]->row[y];
        load_levels(out, self->inputs[0]->row[y], row_samples(&self->info), &self->inputs[0]->info);
        for (size_t i = 0; i < row_samples(&self->info); i++)
            out[i] = fabsf(out[i] - fitted[i]) > limit ? fitted[i] : out[i];
    }
}

struct source *without_outliers(struct source *in, const struct denoising *settings)
{
    struct image_info info = with_depth(in->info, DEPTH_FLOAT);
    float *limit = frame_alloc(sizeof *limit);
    struct source *inputs[] = { in, fit(in, settings, info, limit) };
    *limit = fmaxf(0.1F * *limit, 3 * (float)settings->sigma);
    in = source_new(&(struct stage){ .info = info,
                                     .inputs = inputs,
                                     .input_count = 2,
                                     .run = replace_outliers_band,
                                     .state = limit });
    source_load(in);
    return in;
}

struct source *fit_robustly(struct source *in, const struct denoising *settings,
                            struct image_info result)
{
    return fit(in, settings, result, &(float){ 0 });
}
