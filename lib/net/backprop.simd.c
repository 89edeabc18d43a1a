#include "base/random.h"
#include "base/simd.h"
#include "net/backprop_layers.h"
#include "net/winograd.h"

static void add(float *restrict sum, const float *restrict in, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sum[i] += in[i];
}

static void relu(float *restrict out, const float *restrict in, size_t count)
{
    for (size_t i = 0; i < count; i++)
        out[i] = in[i] < 0 ? 0 : in[i];
}

static void relu_backward(float *restrict gradient, const float *restrict out, size_t count)
{
    for (size_t i = 0; i < count; i++)
        gradient[i] = out[i] > 0 ? gradient[i] : 0;
}

static void dropout(float *out, const float *in, size_t count, float rate, uint64_t key)
{
    float gain = 1 / (1 - rate);
    for (uint32_t i = 0; i < (uint32_t)count; i++)
        out[i] = in[i] * (random_unit(key, i) < rate ? 0 : gain);
}

/* The first `count` lanes, with the rest 0. */
ALWAYS_INLINE vfloat vload_some(const float *from, size_t count)
{
    return count >= LANES ? vload(from) : (vfloat)((vint)vload(from) & (LANE_INDEX < (int)count));
}

ALWAYS_INLINE void vstore_some(float *to, vfloat v, size_t count)
{
    if (count >= LANES) {
        vstore(to, v);
        return;
    }
    for (size_t i = 0; i < count; i++)
        to[i] = v[i];
}

enum stage { MOMENTS, NORMALIZE, GRADIENT_MOMENTS, NORMALIZE_BACKWARD };

/* A few periods at a time, so that a channel's terms and sums stay in registers. */
ALWAYS_INLINE void over_channels(float *out, const float *in, size_t count,
                                 const struct channel_terms *terms, enum stage stage)
{
    size_t period = terms->period, block = period * MAX(2048 / period, 2);
    vfloat floor = vsplat(terms->floor);
    for (size_t begin = 0; begin < count; begin += block)
        for (size_t c = 0, end = MIN(begin + block, count); c < period; c += LANES) {
            vfloat mean = vload(terms->mean + c), scale = vload(terms->scale + c);
            vfloat shift = vload(terms->shift + c);
            vfloat first = vload(terms->first + c), second = vload(terms->second + c);
            for (size_t i = begin + c; i < end; i += period) {
                size_t left = end - i;
                vfloat x = vload(in + i) - mean;
                if (left < LANES)
                    x = (vfloat)((vint)x & (LANE_INDEX < (int)left));
                if (stage == MOMENTS) {
                    first += x;
                    second += x * x;
                } else if (stage == NORMALIZE) {
                    vstore_some(out + i, vmax(floor, x * scale + shift), left);
                } else if (stage == GRADIENT_MOMENTS) {
                    vfloat g =
                        (vfloat)((vint)vload_some(out + i, left) & (x * scale + shift > floor));
                    first += g;
                    second += g * x;
                } else {
                    vfloat g = (vfloat)((vint)vload(out + i) & (x * scale + shift > floor));
                    vstore_some(out + i, g * scale - first - x * second, left);
                }
            }
            vstore(terms->first + c, first);
            vstore(terms->second + c, second);
        }
}

static void moments(const float *x, size_t count, const struct channel_terms *terms)
{
    over_channels(NULL, x, count, terms, MOMENTS);
}

static void normalize(float *y, const float *x, size_t count, const struct channel_terms *terms)
{
    over_channels(y, x, count, terms, NORMALIZE);
}

static void gradient_moments(float *g, const float *x, size_t count,
                             const struct channel_terms *terms)
{
    over_channels(g, x, count, terms, GRADIENT_MOMENTS);
}

static void normalize_backward(float *g, const float *x, size_t count,
                               const struct channel_terms *terms)
{
    over_channels(g, x, count, terms, NORMALIZE_BACKWARD);
}

/* The part of a window that lies in the input. */
struct covered {
    int first, count;
};

ALWAYS_INLINE struct covered covered_by(struct window window, int taps, int place, int side)
{
    int first = place * window.stride - window.pad, last = first + (taps - 1) * window.dilation;
    for (; taps && first < 0; taps--)
        first += window.dilation;
    for (; taps && last >= side; taps--)
        last -= window.dilation;
    return (struct covered){ first, taps };
}

struct pooled {
    int rows, columns;
    size_t row_step, column_step, channels;
    bool largest;
};

ALWAYS_INLINE void pool_pixel(float *out, const float *in, struct pooled area)
{
    for (size_t c = 0; c < area.channels; c += LANES) {
        vfloat result = vsplat(area.largest ? -INFINITY : 0);
        for (int j = 0; j < area.rows; j++)
            for (int i = 0; i < area.columns; i++) {
                vfloat x = vload(in + j * area.row_step + i * area.column_step + c);
                result = area.largest ? vmax(result, x) : result + x;
            }
        if (!area.largest)
            result /= (float)(area.rows * area.columns);
        vstore_some(out + c, result, area.channels - c);
    }
}

/* Of equal maxima, the first takes the gradient. */
ALWAYS_INLINE void unpool_pixel(float *in_gradient, const float *in, const float *out_gradient,
                                const float *out, struct pooled area, bool adds)
{
    for (size_t c = 0; c < area.channels; c += LANES) {
        vfloat g = vload(out_gradient + c), y = vload(out + c);
        if (!area.largest)
            g /= (float)(area.rows * area.columns);
        for (int j = 0; j < area.rows; j++)
            for (int i = 0; i < area.columns; i++) {
                size_t at = j * area.row_step + i * area.column_step + c;
                vfloat share = g;
                if (area.largest) {
                    vint taken = vload(in + at) == y;
                    share = (vfloat)((vint)g & taken);
                    g = (vfloat)((vint)g & ~taken);
                }
                vstore_some(in_gradient + at, adds ? vload(in_gradient + at) + share : share,
                            area.channels - c);
            }
    }
}

ALWAYS_INLINE void pool_either(const struct layer_work *work, struct window window,
                               float *in_gradient, bool backward)
{
    struct tensor in = work->in, out = work->out;
    size_t channels = (size_t)in.channels, line = channels * in.width, to = 0;
    bool largest = work->layer->type == NET_MAXPOOL;
    struct pooled area = { 0,        0,      line * window.dilation, channels * window.dilation,
                           channels, largest };
    for (int row = 0; row < in.count * out.height; row++) {
        struct covered rows = covered_by(window, window.height, row % out.height, in.height);
        size_t top = ((size_t)(row / out.height) * in.height + rows.first) * line;
        for (int x = 0; x < out.width; x++, to += channels) {
            struct covered columns = covered_by(window, window.width, x, in.width);
            size_t from = top + columns.first * channels;
            area.rows = rows.count;
            area.columns = columns.count;
            if (backward)
                unpool_pixel(in_gradient + from, in.values + from, work->out_gradient + to,
                             out.values + to, area, true);
            else
                pool_pixel(out.values + to, in.values + from, area);
        }
    }
}

/* The usual pool: the maxima of 2x2 squares that cover the map exactly. */
static bool halves_exactly(const struct layer_work *work, struct window window)
{
    return work->layer->type == NET_MAXPOOL && window.height == 2 && window.width == 2 &&
           window.stride == 2 && !window.pad && work->in.height % 2 == 0 && work->in.width % 2 == 0;
}

ALWAYS_INLINE void halve_either(const struct layer_work *work, float *in_gradient, bool backward)
{
    const float *in = work->in.values, *out_gradient = work->out_gradient;
    float *out = work->out.values;
    size_t channels = (size_t)work->in.channels, line = channels * work->in.width, to = 0;
    struct pooled area = { 2, 2, line, channels, channels, true };
    for (size_t top = 0, size = tensor_size(&work->in); top < size; top += 2 * line)
        for (size_t from = top; from < top + line; from += 2 * channels, to += channels)
            if (backward)
                unpool_pixel(in_gradient + from, in + from, out_gradient + to, out + to, area,
                             false);
            else
                pool_pixel(out + to, in + from, area);
}

static void pool(const struct layer_work *work, struct window window)
{
    if (halves_exactly(work, window))
        halve_either(work, NULL, false);
    else
        pool_either(work, window, NULL, false);
}

static void unpool(const struct layer_work *work, struct window window, float *in_gradient)
{
    if (halves_exactly(work, window)) {
        halve_either(work, in_gradient, true);
        return;
    }
    memset(in_gradient, 0, tensor_size(&work->in) * sizeof(float));
    pool_either(work, window, in_gradient, true);
}

/* The adjoints of winograd_output and winograd_weights. */
ALWAYS_INLINE void output_adjoint(vfloat *to, const vfloat *y, ptrdiff_t step)
{
    vfloat near = y[0] + y[2 * step], near_odd = y[step] + y[3 * step];
    vfloat far = y[0] + 4 * y[2 * step], far_odd = y[step] + 4 * y[3 * step];
    to[0] = y[0];
    to[step] = near + near_odd;
    to[2 * step] = near - near_odd;
    to[3 * step] = far + 2 * far_odd;
    to[4 * step] = far - 2 * far_odd;
    to[5 * step] = y[3 * step];
}

ALWAYS_INLINE void weights_adjoint(vfloat *to, const vfloat *u, ptrdiff_t step)
{
    vfloat near = (u[step] + u[2 * step]) * (-1 / 6.0F), far = u[3 * step] + u[4 * step];
    to[0] = u[0] * 0.25F + near + far * (1 / 24.0F);
    to[step] = (u[2 * step] - u[step]) * (1 / 6.0F) + (u[3 * step] - u[4 * step]) * (1 / 12.0F);
    to[2 * step] = near + far * (1 / 6.0F) + u[5 * step];
}

#define TILE_TRANSFORM(name, line, from_side, to_side)                                           \
    static void name(const struct tile_places *to, const struct tile_places *from, size_t count) \
    {                                                                                            \
        for (ptrdiff_t c = 0; c < (ptrdiff_t)count; c += LANES) {                                \
            ptrdiff_t source = from->offset + c, target = to->offset + c;                        \
            vfloat rows[from_side][to_side], in[from_side], out[to_side];                        \
            UNROLLED_FOR (int y = 0; y < from_side; y++) {                                       \
                UNROLLED_FOR (int x = 0; x < from_side; x++)                                     \
                    in[x] = vload(from->at[y * from_side + x] + source);                         \
                line(rows[y], in, 1);                                                            \
            }                                                                                    \
            UNROLLED_FOR (int x = 0; x < to_side; x++) {                                         \
                UNROLLED_FOR (int y = 0; y < from_side; y++)                                     \
                    in[y] = rows[y][x];                                                          \
                line(out, in, 1);                                                                \
                UNROLLED_FOR (int y = 0; y < to_side; y++)                                       \
                    vstore(to->at[y * to_side + x] + target, out[y]);                            \
            }                                                                                    \
        }                                                                                        \
    }

TILE_TRANSFORM(input_in, winograd_input, 6, 6)
TILE_TRANSFORM(weights_in, winograd_weights, 3, 6)
TILE_TRANSFORM(output_out, winograd_output, 6, 4)
TILE_TRANSFORM(output_in, output_adjoint, 4, 6)
TILE_TRANSFORM(weights_out, weights_adjoint, 6, 3)

const struct backprop_kernels
    PER_ISA(backprop_kernels) = { add,        relu,      relu_backward,    dropout,
                                  moments,    normalize, gradient_moments, normalize_backward,
                                  pool,       unpool,    input_in,         weights_in,
                                  output_out, output_in, weights_out };
