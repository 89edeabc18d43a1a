/* The names of classes. They are the user's text, and never numbers. */
#pragma once

#include "base/memory.h"

enum { MAX_CLASSES = 1 << 16 };

/* Starts as zeros. */
struct label_set {
    LIST(char *) names;
    int *by_name; /* the classes in the order of their names */
};

/* The class of that name, which is added if it is new. */
int label_class(struct label_set *labels, const char *name);

/* Puts the names in order, 2 before 10, and renumbers `classes` to match. */
void labels_sort(struct label_set *labels, int *classes, size_t count);

void labels_free(struct label_set *labels);

/* Refuses what a table or a model file could not hold, blaming that place. */
void check_label(const char *label, const char *file, long line);

/* A file's lines, without the blanks about them. Blank lines may only end it. */
struct label_lines {
    LIST(char *) lines;
};
struct label_lines label_lines_read(const char *path);
void label_lines_free(struct label_lines *lines);
