/* A stream's frames, several at a time, so that threads can share them. Files are decoded side by
 * side. A batch never waits for a pipe, and the frames before a bad one are still delivered. */
#pragma once

#include "image/source.h"

struct batch_picture {
    struct image image; /* set `pixels` to NULL to keep it */
    int width, height;  /* before it was reduced */
    const char *name;   /* as stream_still_name gives it */
    long frame;
    int path; /* its file's place in the list */
};

struct batch_plan {
    const char *const *paths; /* none is standard input */
    int path_count;
    int side; /* for picture_reduce; 0 keeps every size */
    int most; /* in a batch; large pictures come fewer at a time */
    void (*take)(void *context, struct batch_picture *pictures, int count);
    void *context;
};

void read_picture_batches(const struct batch_plan *plan);
