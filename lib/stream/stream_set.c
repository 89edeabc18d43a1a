#include "stream/stream_set.h"

#include "base/fail.h"
#include "base/path.h"

static const char *name_of(const struct stream_set *set, int index)
{
    return input_name(set->members[index].stream.paths[0]);
}

struct stream_set stream_set_begin(const char *const *paths, int count)
{
    struct stream_set set = { .count = count,
                              .members = xcalloc(count, sizeof *set.members),
                              .frames = xcalloc(count, sizeof(struct source *)),
                              .frame = -1 };
    for (int i = 0; i < count; i++)
        set.members[i].stream = stream_begin(&paths[i], 1);
    return set;
}

static void copy_through(const struct source *self, struct span rows)
{
    for (int y = rows.begin; y < rows.end; y++)
        self->row[y] =
            memcpy(image_row(self->state, y), self->input->row[y], row_bytes(&self->info));
}

static void finish_copy(void *source)
{
    source_drain(source, NULL, NULL);
}

/* A pipe cannot be read again, so its first frame is copied as it passes. */
static struct source *remember(struct stream_member *member, struct source *frame)
{
    member->still = image_alloc(&frame->info);
    struct source *copy = source_new(&(struct stage){ .info = frame->info,
                                                      .input = frame,
                                                      .run = copy_through,
                                                      .state = &member->still,
                                                      .borrows = true });
    source_keep(copy);
    frame_defer(finish_copy, copy);
    return copy;
}

static struct source *next_of(struct stream_set *set, int index)
{
    struct stream_member *member = &set->members[index];
    struct source *frame = member->repeats ? NULL : stream_next(&member->stream);
    if (frame && set->frame == 0 && set->count > 1 &&
        (member->stream.in->size < 0 || !member->stream.in->path))
        return remember(member, frame);
    if (set->frame == 1 && frame)
        image_free(&member->still);
    member->repeats |= set->frame == 1 && !frame;
    return frame;
}

static struct source *repeat(struct stream_member *member)
{
    if (member->still.pixels)
        return source_of_image(&member->still);
    member->stream = stream_begin(member->stream.paths, 1);
    return remember(member, stream_next(&member->stream));
}

static void free_set(struct stream_set *set)
{
    for (int i = 0; i < set->count; i++) {
        image_free(&set->members[i].still);
        stream_close(&set->members[i].stream);
    }
    free(set->members);
    free(set->frames);
}

bool stream_set_next(struct stream_set *set)
{
    int going = -1, ended = -1;
    set->frame++;
    for (int i = 0; i < set->count; i++) {
        set->frames[i] = next_of(set, i);
        going = set->frames[i] ? i : going;
        ended = !set->frames[i] && !set->members[i].repeats ? i : ended;
    }
    if (going < 0) {
        free_set(set);
        return false;
    }
    if (ended >= 0)
        fail("%s ends after %ld frames but %s has more", name_of(set, ended), set->frame,
             name_of(set, going));
    for (int i = 0; i < set->count; i++)
        if (set->members[i].repeats)
            set->frames[i] = repeat(&set->members[i]);
    return true;
}

void stream_set_check_sizes(const struct stream_set *set)
{
    const struct image_info *first = &set->frames[0]->info;
    for (int i = 1; i < set->count; i++) {
        const struct image_info *other = &set->frames[i]->info;
        if (other->width != first->width || other->height != first->height)
            fail("sizes differ: %s is %dx%d and %s is %dx%d", name_of(set, 0), first->width,
                 first->height, name_of(set, i), other->width, other->height);
    }
}

const char *stream_set_still_name(struct stream_set *set, int index)
{
    return set->members[index].repeats ? NULL : stream_still_name(&set->members[index].stream);
}
