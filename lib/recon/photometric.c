#include "recon/photometric.h"

#include "base/fail.h"
#include "base/threads.h"
#include "math/dense.h"
#include "math/vector3.h"
#include "recon/relief.h"

enum { LIGHT_ROUNDS = 8 };

void photometric_add(struct photometric *job, struct lit_view view)
{
    if (job->count == MAX_PHOTOMETRIC_LIGHTS)
        fail_at(view.name, 0, "this is past the limit of %d pictures", MAX_PHOTOMETRIC_LIGHTS);
    job->views = xrealloc(job->views, (job->count + 1) * sizeof view);
    job->views[job->count++] = view;
    const struct lit_view *first = job->views;
    if (view.width != first->width || view.height != first->height || view.colors != first->colors)
        fail_at(view.name, 0, "this is %dx%dx%d but the first picture is %dx%dx%d", view.width,
                view.height, view.colors, first->width, first->height, first->colors);
    if (job->count == 1)
        return;
    uint8_t *inside = first->inside;
    for (size_t i = 0, count = lit_pixels(first); i < count; i++)
        inside[i] |= view.inside[i];
    free(view.inside);
    job->views[job->count - 1].inside = NULL;
}

void photometric_drop_pictures(struct photometric *job)
{
    for (int k = 0; k < job->count; k++) {
        buffer_free(job->views[k].light);
        job->views[k].light = NULL;
    }
}

void photometric_free(struct photometric *job)
{
    for (int k = 0; k < job->count; k++)
        lit_view_free(&job->views[k]);
    free(job->views);
    free(job->lights);
}

static bool lights_span_space(const struct photometric *job)
{
    double spread[3][3] = { { 0 } }, sizes[3], axes[3][3];
    for (int k = 0; k < job->count; k++) {
        struct light_vector light = job->lights[k];
        normalize3(light.to);
        for (int i = 0; i < 9; i++)
            spread[i / 3][i % 3] += light.to[i / 3] * light.to[i % 3];
    }
    symmetric_eigen(sizes, *axes, *spread, 3);
    return sizes[2] > 2e-4 * sizes[0];
}

void photometric_solve(struct photometric *job)
{
    if (!lights_span_space(job))
        fail_no_answer("the lights lie in one plane, which leaves the normals open");
    job->normals = lit_view_result(job->views, 3);
    job->albedo = lit_view_result(job->views, job->views->colors);
    job->albedo.info.kind = KIND_RADIANCE;
    parallel_ranges(lit_pixels(job->views), 8192, ISA_PICK(photometric_pixels), job);
}

/* Every few pixels each way, so that a large picture costs no more. */
static struct lit_view thinned(const struct lit_view *view, const uint8_t *inside, int step)
{
    struct lit_view thin = {
        divide_up(view->width, step), divide_up(view->height, step), 1, NULL, NULL, view->name
    };
    thin.light = buffer_alloc(lit_pixels(&thin) * sizeof(float));
    thin.inside = xmalloc(lit_pixels(&thin));
    for (size_t i = 0; i < lit_pixels(&thin); i++) {
        size_t pixel = (i / thin.width * view->width + i % thin.width) * step;
        thin.light[i] = lit_brightness(view, pixel);
        thin.inside[i] = inside[pixel];
    }
    return thin;
}

/* Each light by least squares from the normals and albedo, over the pixels that it reaches. */
static void fit_lights(const struct photometric *job)
{
    const float(*normals)[3] = (const void *)job->normals.pixels;
    const float *albedo = (const float *)job->albedo.pixels;
    for (int k = 0; k < job->count; k++) {
        double matrix[3][3] = { { 0 } }, sums[3] = { 0 };
        for (size_t i = 0; i < lit_pixels(job->views); i++) {
            double seen = job->views[k].light[i] / albedo[i];
            double n[] = { normals[i][0], normals[i][1], -normals[i][2] };
            if (!(seen > 0.1 && n[2] > 0.1))
                continue;
            for (int j = 0; j < 9; j++)
                matrix[j / 3][j % 3] += n[j / 3] * n[j % 3];
            for (int j = 0; j < 3; j++)
                sums[j] += n[j] * seen;
        }
        if (!cholesky_solve(*matrix, sums, 3))
            fail_no_answer("%s: too little is lit to tell the light; give --lights",
                           job->views[k].name);
        memcpy(job->lights[k].to, sums, sizeof sums);
    }
}

/* At first a pixel's albedo is its brightest, since some light nearly faces most of them. */
static void guess_albedo(struct photometric *job)
{
    job->albedo = lit_view_result(job->views, 1);
    float *albedo = (float *)job->albedo.pixels;
    for (size_t i = 0; i < lit_pixels(job->views); i++)
        for (int k = 0; k < job->count && job->views->inside[i]; k++)
            albedo[i] = fmaxf(albedo[i], job->views[k].light[i]);
}

/* The albedo that best goes with the present normals and lights. */
static void fit_albedo(const struct photometric *job)
{
    const float(*normals)[3] = (const void *)job->normals.pixels;
    float *albedo = (float *)job->albedo.pixels;
    for (size_t i = 0; i < lit_pixels(job->views); i++) {
        double n[] = { normals[i][0], normals[i][1], -normals[i][2] }, seen = 0, lit = 0;
        for (int k = 0; k < job->count; k++) {
            seen += job->views[k].light[i];
            lit += fmax(dot3(n, job->lights[k].to), 0);
        }
        albedo[i] = lit > 0.1 ? (float)(seen / lit) : NAN;
    }
}

/* Replaces the normals by those of the surface that fits them best. */
static void make_integrable(struct photometric *job)
{
    struct relief *relief = relief_of_normals(&job->normals);
    struct relief_energy energy = {
        .error_scale = 1, .crease_scale = 1, .integrability = 1, .outline_scale = 1
    };
    struct solver solver = thorough_solver((struct solver){ 0 });
    relief_integrate(relief, INFINITY, &solver);
    relief_fit_shading(relief, &energy, 4);
    job->normals = relief_normal_image(relief, job->views);
    relief_free(relief);
}

/* How much albedo differs between nearby pixels after two tilts and a log of depth are applied. */
static double albedo_variation(const struct photometric *job, const double change[3], float *logs)
{
    enum { APART = 4 };
    const float(*normals)[3] = (const void *)job->normals.pixels;
    const float *albedo = (const float *)job->albedo.pixels;
    size_t width = job->views->width;
    double total = 0, depth = exp(change[2]);
    for (size_t i = 0; i < lit_pixels(job->views); i++) {
        double z = -normals[i][2], x = depth * normals[i][0] + change[0] * z,
               y = depth * normals[i][1] + change[1] * z;
        logs[i] = z > 0.2 ? logf(albedo[i] * (float)sqrt(x * x + y * y + z * z)) : NAN;
        float before[] = { i % width >= APART ? logs[i - APART] : NAN,
                           i / width >= APART ? logs[i - APART * width] : NAN };
        for (int k = 0; k < 2; k++)
            if (isfinite(logs[i] - before[k]))
                total += sqrtf(fabsf(logs[i] - before[k]) + 0.002F);
    }
    return total;
}

/* Deepening and tilting a relief, with lights and albedo to suit, changes no picture. Of all
 * those, this takes the one whose paint is most even, unless it is hardly more so: gloss and
 * reflected light then decide. */
static void settle_bas_relief(struct photometric *job)
{
    photometric_solve(job);
    float *logs = xmalloc(lit_pixels(job->views) * sizeof *logs);
    double best[3] = { 0 }, least = albedo_variation(job, best, logs);
    double at_first = least;
    for (int round = 0; round < 15; round++) {
        for (int move = 0; move < 6; move++) {
            double change[] = { best[0], best[1], best[2] };
            change[move / 2] += (move % 2 ? -0.15 : 0.15) * pow(0.8, round);
            double variation = albedo_variation(job, change, logs);
            if (variation < least) {
                least = variation;
                memcpy(best, change, sizeof best);
            }
        }
    }
    free(logs);
    for (int k = 0; k < job->count && least < 0.75 * at_first; k++) {
        double *to = job->lights[k].to;
        to[0] /= exp(best[2]);
        to[1] /= exp(best[2]);
        to[2] -= best[0] * to[0] + best[1] * to[1];
    }
}

void photometric_find_lights(struct photometric *job)
{
    const struct lit_view *first = job->views;
    size_t area = 0;
    for (size_t i = 0; i < lit_pixels(first); i++)
        area += first->inside[i];
    struct lit_view *views = xmalloc(job->count * sizeof *views);
    for (int k = 0; k < job->count; k++)
        views[k] = thinned(&job->views[k], first->inside, (int)sqrt((double)area / 4000) + 1);
    struct photometric small = { .views = views, .lights = job->lights, .count = job->count };
    struct relief *balloon = relief_new(views->inside, views->width, views->height);
    if (!balloon->outline)
        fail_no_answer("%s: with no outline the lights cannot be told; give --lights or --mask",
                       first->name);
    relief_inflate(balloon);
    small.normals = relief_normal_image(balloon, views);
    relief_free(balloon);
    guess_albedo(&small);
    for (int round = 0; round < LIGHT_ROUNDS; round++) {
        if (round) {
            photometric_solve(&small);
            make_integrable(&small);
            fit_albedo(&small);
        }
        fit_lights(&small);
    }
    settle_bas_relief(&small);
    for (int k = 0; k < job->count; k++)
        lit_view_free(&views[k]);
    free(views);
}
