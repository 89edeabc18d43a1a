#include "net/tensor.h"

#include "base/fail.h"
#include "base/memory.h"
#include "net/layers.h"

static void check_holdable_floats(double count, int height, int width, int channels)
{
    if (count * height * width * channels >= (double)MAX_HELD_SAMPLES)
        fail("a layer of %dx%d with %d channels is past the limit of 2^31 values; use a smaller "
             "picture or batch",
             width, height, channels);
}

struct tensor tensor_alloc(int count, int height, int width, int channels)
{
    check_holdable_floats(count, height, width, channels);
    struct tensor tensor = { count, height, width, channels, NULL };
    tensor.values = buffer_alloc((size_t)count * tensor_picture_size(&tensor) * sizeof(float));
    return tensor;
}

void tensor_free(struct tensor *tensor)
{
    buffer_free(tensor->values);
    tensor->values = NULL;
}

void softmax_rows(float *out, const float *in, size_t rows, int length)
{
    ISA_PICK(net_kernels)->softmax_pixels(out, in, rows, length);
}

/* `out` may have more channels, which are never read. */
static void copy_padded(const struct tensor *out, const struct tensor *in, int pad)
{
    size_t row = (size_t)out->width * out->channels, side = (size_t)pad * out->channels;
    size_t pixel = (size_t)in->channels * sizeof(float);
    const float *from = in->values;
    float *to = out->values;
    for (int picture = 0; picture < in->count; picture++)
        for (int y = -pad; y < in->height + pad; y++, to += row) {
            if (y < 0 || y >= in->height) {
                memset(to, 0, row * sizeof(float));
                continue;
            }
            memset(to, 0, side * sizeof(float));
            memset(to + row - side, 0, side * sizeof(float));
            if (out->channels == in->channels)
                memcpy(to + side, from, in->width * pixel);
            else
                for (size_t x = 0; x < (size_t)in->width; x++)
                    memcpy(to + side + x * out->channels, from + x * in->channels, pixel);
            from += (size_t)in->width * in->channels;
        }
}

static void list_terms(int *terms, const struct tensor *grid, int channels, struct window window,
                       bool channels_last)
{
    int taps = window.height * window.width;
    for (int tap = 0; tap < taps; tap++) {
        int pixel = (tap / window.width * grid->width + tap % window.width) * window.dilation;
        for (int channel = 0; channel < channels; channel++)
            terms[channels_last ? tap * channels + channel : channel * taps + tap] =
                pixel * grid->channels + channel;
    }
}

struct patches patches_of(const struct tensor *in, struct window window, bool channels_last)
{
    struct patches patches = { .height = window_outputs(&window, window.height, in->height),
                               .width = window_outputs(&window, window.width, in->width) };
    struct tensor grid = *in;
    if (window.pad) {
        /* Pixels a large power of two apart would fight for one place in the cache. */
        grid = tensor_alloc(in->count, in->height + 2 * window.pad, in->width + 2 * window.pad,
                            in->channels + (in->channels % 128 ? 0 : 16));
        copy_padded(&grid, in, window.pad);
        patches.padded = grid.values;
    }
    int rows = in->count * patches.height * patches.width;
    int columns = rows ? in->channels * window.height * window.width : 0;
    int *next = patches.offsets = xmalloc(((size_t)rows + columns) * sizeof(int));
    for (int picture = 0; picture < in->count; picture++)
        for (int y = 0; y < patches.height; y++)
            for (int x = 0; x < patches.width; x++)
                *next++ =
                    ((picture * grid.height + y * window.stride) * grid.width + x * window.stride) *
                    grid.channels;
    if (columns)
        list_terms(next, &grid, in->channels, window, channels_last);
    patches.view =
        (struct matrix_view){ grid.values, { rows, 0, patches.offsets }, { columns, 0, next } };
    return patches;
}

void patches_free(struct patches *patches)
{
    buffer_free(patches->padded);
    free(patches->offsets);
    *patches = (struct patches){ 0 };
}
