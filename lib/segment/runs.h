/* A mask or label map as runs of equal pixels. Work on runs costs what the outlines do, not what
 * the area does. Everything here lasts until the frame ends. */
#pragma once

#include "image/source.h"

enum { MAX_LABEL = 1 << 24 }; /* floats hold every label up to here */

struct run {
    int32_t begin, end, label;
};

/* Background, which is label 0, has no runs. Row y has items[start[y] .. start[y + 1]). */
struct runs {
    int width, height;
    size_t count;
    struct run *items;
    size_t *start;
};

/* The label of the pixel at that address. */
typedef int32_t pixel_label_fn(const void *context, const uint8_t *pixel);

/* With a NULL function, the samples of a one-channel image are the labels. */
struct runs runs_of(struct source *map, pixel_label_fn *label_of, const void *context);

/* Gives each run the label at its index, dropping those that get 0 and joining equal neighbours. */
struct runs runs_relabelled(const struct runs *runs, const int32_t *labels);

/* Every label becomes 1. */
struct runs runs_as_mask(const struct runs *runs);

/* The same with runs of label 0 in the gaps, so that they cover the image. */
struct runs runs_with_background(const struct runs *runs);

/* The gaps alone, as runs of label 1. */
struct runs runs_inverted(const struct runs *runs);

int32_t runs_largest_label(const struct runs *runs);

/* The run that holds a pixel, or NULL. The pixel may lie outside the image. */
const struct run *run_at(const struct runs *runs, int x, int y);

/* As an image of KIND_MASK, or of KIND_LABELS at the least depth that holds them. */
struct source *runs_image(const struct runs *runs, enum image_kind kind);
struct image_info labels_info(int width, int height, int64_t largest);
struct image_info mask_info(int width, int height);

/* As frame_alloc, but not zeroed, so that the threads that fill it also fault it in. */
ALLOCATOR void *frame_buffer(size_t bytes);

ALWAYS_INLINE void put_label(void *row, int x, int32_t label, enum sample_type type)
{
    if (type == SAMPLE_U8)
        ((uint8_t *)row)[x] = (uint8_t)label;
    else if (type == SAMPLE_U16)
        ((uint16_t *)row)[x] = (uint16_t)label;
    else
        ((float *)row)[x] = (float)label;
}
