#include "segment/pair_index.h"

#include "base/memory.h"
#include "base/random.h"

static struct pair_slot *slot_for(const struct pair_index *index, int32_t a, int32_t b)
{
    for (size_t at = scramble((uint32_t)a * 0x9E3779B9U + (uint32_t)b);; at++) {
        struct pair_slot *slot = &index->slots[at & (index->capacity - 1)];
        if (!slot->number_after || (slot->a == a && slot->b == b))
            return slot;
    }
}

static void enlarge(struct pair_index *index)
{
    struct pair_index old = *index;
    index->capacity = MAX(4 * old.capacity, 256);
    index->slots = xcalloc(index->capacity, sizeof *index->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].number_after)
            *slot_for(index, old.slots[i].a, old.slots[i].b) = old.slots[i];
    free(old.slots);
}

int32_t pair_number(struct pair_index *index, int32_t a, int32_t b)
{
    if (2 * (size_t)index->count >= index->capacity)
        enlarge(index);
    struct pair_slot *slot = slot_for(index, a, b);
    if (!slot->number_after)
        *slot = (struct pair_slot){ a, b, ++index->count };
    return slot->number_after - 1;
}

void pair_index_free(struct pair_index *index)
{
    free(index->slots);
    *index = (struct pair_index){ 0 };
}
