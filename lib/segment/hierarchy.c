/* Reading a hierarchy. merge.c builds it. */
#include "segment/hierarchy.h"

#include "segment/sets.h"

int32_t *hierarchy_cut(const struct hierarchy *hierarchy, int32_t merges)
{
    int32_t leaves = hierarchy->leaves.count, *sets = sets_new(leaves + merges);
    for (int32_t i = 0; i < merges; i++)
        sets[leaves + i] = sets_join(sets, hierarchy->merges[i].a, hierarchy->merges[i].b);
    sets_number(sets, leaves, 1);
    return sets;
}

int32_t merges_up_to(const struct hierarchy *hierarchy, double strength)
{
    int32_t count = 0;
    while (count < hierarchy->leaves.count - 1 && hierarchy->merges[count].strength <= strength)
        count++;
    return count;
}

/* Leaves in a shallow tree: the smaller side of each merge hangs from the larger. */
struct joinings {
    struct hierarchy hierarchy;
    int32_t *parents, *times; /* the merge that gave each its parent */
    float scale;
};

static float joining_strength(const struct joinings *joinings, int32_t a, int32_t b)
{
    int32_t time = -1;
    while (a != b) {
        int32_t *earlier = joinings->times[a] < joinings->times[b] ? &a : &b;
        time = joinings->times[*earlier];
        *earlier = joinings->parents[*earlier];
    }
    return time < 0 ? 0 : joinings->scale * joinings->hierarchy.merges[time].strength;
}

static void boundary_band(const struct source *self, struct span rows)
{
    const struct joinings *joinings = self->state;
    int width = self->info.width;
    for (int y = rows.begin; y < rows.end; y++) {
        const int32_t *own = joinings->hierarchy.leaves.at + (size_t)y * width;
        const int32_t *below = y + 1 < self->info.height ? own + width : own;
        for (int x = 0; x < width; x++) {
            float right = joining_strength(joinings, own[x], own[MIN(x + 1, width - 1)]);
            float down = joining_strength(joinings, own[x], below[x]);
            ((float *)self->row[y])[x] = MAX(right, down);
        }
    }
}

struct source *hierarchy_boundaries(const struct hierarchy *hierarchy, float scale)
{
    int32_t leaves = hierarchy->leaves.count, *roots = sets_new(2 * (size_t)leaves);
    int32_t *sizes = frame_buffer(leaves * sizeof *sizes);
    struct joinings joinings = { *hierarchy, sets_new(leaves),
                                 frame_buffer(leaves * sizeof(int32_t)), scale };
    for (int32_t i = 0; i < leaves; i++) {
        sizes[i] = 1;
        joinings.times[i] = INT32_MAX;
    }
    for (int32_t i = 0; i < leaves - 1; i++) {
        int32_t a = roots[hierarchy->merges[i].a], b = roots[hierarchy->merges[i].b];
        int32_t larger = sizes[a] >= sizes[b] ? a : b, smaller = a + b - larger;
        joinings.parents[smaller] = roots[leaves + i] = larger;
        joinings.times[smaller] = i;
        sizes[larger] += sizes[smaller];
    }
    struct image_info info =
        picture_info(hierarchy->leaves.width, hierarchy->leaves.height, 1, DEPTH_FLOAT);
    info.kind = KIND_DATA;
    return source_new(
        &(struct stage){ .info = info, .run = boundary_band, .state = FRAME_COPY(joinings) });
}
