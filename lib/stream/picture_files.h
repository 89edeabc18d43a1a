/* Operands that may be folders of pictures. */
#pragma once

#include "base/memory.h"

struct picture_files {
    LIST(const char *) paths;
    LIST(const char *) folders; /* for each path, the name of the folder that it is sorted into */
    LIST(char *) texts;
    const char *first_unreadable;
    int unreadable;
};

/* A folder gives the pictures below it in the order of their names, and no other files.
 *
 * A file that is named is sorted into the folder that holds it, and what lies in a named folder
 * into that one. But a folder that is named alone, or has no pictures of its own, sorts them into
 * its subfolders; `sorted_only` then leaves out, with a warning, any that lie beside those. */
struct picture_files picture_files_list(const char *const *operands, int count, bool sorted_only);

/* After the work, so that a failure stays one line: warns of unreadable files, and frees all. */
void picture_files_finish(struct picture_files *files);
