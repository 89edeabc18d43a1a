/* For loops that are the first to read a mapped file. */
#pragma once

#include "base/common.h"

/* Its pages lie scattered in memory, and the processor's own prefetch stops at the end of each. */
ALWAYS_INLINE void prefetch_next_page(const void *at)
{
    __builtin_prefetch((const void *)((uintptr_t)at + 4096)); /* NOLINT(*-int-to-ptr) */
}
