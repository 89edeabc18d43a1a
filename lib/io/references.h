/* Finding the files that a mesh or scene names, as they were written on some other computer. */
#pragma once

/* The file that `reference` means when it is written in the file `from` (NULL for the current
 * folder), or NULL. Backslashes, quotes and letter case are forgiven; if the file is only found
 * by its last name, nearby, there is a warning. The caller frees the result. */
char *find_referenced_file(const char *from, const char *reference);

/* The same for a path from the current folder, with no search nearby. */
char *find_file(const char *path);

/* Turns a Windows path's backslashes in place, if it names a file only then. Returns `path`. */
char *mend_backslashes(char *path);
