#include "draw/pattern_bands.h"

/* The integral from 0 of a wave that is 1 for one unit, then -1 for the next. */
static double square_wave_area(double at)
{
    return 1 - fabs(at - 2 * floor(at / 2) - 1);
}

/* For pixel i of `size` along one axis; the other axis has `other`. */
static void find_terms(double terms[2], const struct pattern *pattern, int axis, int i, int size,
                       int other)
{
    double term, cell = pattern->cell;
    if (pattern->shape == PATTERN_ZONE_PLATE) {
        int offset = i - size / 2;
        double phase = M_PI * offset * offset / MAX(size, other);
        terms[0] = cos(phase);
        terms[1] = axis ? -sin(phase) : sin(phase);
        return;
    }
    if (pattern->shape == PATTERN_CHECKER) {
        term = cell * (square_wave_area((i + 1) / cell) - square_wave_area(i / cell));
        term = fabs(term) > 1 - 1e-7 ? copysign(1, term) : term;
        terms[0] = axis ? -term : term;
        terms[1] = 0;
        return;
    }
    if (pattern->shape == PATTERN_RADIAL) {
        double radius = MAX(MIN(size, other) - 1, 1) / 2.0;
        term = pow((i - (size - 1) / 2.0) / radius, 2);
    } else {
        /* From 0 to 1 between the centres of the furthest pixels; for steps, their outer edges. */
        double radians = pattern->angle * M_PI / 180, inset = pattern->shape != PATTERN_STEPS;
        double along[2] = { round(cos(radians) * 1e12), round(-sin(radians) * 1e12) };
        double own = along[axis], span = fabs(own) * (size - inset);
        double length = span + fabs(along[!axis]) * (other - inset);
        term =
            length > 0 ? fabs(own) * ((own < 0 ? size - 1 - i : i) + (1 - inset) / 2) / length : 0;
    }
    terms[axis] = term;
    terms[!axis] = 1;
}

static void tabulate(float *tables[2], const struct pattern *pattern, int axis, int size, int other)
{
    for (int k = 0; k < 2; k++)
        tables[k] = frame_alloc((size + FRACTAL_TILE) * sizeof(float));
    for (int i = 0; i < size; i++) {
        double terms[2];
        find_terms(terms, pattern, axis, i, size, other);
        tables[0][i] = (float)terms[0];
        tables[1][i] = (float)terms[1];
    }
}

static bool is_gray(const double *color)
{
    return color[0] == color[1] && color[1] == color[2];
}

struct source *draw_pattern(const struct pattern *pattern, int width, int height, int depth)
{
    int colors = is_gray(pattern->dark) && is_gray(pattern->light) ? 1 : 3;
    bool alpha = pattern->dark[3] < 1 || pattern->light[3] < 1;
    bool is_noise = pattern->shape == PATTERN_PERLIN;
    struct pattern_plan plan = { .pattern = *pattern };
    /* A clear colour has no hue of its own to tint the other. */
    if (pattern->dark[3] == 0)
        memcpy(plan.pattern.dark, pattern->light, sizeof(double[3]));
    if (pattern->light[3] == 0)
        memcpy(plan.pattern.light, pattern->dark, sizeof(double[3]));
    if (!is_noise) {
        tabulate(plan.across, pattern, 0, width, height);
        tabulate(plan.down, pattern, 1, height, width);
    }
    return source_new(&(struct stage){ .info = picture_info(width, height, colors + alpha, depth),
                                       .run = ISA_PICK(pattern_band),
                                       .state = FRAME_COPY(plan),
                                       .band_rows = is_noise ? 64 : 0,
                                       .costly = is_noise });
}
