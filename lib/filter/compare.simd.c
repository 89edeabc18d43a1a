/* With d = y - x, SSIM's two factors are 1 - mean(d)^2 / (mean(x)^2 + mean(y)^2 + C1) and
 * 1 - var(d) / (var(x) + var(y) + C2). That needs four local means instead of five. They are
 * doubles, since a float's variance is noise where values are far above the peak, as depths are. */
#include "base/simd.h"
#include "filter/compare_bands.h"

enum { MOMENTS = 4, RUN = 80 }; /* a run is the samples of a row whose windows are summed at once */

static void add_errors(struct band_totals *totals, const float *truth, const float *result,
                       size_t count)
{
    typedef double vdouble __attribute__((vector_size(2 * VECTOR_BYTES)));
    vdouble signal = { 0 }, squared_error = { 0 };
    vfloat largest = { 0 };
    for (size_t i = 0; i < count; i += LANES) {
        vfloat x = vload(truth + i), error = vabs(vload(result + i) - x);
        vint known = (vabs(x) >= 0) & (LANE_INDEX < (int)(count - i)), both = known & (error >= 0);
        error = (vfloat)((vint)error & both);
        vdouble wide_x = __builtin_convertvector((vfloat)((vint)x & both), vdouble);
        vdouble wide_error = __builtin_convertvector(error, vdouble);
        signal += wide_x * wide_x;
        squared_error += wide_error * wide_error;
        largest = vmax(largest, error);
        totals->compared += __builtin_popcount(vmask_bits(both));
        totals->missing += __builtin_popcount(vmask_bits(known & ~both));
    }
    for (int lane = 0; lane < LANES; lane++) {
        totals->signal += signal[lane];
        totals->squared_error += squared_error[lane];
        totals->max_error = MAX(totals->max_error, largest[lane]);
    }
}

typedef double means[MOMENTS][RUN];
typedef double vreal __attribute__((vector_size(VECTOR_BYTES))); /* LANES / 2 doubles */

ALWAYS_INLINE vreal load_doubles(const double *from)
{
    vreal v;
    memcpy(&v, from, sizeof v);
    return v;
}

/* The means along row y of x, d, x^2 + y^2 and d^2, for a run that starts at sample `first`. */
static void blur_across(means out, const struct source *self, int y, int first, float *spare,
                        double *restrict moments)
{
    double weights[SSIM_RADIUS + 1]; /* a copy, which stores cannot alias */
    memcpy(weights, ((const struct compare_state *)self->state)->weights, sizeof weights);
    int channels = self->info.channels, begin = first - SSIM_RADIUS * channels;
    int length = RUN + 2 * SSIM_RADIUS * channels;
    const float *from[2];
    for (int k = 0; k < 2; k++, spare += length + 2 * (size_t)channels) {
        const uint8_t *row = source_edge_row(self->inputs[k], y, EDGE_MIRROR);
        if (begin >= 0 && (size_t)begin + length <= row_samples(&self->info)) {
            from[k] = (const float *)row + begin;
            continue;
        }
        edge_copy(spare, row, first / channels - SSIM_RADIUS,
                  divide_up(first + RUN, channels) + SSIM_RADIUS, self->info.width,
                  channels * sizeof(float), EDGE_MIRROR);
        from[k] = spare + first % channels;
    }
    for (int i = 0; i < length; i++) {
        double truth = from[0][i], result = from[1][i];
        moments[i] = truth;
        moments[length + i] = result - truth;
        moments[2 * length + i] = truth * truth + result * result;
        moments[3 * length + i] = (result - truth) * (result - truth);
    }
    for (int m = 0; m < MOMENTS; m++) {
        const double *center = moments + (m * length + SSIM_RADIUS * channels);
        for (int i = 0; i < RUN; i += LANES / 2) {
            vreal sum = weights[0] * load_doubles(center + i);
            UNROLLED_FOR (ptrdiff_t k = 1; k <= SSIM_RADIUS; k++)
                sum += weights[k] * (load_doubles(center + i - k * channels) +
                                     load_doubles(center + i + k * channels));
            memcpy(out[m] + i, &sum, sizeof sum);
        }
    }
}

/* Adds 1 - SSIM and a count for each window, from SSIM_TAPS rows of means. */
static void add_windows(double loss[RUN], int64_t windows[RUN], means *const *rows,
                        const struct compare_state *restrict state)
{
    typedef int64_t vmask __attribute__((vector_size(VECTOR_BYTES)));
    double c1 = pow(0.01 * state->peak, 2), c2 = pow(0.03 * state->peak, 2);
    for (int i = 0; i < RUN; i += LANES / 2) {
        vreal mean[MOMENTS];
        UNROLLED_FOR (int m = 0; m < MOMENTS; m++) {
            mean[m] = state->weights[0] * load_doubles((*rows[SSIM_RADIUS])[m] + i);
            UNROLLED_FOR (int k = 1; k <= SSIM_RADIUS; k++)
                mean[m] += state->weights[k] * (load_doubles((*rows[SSIM_RADIUS - k])[m] + i) +
                                                load_doubles((*rows[SSIM_RADIUS + k])[m] + i));
        }
        vreal x = mean[0], d = mean[1], squares = x * x + (x + d) * (x + d);
        vreal level = squares + c1, contrast = mean[2] - squares + c2;
        vreal lost = (d * d * contrast + (mean[3] - d * d) * (level - d * d)) / (level * contrast);
        vmask known = lost < INFINITY;
        *(vreal *)(loss + i) += (vreal)((vmask)lost & known);
        *(vmask *)(windows + i) -= known;
    }
}

static void add_ssim(struct band_totals *totals, const struct source *self, struct span rows)
{
    const struct compare_state *state = self->state;
    int border = state->border, channels = self->info.channels;
    int top = MAX(rows.begin, border), count = MIN(rows.end, self->info.height - border) - top;
    int end = (self->info.width - border) * channels;
    size_t room = RUN + (size_t)(SSIM_TAPS + 1) * channels;
    float *spare = scratch_alloc(2 * room * sizeof *spare);
    double *moments = scratch_alloc(MOMENTS * room * sizeof *moments);
    means *across = scratch_alloc(SSIM_TAPS * sizeof *across), *ring[2 * SSIM_TAPS];
    for (int j = 0; j < COUNT(ring); j++)
        ring[j] = across + j % SSIM_TAPS;
    for (int first = border * channels; first < end && count > 0; first += RUN) {
        _Alignas(VECTOR_BYTES) double loss[RUN] = { 0 };
        _Alignas(VECTOR_BYTES) int64_t windows[RUN] = { 0 };
        for (int j = 0; j < count + SSIM_TAPS - 1; j++) {
            blur_across(across[j % SSIM_TAPS], self, top - SSIM_RADIUS + j, first, spare, moments);
            if (j >= SSIM_TAPS - 1)
                add_windows(loss, windows, ring + (j + 1) % SSIM_TAPS, state);
        }
        for (int i = 0; i < MIN(RUN, end - first); i++) {
            totals->ssim += (double)windows[i] - loss[i];
            totals->windows += windows[i];
        }
    }
}

void PER_ISA(compare_band)(const struct source *self, struct span rows)
{
    struct band_totals totals = { 0 };
    for (int y = rows.begin; y < rows.end; y++)
        add_errors(&totals, (const float *)self->inputs[0]->row[y],
                   (const float *)self->inputs[1]->row[y], row_samples(&self->info));
    add_ssim(&totals, self, rows);
    ((const struct compare_state *)self->state)->totals[rows.begin / COMPARE_BAND_ROWS] = totals;
}
