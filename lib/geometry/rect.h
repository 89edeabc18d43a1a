/* Upright boxes in a picture: how they overlap, and which of a crowd to keep. */
#pragma once

#include "base/common.h"

/* (x, y) is the first pixel and the sizes count pixels, so the box ends before x + width. */
struct rect {
    double x, y, width, height;
};

static inline double rect_area(struct rect rect)
{
    return rect.width * rect.height;
}

static inline double rect_shared_area(struct rect a, struct rect b)
{
    double width = MIN(a.x + a.width, b.x + b.width) - MAX(a.x, b.x);
    double height = MIN(a.y + a.height, b.y + b.height) - MAX(a.y, b.y);
    return width > 0 && height > 0 ? width * height : 0;
}

/* Intersection over union, from 0 to 1. */
static inline double rect_overlap(struct rect a, struct rect b)
{
    double shared = rect_shared_area(a, b);
    return shared > 0 ? shared / (rect_area(a) + rect_area(b) - shared) : 0;
}

/* The part within a picture of this size, which may have no area. */
struct rect rect_clipped(struct rect rect, int width, int height);

struct scored_rect {
    struct rect rect;
    float score;
    int label, id; /* `id` is the caller's own */
};

/* Highest score first; equal ones keep their order. */
void sort_by_score(struct scored_rect *boxes, size_t count);

/* Non-maximum suppression: sorts, then drops each box that overlaps a better one of its label by
 * more than `overlap`. Returns how many are left, at the front; it stops once there are `most`. */
size_t suppress_overlaps(struct scored_rect *boxes, size_t count, double overlap, size_t most);
