#include "geometry/rect_columns.h"

#include "base/memory.h"

struct rect rect_clipped(struct rect rect, int width, int height)
{
    double left = CLAMP(rect.x, 0, width), top = CLAMP(rect.y, 0, height);
    return (struct rect){ left, top, CLAMP(rect.x + rect.width, left, width) - left,
                          CLAMP(rect.y + rect.height, top, height) - top };
}

struct place {
    float score;
    size_t index;
};

static int compare_places(const void *first, const void *second)
{
    const struct place *a = first, *b = second;
    if (a->score != b->score)
        return a->score < b->score ? 1 : -1;
    return (a->index > b->index) - (a->index < b->index);
}

void sort_by_score(struct scored_rect *boxes, size_t count)
{
    if (count < 2)
        return;
    struct place *places = xmalloc(count * sizeof *places);
    struct scored_rect *copy = memcpy(xmalloc(count * sizeof *copy), boxes, count * sizeof *copy);
    for (size_t i = 0; i < count; i++)
        places[i] = (struct place){ boxes[i].score, i };
    qsort(places, count, sizeof *places, compare_places);
    for (size_t i = 0; i < count; i++)
        boxes[i] = copy[places[i].index];
    free(places);
    free(copy);
}

size_t suppress_overlaps(struct scored_rect *boxes, size_t count, double overlap, size_t most)
{
    sort_by_score(boxes, count);
    size_t room = MIN(count, most) + MAX_LANES;
    float *cells = xcalloc(6 * room, sizeof *cells);
    struct rect_columns kept = {
        cells, cells + room, cells + 2 * room, cells + 3 * room, cells + 4 * room, cells + 5 * room,
        0
    };
    any_overlaps_fn *any_overlaps = ISA_PICK(any_overlaps);
    for (size_t i = 0; i < count && kept.count < most; i++) {
        if (any_overlaps(&kept, &boxes[i], (float)overlap))
            continue;
        struct rect rect = boxes[i].rect;
        kept.left[kept.count] = (float)rect.x;
        kept.top[kept.count] = (float)rect.y;
        kept.right[kept.count] = (float)(rect.x + rect.width);
        kept.bottom[kept.count] = (float)(rect.y + rect.height);
        kept.area[kept.count] = (float)rect_area(rect);
        kept.label[kept.count] = (float)boxes[i].label;
        boxes[kept.count++] = boxes[i];
    }
    free(cells);
    return kept.count;
}
