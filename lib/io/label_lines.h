/* Text files with a label on each line. */
#pragma once

#include "base/memory.h"

/* Refuses what a table or a model file could not hold, blaming that place. */
void check_label(const char *label, const char *file, long line);

/* A file's lines, without the blanks about them. Blank lines may only end it. */
struct label_lines {
    LIST(char *) lines;
};
struct label_lines label_lines_read(const char *path);
void label_lines_free(struct label_lines *lines);
