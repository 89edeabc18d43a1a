/* Deriche's fourth-order recursive Gaussian ("Recursively implementing the Gaussian and its
 * derivatives", INRIA report 1893): for x >= 0 the bell is close to a sum of two terms
 *
 *     (a cos(w x / sigma) + b sin(w x / sigma)) exp(-l x / sigma).
 *
 * Each term runs here as its own complex one-pole filter. The usual fourth-order difference
 * equation has crowded poles, and loses all precision in floats when sigma is large. */
#include "filter/smooth_bands.h"
#include "image/vector_rows.h"

#include <complex.h>

enum { TERMS = 2, COLUMN_VECTORS = 4 };

struct term {
    float pole_re, pole_im, gain_re, gain_im, steady_re, steady_im;
};

struct recursion {
    struct term terms[TERMS];
    float center; /* the middle sample, which both directions count */
};

static struct recursion design(double sigma)
{
    static const double a[] = { 1.680, -0.6803 }, b[] = { 3.735, -0.2598 };
    static const double l[] = { 1.783, 1.723 }, w[] = { 0.6318, 1.997 };
    double complex pole[TERMS], steady[TERMS];
    double sum = 0;
    for (int t = 0; t < TERMS; t++) {
        pole[t] = (float complex)cexp((-l[t] + I * w[t]) / fmax(sigma, 0.05));
        steady[t] = 1 / (1 - pole[t]);
        sum += 2 * creal((a[t] - I * b[t]) * steady[t]) - a[t];
    }
    struct recursion recursion = { .center = (float)((a[0] + a[1]) / sum) };
    for (int t = 0; t < TERMS; t++)
        recursion.terms[t] = (struct term){ (float)creal(pole[t]),   (float)cimag(pole[t]),
                                            (float)(a[t] / sum),     (float)(b[t] / sum),
                                            (float)creal(steady[t]), (float)cimag(steady[t]) };
    return recursion;
}

struct state {
    vfloat re[TERMS], im[TERMS];
};

ALWAYS_INLINE struct state settled_on(const struct recursion *recursion, vfloat value)
{
    struct state state;
    UNROLLED_FOR (int t = 0; t < TERMS; t++) {
        state.re[t] = value * recursion->terms[t].steady_re;
        state.im[t] = value * recursion->terms[t].steady_im;
    }
    return state;
}

ALWAYS_INLINE vfloat step(const struct recursion *recursion, struct state *state, vfloat value)
{
    vfloat sum = { 0 };
    UNROLLED_FOR (int t = 0; t < TERMS; t++) {
        const struct term *term = &recursion->terms[t];
        vfloat re = value + term->pole_re * state->re[t] - term->pole_im * state->im[t];
        state->im[t] = term->pole_im * state->re[t] + term->pole_re * state->im[t];
        state->re[t] = re;
        sum += term->gain_re * re + term->gain_im * state->im[t];
    }
    return sum;
}

/* `in` has `margin` further pixels on each side of the `count` that are written. The two
 * directions run in one loop, since each alone would wait on its own last result. */
static void filter_line(const struct recursion *shared, vfloat *out, const vfloat *in, size_t count,
                        size_t margin, size_t channels, float gain)
{
    const struct recursion recursion = *shared;
    for (size_t i = 0; i < count * channels; i++)
        out[i] = in[margin * channels + i] * (-recursion.center * gain);
    for (size_t c = 0; c < channels; c++) {
        const vfloat *first = in + c, *last = first + (count + 2 * margin - 1) * channels;
        struct state forward = settled_on(&recursion, *first);
        struct state backward = settled_on(&recursion, *last);
        for (size_t i = 0; i < count + margin; i++) {
            vfloat ahead = step(&recursion, &forward, first[i * channels]);
            vfloat behind = step(&recursion, &backward, *(last - i * channels));
            if (i >= margin) {
                out[(i - margin) * channels + c] += ahead * gain;
                out[(count + margin - 1 - i) * channels + c] += behind * gain;
            }
        }
    }
}

ALWAYS_INLINE void load_column(vfloat *column, const uint8_t *const *rows, size_t count, size_t x,
                               enum sample_type type)
{
    for (size_t j = 0; j < count; j++)
        UNROLLED_FOR (size_t v = 0; v < COLUMN_VECTORS; v++)
            *column++ = rows[j] ? vload_samples(rows[j], x + v * LANES, type) : (vfloat){ 0 };
}

void PER_ISA(deriche_band)(const struct source *self, struct span rows)
{
    const struct window *window = self->state;
    const struct image_info *from = &self->input->info;
    struct recursion recursion = design(window->sigma);
    size_t margin = window->radius, height = rows.end - rows.begin, channels = from->channels;
    size_t count = row_samples(from), tall = height + 2 * margin,
           run = COLUMN_VECTORS * (size_t)LANES;
    size_t line_length = count + run, lines = divide_up((int)height, LANES);

    const uint8_t **row = scratch_alloc(tall * sizeof *row);
    for (size_t j = 0; j < tall; j++)
        row[j] = source_edge_row(self->input, rows.begin - (int)margin + (int)j, window->edge);
    vfloat *column = scratch_alloc(tall * run * sizeof(float));
    vfloat(*blurred)[COLUMN_VECTORS] = scratch_zeros(lines * LANES * sizeof *blurred);
    vfloat *line = scratch_alloc(lines * line_length * sizeof(vfloat));
    for (size_t x = 0; x < count; x += run) {
        FOR_SAMPLE_TYPE(from->type, load_column, column, row, tall, x);
        filter_line(&recursion, blurred[0], column, height, margin, COLUMN_VECTORS, 1);
        for (size_t y = 0; y < lines * LANES; y += 4)
            for (size_t v = 0; v < COLUMN_VECTORS; v++)
                line_put_rows(line + y / LANES * line_length + x + v * LANES, (int)(y % LANES),
                              (vfloat[4]){ blurred[y][v], blurred[y + 1][v], blurred[y + 2][v],
                                           blurred[y + 3][v] });
    }

    vfloat *result = scratch_zeros((count + run) * sizeof(vfloat));
    vfloat *padded = scratch_alloc((line_length + 2 * margin * channels) * sizeof(vfloat));
    for (int y = rows.begin; y < rows.end; y += LANES, line += line_length) {
        memcpy(padded + margin * channels, line, count * sizeof(vfloat));
        line_pad(padded + margin * channels, from->width, (int)margin, (int)margin, channels,
                 window->edge);
        filter_line(&recursion, result, padded, from->width, margin, channels,
                    (float)self->info.maxval / (float)from->maxval);
        line_store(self->row + y, MIN(LANES, rows.end - y), 0, result, count, &self->info);
    }
}
