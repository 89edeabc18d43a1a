/* The frames of a list of files, in order, each recognised by its content. */
#pragma once

#include "image/source.h"
#include "io/input.h"

struct image_stream {
    const char *const *paths;
    int path_count, next_path;
    struct input *in;
    long frame; /* the current one, counted from 0 over all files */
    long frames_in_file;
};

/* No paths means standard input. The list must outlast the stream. */
struct image_stream stream_begin(const char *const *paths, int count);

/* The next frame, or NULL at the end. Call frame_end() between frames. */
struct source *stream_next(struct image_stream *stream);

/* For a stream that is left before its end. */
void stream_close(struct image_stream *stream);

/* The current frame's file name if it is a regular file's only image, else NULL.
 * Ask once the frame has been read through. */
const char *stream_still_name(struct image_stream *stream);

/* A file's first image, held whole. It ends the current frame, so call it before building one. */
struct image image_load(const char *path);

/* Whether a regular file starts as one of the formats that are read. */
bool is_readable_image(const char *path);
