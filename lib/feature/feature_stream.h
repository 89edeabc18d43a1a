/* Sets of features from one file, whether it holds pictures or a table of points. */
#pragma once

#include "feature/net_descriptor.h"
#include "feature/sift.h"
#include "stream/image_stream.h"

struct feature_stream {
    const char *path, *name; /* the name is for messages */
    bool is_table;
    struct image_stream pictures;
    struct feature_reader reader;
    long count; /* of sets read */
    const struct net_descriptor
        *network; /* if set once it is open, it describes pictures' points */

    struct feature_set set;
    char *image;          /* the set's entry in an `image` column, or NULL for its frame number */
    struct image picture; /* if it was asked for */
};

/* `stream` must stay where it is until it is closed. */
void feature_stream_open(struct feature_stream *stream, const char *path);

/* Replaces the set, or at the end returns false and leaves it. A table with no rows holds one empty
 * set. It ends the current frame. */
bool feature_stream_next(struct feature_stream *stream, const struct sift_settings *settings,
                         bool keep_picture);

void feature_stream_close(struct feature_stream *stream);
