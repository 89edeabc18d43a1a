#include "feature/template.h"

#include <math.h>

/* Sums of each colour, and last of all their squares. Doubles let them slide without drifting. */
struct sliding {
    int width;
    double *columns[4], *windows[4];
};

ALWAYS_INLINE void add_row(const struct sliding *sums, struct source *const *planes, int y,
                           double sign, int colors)
{
    for (int c = 0; c < colors; c++) {
        const float *in = (const float *)planes[c]->row[y];
        double *restrict plain = sums->columns[c], *restrict squares = sums->columns[colors];
        for (int x = 0, width = sums->width; x < width; x++) {
            plain[x] += sign * in[x];
            squares[x] += sign * in[x] * in[x];
        }
    }
}

ALWAYS_INLINE void slide_across(const struct sliding *sums, int span, int colors)
{
    double totals[4] = { 0 };
    for (int x = 0; x < span; x++)
        UNROLLED_FOR (int k = 0; k <= colors; k++)
            totals[k] += sums->columns[k][x];
    for (int x = 0, last = sums->width - span; x <= last; x++) {
        UNROLLED_FOR (int k = 0; k <= colors; k++) {
            sums->windows[k][x] = totals[k];
            totals[k] += sums->columns[k][x + span] - sums->columns[k][x];
        }
    }
}

/* The floor keeps the rounding of the correlation from scoring where the picture is flat. */
ALWAYS_INLINE void score_row(const struct source *self, const struct sliding *sums, int y,
                             int colors)
{
    const struct template_scoring *scoring = self->state;
    const struct pattern *pattern = &scoring->pattern;
    double per_weight = 1 / pattern->total_weight, rounding = pattern->is_masked ? 4e-6 : 1e-9;
    float energy = (float)pattern->energy, root = sqrtf(energy);
    float *restrict out = (float *)self->row[y];
    const double *squares = sums->windows[colors];
    int width = self->info.width;
    const float *products[3];
    for (int c = 0; c < colors; c++)
        products[c] = (const float *)self->inputs[c]->row[y];
    for (int x = 0; x < width; x++)
        out[x] = colors == 1 ? products[0][x] : products[0][x] + products[1][x] + products[2][x];
    if (scoring->score == MATCH_SSD) {
        for (int x = 0; x < width; x++)
            out[x] = MAX((float)((squares[x] + energy - 2 * out[x]) * (per_weight / colors)), 0);
        return;
    }
    for (int x = 0; x < width; x++) {
        double spread = squares[x];
        UNROLLED_FOR (int c = 0; c < colors; c++)
            spread -= sums->windows[c][x] * sums->windows[c][x] * per_weight;
        float least = (float)(rounding * squares[x]) + 1e-7F * energy;
        float score = out[x] / (root * sqrtf(MAX((float)spread, least)));
        out[x] = CLAMP(score, -1, 1);
    }
}

ALWAYS_INLINE void score_band(const struct source *self, struct span rows, int colors)
{
    const struct pattern *pattern = &((const struct template_scoring *)self->state)->pattern;
    struct source *const *planes = self->inputs + colors;
    struct sliding sums = { .width = planes[0]->info.width };
    for (int k = 0; k <= colors; k++) {
        sums.columns[k] = scratch_zeros((sums.width + 1) * sizeof(double));
        sums.windows[k] = scratch_alloc(sums.width * sizeof(double));
    }
    for (int j = 0; !pattern->is_masked && j + 1 < pattern->height; j++)
        add_row(&sums, planes, rows.begin + j, 1, colors);
    for (int y = rows.begin; y < rows.end; y++) {
        if (pattern->is_masked) {
            for (int k = 0; k <= colors; k++)
                for (int x = 0; x < sums.width; x++)
                    sums.windows[k][x] = ((const float *)planes[k]->row[y])[x];
        } else {
            add_row(&sums, planes, y + pattern->height - 1, 1, colors);
            slide_across(&sums, pattern->width, colors);
            add_row(&sums, planes, y, -1, colors);
        }
        score_row(self, &sums, y, colors);
    }
}

void PER_ISA(template_score_band)(const struct source *self, struct span rows)
{
    if (((const struct template_scoring *)self->state)->pattern.colors == 1)
        score_band(self, rows, 1);
    else
        score_band(self, rows, 3);
}
