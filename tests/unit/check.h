/* What the unit tests share. The first failed check ends the program. */
#pragma once

#include "base/fail.h"
#include "image/samples.h"
#include "image/source.h"

#include <math.h>
#include <stdio.h>

#define CHECK(condition, ...)                         \
    do {                                              \
        if (!(condition))                             \
            fail_at(__FILE__, __LINE__, __VA_ARGS__); \
    } while (0)

/* The same sequence from 0 to 1 on every run. */
static inline double next_random(void)
{
    static unsigned short state[3] = { 1, 2, 3 };
    return erand48(state);
}

static inline struct image random_image(int width, int height, int channels, int depth)
{
    struct image_info info = picture_info(width, height, channels, depth);
    info.alpha = false;
    struct image image = image_alloc(&info);
    for (size_t i = 0; i < row_samples(&info) * height; i++)
        store_levels(image.pixels + i * sample_bytes(info.type), &(float){ (float)next_random() },
                     1, &info);
    return image;
}

static inline double level_at(const struct image *image, int x, int y, int channel, enum edge edge)
{
    const struct image_info *info = &image->info;
    x = edge_index(edge, x, info->width);
    y = edge_index(edge, y, info->height);
    if (x < 0 || y < 0)
        return 0;
    return sample_at(image_row(image, y), x * info->channels + channel, info->type) /
           (double)info->maxval;
}

/* Runs a graph and ends the frame. */
static inline struct image finish(struct source *source)
{
    struct image image = source_to_image(source);
    frame_end();
    return image;
}
