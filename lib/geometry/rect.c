#include "geometry/rect.h"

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
    size_t kept = 0;
    for (size_t i = 0; i < count && kept < most; i++) {
        size_t k = 0;
        while (k < kept && (boxes[k].label != boxes[i].label ||
                            rect_overlap(boxes[k].rect, boxes[i].rect) <= overlap))
            k++;
        if (k == kept)
            boxes[kept++] = boxes[i];
    }
    return kept;
}
