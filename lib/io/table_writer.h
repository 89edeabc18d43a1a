/* Tables out: TSV under one header line, or JSON with one object a line. */
#pragma once

#include "io/output.h"

enum table_format { TABLE_TSV, TABLE_JSON };

struct table_writer {
    struct output *out;
    enum table_format format;
    const char *const *columns; /* ends with NULL */
    int next_column;
};

/* Writes the header. Cells then follow in order, and a row ends with its last column. */
struct table_writer table_begin(struct output *out, enum table_format format,
                                const char *const *columns);

void table_put_text(struct table_writer *table, const char *text);
void table_put_integer(struct table_writer *table, int64_t value);

/* With this many significant digits. NaN and infinity are nan and inf, or null in JSON. */
void table_put_real(struct table_writer *table, double value, int digits);

/* With this many decimals, from 1 to 6, as suits a position: as printf writes it, several times
 * faster, but zero has no sign. From 1e12 it is table_put_real. */
void table_put_fixed(struct table_writer *table, double value, int decimals);

/* The `image` column: a file name, or the frame number if the name is NULL. */
void table_put_image(struct table_writer *table, const char *name, long frame);
