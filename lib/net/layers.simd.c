#include "net/layers.h"

#include "base/simd_math.h"
#include "net/winograd.h"

enum { PANEL = 2 * LANES };

static void transform_weights(struct planes_of_tiles to, const float *packed, int channels)
{
    for (int at = 0; at < channels * PANEL; at += LANES) {
        const float *taps = packed + at / PANEL * 9 * PANEL + at % PANEL;
        vfloat v[6][6];
        UNROLLED_FOR (int x = 0; x < 3; x++) {
            UNROLLED_FOR (int y = 0; y < 3; y++)
                v[y][x] = vload(taps + (3 * y + x) * PANEL);
            winograd_weights(&v[0][x], &v[0][x], 6);
        }
        float *out = to.values + at;
        UNROLLED_FOR (int y = 0; y < 6; y++) {
            winograd_weights(v[y], v[y], 1);
            UNROLLED_FOR (int x = 0; x < 6; x++, out += to.step)
                vstore(out, v[y][x]);
        }
    }
}

struct corner {
    int picture, y, x;
};

static struct corner tile_corner(const struct tile_range *tiles, int index)
{
    int dilation = tiles->convolution->window.dilation;
    int across = winograd_tiles(tiles->out->width, dilation);
    int down = winograd_tiles(tiles->out->height, dilation);
    int x = index % across, y = index / across % down;
    return (struct corner){ index / across / down, y / dilation * 4 * dilation + y % dilation,
                            x / dilation * 4 * dilation + x % dilation };
}

static ptrdiff_t pixel_offset(const struct tensor *tensor, int picture, int y, int x)
{
    bool inside = y >= 0 && y < tensor->height && x >= 0 && x < tensor->width;
    return inside
               ? (((ptrdiff_t)picture * tensor->height + y) * tensor->width + x) * tensor->channels
               : -1;
}

static void transform_tile(float *to, size_t step, const float *pixels[6][6], int channels)
{
    for (int channel = 0; channel < channels; channel += LANES) {
        vfloat rows[6][6], v[6];
        for (int x = 0; x < 6; x++) {
            UNROLLED_FOR (int y = 0; y < 6; y++)
                v[y] = vload(pixels[y][x] + channel);
            winograd_input(v, v, 1);
            UNROLLED_FOR (int y = 0; y < 6; y++)
                rows[y][x] = v[y];
        }
        float *out = to + channel;
        for (int y = 0; y < 6; y++) {
            winograd_input(v, rows[y], 1);
            UNROLLED_FOR (int x = 0; x < 6; x++, out += step)
                vstore(out, v[x]);
        }
    }
}

static void transform_input(struct planes_of_tiles to, const struct tile_range *tiles)
{
    static float zeros[WINOGRAD_CHANNELS];
    const struct tensor *in = tiles->in;
    const struct window *window = &tiles->convolution->window;
    for (int i = 0; i < tiles->count; i++) {
        struct corner corner = tile_corner(tiles, tiles->first + i);
        const float *pixels[6][6];
        for (int y = 0; y < 6; y++)
            for (int x = 0; x < 6; x++) {
                ptrdiff_t at =
                    pixel_offset(in, corner.picture, corner.y - window->pad + y * window->dilation,
                                 corner.x - window->pad + x * window->dilation);
                pixels[y][x] = at < 0 ? zeros : in->values + at;
            }
        transform_tile(to.values + (size_t)i * in->channels, to.step, pixels, in->channels);
    }
}

/* One vector of a tile's channels. */
static void finish_tile(float *out, const float *sums, size_t step, ptrdiff_t pixels[4][4],
                        struct finishing finishing, int channel)
{
    vfloat scale = finishing.scale ? vload(finishing.scale + channel) : vsplat(1);
    vfloat bias = finishing.bias ? vload(finishing.bias + channel) : vsplat(0);
    vfloat least = vsplat(finishing.relu ? 0 : -INFINITY), columns[4][6], v[6];
    for (int y = 0; y < 6; y++) {
        UNROLLED_FOR (int x = 0; x < 6; x++, sums += step)
            v[x] = vload(sums);
        winograd_output(v, v, 1);
        UNROLLED_FOR (int x = 0; x < 4; x++)
            columns[x][y] = v[x];
    }
    for (int x = 0; x < 4; x++) {
        winograd_output(v, columns[x], 1);
        UNROLLED_FOR (int y = 0; y < 4; y++) {
            if (pixels[y][x] < 0)
                continue;
            vfloat value = v[y] * scale + bias;
            if (finishing.residual)
                value += vload(finishing.residual + pixels[y][x] + channel);
            vstore(out + pixels[y][x] + channel, vmax(least, value));
        }
    }
}

static void transform_output(struct planes_of_tiles from, const struct tile_range *tiles, int first,
                             int count)
{
    int dilation = tiles->convolution->window.dilation;
    for (int i = 0; i < tiles->count; i++) {
        struct corner corner = tile_corner(tiles, tiles->first + i);
        ptrdiff_t pixels[4][4];
        for (int y = 0; y < 4; y++)
            for (int x = 0; x < 4; x++)
                pixels[y][x] = pixel_offset(tiles->out, corner.picture, corner.y + y * dilation,
                                            corner.x + x * dilation);
        for (int k = 0; k < count; k += LANES)
            finish_tile(tiles->out->values, from.values + (size_t)i * count + k, from.step, pixels,
                        tiles->convolution->finishing, first + k);
    }
}

static void pool_pixel(float *restrict out, const float *restrict in, int channels, bool average)
{
    if (average)
        for (int i = 0; i < channels; i++)
            out[i] += in[i];
    else
        for (int i = 0; i < channels; i++)
            out[i] = MAX(in[i], out[i]);
}

static void pool_row(const struct tensor *in, const struct tensor *out, const struct window *window,
                     bool average, int row)
{
    int channels = in->channels, picture = row / out->height;
    int top = row % out->height * window->stride - window->pad;
    float *to = out->values + (size_t)row * out->width * channels;
    for (int x = 0; x < out->width; x++, to += channels) {
        int count = 0, left = x * window->stride - window->pad;
        for (int down = 0; down < window->height; down++)
            for (int across = 0; across < window->width; across++) {
                ptrdiff_t at = pixel_offset(in, picture, top + down * window->dilation,
                                            left + across * window->dilation);
                if (at >= 0 && count++)
                    pool_pixel(to, in->values + at, channels, average);
                else if (at >= 0)
                    memcpy(to, in->values + at, (size_t)channels * sizeof(float));
            }
        if (!count) /* a dilated window can step over a small map */
            memset(to, 0, (size_t)channels * sizeof(float));
        for (int i = 0; average && count && i < channels; i++)
            to[i] *= 1 / (float)count;
    }
}

static void finish_pixels(float *out, const float *in, size_t pixels, int channels,
                          const struct finishing *finishing)
{
    const float *scale = finishing->scale, *bias = finishing->bias, *residual = finishing->residual;
    float least = finishing->relu ? 0 : -INFINITY;
    for (size_t at = 0; at < pixels * channels; at += (size_t)channels)
        for (int i = 0; i < channels; i++) {
            float value = scale ? in[at + i] * scale[i] + bias[i] : in[at + i];
            value = residual ? value + residual[at + i] : value;
            out[at + i] = MAX(least, value);
        }
}

static void softmax_pixels(float *out, const float *in, size_t pixels, int channels)
{
    for (size_t pixel = 0; pixel < pixels; pixel++, in += channels, out += channels) {
        float largest = in[0], sum = 0;
        for (int i = 1; i < channels; i++)
            largest = MAX(in[i], largest);
        for (int i = 0; i < channels; i += LANES) {
            vfloat power = vexp(vload(in + i) - largest);
            for (int k = 0; k < MIN(LANES, channels - i); k++)
                sum += out[i + k] = power[k];
        }
        for (int i = 0; i < channels; i++)
            out[i] /= sum;
    }
}

const struct net_kernels PER_ISA(net_kernels) = { transform_weights, transform_input,
                                                  transform_output,  pool_row,
                                                  finish_pixels,     softmax_pixels };
