#include "color/convert.h"
#include "filter/mixing.h"
#include "filter/noise_level.h"
#include "filter/sparse.h"
#include "image/samples.h"
#include "solve/impulses.h"
#include "solve/picture_frames.h"

#include <math.h>

/* The colours alone as floats, unknown where they are hidden, and perhaps as logarithms. */
struct colors {
    float offset; /* added before a logarithm, or 0 for none */
    float bias;   /* of the mean of a noisy logarithm */
};

static void colors_band(const struct source *self, struct span rows)
{
    const struct image_info *info = &self->input->info;
    const struct colors *colors = self->state;
    float *levels = scratch_alloc(row_samples(info) * sizeof *levels);
    for (int y = rows.begin; y < rows.end; y++) {
        float *out = (float *)self->row[y];
        load_levels(levels, self->input->row[y], row_samples(info), info);
        for (const float *pixel = levels; pixel < levels + row_samples(info);
             pixel += info->channels)
            for (int c = 0; c < self->info.channels; c++)
                *out++ = info->alpha && !(pixel[info->channels - 1] > 0) ? NAN
                         : colors->offset > 0 ? logf((pixel[c] < 0 ? 0 : pixel[c]) + colors->offset)
                                              : pixel[c];
    }
}

static struct source *loaded_colors(struct source *in, struct colors colors)
{
    if (in->info.alpha || colors.offset > 0) {
        struct image_info info = with_depth(in->info, DEPTH_FLOAT);
        info.channels = color_channels(&info);
        info.alpha = false;
        in = source_new(&(struct stage){ .info = info,
                                         .input = in,
                                         .run = colors_band,
                                         .state = FRAME_COPY(colors),
                                         .costly = colors.offset > 0 });
    }
    source_load(in);
    return in;
}

static void merge_band(const struct source *self, struct span rows)
{
    const struct image_info *info = &self->inputs[0]->info;
    const struct colors *colors = self->state;
    float *levels = scratch_alloc(row_samples(info) * sizeof *levels);
    for (int y = rows.begin; y < rows.end; y++) {
        const float *clean = (const float *)self->inputs[1]->row[y];
        load_levels(levels, self->inputs[0]->row[y], row_samples(info), info);
        for (float *pixel = levels; pixel < levels + row_samples(info); pixel += info->channels)
            for (int c = 0; c < color_channels(info); c++, clean++)
                if (!isnan(pixel[c]) && (!info->alpha || pixel[info->channels - 1] > 0))
                    pixel[c] =
                        colors->offset > 0 ? expf(*clean + colors->bias) - colors->offset : *clean;
        store_levels(self->row[y], levels, row_samples(info), &self->info);
    }
}

/* Each weight is the noise's variance over a measure of the picture's own roughness, as a prior
 * fitted to the picture would have it. Total variation lets tall edges be, so they count less. */
static struct source *minimise(struct source *in, const struct denoising *settings,
                               const struct noise_level *level, const struct unclipping *unclipping,
                               struct image_info result)
{
    bool tv = settings->method == RESTORE_TV;
    float sigma = level->sigma, variance = sigma * sigma,
          channels_factor = powf((float)in->info.channels, 0.4F);
    float roughness = MAX(level->steps - level->noise_steps, 0.05F * variance);
    struct extent extent = extent_of(in);
    struct picture_model model = { .data = DATA_SQUARED, .weight = (float)settings->weight };
    if (isnan(model.weight))
        model.weight = tv ? 0.8F * channels_factor * variance /
                                sqrtf(variance + 0.15F * fminf(roughness, 40 * variance))
                          : 0.55F * variance / sqrtf(roughness * (roughness + variance));
    model.softness = tv ? 0.1F * model.weight : 0;
    struct solver solver = settings->solver;
    if (solver.method == SOLVER_FASTEST)
        solver.method = tv || model.weight < 30 ? SOLVER_SOR : SOLVER_MULTIGRID_CG;
    solver.omega = tv ? 1.5F : 0;
    solver.iterations = solver.iterations ? solver.iterations : tv ? 200 : 10000;
    solver.tolerance = solver.tolerance > 0       ? solver.tolerance
                       : tv                       ? 0.03
                       : result.type == SAMPLE_U8 ? 4e-4
                                                  : 1e-5;
    struct picture_energy *energy = energy_of(in, NULL, &model, extent.centres);
    check_converged(picture_energy_minimise(energy, &solver, 2), &settings->solver);
    return minimiser_of(energy, unclipping, result);
}

/* What is to be denoised: `colors` may have unknown values, which `filled` has not. */
struct problem {
    struct colors coding;
    struct source *colors, *filled;
};

static bool is_all_unknown(const struct source *in)
{
    for (int y = 0; y < in->info.height; y++)
        for (size_t i = 0; i < row_samples(&in->info); i += in->info.channels) {
            bool known = true;
            for (int c = 0; c < in->info.channels; c++)
                known &= !isnan(sample_at(in->row[y], i + c, in->info.type));
            if (known)
                return false;
        }
    return true;
}

/* `filled` is NULL if nothing is known. */
static struct problem pose(struct source *in, const struct denoising *settings)
{
    struct problem problem = { 0 };
    source_keep(in);
    problem.colors = loaded_colors(in, problem.coding);
    if (is_all_unknown(problem.colors))
        return problem;
    if (settings->noise == NOISE_PROPORTIONAL) {
        problem.coding.offset = 0.01F * extent_of(problem.colors).magnitude + 1e-20F;
        problem.colors = loaded_colors(problem.colors, problem.coding);
    }
    problem.filled =
        inpaint(problem.colors, NULL, RESTORE_TIKHONOV, &(struct solver){ .tolerance = 1e-3 });
    source_load(problem.filled);
    if (settings->noise == NOISE_OUTLIERS && settings->method == RESTORE_SPARSE)
        problem.colors = problem.filled = without_outliers(problem.filled, settings);
    return problem;
}

double denoise_sigma(struct source *in, const struct denoising *settings)
{
    (void)mixed_info(in);
    struct problem problem = pose(in, settings);
    return problem.filled ? estimate_noise(problem.colors).sigma : NAN;
}

static struct source *remove_noise(struct problem *problem, const struct denoising *settings,
                                   bool clipped, struct image_info result)
{
    struct source *in = problem->filled;
    if (settings->noise == NOISE_OUTLIERS && settings->method != RESTORE_SPARSE)
        return fit_robustly(in, settings, result);
    struct noise_level level = { .sigmas = frame_alloc(in->info.channels * sizeof(float)) };
    if (isnan(settings->sigma) || (settings->method != RESTORE_SPARSE && isnan(settings->weight)))
        level = estimate_noise(problem->colors);
    if (!isnan(settings->sigma)) {
        for (int k = 0; k < in->info.channels; k++)
            level.sigma = level.sigmas[k] = (float)settings->sigma;
        level.noise_steps = 2 * level.sigma * level.sigma;
    }
    problem->coding.bias = level.sigma * level.sigma / 2;
    if (!(isnan(settings->weight) || settings->method == RESTORE_SPARSE ? level.sigma > 1e-12F
                                                                        : settings->weight > 0))
        return convert_depth(in, image_depth(&result));
    const struct unclipping *unclipping =
        clipped && isnan(settings->weight) ? unclipping_for(level.sigma) : NULL;
    if (settings->method != RESTORE_SPARSE)
        return minimise(in, settings, &level, unclipping, result);
    struct sparse_settings sparse = { .sigmas = level.sigmas, .unclipping = unclipping };
    return sparse_denoise(in, &sparse, result);
}

struct source *denoise(struct source *in, const struct denoising *settings, int depth)
{
    struct image_info result = with_depth(mixed_info(in), depth);
    struct problem problem = pose(in, settings);
    if (!problem.filled)
        return convert_depth(in, depth);
    bool clipped = in->info.type != SAMPLE_FLOAT && settings->noise != NOISE_PROPORTIONAL;
    if (problem.filled == in)
        return remove_noise(&problem, settings, clipped, result);
    struct source *inputs[] = { in, remove_noise(&problem, settings, clipped,
                                                 with_depth(problem.filled->info, DEPTH_FLOAT)) };
    return source_new(&(struct stage){ .info = result,
                                       .inputs = inputs,
                                       .input_count = 2,
                                       .run = merge_band,
                                       .state = FRAME_COPY(problem.coding) });
}
