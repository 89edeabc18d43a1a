/* Which rows of a table belong to which frame, by the table's `image` column. */
#pragma once

#include "io/table_reader.h"
#include "stream/image_stream.h"

struct row_group {
    LIST(size_t) rows; /* counted from 0, in the table's order */
};

struct row_index;

/* `name` is the table's, for messages. */
struct row_index *row_index_new(const struct table_reader *table, const char *name);

/* Files the table's current row. */
void row_index_add(struct row_index *index, const struct table_reader *table);

/* The rows for the stream's current frame, or NULL. With no `image` column, that is all rows.
 * A pipe has no file names, so its frames take the table's names in order. A NULL stream
 * stands for one made-up frame. */
const struct row_group *row_index_find(struct row_index *index, const struct image_stream *stream);

/* After the last frame: complains if the table did not fit the frames, and frees the index. */
void row_index_finish(struct row_index *index);
