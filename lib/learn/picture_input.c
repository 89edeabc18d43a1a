#include "learn/picture_input.h"

#include "base/fail.h"
#include "color/convert.h"
#include "filter/resize.h"
#include "image/samples.h"
#include "net/net.h"

#include <math.h>

#define HIDDEN_LEVEL 0.5F

/* Masks and bitmaps are blended as any picture is. */
static struct source *scaled(struct source *frame, int width, int height, enum filter filter)
{
    frame->info.kind = KIND_DATA;
    if (frame->info.type != SAMPLE_FLOAT && frame->info.maxval < UINT8_MAX)
        frame = convert_depth(frame, UINT8_MAX);
    return resize(frame, width, height, filter, true);
}

struct source *picture_reduce(struct source *frame, int side)
{
    enum { SMALL_SIDE = 128 };
    const struct image_info *info = &frame->info;
    int enough = side <= SMALL_SIDE ? 2 * side : MAX(side + side / 7, 2 * SMALL_SIDE);
    double scale = (double)enough / MIN(info->width, info->height);
    if (scale > 0.6)
        return frame;
    return scaled(frame, (int)lround(info->width * scale), (int)lround(info->height * scale),
                  FILTER_AREA);
}

static void fit_channels(float *out, const float *in, const struct image_info *info, int channels)
{
    int colors = color_channels(info);
    for (int x = 0; x < info->width; x++, in += info->channels, out += channels) {
        float alpha = info->alpha ? in[colors] : 1;
        for (int c = 0; c < channels; c++) {
            float level = colors == channels ? in[c]
                          : colors == 1      ? in[0]
                                        : LUMA_RED * in[0] + LUMA_GREEN * in[1] + LUMA_BLUE * in[2];
            level = level * alpha + HIDDEN_LEVEL * (1 - alpha);
            out[c] = isnan(level) ? HIDDEN_LEVEL : level;
        }
    }
}

static void load_picture(float *levels, const struct image *picture, int channels)
{
    const struct image_info *info = &picture->info;
    if (info->channels == channels && !info->alpha && info->type != SAMPLE_FLOAT) {
        load_levels(levels, picture->pixels, row_samples(info) * info->height, info);
        return;
    }
    float *row = buffer_alloc(row_samples(info) * sizeof *row);
    for (int y = 0; y < info->height; y++) {
        load_levels(row, image_row(picture, y), row_samples(info), info);
        fit_channels(levels + (size_t)y * info->width * channels, row, info, channels);
    }
    buffer_free(row);
}

void picture_levels(float *levels, const struct image *picture, struct input_shape shape)
{
    const struct image_info *info = &picture->info;
    int colors = color_channels(info);
    if (colors != shape.channels && colors * shape.channels != 3)
        fail_at(image_name(info), 0, "this has %d channels, and the model takes %d", colors,
                shape.channels);
    if (info->width == shape.width && info->height == shape.height) {
        load_picture(levels, picture, shape.channels);
        return;
    }
    struct frame_memory outer = frame_hand_over();
    struct image fitted = source_to_image(
        scaled(source_of_image(picture), shape.width, shape.height, FILTER_BILINEAR));
    frame_free();
    frame_take_over(outer);
    load_picture(levels, &fitted, shape.channels);
    image_free(&fitted);
}

bool states_mean_or_std(const struct net *net)
{
    for (int c = 0; c < net->layers[0].channels; c++)
        if (net->mean[c] != 0 || net->std[c] != 1)
            return true;
    return false;
}
