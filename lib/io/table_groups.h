/* A table's rows in runs that have the same `image`; without that column, all rows are one run. */
#pragma once

#include "io/table_reader.h"

struct table_groups {
    struct table_reader *table;
    int image_column;
    bool has_row; /* the table stands on a row that is still to be used */
    char *image;  /* of the current run, or NULL without such a column */
};

/* Reads only the header, so that a missing column is reported on its line. Find the other
 * columns, then call table_groups_start. */
struct table_groups table_groups_open(const char *path);
struct table_groups table_groups_of(struct table_reader *table); /* takes it over */
void table_groups_start(struct table_groups *groups);

/* Begins a run at the current row. False at the end of the table. */
bool table_group_begin(struct table_groups *groups);

/* Moves to the next row. False if that ends the run. */
bool table_group_next(struct table_groups *groups);

void table_groups_close(struct table_groups *groups);
