/* Private to the strip driver: how source.c ends the lifetimes that frame.c keeps. */
#pragma once

#include <stddef.h>

/* Frees the calling thread's scratch buffers that were made after the mark. */
size_t scratch_mark(void);
void scratch_release(size_t mark);
