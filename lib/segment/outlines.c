#include "segment/outlines.h"

#include "image/samples.h"

ALWAYS_INLINE void mark_row(uint8_t *restrict out, const void *row, const void *below, int width,
                            enum sample_type type)
{
    for (int x = 0; x < width - 1; x++)
        out[x] = -((int)(sample_at(row, x, type) != sample_at(row, x + 1, type)) |
                   (sample_at(row, x, type) != sample_at(below, x, type)));
    out[width - 1] = -(sample_at(row, width - 1, type) != sample_at(below, width - 1, type));
}

static void mark_band(const struct source *self, struct span rows)
{
    const struct source *labels = self->input;
    for (int y = rows.begin; y < rows.end; y++)
        FOR_SAMPLE_TYPE(labels->info.type, mark_row, self->row[y], labels->row[y],
                        source_edge_row(labels, y + 1, EDGE_CLAMP), self->info.width);
}

struct source *boundary_mask(struct source *labels)
{
    return source_new(&(struct stage){ .info = mask_info(labels->info.width, labels->info.height),
                                       .input = labels,
                                       .run = mark_band,
                                       .margin = 1 });
}

/* Each is a left turn from the one before. */
enum { DOWN, RIGHT, UP, LEFT };
static const struct corner STEP[] = { { 0, 1 }, { 1, 0 }, { 0, -1 }, { -1, 0 } };
static const struct corner PIXEL_ON_LEFT[] = { { 0, 0 }, { 0, -1 }, { -1, -1 }, { -1, 0 } };

static const struct run *run_on_left(const struct runs *runs, struct corner at, int way)
{
    return run_at(runs, at.x + PIXEL_ON_LEFT[way].x, at.y + PIXEL_ON_LEFT[way].y);
}

/* The way on from a corner that keeps the label on the left. */
static int next_way(const struct runs *runs, struct corner at, int way, int32_t label,
                    bool diagonal)
{
    int right_turn = (way + 3) % 4;
    const struct run *left = run_on_left(runs, at, way), *right = run_on_left(runs, at, right_turn);
    bool holds_left = left && left->label == label, holds_right = right && right->label == label;
    if (holds_right && (holds_left || diagonal))
        return right_turn;
    return holds_left ? way : (way + 1) % 4;
}

/* Every outline goes down the left end of some run. */
void trace_outlines(const struct runs *runs, bool diagonal, outline_fn *visit, void *context)
{
    bool *traced = frame_alloc(runs->count);
    LIST(struct corner) corners = { 0 };
    for (int y = 0; y < runs->height; y++)
        for (size_t i = runs->start[y]; i < runs->start[y + 1]; i++) {
            if (traced[i])
                continue;
            struct corner at = { runs->items[i].begin, y };
            corners.count = 0;
            for (int way = DOWN, next;; way = next) {
                if (way == DOWN) {
                    bool *done = &traced[run_on_left(runs, at, DOWN) - runs->items];
                    if (*done)
                        break;
                    *done = true;
                }
                at = (struct corner){ at.x + STEP[way].x, at.y + STEP[way].y };
                next = next_way(runs, at, way, runs->items[i].label, diagonal);
                if (next != way)
                    *LIST_ADD(corners) = at;
            }
            visit(context, runs->items[i].label, corners.items, corners.count);
        }
    free(corners.items);
}
