/* An option that takes many files, as in `--masks masks/a.png masks/b.png`. */
#pragma once

#include "cli/cli.h"
#include "stream/picture_files.h"

/* Starts as zeros. */
struct file_list {
    LIST(const char *) words;
    bool has_run; /* some words came with no option of their own */
};

/* For the option's CLI_CALL: takes its value and the words after it, up to the next option. */
void file_list_add(struct file_list *list, const char *value, char **argv);

/* Takes those words from the operands, which are left in `operands`, and opens any folders. If no
 * operand would be left, the words hold both: one folder, pipe or stream of frames and then the
 * operands, or else the two in equal numbers. Frees the list. */
struct picture_files file_list_finish(struct file_list *list, const struct cli *cli,
                                      struct file_list *operands);
