/* Memory that lasts for a band or for a frame. */
#include "image/frame.h"

#include "base/progress.h"
#include "image/source.h"

struct deferred {
    void (*action)(void *context);
    void *context;
};

static _Thread_local struct arena scratch;
static _Thread_local struct frame_memory frame;

void *scratch_alloc(size_t bytes)
{
    return arena_alloc(&scratch, bytes);
}

void *scratch_zeros(size_t bytes)
{
    return memset(scratch_alloc(bytes), 0, bytes);
}

size_t scratch_mark(void)
{
    return scratch.buffers.count;
}

void scratch_release(size_t mark)
{
    while (scratch.buffers.count > mark)
        buffer_free(scratch.buffers.items[--scratch.buffers.count]);
}

void *frame_alloc(size_t bytes)
{
    return memset(arena_alloc(&frame.arena, bytes), 0, bytes);
}

struct image frame_image(const struct image_info *info)
{
    check_holdable(image_name(info), info);
    return (struct image){ *info,
                           arena_alloc(&frame.arena, row_bytes(info) * (size_t)info->height) };
}

void frame_defer(void (*action)(void *context), void *context)
{
    *LIST_ADD(frame.deferred) = (struct deferred){ action, context };
}

void frame_free(void)
{
    /* Last first, so that a stage goes before its inputs, and a decoder after its source. */
    while (frame.deferred.count) {
        struct deferred last = frame.deferred.items[--frame.deferred.count];
        last.action(last.context);
    }
    scratch_release(0);
    arena_free(&frame.arena);
    free(frame_hand_over().deferred.items);
}

void frame_end(void)
{
    frame_free();
    progress_next_frame();
}

struct frame_memory frame_hand_over(void)
{
    struct frame_memory memory = frame;
    frame = (struct frame_memory){ 0 };
    return memory;
}

void frame_take_over(struct frame_memory memory)
{
    frame = memory;
}
