/* Private to lib/net: each layer's arithmetic. Outputs are allocated by the caller. */
#pragma once

#include "base/isa.h"
#include "net/tensor.h"

/* What follows a layer's sums: out = relu(sum * scale + bias + residual). Any may be absent. */
struct finishing {
    const float *scale, *bias, *residual;
    bool relu;
};

struct convolution {
    struct window window;
    struct matrix_view weights; /* a column for each output */
    const float *prepared;      /* by prepare_convolution, or NULL */
    struct finishing finishing;
};

/* Whether Winograd's method is used. It depends on one picture's shape alone. */
bool suits_winograd(const struct convolution *convolution, const struct tensor *out);

/* The weights in the form that one method reads. Free them with buffer_free. */
float *prepare_convolution(const struct convolution *convolution, bool winograd);

void convolve_tensor(const struct convolution *convolution, const struct tensor *in,
                     const struct tensor *out);

/* The same with weights and a bias for each place. */
void connect_locally(const struct convolution *convolution, const struct tensor *in,
                     const struct tensor *out);

/* Winograd's F(4x4, 3x3) gives each 4x4 tile of outputs from 36 products in place of 144. Each of
 * the 36 is a plane: a matrix with a row for each tile, or for each channel in the weights'. */
enum { WINOGRAD_PLANES = 36, WINOGRAD_CHANNELS = 2048 /* at most */ };

struct planes_of_tiles {
    float *values;
    size_t step; /* between planes */
};

/* A dilated convolution is plain ones on interleaved grids, each with its own tiles. */
static inline int winograd_tiles(int side, int dilation)
{
    return divide_up(side, 4 * dilation) * dilation;
}

struct tile_range {
    const struct convolution *convolution;
    const struct tensor *in, *out;
    int first, count;
};

struct net_kernels {
    /* One panel of `channels` channels, from what the matrix kernels' `pack` makes. */
    void (*transform_weights)(struct planes_of_tiles to, const float *packed, int channels);
    void (*transform_input)(struct planes_of_tiles to, const struct tile_range *tiles);
    /* The rows of `from` hold `count` outputs, from number `first`. */
    void (*transform_output)(struct planes_of_tiles from, const struct tile_range *tiles, int first,
                             int count);
    /* One row of the output, counted over all pictures. */
    void (*pool_row)(const struct tensor *in, const struct tensor *out, const struct window *window,
                     bool average, int row);
    void (*finish_pixels)(float *out, const float *in, size_t pixels, int channels,
                          const struct finishing *finishing);
    void (*softmax_pixels)(float *out, const float *in, size_t pixels, int channels);
};

ISA_DECLARE(const struct net_kernels, net_kernels);
