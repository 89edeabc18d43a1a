/* What flows between a network's layers, and the windows that slide over it. */
#pragma once

#include "net/matrix.h"

/* values[picture][y][x][channel], with no gaps. */
struct tensor {
    int count, height, width, channels;
    float *values;
};

/* Floats in one picture. */
static inline size_t tensor_picture_size(const struct tensor *tensor)
{
    return (size_t)tensor->height * (size_t)tensor->width * (size_t)tensor->channels;
}

/* Not zeroed; aligned, and followed by BUFFER_SLACK. Fails past MAX_HELD_SAMPLES. */
struct tensor tensor_alloc(int count, int height, int width, int channels);
void tensor_free(struct tensor *tensor);

/* Some of the pictures, not copied. */
static inline struct tensor tensor_slice(const struct tensor *tensor, int first, int count)
{
    return (struct tensor){ count, tensor->height, tensor->width, tensor->channels,
                            tensor->values + (size_t)first * tensor_picture_size(tensor) };
}

/* Scores to probabilities in each row, in place if need be. BUFFER_SLACK must follow `in`. */
void softmax_rows(float *out, const float *in, size_t rows, int length);

/* Output x covers inputs x * stride - pad + i * dilation, for i below the width. */
struct window {
    int height, width, stride, pad, dilation;
};

/* How many outputs a side of the input gives; 0 if the window does not fit. */
static inline int window_outputs(const struct window *window, int taps, int side)
{
    int room = side + 2 * window->pad - (taps - 1) * window->dilation - 1;
    return room < 0 ? 0 : room / window->stride + 1;
}

/* A row for each place of the window, by picture, y and x. Columns go by channel, then y, then x,
 * as stored weights do; or with `channels_last` by y, x and channel. Padding is zeros. So
 *
 *   output          = patches x weights transposed
 *   weight gradient = (patches transposed x output gradient) transposed
 *
 * The view may point into the tensor. */
struct patches {
    struct matrix_view view;
    int height, width; /* of the output */
    float *padded;
    int *offsets;
};

struct patches patches_of(const struct tensor *in, struct window window, bool channels_last);
void patches_free(struct patches *patches);
