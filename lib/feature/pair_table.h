/* Tables of matched points: x1 y1 x2 y2, and perhaps image. */
#pragma once

#include "base/memory.h"
#include "feature/fit.h"
#include "io/table_reader.h"

struct pair_reader {
    struct table_reader *table;
    int image_column, columns[4];
    bool has_row;
    char *image; /* of the pairs last read, or NULL without such a column */
    LIST(struct point_pair) pairs;
};

struct pair_reader pair_reader_open(const char *path);

/* Reads the next run of rows with the same `image`, less those with an unknown coordinate.
 * False at the end. */
bool pair_reader_next(struct pair_reader *reader);

void pair_reader_close(struct pair_reader *reader);
