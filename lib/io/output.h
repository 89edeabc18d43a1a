/* Writing that loses nothing: a regular file appears, or is replaced, only when committed. */
#pragma once

#include "base/common.h"

#include <stdio.h>

struct output {
    FILE *file;
    const char *name; /* for messages */
    bool is_terminal;
    bool is_seekable;
    char *target;    /* the regular file to replace; NULL for a pipe or device */
    char *temporary; /* the unfinished file's name, if it has one */
    struct output *next_unfinished;
};

/* NULL or "-" is standard output. */
struct output *output_open(const char *path);

void output_write(struct output *out, const void *bytes, size_t count);
void output_printf(struct output *out, const char *format, ...) PRINTF_LIKE(2);
void output_flush(struct output *out);

/* For seekable outputs: the present offset, and a move to another. */
int64_t output_position(struct output *out);
void output_seek(struct output *out, int64_t offset);

/* Flushes, puts the file in place and frees `out`. */
void output_commit(struct output *out);
