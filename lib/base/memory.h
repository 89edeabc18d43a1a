/* Allocation that succeeds or ends the program. */
#pragma once

#include "base/common.h"

#include <stdlib.h>
#include <string.h>

#define ALLOCATOR __attribute__((returns_nonnull, warn_unused_result))

/* Bytes past the end of a buffer that vector code may read, so that loops need no tail. */
enum { BUFFER_SLACK = 256 };

/* Makes malloc keep freed blocks, so that frames and bands reuse warm pages. Call once. */
void memory_tune(void);

ALLOCATOR void *xmalloc(size_t bytes);
ALLOCATOR void *xcalloc(size_t count, size_t size);
ALLOCATOR void *xrealloc(void *block, size_t bytes);
ALLOCATOR char *xstrndup(const char *text, size_t length);
ALLOCATOR char *xprintf(const char *format, ...) PRINTF_LIKE(1);

/* Aligned for any vector and followed by BUFFER_SLACK. Not zeroed. */
ALLOCATOR void *buffer_alloc(size_t bytes);
void buffer_free(void *buffer);

/* A growing array: `LIST(int) list = { 0 }; *LIST_ADD(list) = 7; free(list.items);` */
#define LIST(type)       \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }
#define LIST_RESERVE(list, needed)                                                                 \
    ((needed) > (list).capacity ? (void)((list).items = list_grow((list).items, &(list).capacity,  \
                                                                  (needed), sizeof *(list).items)) \
                                : (void)0)
#define LIST_ADD(list) (LIST_RESERVE(list, (list).count + 1), &(list).items[(list).count++])
ALLOCATOR void *list_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

/* Buffers that are freed together. */
struct arena {
    LIST(void *) buffers;
};
ALLOCATOR void *arena_alloc(struct arena *arena, size_t bytes);
void arena_free(struct arena *arena);
