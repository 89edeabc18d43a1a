/* From a seed and two of its neighbours, each free place is foretold by those that are filled. A
 * saddle is taken there if an edge between dark and light leads to it. */
#include "feature/lattice.h"

#include <math.h>

enum { SIDE = 2 * MAX_BOARD_SIDE + 8, NEAREST = 10, MOST_SEEDS = 400 };
#define MISS_ALLOWED 0.3F /* of a square */

struct growth {
    const struct gray_plane *plane;
    const saddle_list *saddles;
    int *seed_of; /* by saddle: the last seed whose grid took it, from 1 */
    int seed;
    const struct saddle *cells[SIDE][SIDE];
    int left, top, right, bottom; /* of the filled cells, inclusive */
};

static float distance(const struct saddle *a, const struct saddle *b)
{
    return sqrtf((a->x - b->x) * (a->x - b->x) + (a->y - b->y) * (a->y - b->y));
}

/* Along a longer step, or a diagonal one, the sides would not stay dark and light. They must also
 * swap beyond both ends, which they do not at the board's rim. */
static bool is_edge(const struct gray_plane *plane, const struct saddle *a, const struct saddle *b)
{
    static const float places[] = { 0.5F, 0.24F, 0.76F, 0.37F, 0.63F, -0.2F, 1.2F };
    float length = distance(a, b), aside = fmaxf(0.12F, 1.5F / length), first = 0;
    float dx = b->x - a->x, dy = b->y - a->y, contrast = fmaxf(a->contrast, b->contrast);
    for (int k = 0; k < COUNT(places) && length > 3; k++) {
        float t = places[k], x = a->x + t * dx, y = a->y + t * dy;
        float step = plane_level(plane, x - aside * dy, y + aside * dx) -
                     plane_level(plane, x + aside * dy, y - aside * dx);
        first = k ? first : step;
        if (!(((first > 0) == (t > 0 && t < 1) ? step : -step) > 0.3F * contrast))
            return false;
    }
    return length > 3 && fminf(a->contrast, b->contrast) > 0.2F * contrast;
}

static void take(struct growth *growth, int column, int row, const struct saddle *saddle)
{
    growth->cells[row][column] = saddle;
    growth->seed_of[saddle - growth->saddles->items] = growth->seed;
    growth->left = MIN(growth->left, column);
    growth->right = MAX(growth->right, column);
    growth->top = MIN(growth->top, row);
    growth->bottom = MAX(growth->bottom, row);
}

static const struct saddle *nearest_beyond(const saddle_list *saddles, const struct saddle *place,
                                           float least)
{
    const struct saddle *nearest = NULL;
    float best = INFINITY;
    for (const struct saddle *s = saddles->items; s < saddles->items + saddles->count; s++) {
        float square =
            (s->x - place->x) * (s->x - place->x) + (s->y - place->y) * (s->y - place->y);
        if (square < best && square > least) {
            best = square;
            nearest = s;
        }
    }
    return nearest;
}

static bool plant(struct growth *growth, const struct saddle *seed)
{
    const struct saddle *first = NULL;
    float square = 9;
    for (int k = 0; k < NEAREST; k++) {
        const struct saddle *next = nearest_beyond(growth->saddles, seed, square);
        if (!next)
            break;
        square =
            (next->x - seed->x) * (next->x - seed->x) + (next->y - seed->y) * (next->y - seed->y);
        if (!is_edge(growth->plane, seed, next))
            continue;
        first = first ? first : next;
        float cross =
            (first->x - seed->x) * (next->y - seed->y) - (first->y - seed->y) * (next->x - seed->x);
        if (fabsf(cross) < 0.35F * distance(seed, first) * distance(seed, next))
            continue;
        memset((void *)growth->cells, 0, sizeof growth->cells);
        growth->left = growth->right = growth->top = growth->bottom = SIDE / 2;
        take(growth, SIDE / 2, SIDE / 2, seed);
        take(growth, SIDE / 2 + 1, SIDE / 2, first);
        take(growth, SIDE / 2, SIDE / 2 + 1, next);
        return true;
    }
    return false;
}

static const int steps[4][2] = { { 1, 0 }, { 0, 1 }, { -1, 0 }, { 0, -1 } };

/* The fourth corner of a square; else the next in a line, whose steps grow as they have. Returns
 * the size of a square there, or 0. */
static float foretell(struct saddle *place, const struct growth *growth, int column, int row)
{
    float size = 0;
    for (int k = 0; k < 4; k++) {
        int dx = steps[k][0], dy = steps[k][1];
        const struct saddle *a = growth->cells[row + dy][column + dx],
                            *b = growth->cells[row + dx][column - dy];
        const struct saddle *between = growth->cells[row + dy + dx][column + dx - dy];
        const struct saddle *second = growth->cells[row + 2 * dy][column + 2 * dx];
        const struct saddle *third = growth->cells[row + 3 * dy][column + 3 * dx];
        if (a && b && between) {
            *place = (struct saddle){ a->x + b->x - between->x, a->y + b->y - between->y, 0 };
            return fminf(distance(a, between), distance(b, between));
        }
        if (a && second) {
            size = distance(a, second);
            float ratio = third ? size / distance(second, third) : 1;
            *place = (struct saddle){ a->x + ratio * (a->x - second->x),
                                      a->y + ratio * (a->y - second->y), 0 };
        }
    }
    return size;
}

static bool try_cell(struct growth *growth, int column, int row)
{
    struct saddle place = { 0 };
    float size = growth->cells[row][column] ? 0 : foretell(&place, growth, column, row);
    const struct saddle *found = size > 0 ? nearest_beyond(growth->saddles, &place, -1) : NULL;
    if (!found || distance(found, &place) > MISS_ALLOWED * size ||
        growth->seed_of[found - growth->saddles->items] == growth->seed)
        return false;
    for (int k = 0; k < 4; k++) {
        const struct saddle *other = growth->cells[row + steps[k][1]][column + steps[k][0]];
        if (other && !is_edge(growth->plane, found, other))
            return false;
    }
    take(growth, column, row, found);
    return true;
}

static void grow(struct growth *growth)
{
    for (bool grew = true; grew;) {
        grew = false;
        for (int row = MAX(growth->top - 1, 3); row <= MIN(growth->bottom + 1, SIDE - 4); row++)
            for (int column = MAX(growth->left - 1, 3); column <= MIN(growth->right + 1, SIDE - 4);
                 column++)
                grew |= try_cell(growth, column, row);
    }
}

/* The largest rectangle with no gap, since a stray saddle may cling to a board's rim. */
static struct lattice whole_part(const struct growth *growth)
{
    struct lattice best = { 0 };
    int best_left = 0, best_top = 0, runs[SIDE] = { 0 };
    for (int row = growth->top; row <= growth->bottom; row++)
        for (int column = growth->left; column <= growth->right; column++) {
            int rows = runs[column] = growth->cells[row][column] ? runs[column] + 1 : 0;
            for (int left = column; (rows = MIN(rows, runs[left])) > 1; left--)
                if (left < column && (column - left + 1) * rows > best.columns * best.rows) {
                    best = (struct lattice){ column - left + 1, rows, NULL };
                    best_left = left;
                    best_top = row - rows + 1;
                }
        }
    best.corners = xcalloc((size_t)best.columns * best.rows, sizeof *best.corners);
    for (int i = 0; i < best.columns * best.rows; i++) {
        const struct saddle *saddle =
            growth->cells[best_top + i / best.columns][best_left + i % best.columns];
        best.corners[i][0] = saddle->x;
        best.corners[i][1] = saddle->y;
    }
    return best;
}

/* Any grid that fits ranks above all that do not. */
static double merit(const struct lattice *lattice, int columns, int rows)
{
    int count = lattice->columns * lattice->rows;
    if (!lattice_fits(lattice, columns, rows))
        return -1.0 / (count + 1);
    return hypot(lattice->corners[count - 1][0] - lattice->corners[0][0],
                 lattice->corners[count - 1][1] - lattice->corners[0][1]);
}

struct lattice find_lattice(const struct gray_plane *plane, const saddle_list *saddles, int columns,
                            int rows)
{
    struct growth *growth = xmalloc(sizeof *growth);
    struct lattice best = { 0 };
    growth->plane = plane;
    growth->saddles = saddles;
    growth->seed_of = xcalloc(saddles->count, sizeof(int));
    growth->seed = 0;
    float faintest = 0; /* worth trying, once a board is found */
    for (size_t i = 0; i < saddles->count && growth->seed < MOST_SEEDS; i++) {
        if (growth->seed_of[i] || saddles->items[i].contrast < faintest)
            continue;
        growth->seed++;
        if (!plant(growth, &saddles->items[i]))
            continue;
        grow(growth);
        struct lattice found = whole_part(growth);
        bool better = merit(&found, columns, rows) > merit(&best, columns, rows);
        free(better ? best.corners : found.corners);
        best = better ? found : best;
        if (better && lattice_fits(&best, columns, rows))
            faintest = 0.25F * saddles->items[i].contrast;
    }
    free(growth->seed_of);
    free(growth);
    return best;
}
