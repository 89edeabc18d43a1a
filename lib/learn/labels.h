/* The names of classes. They are the user's text, and never numbers. */
#pragma once

#include "io/label_lines.h"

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
