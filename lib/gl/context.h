/* One headless OpenGL 4.5 context, through EGL. */
#pragma once

#include "io/table_writer.h"

#include <epoxy/gl.h>

/* `device` is a row of the list, or -1 for the first that works: GPUs come before Mesa's software.
 * The context is left current on this thread. */
void gl_open(int device);
void gl_close(void);

extern const char *const gl_device_columns[];
void gl_list_devices(struct table_writer *table);

/* For several threads: after gl_release, each brackets its calls with gl_acquire and gl_release. */
void gl_acquire(void);
void gl_release(void);

/* Releases the context and fails if OpenGL has reported an error while `doing` something. */
void gl_check(const char *doing);

/* The longest side of a texture or picture. */
int gl_largest_side(void);

bool gl_is_software(void);
