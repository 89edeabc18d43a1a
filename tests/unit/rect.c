/* Overlap in closed form, and suppression against its definition. */
#include "geometry/rect.h"

#include "check.h"

enum { BOXES = 400 };

static void check_suppression(double overlap)
{
    struct scored_rect all[BOXES], kept[BOXES];
    for (int i = 0; i < BOXES; i++) {
        struct rect rect = { floor(60 * next_random()) - 20, floor(60 * next_random()) - 20,
                             floor(30 * next_random()), floor(30 * next_random()) };
        all[i] = kept[i] =
            (struct scored_rect){ rect, floorf(50 * (float)next_random()), i % 2, i };
    }
    size_t count = suppress_overlaps(kept, BOXES, overlap, BOXES), next = 0;
    sort_by_score(all, BOXES);
    for (int i = 0; i < BOXES; i++) {
        CHECK(!i || all[i - 1].score > all[i].score ||
                  (all[i - 1].score == all[i].score && all[i - 1].id < all[i].id),
              "box %d is out of order", i);
        bool hidden = false;
        for (size_t k = 0; k < next; k++)
            hidden |=
                kept[k].label == all[i].label && rect_overlap(kept[k].rect, all[i].rect) > overlap;
        bool is_kept = next < count && kept[next].id == all[i].id;
        CHECK(is_kept != hidden, "box %d at overlap %g", i, overlap);
        next += is_kept;
    }
    CHECK(suppress_overlaps(all, BOXES, overlap, 3) == 3 && all[2].id == kept[2].id, "the first 3");
}

int main(void)
{
    struct rect square = { 0, 0, 4, 4 };
    CHECK(rect_overlap(square, (struct rect){ 2, 0, 6, 4 }) == 0.25, "a quarter");
    CHECK(rect_overlap(square, (struct rect){ 4, 0, 4, 4 }) == 0, "neighbours share no pixel");
    CHECK(rect_area(rect_clipped((struct rect){ -2, 3, 5, 5 }, 10, 4)) == 3, "clipping");
    for (int quarters = 0; quarters <= 4; quarters++)
        check_suppression(quarters / 4.0);
    return 0;
}
