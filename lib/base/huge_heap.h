/* Page faults can take a third of a short run that fills many buffers of about a megabyte. */
#pragma once

#include "base/memory.h"

/* Call before making many buffers of this size. The allocator asks for huge pages for a large
 * block and keeps it when it is freed, so they are then cut from that. */
static inline void expect_buffers(size_t bytes_each)
{
    if (bytes_each > 200000)
        free(xmalloc(30 << 20));
}
