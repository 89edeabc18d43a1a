#include "filter/planes.h"
#include "base/simd_math.h"
#include "image/samples.h"

#include <float.h>

typedef float strip[STRIP]; /* one sample of each line; pairs of lines are complex numbers */

static strip *new_lines(int length)
{
    strip *lines = scratch_alloc(((size_t)length + STRIP) * sizeof *lines);
    memset(lines + length, 0, STRIP * sizeof *lines);
    return lines;
}

ALWAYS_INLINE vfloat mix_pair(vfloat own, vfloat other, const float by[4])
{
    vfloat signs = vto_float(LANE_INDEX % 2 * 2 - 1), turned = by[1] * own + by[3] * other;
    return by[0] * own + by[2] * other + signs * SHUFFLE_QUADS(turned, turned, 1, 0, 3, 2);
}

/* `out` may be `in`. */
static void mix_mirrored(strip *out, strip *in, const struct line_transform *line)
{
    int length = line->length;
    for (int k = 0; k <= length / 2; k++) {
        int mirror = k ? length - k : 0;
        float by[2][4];
        memcpy(by[0], line->mixes[k], sizeof by[0]);
        memcpy(by[1], line->mixes[mirror], sizeof by[1]);
        UNROLLED_FOR (int i = 0; i < STRIP; i += LANES) {
            vfloat low = vload(in[k] + i), high = vload(in[mirror] + i);
            vstore(out[k] + i, mix_pair(low, high, by[0]));
            vstore(out[mirror] + i, mix_pair(high, low, by[1]));
        }
    }
}

/* Room for a transform that does not work in place. */
static strip *new_spare(const struct line_transform *line)
{
    return new_lines(line->chirp ? line->chirp->fft->length : line->length);
}

static void run_forward(strip *lines, strip *spare, const struct line_transform *line)
{
    if (line->quick) {
        PER_ISA(strip_fft_from_scrambled)(line->quick, *lines, STRIP, FFT_FORWARD);
    } else if (line->chirp) {
        memcpy(spare, lines, line->length * sizeof *lines);
        PER_ISA(strip_chirp_run)(line->chirp, *spare, FFT_FORWARD);
    } else {
        fft_run(line->fft, *spare, *lines);
    }
    mix_mirrored(lines, line->quick ? lines : spare, line);
}

static void run_inverse(strip *lines, strip *spare, const struct line_transform *line)
{
    mix_mirrored(line->quick ? lines : spare, lines, line);
    if (line->quick) {
        PER_ISA(strip_fft_to_scrambled)(line->quick, *lines, STRIP, FFT_INVERSE);
    } else if (line->chirp) {
        PER_ISA(strip_chirp_run)(line->chirp, *spare, FFT_INVERSE);
        memcpy(lines, spare, line->length * sizeof *lines);
    } else {
        fft_run(line->fft, *lines, *spare);
    }
}

/* STRIP rows to lines and back. NULL `places` keep the order. */
static void rows_to_lines(strip *lines, const float *rows, size_t stride, int width,
                          const int *places)
{
    for (int x = 0; x < width; x += 4) {
        UNROLLED_FOR (size_t j = 0; j < STRIP; j += LANES) {
            vfloat v[4];
            vload_transposed(v, rows + j * stride + x, stride);
            UNROLLED_FOR (int k = 0; k < 4; k++)
                vstore(lines[places ? places[x + k] : x + k] + j, v[k]);
        }
    }
}

static void lines_to_rows(float *rows, size_t stride, strip *lines, int width, const int *places)
{
    for (int x = 0; x < round_up(width, STRIP); x += 4) {
        UNROLLED_FOR (size_t j = 0; j < STRIP; j += LANES) {
            vfloat v[4];
            UNROLLED_FOR (int k = 0; k < 4; k++)
                v[k] = vload(lines[places ? places[x + k] : x + k] + j);
            vstore_transposed(rows + j * stride + x, stride, v);
        }
    }
}

ALWAYS_INLINE void take_channel(float *restrict out, const void *row, size_t count, size_t step,
                                enum sample_type type)
{
    for (size_t x = 0; step == 1 && x < count; x++)
        out[x] = sample_at(row, x, type);
    for (size_t x = 0; step == 3 && x < count; x++)
        out[x] = sample_at(row, 3 * x, type);
    for (size_t x = 0; step != 1 && step != 3 && x < count; x++)
        out[x] = sample_at(row, x * step, type);
}

static void rows_forward(const struct source *self, struct span rows)
{
    const struct planes *planes = self->state;
    const struct image_info *info = &planes->info;
    size_t width = info->width;
    strip *lines = new_lines(info->width), *spare = new_spare(planes->forward);
    for (int c = 0; c < info->channels; c++) {
        for (int y = rows.begin; y < rows.begin + STRIP; y++) {
            float *row = plane_row(planes, c, y);
            size_t count = y < rows.end ? width : 0;
            if (count)
                FOR_SAMPLE_TYPE(info->type, take_channel, row,
                                self->input->row[y] + c * sample_bytes(info->type), width,
                                info->channels);
            memset(row + count, 0, (planes->stride - count) * sizeof *row);
            if (planes->stand_ins)
                PER_ISA(sample_kernels)
                    .mark_unknown(row, row, count, FLT_MAX, planes->stand_ins[c]);
        }
        float *first = plane_row(planes, c, rows.begin);
        rows_to_lines(lines, first, planes->stride, info->width, planes->forward[0].places);
        run_forward(lines, spare, &planes->forward[0]);
        lines_to_rows(first, planes->stride, lines, info->width, NULL);
    }
}

static float frequency(int index, int length, const struct frequency_filter *filter)
{
    return (filter->wraps ? (float)MIN(index, length - index) : (float)index / 2) / (float)length;
}

/* Of a low pass, from the squared frequency. */
ALWAYS_INLINE vfloat share_passed(vfloat squared, double cutoff,
                                  const struct frequency_filter *filter)
{
    vfloat ratio = squared * (float)(1 / (cutoff * cutoff));
    if (filter->shape == SHAPE_IDEAL)
        return -vto_float(ratio <= 1.000001F);
    /* The limits keep the products clear of denormals, which are slow. */
    if (filter->shape == SHAPE_GAUSSIAN)
        return vexp2(-vmin(ratio, vsplat(40)));
    vfloat power = ratio;
    for (int i = 1; i < filter->order; i++)
        power = vclamp(power * ratio, 1e-12F, 1e12F);
    return 1 / (1 + power);
}

static void apply_filter(strip *lines, const struct planes *planes, int x)
{
    const struct frequency_filter filter = *planes->filter;
    int height = planes->info.height;
    strip across;
    for (int i = 0; i < STRIP; i++)
        across[i] = frequency(x + i, planes->info.width, &filter);
    for (int y = 0; y < height; y++) {
        float down = frequency(y, height, &filter);
        UNROLLED_FOR (int i = 0; i < STRIP; i += LANES) {
            vfloat squared = vload(across + i) * vload(across + i) + down * down, gain = vsplat(1);
            if (filter.highest)
                gain = share_passed(squared, filter.highest, &filter);
            if (filter.lowest)
                gain *= 1 - share_passed(squared, filter.lowest, &filter);
            vstore(lines[y] + i, vload(lines[y] + i) * (filter.stops ? 1 - gain : gain));
        }
    }
}

static float largest_size(strip *lines, int length)
{
    vfloat most = { 0 };
    for (int y = 0; y < length; y++) {
        vfloat in_strip = { 0 };
        UNROLLED_FOR (int i = 0; i < STRIP; i += LANES)
            in_strip = vmax(in_strip, vabs(vload(lines[y] + i)));
        most = vmax(most, in_strip);
    }
    float largest = 0;
    for (int i = 0; i < LANES; i++)
        largest = MAX(largest, most[i]);
    return largest;
}

static void columns(const struct source *self, struct span span)
{
    enum { ROWS_AHEAD = 16 };
    const struct planes *planes = self->state;
    int height = planes->info.height;
    const int *places = planes->forward[1].places;
    size_t stride = planes->stride;
    strip *lines = new_lines(height), *spare = new_spare(&planes->forward[1]);
    for (int c = 0; c < planes->info.channels; c++) {
        for (int x = span.begin; x < span.end; x += STRIP) {
            float *top = plane_row(planes, c, 0) + x;
            for (int y = 0; y < height; y++) {
                __builtin_prefetch(top + MIN(y + ROWS_AHEAD, height - 1) * stride);
                memcpy(lines[places[y]], top + y * stride, sizeof(strip));
            }
            run_forward(lines, spare, &planes->forward[1]);
            if (planes->filter) {
                apply_filter(lines, planes, x);
                run_inverse(lines, spare, &planes->inverse[1]);
            } else {
                float largest = largest_size(lines, height);
                planes->peaks[x / STRIP] = MAX(planes->peaks[x / STRIP], largest);
            }
            for (int y = 0; y < height; y++)
                memcpy(top + y * stride, lines[planes->filter ? places[y] : y], sizeof(strip));
        }
    }
}

static void rows_inverse(const struct source *self, struct span rows)
{
    const struct planes *planes = self->input->state;
    const struct image_info *info = &self->info;
    size_t channels = info->channels;
    strip *lines = new_lines(info->width), *spare = new_spare(planes->forward);
    for (int c = 0; c < info->channels; c++) {
        float *first = plane_row(planes, c, rows.begin);
        rows_to_lines(lines, first, planes->stride, info->width, NULL);
        run_inverse(lines, spare, &planes->inverse[0]);
        lines_to_rows(first, planes->stride, lines, info->width, planes->inverse[0].places);
    }
    float *pixels = scratch_alloc(row_samples(info) * sizeof *pixels);
    for (int y = rows.begin; y < rows.end; y++) {
        for (int c = 0; channels > 1 && c < info->channels; c++)
            copy_spaced(pixels + c, channels, plane_row(planes, c, y), 1, info->width);
        store_levels(self->row[y], channels > 1 ? pixels : plane_row(planes, 0, y),
                     row_samples(info), info);
    }
}

/* A row with frequency 0 in the middle, and the same for the opposite frequencies. */
static void centre_row(float *restrict centred, float *restrict opposite, const float *row,
                       int width)
{
    int half = width / 2;
    memcpy(centred, row + width - half, half * sizeof *row);
    memcpy(centred + half, row, (width - half) * sizeof *row);
    for (int x = 0; x <= half; x++)
        opposite[x] = row[half - x];
    for (int x = half + 1; x < width; x++)
        opposite[x] = row[width + half - x];
}

/* From Hartley's T, F(u, v) = (T(u, -v) + T(-u, v)) / 2 + i (T(-u, -v) - T(u, v)) / 2. */
static void spectrum(const struct source *self, struct span rows)
{
    const struct planes *planes = self->input->state;
    enum spectrum_part part = *(const enum spectrum_part *)self->state;
    int width = self->info.width, height = self->info.height;
    float *t[4];
    for (int i = 0; i < 4; i++)
        t[i] = scratch_zeros(((size_t)width + LANES) * sizeof(float));
    for (int y = rows.begin; y < rows.end; y++) {
        float *out = (float *)self->row[y];
        for (int c = 0; c < planes->info.channels; c++) {
            centre_row(t[0], t[1], plane_row(planes, c, modulo(y - height / 2, height)), width);
            centre_row(t[2], t[3], plane_row(planes, c, modulo(height / 2 - y, height)), width);
            for (int x = 0; x < width; x += LANES) {
                vfloat real = (vload(t[2] + x) + vload(t[1] + x)) / 2;
                vfloat imaginary = (vload(t[3] + x) - vload(t[0] + x)) / 2;
                vfloat power = real * real + imaginary * imaginary;
                vstore(t[1] + x, imaginary);
                vstore(t[0] + x, part == SPECTRUM_MAGNITUDE ? vsqrt(power)
                                 : part == SPECTRUM_PHASE
                                     ? vatan2(imaginary, real) * (float)(180 / M_PI)
                                 : part == SPECTRUM_COMPLEX
                                     ? real
                                     : vlog2(power + FLT_MIN) * (float)(10 * M_LN2 / M_LN10));
            }
            copy_spaced(out++, self->info.channels, t[0], 1, width);
            if (part == SPECTRUM_COMPLEX)
                copy_spaced(out++, self->info.channels, t[1], 1, width);
        }
    }
}

static void from_polar(const struct source *self, struct span rows)
{
    size_t count = row_samples(&self->input->info);
    for (int y = rows.begin; y < rows.end; y++) {
        const float *sizes = (const float *)self->inputs[0]->row[y];
        const float *angles = (const float *)self->inputs[1]->row[y];
        float *out = (float *)self->row[y];
        for (size_t i = 0; i < count; i += LANES) {
            vfloat sine, cosine;
            vsincos_turns(vload(angles + i) / 360, &sine, &cosine);
            for (size_t k = 0; k < MIN((size_t)LANES, count - i); k++) {
                out[2 * (i + k)] = sizes[i + k] * cosine[k];
                out[2 * (i + k) + 1] = sizes[i + k] * sine[k];
            }
        }
    }
}

const struct plane_kernels PER_ISA(plane_kernels) = { rows_forward, columns, rows_inverse, spectrum,
                                                      from_polar };
