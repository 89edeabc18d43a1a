/* Transforms of the plane in files: JSON objects whose "matrix" holds the rows of a map from the
 * first image to the second, or one matrix as plain text. Either may be 3x3 or 2x3. */
#pragma once

#include "io/json.h"

struct transform_reader {
    struct json_stream json;
    bool is_json;
    long count;
};

struct transform_reader transform_open(const char *path);

/* False at the end, which closes the file. An empty file or a singular matrix is refused. */
bool transform_next(struct transform_reader *reader, double matrix[3][3]);

/* One line. `object` holds any further keys, and is released; it may be NULL. */
void transform_write(struct output *out, const double matrix[3][3], json_t *object);
