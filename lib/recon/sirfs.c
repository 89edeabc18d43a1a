#include "recon/sirfs.h"

#include "base/fail.h"
#include "math/dense.h"
#include "recon/intrinsic.h"
#include "recon/sirfs_priors.h"

#include <math.h>

enum { PASSES = 2, ROUNDS = 4 };

/* The likeliest light under its Gaussian prior. */
static void fit_light(const struct relief *relief, struct relief_energy *energy)
{
    const double prior_weight = 5e-4;
    double matrix[SHADING_TERMS][SHADING_TERMS], sums[SHADING_TERMS];
    relief_light_equations(relief, energy, -1, SHADING_TERMS, *matrix, sums);
    for (int j = 0; j < SHADING_TERMS; j++) {
        for (int k = 0; k < SHADING_TERMS; k++) {
            matrix[j][k] += prior_weight * light_precision[j][k];
            sums[j] += prior_weight * light_precision[j][k] * light_mean[k];
        }
    }
    if (cholesky_solve(*matrix, sums, SHADING_TERMS))
        for (int k = 0; k < SHADING_TERMS; k++)
            energy->map.terms[k] = (float)sums[k];
}

/* The shading as a view, scaled so that its brighter parts are 1. Returns the log of the scale. */
static float take_shading(struct lit_view *shading, const struct intrinsic *split)
{
    for (int y = 0; y < shading->height; y++)
        grid_get_row(&split->system.grid, split->system.u[0], y,
                     shading->light + (size_t)y * shading->width);
    float top = lit_quantile(shading, 0.99);
    for (size_t i = 0; i < lit_pixels(shading); i++)
        shading->light[i] = shading->inside[i] ? expf(shading->light[i] - top) : 0;
    return top;
}

/* Shading may stray from what the shape and light give, as it does in a cast shadow. */
static void pull_to_shape(struct intrinsic *split, const struct relief *relief,
                          const struct reflectance_map *light, float top, float weight)
{
    for (size_t i = 0; i < relief->grid.height * relief->grid.stride; i++) {
        if (!relief->inside[i])
            continue;
        float x = relief->normal[0][i], y = relief->normal[1][i], t = relief->normal[2][i];
        float basis[] = SHADING_BASIS(1, x, y, t), shown = 0;
        for (int k = 0; k < SHADING_TERMS; k++)
            shown += light->terms[k] * basis[k];
        float wanted = logf(fmaxf(shown, 0.02F)) + top,
              off = (wanted - split->system.u[0][i]) / 0.3F;
        split->pull[i] += weight / (1 + off * off);
        split->target[i] += weight / (1 + off * off) * wanted;
    }
}

/* Only the product's scale is known, so the brightest paint is taken to be nearly white. */
static void store_images(struct sirfs_result *result, const struct lit_view *view,
                         const struct lit_view *shading)
{
    result->reflectance = lit_view_result(view, view->colors);
    result->shading = lit_view_result(view, 1);
    result->reflectance.info.kind = result->shading.info.kind = KIND_RADIANCE;
    float *paint = (float *)result->reflectance.pixels, *light = (float *)result->shading.pixels;
    struct lit_view peaks = *shading;
    peaks.light = light;
    for (size_t i = 0; i < lit_pixels(view); i++)
        for (int c = 0; c < view->colors && view->inside[i]; c++)
            light[i] = fmaxf(light[i], view->light[i * view->colors + c] / shading->light[i]);
    float gain = lit_quantile(&peaks, 0.99) / 0.9F;
    for (size_t i = 0; i < lit_pixels(view); i++) {
        for (int c = 0; c < view->colors && view->inside[i]; c++) {
            light[i] = shading->light[i] * gain;
            paint[i * view->colors + c] = view->light[i * view->colors + c] / light[i];
        }
    }
    for (int k = 0; k < SHADING_TERMS; k++)
        result->light.terms[k] *= gain;
}

struct sirfs_result sirfs(const struct lit_view *view)
{
    float white = lit_quantile(view, 0.99);
    if (!(white > 0))
        fail_no_answer("%s: the object is black", view->name);
    struct relief *relief = relief_new(view->inside, view->width, view->height);
    struct intrinsic split = intrinsic_new(view, white);
    struct lit_view shading = {
        view->width,  view->height, 1, buffer_alloc(lit_pixels(view) * sizeof(float)),
        view->inside, view->name
    };
    struct relief_energy energy = { .error_scale = 0.2F,
                                    .smoothness = 10,
                                    .crease_scale = CREASE_SCALE,
                                    .integrability = 3,
                                    .outline = 5,
                                    .outline_scale = 0.4F,
                                    .facing = 12 };
    for (int k = 0; k < SHADING_TERMS; k++)
        energy.map.terms[k] = (float)light_mean[k];
    /* Pulls on single cells add up with the area, and the links between them do not. */
    float per_cell = 1 / (float)relief->area, top = 0;
    intrinsic_improve(&split, 3);
    for (int pass = 0; pass < PASSES; pass++) {
        for (int round = 0; round < ROUNDS; round++) {
            if (pass)
                pull_to_shape(&split, relief, &energy.map, top, 30 * per_cell);
            intrinsic_pull_to_palette(&split, 0.3F, 100 * per_cell);
            intrinsic_improve(&split, 1);
        }
        top = take_shading(&shading, &split);
        for (int y = 0; y < view->height; y++)
            grid_put_row(&relief->grid, relief->brightness, y,
                         shading.light + (size_t)y * view->width);
        relief_from_shading(relief, &energy, fit_light);
    }
    struct sirfs_result result = { .relief = relief, .light = energy.map };
    store_images(&result, view, &shading);
    buffer_free(shading.light);
    grid_system_free(&split.system);
    return result;
}
