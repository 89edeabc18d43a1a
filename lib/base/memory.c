#include "base/memory.h"

#include "base/fail.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ALIGNMENT = 64, HUGE_PAGE = 2 << 20 };

void memory_tune(void)
{
#ifdef __GLIBC__
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 256 << 20);
    mallopt(M_ARENA_MAX, 1); /* each further arena reserves 64 MB of address space */
#endif
}

static void *checked(void *block, size_t bytes)
{
    if (!block)
        fail("out of memory: %.0f MB more are needed", (double)bytes / 1e6);
    if (bytes >= 2 * (size_t)HUGE_PAGE) {
        /* Advice on whole pages, so that the mapping is not split and realloc can still move it. */
        size_t into_page = (uintptr_t)block % (size_t)getpagesize();
        madvise((char *)block - into_page, malloc_usable_size(block) + into_page, MADV_HUGEPAGE);
    }
    return block;
}

/* Page faults can take a third of a short run that fills many buffers of about a megabyte. As
 * such buffers add up, a block of huge pages is freed to the heap, and they are cut from that. */
static void prepare_heap(size_t bytes)
{
    enum { LEAST = 200000, INTERVAL = 8 << 20, BLOCK = 30 << 20 };
    static size_t seen = INTERVAL - 1; /* so that the first one counts */
    if (bytes < LEAST || bytes >= 2 * (size_t)HUGE_PAGE)
        return;
    size_t before = __atomic_fetch_add(&seen, bytes, __ATOMIC_RELAXED);
    void *block = (before + bytes) / INTERVAL != before / INTERVAL ? malloc(BLOCK) : NULL;
    if (block)
        free(checked(block, BLOCK));
}

void *xmalloc(size_t bytes)
{
    prepare_heap(bytes);
    return checked(malloc(MAX(bytes, 1)), bytes);
}

void *xcalloc(size_t count, size_t size)
{
    prepare_heap(count * size);
    return checked(calloc(MAX(count, 1), MAX(size, 1)), count * size);
}

void *xrealloc(void *block, size_t bytes)
{
    return checked(realloc(block, MAX(bytes, 1)), bytes);
}

char *xstrndup(const char *text, size_t length)
{
    return checked(strndup(text, length), 0);
}

char *xprintf(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text, 0);
}

/* Aligned by hand: glibc's aligned_alloc does not reuse its own freed blocks before 2.38. */
void *buffer_alloc(size_t bytes)
{
    uint8_t *block = xmalloc(bytes + ALIGNMENT + BUFFER_SLACK);
    size_t skipped = ALIGNMENT - (uintptr_t)block % ALIGNMENT;
    block[skipped - 1] = (uint8_t)skipped;
    return block + skipped;
}

void buffer_free(void *buffer)
{
    uint8_t *bytes = buffer;
    if (bytes)
        free(bytes - bytes[-1]);
}

void *list_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    *capacity = MAX(needed, *capacity * 2 + 16);
    return xrealloc(items, *capacity * item_size);
}

void *arena_alloc(struct arena *arena, size_t bytes)
{
    void *buffer = buffer_alloc(bytes);
    *LIST_ADD(arena->buffers) = buffer;
    return buffer;
}

void arena_free(struct arena *arena)
{
    while (arena->buffers.count)
        buffer_free(arena->buffers.items[--arena->buffers.count]);
    free(arena->buffers.items);
    *arena = (struct arena){ 0 };
}
