/* Tables in, a row at a time and by column name: TSV, CSV, space-separated text or JSON. */
#pragma once

#include "base/common.h"

struct table_reader;

/* Reads the header. "-" is standard input. */
struct table_reader *table_open(const char *path);
void table_close(struct table_reader *table);

/* From an input that is past input_expect_text, which the table takes over. */
struct input;
struct table_reader *table_of_input(struct input *in);

/* The column of this name, in any letter case. table_find gives -1 where table_require fails. */
int table_find(const struct table_reader *table, const char *name);
int table_require(const struct table_reader *table, const char *name);

/* The names of all columns, ending with NULL. */
const char *const *table_columns(const struct table_reader *table);

/* Moves to the next row; false at the end. */
bool table_next(struct table_reader *table);

/* Cells of the current row. An empty cell, nan, NA or null is the number NaN. */
const char *table_text(const struct table_reader *table, int column);
double table_real(const struct table_reader *table, int column);

/* Fails, naming the file and the current row's line. */
_Noreturn void table_fail(const struct table_reader *table, const char *format, ...) PRINTF_LIKE(2);
