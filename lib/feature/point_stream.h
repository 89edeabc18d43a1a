/* A table of points, read alongside the frames that they belong to. */
#pragma once

#include "feature/feature_set.h"
#include "stream/image_stream.h"

struct point_stream {
    const char *path;
    struct feature_reader reader;
    struct feature_set next;
    bool has_next, is_lone;
};

struct point_stream point_stream_open(const char *path);

/* The points of the stream's current frame, without descriptors, for the caller to free. Rows go to
 * the frame or file that their `image` names, and else in order; the points of a lone image serve
 * every frame. Refuses a point outside the frame. */
struct feature_set point_stream_read(struct point_stream *points, const struct image_stream *stream,
                                     const struct image_info *frame);

/* Fails if `needs_all` and points are left that no frame took. */
void point_stream_close(struct point_stream *points, bool needs_all);
