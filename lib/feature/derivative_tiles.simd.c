#include "feature/tile_rows.h"
#include "filter/edge_run.h"

static void weigh(float *out, const float *in, ptrdiff_t step, size_t count, const float *weights,
                  int radius, int order)
{
    while (radius && weights[radius] == 0)
        radius--;
    if (order == 0)
        weigh_as(out, in, step, count, weights, radius, SMOOTHING);
    else if (order % 2)
        weigh_as(out, in, step, count, weights, radius, ODD);
    else
        weigh_as(out, in, step, count, weights, radius, EVEN);
}

/* The vertical passes of both terms of a gradient, which share their loads. */
static void smooth_and_differ(float *restrict smoothed, float *restrict slopes, const float *in,
                              ptrdiff_t step, size_t count, const struct derivative_terms *terms)
{
    const float *bell = terms->weights[0][1], *slope = terms->weights[1][1];
    for (size_t x = 0; x < count; x += RUN, in += RUN) {
        vfloat sums[VECTORS], differences[VECTORS] = { 0 };
        UNROLLED_FOR (size_t v = 0; v < VECTORS; v++)
            sums[v] = bell[0] * vload(in + v * LANES);
        for (int i = 1; i <= terms->radius; i++) {
            UNROLLED_FOR (size_t v = 0; v < VECTORS; v++) {
                vfloat after = vload(in + v * LANES + i * step);
                vfloat before = vload(in + v * LANES - i * step);
                sums[v] += bell[i] * (after + before);
                differences[v] += slope[i] * (after - before);
            }
        }
        UNROLLED_FOR (size_t v = 0; v < VECTORS; v++) {
            vstore(smoothed + x + v * LANES, sums[v]);
            vstore(slopes + x + v * LANES, differences[v]);
        }
    }
}

static void compute_row(const struct derivative_tile *tile, const struct derivative_terms *terms,
                        size_t j, size_t width)
{
    int radius = terms->radius;
    size_t stride = tile->stride, padded = width + 2 * (size_t)radius;
    const float *centre = tile->gray + (j + radius) * stride;
    bool shares = terms->count > 1 && terms->orders[0][1] == 0 && terms->orders[1][1] == 1;
    if (shares)
        smooth_and_differ(tile->columns, tile->columns + stride, centre, (ptrdiff_t)stride, padded,
                          terms);
    for (int t = shares ? 2 : 0; t < terms->count; t++)
        weigh(tile->columns + t * stride, centre, (ptrdiff_t)stride, padded, terms->weights[t][1],
              radius, terms->orders[t][1]);
    for (int t = 0; t < terms->count; t++)
        weigh(tile->planes[t] + j * stride, tile->columns + t * stride + radius, 1, width,
              terms->weights[t][0], radius, terms->orders[t][0]);
}

void PER_ISA(derivative_tile_fill)(const struct derivative_tile *tile, const struct source *self,
                                   const struct derivative_terms *terms, struct span columns,
                                   struct span rows)
{
    if (!terms->in_tile) {
        for (int t = 0; t < terms->count; t++)
            for (int y = rows.begin; y < rows.end; y++)
                load_edge_run(tile->planes[t] + (y - rows.begin) * tile->stride, self->inputs[t], y,
                              columns.begin, columns.end, EDGE_MIRROR);
        return;
    }
    int radius = terms->radius;
    for (int j = -2 * radius; j < rows.end - rows.begin; j++) {
        load_gray(tile->gray + (j + 2 * radius) * tile->stride, self->input,
                  rows.begin + j + radius, columns.begin - radius, columns.end + radius,
                  terms->edge);
        if (j >= 0)
            compute_row(tile, terms, j, columns.end - columns.begin);
    }
}
