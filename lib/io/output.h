/* Writing that loses nothing: a regular file appears, or is replaced, only when committed. */
#pragma once

#include "base/common.h"

#include <stdio.h>
#include <sys/uio.h>

struct output {
    FILE *file;
    const char *name; /* for messages */
    bool is_terminal;
    bool is_seekable;
    bool takes_pages; /* a pipe, which can hold pages without copying them */
    char *target;     /* the regular file to replace; NULL for a pipe or device */
    char *temporary;  /* the unfinished file's name, if it has one */
    struct output *next_unfinished;
};

/* NULL or "-" is standard output. Refuses the place of another output that is open. */
struct output *output_open(const char *path);
_Noreturn void output_refuse_shared(const char *name);

void output_write(struct output *out, const void *bytes, size_t count);

/* Writes the runs in one call where that pays, and spoils their list. Only if they lie `in_file`,
 * that is in a mapped file, is a pipe lent their pages: any other memory would be reused. */
void output_write_runs(struct output *out, struct iovec *runs, int count, bool in_file);

void output_printf(struct output *out, const char *format, ...) PRINTF_LIKE(2);
void output_flush(struct output *out);

/* For seekable outputs: the present offset, and a move to another. */
int64_t output_position(struct output *out);
void output_seek(struct output *out, int64_t offset);

/* Flushes, puts the file in place and frees `out`. */
void output_commit(struct output *out);
