#include "recon/shape_from_shading.h"

#include "base/fail.h"
#include "math/dense.h"
#include "math/vector3.h"
#include "recon/relief_kernels.h"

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

struct light_search {
    struct relief_energy energy; /* first, so that fit_light finds the rest */
    double by_outline[3];
};

/* The direction that best explains the lit cells under the present normals. That and the outline's
 * both err towards the viewer, so the more oblique is taken. */
static void fit_light(const struct relief *relief, struct relief_energy *energy)
{
    double all[4][4], sums[4], matrix[3][3];
    relief_light_equations(relief, energy, 0.1F, 4, *all, sums);
    for (int j = 0; j < 3; j++)
        for (int k = 0; k < 3; k++)
            matrix[j][k] = all[j + 1][k + 1] + 1e-6 * (j == k);
    if (!cholesky_solve(*matrix, sums + 1, 3) || !(normalize3(sums + 1) > 0))
        return;
    const double *by_outline = ((const struct light_search *)energy)->by_outline;
    for (int k = 0; k < 3; k++)
        energy->map.terms[k + 1] = (float)(by_outline[2] < sums[3] ? by_outline[k] : sums[k + 1]);
}

/* Just inside the outline, normals point outwards and lean a little to the viewer, whatever the
 * shape. Brightness there gives the light's sideways part, and its unit length gives the rest. */
static void light_from_outline(const struct relief *relief, double light[3])
{
    const struct grid *grid = &relief->grid;
    double matrix[3][3] = { { 0 } }, sums[3] = { 0 };
    for (int y = 0; y < grid->height; y++) {
        for (int x = 0; x < grid->width; x++) {
            ptrdiff_t i = grid_index(grid, x, y);
            double out[] = { relief->rim[0][i], relief->rim[1][i], 1 };
            if (out[0] * out[0] + out[1] * out[1] < 0.9)
                continue;
            double seen = cell(grid, relief->brightness, x - (int)lround(1.5 * out[0]),
                               y - (int)lround(1.5 * out[1]));
            for (int j = 0; j < 9 && seen > 0.1; j++)
                matrix[j / 3][j % 3] += out[j / 3] * out[j % 3];
            for (int j = 0; j < 3 && seen > 0.1; j++)
                sums[j] += out[j] * seen;
        }
    }
    if (matrix[2][2] < 30 || !cholesky_solve(*matrix, sums, 3))
        return;
    double lean = 0;
    for (int round = 0; round < 5; round++) {
        for (int k = 0; k < 2; k++)
            light[k] = sums[k] / sqrt(1 - lean * lean);
        light[2] = sqrt(fmax(1 - light[0] * light[0] - light[1] * light[1], 0.04));
        lean = CLAMP(sums[2] / light[2], 0, 0.6);
    }
    normalize3(light);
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
    struct light_search search = { energy, { NAN, NAN, NAN } };
    float *terms = search.energy.map.terms + 1;
    if (seeks_light)
        light_from_outline(relief, search.by_outline);
    for (int k = 0; k < 3 && !seeks_light; k++)
        terms[k] = (float)light[k];
    relief_from_shading(relief, &search.energy, seeks_light ? fit_light : NULL);
    for (int k = 0; k < 3; k++)
        light[k] = terms[k] * settings->albedo;
    return relief;
}
