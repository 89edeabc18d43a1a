/* Names are bytes. These tell whether they are UTF-8, and make them fit for a terminal. */
#pragma once

#include "base/common.h"

/* Returns the length of the character at `text`, or 0 if it is malformed. */
int utf8_decode(const char *text, uint32_t *code);

bool is_utf8(const char *text);

/* Puts ? for each byte that is not UTF-8, and for each character that a terminal would obey:
 * controls, line ends, and overrides of the direction of writing. Returns `text`. */
char *mask_controls(char *text);
