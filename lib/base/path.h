/* The parts of a file's path. */
#pragma once

#include "base/common.h"

/* How messages name an input: "-" is standard input. */
const char *input_name(const char *path);

/* What follows the last slash. The second also stops at a backslash, for paths found in files. */
const char *last_name(const char *path);
const char *foreign_last_name(const char *path);

/* With its final slash, or empty. `path` may be NULL. The caller frees the result. */
char *folder_of(const char *path);

/* What follows the last dot of the last name, or "" if there is none. `path` may be NULL. */
const char *path_suffix(const char *path);

/* That dot, or else the end of the path. */
const char *stem_end(const char *path);

/* Whether both exist and are one file or folder. */
bool same_file(const char *a, const char *b);

/* The first %d or %0Nd in a path and its length, or NULL. No other text there is special. */
const char *find_counter(const char *path, size_t *length);
