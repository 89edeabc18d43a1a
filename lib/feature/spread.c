#include "feature/spread.h"

#include <math.h>

/* Position breaks ties, so the order never depends on how the candidates were gathered. */
static bool is_stronger(const struct keypoint *a, const struct keypoint *b)
{
    if (a->response != b->response)
        return a->response > b->response;
    return a->y != b->y ? a->y < b->y : a->x < b->x;
}

static int strongest_first(const void *a, const void *b)
{
    return is_stronger(b, a) - is_stronger(a, b);
}

static void sift_down(struct keypoints heap, size_t at)
{
    struct keypoint moving = heap.items[at];
    for (size_t child; (child = 2 * at + 1) < heap.count; at = child) {
        child += child + 1 < heap.count && is_stronger(&heap.items[child + 1], &heap.items[child]);
        if (!is_stronger(&heap.items[child], &moving))
            break;
        heap.items[at] = heap.items[child];
    }
    heap.items[at] = moving;
}

/* The chosen points, chained by cells at least as wide as any distance asked about. */
struct grid {
    struct keypoints points;
    float per_cell;
    int columns, rows;
    uint32_t *first, *next; /* index + 1, or 0 */
};

static int cell_of(float coordinate, const struct grid *grid, int cells)
{
    return CLAMP((int)(coordinate * grid->per_cell), 0, cells - 1);
}

static bool are_of_a_size(const struct keypoint *a, const struct keypoint *b)
{
    return MAX(a->scale, b->scale) <= 1.2F * MIN(a->scale, b->scale);
}

static bool is_crowded(const struct grid *grid, const struct keypoint *point, double distance)
{
    int column = cell_of(point->x, grid, grid->columns), row = cell_of(point->y, grid, grid->rows);
    for (int j = MAX(row - 1, 0); j <= MIN(row + 1, grid->rows - 1); j++) {
        for (int i = MAX(column - 1, 0); i <= MIN(column + 1, grid->columns - 1); i++) {
            for (uint32_t at = grid->first[(size_t)j * grid->columns + i]; at;
                 at = grid->next[at - 1]) {
                const struct keypoint *other = &grid->points.items[at - 1];
                double dx = other->x - point->x, dy = other->y - point->y;
                if (dx * dx + dy * dy < distance * distance && are_of_a_size(point, other))
                    return true;
            }
        }
    }
    return false;
}

static void take(struct grid *grid, struct keypoint point)
{
    uint32_t *first = &grid->first[(size_t)cell_of(point.y, grid, grid->rows) * grid->columns +
                                   cell_of(point.x, grid, grid->columns)];
    grid->next[grid->points.count] = *first;
    grid->points.items[grid->points.count++] = point;
    *first = (uint32_t)grid->points.count;
}

static bool take_if_clear(struct grid *grid, struct keypoint point, double distance,
                          const struct spread_rule *rule)
{
    if (is_crowded(grid, &point, distance))
        return false;
    if (rule->refine) {
        rule->refine(rule->context, &point);
        if (is_crowded(grid, &point, distance))
            return false;
    }
    take(grid, point);
    return true;
}

struct keypoints choose_spread_points(struct keypoints candidates, const struct spread_rule *rule)
{
    size_t old = rule->taken.count, offered = old + candidates.count;
    size_t most = CLAMP((size_t)rule->max_count, old, offered);
    double pitch = sqrt((double)rule->width * rule->height / (double)MAX(most, 1));
    double spacing = fmax(rule->min_distance, offered > most ? rule->spread * pitch : 0);
    double cell = fmax(spacing, pitch / 2);
    struct grid grid = { .points = { frame_alloc(most * sizeof(struct keypoint)), 0 },
                         .per_cell = (float)(1 / cell),
                         .columns = (int)(rule->width / cell) + 1,
                         .rows = (int)(rule->height / cell) + 1,
                         .next = frame_alloc(most * sizeof(uint32_t)) };
    grid.first = frame_alloc((size_t)grid.columns * grid.rows * sizeof(uint32_t));
    for (size_t i = 0; i < old; i++)
        take(&grid, rule->taken.items[i]);

    /* Points that are passed over collect behind the shrinking heap, the strongest last. */
    struct keypoints heap = candidates;
    size_t passed = candidates.count;
    for (size_t i = heap.count / 2; i-- > 0;)
        sift_down(heap, i);
    while (heap.count && grid.points.count < most) {
        struct keypoint strongest = heap.items[0];
        heap.items[0] = heap.items[--heap.count];
        sift_down(heap, 0);
        if (!take_if_clear(&grid, strongest, spacing, rule))
            candidates.items[--passed] = strongest;
    }
    size_t in_order = grid.points.count;
    for (size_t i = candidates.count; i-- > passed && grid.points.count < most;)
        take_if_clear(&grid, candidates.items[i], rule->min_distance, rule);
    struct keypoints chosen = { grid.points.items + old, grid.points.count - old };
    if (grid.points.count > in_order)
        qsort(chosen.items, chosen.count, sizeof(struct keypoint), strongest_first);
    return chosen;
}
