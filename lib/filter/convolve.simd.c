#include "base/simd.h"
#include "filter/convolve_routes.h"
#include "filter/edge_run.h"
#include "image/samples.h"

/* Floats: a tile of the input is converted once, and two output rows share each load from it. */

enum { FLOAT_VECTORS = 6, FLOAT_RUN = FLOAT_VECTORS * LANES, TILE_SAMPLES = 768 };

static void weigh_two_rows(float *upper, float *lower, const float *in, size_t count,
                           const struct direct_plan *plan, const size_t *offsets)
{
    for (size_t x = 0; x < count; x += FLOAT_RUN) {
        vfloat sums[2][FLOAT_VECTORS] = { 0 };
        for (int t = 0; t < plan->tap_count; t++) {
            const float *from = in + x + offsets[t], *weights = plan->taps[t].weights;
            UNROLLED_FOR (size_t v = 0; v < FLOAT_VECTORS; v++) {
                vfloat value = vload(from + v * LANES);
                sums[0][v] += weights[0] * value;
                sums[1][v] += weights[1] * value;
            }
        }
        UNROLLED_FOR (size_t v = 0; v < FLOAT_VECTORS; v++) {
            vstore(upper + x + v * LANES, sums[0][v] * plan->gain + plan->bias);
            vstore(lower + x + v * LANES, sums[1][v] * plan->gain + plan->bias);
        }
    }
}

void PER_ISA(correlate_floats_band)(const struct source *self, struct span rows)
{
    const struct direct_plan *plan = self->state;
    const struct weights *weights = &plan->correlation.weights;
    const struct image_info *to = &self->info;
    int tile = MIN(divide_up(TILE_SAMPLES, to->channels), to->width);
    int height = rows.end - rows.begin, input_rows = height + weights->height - 1;
    size_t channels = to->channels, pixel_bytes = channels * sample_bytes(to->type);
    size_t stride = round_up((tile + weights->width - 1) * to->channels, MAX_LANES);
    size_t room = round_up(tile * to->channels, FLOAT_RUN);
    float *in = scratch_zeros(((input_rows + 1) * stride + FLOAT_RUN) * sizeof(float));
    float *out = scratch_alloc(2 * room * sizeof(float));
    size_t *offsets = scratch_alloc(plan->tap_count * sizeof(size_t));
    for (int t = 0; t < plan->tap_count; t++)
        offsets[t] = plan->taps[t].y * stride + plan->taps[t].x * channels;

    for (int x = 0; x < to->width; x += tile) {
        int width = MIN(tile, to->width - x), left = x - weights->origin_x, loaded = 0;
        for (int j = 0; j < height; j += 2) {
            for (; loaded < MIN(j + weights->height + 1, input_rows); loaded++)
                load_edge_run(in + loaded * stride, self->input,
                              rows.begin + loaded - weights->origin_y, left,
                              left + width + weights->width - 1, plan->correlation.edge);
            weigh_two_rows(out, out + room, in + j * stride, width * channels, plan, offsets);
            for (int k = 0; k < MIN(2, height - j); k++)
                PER_ISA(sample_kernels)
                    .from_floats(self->row[rows.begin + j + k] + x * pixel_bytes, out + k * room,
                                 width * channels, to->type, 1, to->maxval);
        }
    }
}

/* Bytes: each 16-bit lane holds two samples. One sum takes the lanes whole and another their high
 * bytes, and as sums wrap, the low bytes' sum follows from those two. Nothing is unpacked. */

enum { BYTE_VECTORS = 2, BYTE_RUN = BYTE_VECTORS * VECTOR_BYTES };
typedef uint32_t vu32 __attribute__((vector_size(VECTOR_BYTES)));

struct byte_sum {
    struct group {
        vu16 weight;
        int end;
    } groups[MAX_WHOLE_TAPS]; /* taps of one weight are added first */
    int group_count;
    uint16_t start; /* keeps sums from going below zero */
    float gain, bias, maxval;
    bool is_unscaled;
    uint16_t black, white; /* if so, the sums that give 0 and maxval */
};

static void prepare_byte_sum(struct byte_sum *sum, const struct direct_plan *plan, int maxval)
{
    int start = 0;
    sum->group_count = 0;
    for (int t = 0; t < plan->tap_count; t++) {
        int weight = (int)lrintf(plan->taps[t].weights[0]);
        sum->group_count += t == 0 || plan->taps[t].weights[0] != plan->taps[t - 1].weights[0];
        sum->groups[sum->group_count - 1] = (struct group){ (uint16_t)weight + (vu16){ 0 }, t + 1 };
        start += MAX(-weight, 0) * UINT8_MAX;
    }
    float black = (float)start - plan->bias;
    sum->start = (uint16_t)start;
    sum->gain = plan->gain;
    sum->bias = plan->bias;
    sum->maxval = (float)maxval;
    sum->is_unscaled =
        plan->gain == 1 && black == rintf(black) && black >= 0 && black + sum->maxval <= UINT16_MAX;
    sum->black = sum->is_unscaled ? (uint16_t)black : 0;
    sum->white = (uint16_t)(sum->black + maxval);
}

ALWAYS_INLINE vu32 scale_to_byte(vu32 total, const struct byte_sum *sum)
{
    vfloat value = vto_float((vint)total - sum->start) * sum->gain + sum->bias;
    return (vu32)(vclamp(value, 0, sum->maxval) + 0x1p23F); /* rounded into the low byte */
}

/* Leaves each result in the low byte of its lane. */
ALWAYS_INLINE vu16 finish_sums(vu16 totals, const struct byte_sum *sum)
{
    if (!sum->is_unscaled)
        return (vu16)((scale_to_byte((vu32)totals & UINT16_MAX, sum) & UINT8_MAX) |
                      scale_to_byte((vu32)totals >> 16, sum) << 16);
    vint value = (vint)totals, black = (vint)(sum->black + (vu16){ 0 });
    vint white = (vint)(sum->white + (vu16){ 0 });
    vorder_u16(&black, &value);
    vorder_u16(&value, &white);
    return (vu16)value - sum->black;
}

/* Writes whole runs. */
static void weigh_bytes(uint8_t *restrict out, const uint8_t *const *inputs, size_t count,
                        const struct byte_sum *sum)
{
    for (size_t x = 0; x < count; x += BYTE_RUN) {
        vu16 both[BYTE_VECTORS] = { 0 }, high[BYTE_VECTORS] = { 0 };
        for (int g = 0, t = 0; g < sum->group_count; g++) {
            vu16 group_both[BYTE_VECTORS] = { 0 }, group_high[BYTE_VECTORS] = { 0 }, lanes;
            do {
                UNROLLED_FOR (size_t v = 0; v < BYTE_VECTORS; v++) {
                    memcpy(&lanes, inputs[t] + x + v * VECTOR_BYTES, sizeof lanes);
                    group_both[v] += lanes;
                    group_high[v] += lanes >> 8;
                }
            } while (++t < sum->groups[g].end);
            UNROLLED_FOR (size_t v = 0; v < BYTE_VECTORS; v++) {
                both[v] += group_both[v] * sum->groups[g].weight;
                high[v] += group_high[v] * sum->groups[g].weight;
            }
        }
        UNROLLED_FOR (size_t v = 0; v < BYTE_VECTORS; v++) {
            vu16 lanes = finish_sums(both[v] - (high[v] << 8) + sum->start, sum) |
                         finish_sums(high[v] + sum->start, sum) << 8;
            memcpy(out + x + v * VECTOR_BYTES, &lanes, sizeof lanes);
        }
    }
}

/* Pixels [from, to) of row y, through padded copies of the input rows. */
static void weigh_border(const struct source *self, int y, int from, int to,
                         const struct byte_sum *sum, uint8_t *spare, size_t stride)
{
    const struct direct_plan *plan = self->state;
    const struct weights *weights = &plan->correlation.weights;
    size_t channels = self->info.channels;
    const uint8_t *inputs[MAX_WHOLE_TAPS];
    for (int j = 0, left = from - weights->origin_x; j < weights->height; j++)
        edge_copy(spare + (j + 1) * stride,
                  source_edge_row(self->input, y + j - weights->origin_y, plan->correlation.edge),
                  left, left + to - from + weights->width - 1, self->info.width, channels,
                  plan->correlation.edge);
    for (int t = 0; t < plan->tap_count; t++)
        inputs[t] = spare + (plan->taps[t].y + 1) * stride + plan->taps[t].x * channels;
    weigh_bytes(spare, inputs, (to - from) * channels, sum);
    memcpy(self->row[y] + from * channels, spare, (to - from) * channels);
}

void PER_ISA(correlate_bytes_band)(const struct source *self, struct span rows)
{
    const struct direct_plan *plan = self->state;
    const struct weights *weights = &plan->correlation.weights;
    int width = self->info.width, left = MIN(weights->origin_x, width);
    size_t channels = self->info.channels;
    size_t inside = MAX(width - weights->width + 1, 0) * channels / BYTE_RUN * BYTE_RUN;
    size_t stride = (BYTE_RUN + 2 * (size_t)weights->width) * channels + 2 * (size_t)BYTE_RUN;
    uint8_t *spare = scratch_zeros((weights->height + 1) * stride);
    const uint8_t *zeros =
        plan->correlation.edge == EDGE_ZERO ? scratch_zeros(row_bytes(&self->info)) : NULL;
    struct byte_sum *sum = scratch_alloc(sizeof *sum);
    prepare_byte_sum(sum, plan, self->info.maxval);
    for (int y = rows.begin; y < rows.end; y++) {
        const uint8_t *inputs[MAX_WHOLE_TAPS];
        for (int t = 0; inside && t < plan->tap_count; t++) {
            const uint8_t *row = source_edge_row(
                self->input, y + plan->taps[t].y - weights->origin_y, plan->correlation.edge);
            inputs[t] = (row ? row : zeros) + plan->taps[t].x * channels;
        }
        weigh_bytes(self->row[y] + left * channels, inputs, inside, sum);
        weigh_border(self, y, 0, left, sum, spare, stride);
        weigh_border(self, y, left + (int)(inside / channels), width, sum, spare, stride);
    }
}

/* Fourier tiles: columns are transformed where they lie, and rows after turning into strips. */

enum { STRIP_ROWS = STRIP / 2 };

/* Transposes 8 by 8 complex numbers, 2 by 2 in each group of four lanes. */
ALWAYS_INLINE void transpose_block(float *restrict out, size_t out_stride, const float *in,
                                   size_t in_stride)
{
    UNROLLED_FOR (size_t y = 0; y < STRIP_ROWS; y += LANES / 2) {
        UNROLLED_FOR (size_t x = 0; x < STRIP_ROWS; x += 2) {
            const float *at[LANES / 2];
            UNROLLED_FOR (size_t j = 0; j < LANES / 2; j++)
                at[j] = in + (y + j) * in_stride + 2 * x;
            vfloat even = vload_quads(at, 2), odd = vload_quads(at + 1, 2);
            float *to = out + x * out_stride + 2 * y;
            vstore(to, SHUFFLE_QUADS(even, odd, 0, 1, LANES, LANES + 1));
            vstore(to + out_stride, SHUFFLE_QUADS(even, odd, 2, 3, LANES + 2, LANES + 3));
        }
    }
}

static void transform_columns(float *grid, const struct grid_transform *transform,
                              enum fft_direction direction)
{
    strip_fft_fn *run = direction == FFT_FORWARD ? PER_ISA(strip_fft_to_scrambled)
                                                 : PER_ISA(strip_fft_from_scrambled);
    for (size_t x = 0; x < 2 * transform->channels * transform->across->length; x += STRIP)
        run(transform->down, grid + x, transform->stride, direction);
}

static void transform_rows(float *line, const float *rows, const struct grid_transform *transform)
{
    size_t channels = transform->channels;
    for (size_t x = 0; x < channels * transform->across->length; x += STRIP_ROWS)
        transpose_block(line + x * STRIP, STRIP, rows + 2 * x, transform->stride);
    strip_fft_fn *run = PER_ISA(strip_fft_to_scrambled);
    for (size_t c = 0; c < channels; c++)
        run(transform->across, line + c * STRIP, channels * STRIP, FFT_FORWARD);
}

static void transform_grid(float *spectrum, float *grid, const struct grid_transform *transform)
{
    transform_columns(grid, transform, FFT_FORWARD);
    for (size_t y = 0; y < (size_t)transform->down->length; y += STRIP_ROWS)
        transform_rows(spectrum + 2 * y * transform->across->length, grid + y * transform->stride,
                       transform);
}

static void multiply_spectra(float *values, size_t stride, const float *factors, size_t strips)
{
    vfloat signs = vto_float(LANE_INDEX % 2 * 2 - 1);
    for (; strips--; values += stride, factors += STRIP) {
        UNROLLED_FOR (size_t i = 0; i < STRIP; i += LANES) {
            vfloat a = vload(values + i), b = vload(factors + i);
            vfloat crossed = SHUFFLE_QUADS(a, a, 1, 0, 3, 2) * SHUFFLE_QUADS(b, b, 1, 1, 3, 3);
            vstore(values + i, a * SHUFFLE_QUADS(b, b, 0, 0, 2, 2) + crossed * signs);
        }
    }
}

static void filter_grid(float *grid, const float *spectrum, float *line,
                        const struct grid_transform *transform)
{
    size_t width = transform->across->length, stride = transform->stride;
    size_t channels = transform->channels, step = channels * STRIP;
    transform_columns(grid, transform, FFT_FORWARD);
    for (size_t y = 0; y < (size_t)transform->down->length; y += STRIP_ROWS) {
        transform_rows(line, grid + y * stride, transform);
        for (float *own = line; own < line + step; own += STRIP) {
            multiply_spectra(own, step, spectrum + 2 * y * width, width);
            PER_ISA(strip_fft_from_scrambled)(transform->across, own, step, FFT_INVERSE);
        }
        for (size_t x = 0; x < width * channels; x += STRIP_ROWS)
            transpose_block(grid + y * stride + 2 * x, stride, line + x * STRIP, STRIP);
    }
    transform_columns(grid, transform, FFT_INVERSE);
}

const struct grid_kernels PER_ISA(grid_kernels) = { transform_grid, filter_grid };
