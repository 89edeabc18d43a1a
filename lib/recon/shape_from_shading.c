#include "recon/shape_from_shading.h"

#include "base/fail.h"
#include "math/dense.h"
#include "math/vector3.h"

/* Some point of a whole object faces the light, and some point faces away. An open landscape has
 * neither for certain, but on the whole it faces the viewer. */
static void estimate_levels(const struct lit_view *view, bool has_outline,
                            struct shading_settings *settings)
{
    if (isnan(settings->ambient) && has_outline) {
        /* A shadow is a plateau. With none, the darkest share of a ball grows as the square of
         * its brightness, and this goes back along that parabola. */
        double darker = lit_quantile(view, 0.01), dark = lit_quantile(view, 0.04);
        settings->ambient = fmax(2 * darker - dark, 0);
    }
    settings->ambient = isnan(settings->ambient) ? 0 : settings->ambient;
    double brightest = lit_quantile(view, 0.995) - settings->ambient;
    if (!isnan(settings->albedo))
        return;
    double middle = lit_quantile(view, 0.5) - settings->ambient;
    settings->albedo =
        has_outline ? brightest : fmax(brightest, middle / fmax(settings->light.to[2], 0.1));
}

/* The direction that best explains the lit cells under the present normals. */
static void fit_light(const struct relief *relief, struct relief_energy *energy)
{
    double all[4][4], sums[4], matrix[3][3];
    relief_light_equations(relief, energy, 0.1F, 4, *all, sums);
    for (int j = 0; j < 3; j++)
        for (int k = 0; k < 3; k++)
            matrix[j][k] = all[j + 1][k + 1] + 1e-6 * (j == k);
    if (cholesky_solve(*matrix, sums + 1, 3) && normalize3(sums + 1) > 0)
        for (int k = 1; k < 4; k++)
            energy->map.terms[k] = (float)sums[k];
}

struct relief *shape_from_shading(const struct lit_view *view, struct shading_settings *settings)
{
    struct relief *relief = relief_new(view->inside, view->width, view->height);
    double *light = settings->light.to;
    bool seeks_light = isnan(light[0]);
    if (seeks_light && !relief->outline)
        fail_no_answer("%s: with no outline the light cannot be told; give --light or --mask",
                       view->name);
    normalize3(light);
    if (!relief->outline && light[2] > 0.999)
        fail_no_answer("%s: light from the camera shades hills and hollows alike; give a --mask",
                       view->name);
    estimate_levels(view, relief->outline, settings);
    if (!(settings->albedo > 0))
        fail_no_answer("%s: the surface shows no shading", view->name);
    for (int y = 0; y < view->height; y++) {
        for (int x = 0; x < view->width; x++) {
            size_t pixel = (size_t)y * view->width + x;
            double level = (lit_brightness(view, pixel) - settings->ambient) / settings->albedo;
            relief->brightness[grid_index(&relief->grid, x, y)] =
                view->inside[pixel] ? (float)CLAMP(level, 0, 1) : 0;
        }
    }
    struct relief_energy energy = { .map.has_shadow = true,
                                    .error_scale = 0.3F,
                                    .smoothness = (float)(0.6 * settings->smoothness),
                                    .crease_scale = 1,
                                    .integrability = 0.2F,
                                    .outline = 0.5F,
                                    .outline_scale = 1 };
    for (int k = 0; k < 3 && !seeks_light; k++)
        energy.map.terms[k + 1] = (float)light[k];
    relief_from_shading(relief, &energy, seeks_light ? fit_light : NULL);
    for (int k = 0; k < 3; k++)
        light[k] = energy.map.terms[k + 1] * settings->albedo;
    return relief;
}
