/* Naming the formats that arrive by mistake. */
#pragma once

#include "base/common.h"

/* If the bytes start a known format, fails with its name and a remedy. `wanted` is what the
 * caller reads, such as "an image". Call it after the caller's own formats are ruled out. */
void refuse_foreign(const char *name, const void *bytes, size_t count, const char *wanted);
