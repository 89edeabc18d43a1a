/* Tables of matched points: x1 y1 x2 y2, and perhaps image. */
#pragma once

#include "base/memory.h"
#include "feature/fit.h"
#include "io/table_groups.h"

struct pair_reader {
    struct table_groups rows;
    int columns[4];
    LIST(struct point_pair) pairs;
};

struct pair_reader pair_reader_open(const char *path);

/* Reads the next run of rows with the same `image`, less those with an unknown coordinate.
 * False at the end. */
bool pair_reader_next(struct pair_reader *reader);

void pair_reader_close(struct pair_reader *reader);
