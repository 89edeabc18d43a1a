/* Any picture as a classifier's input, the same in training and in use. */
#pragma once

#include "image/source.h"

struct net;

struct input_shape {
    int width, height, channels; /* 1 or 3 channels, or as many as data has */
};

static inline size_t shape_samples(struct input_shape shape)
{
    return (size_t)shape.width * (size_t)shape.height * (size_t)shape.channels;
}

/* The frame, or a smaller version of it that is still good for an input of `side` pixels a side. */
struct source *picture_reduce(struct source *frame, int side);

/* The whole picture stretched to the shape, as interleaved levels. Grey and colour become each
 * other, and what is transparent or unknown is mid grey. Any thread may call it. */
void picture_levels(float *levels, const struct image *picture, struct input_shape shape);

/* Whether the input is anything but its levels as they are. */
bool states_mean_or_std(const struct net *net);
