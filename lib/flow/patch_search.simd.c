#include "flow/patch_search.h"

#include "base/random.h"
#include "base/simd_words.h"

enum { DIRECTIONS = CELL_BYTES, PATCH_ROW_BYTES = PATCH_CELLS * CELL_BYTES };
enum { EXTRA = (PATCH_CELLS - 1) * CELL_SIDE, MAX_ZOOM = 2 };

/* For three rows about `at`, how much of their gradient points each of eight ways. */
ALWAYS_INLINE void sum_column(float *sums, size_t stride, const float *at, ptrdiff_t down,
                              float gain)
{
    vfloat sum[DIRECTIONS] = { 0 };
    UNROLLED_FOR (int j = -1; j <= 1; j++) {
        const float *row = at + j * down;
        vfloat x = (vload(row + 1) - vload(row - 1)) * gain;
        vfloat y = (vload(row + down) - vload(row - down)) * gain;
        vfloat along[] = { x, (x + y) * (float)M_SQRT1_2, y, (y - x) * (float)M_SQRT1_2 };
        UNROLLED_FOR (int k = 0; k < COUNT(along); k++) {
            sum[2 * k] += vmax(along[k], vsplat(0));
            sum[2 * k + 1] += vmax(-along[k], vsplat(0));
        }
    }
    UNROLLED_FOR (int k = 0; k < DIRECTIONS; k++)
        vstore(sums + k * stride, sum[k]);
}

ALWAYS_INLINE void pack_cells(vint halves[2], const float *sums, size_t stride)
{
    static const float FAINT = 0.08F; /* fainter cells are not raised to full contrast */
    vfloat cell[DIRECTIONS], squares = vsplat(FAINT * FAINT);
    UNROLLED_FOR (int k = 0; k < DIRECTIONS; k++) {
        const float *at = sums + k * stride;
        cell[k] = vload(at) + vload(at + 1) + vload(at + 2);
        squares += cell[k] * cell[k];
    }
    vfloat scale = 127 / vsqrt(squares);
    halves[0] = halves[1] = (vint){ 0 };
    UNROLLED_FOR (int k = 0; k < DIRECTIONS; k++)
        halves[k / 4] |= vtruncate(vclamp(cell[k] * scale, 0, 127)) << 8 * (k % 4);
}

static void describe(const struct cell_plane *cells, struct span rows)
{
    const struct padded_plane *picture = cells->picture;
    int width = picture->width + EXTRA;
    size_t stride = round_up(width + 2, LANES) + LANES;
    float *sums = xcalloc(DIRECTIONS * stride, sizeof(float));
    for (int y = rows.begin; y < rows.end + (rows.end == picture->height ? EXTRA : 0); y++) {
        const float *row = plane_row(picture, y - PATCH_REACH) - PATCH_REACH - 1;
        for (int x = 0; x < width + 2; x += LANES)
            sum_column(sums + x, stride, row + x, picture->stride, cells->gain);
        for (int x = 0; x < width; x += LANES) {
            vint halves[2];
            pack_cells(halves, sums + x, stride);
            for (int i = 0; i < MIN(LANES, width - x); i++)
                memcpy(patch_at(cells, x + i, y), (int32_t[]){ halves[0][i], halves[1][i] },
                       CELL_BYTES);
        }
    }
    free(sums);
}

struct patch {
    vu8 parts[PATCH_CELLS * PATCH_ROW_BYTES / VECTOR_BYTES];
};

ALWAYS_INLINE struct patch load_patch(const struct cell_plane *cells, int x, int y)
{
    enum { PIECE = MIN(VECTOR_BYTES, PATCH_ROW_BYTES) };
    struct patch patch;
    const uint8_t *first = patch_at(cells, x, y);
    UNROLLED_FOR (size_t i = 0; i < sizeof patch; i += PIECE) {
        size_t row = i / PATCH_ROW_BYTES * CELL_SIDE;
        memcpy((uint8_t *)&patch + i, first + row * CELL_SIDE * cells->third + i % PATCH_ROW_BYTES,
               PIECE);
    }
    return patch;
}

/* The patch as it would look if it grew: its cells are taken from closer together. */
static void load_zoomed_patch(struct patch *patch, const struct cell_plane *cells, int x, int y,
                              int zoom)
{
    static const int8_t places[2 * MAX_ZOOM + 1][PATCH_CELLS] = {
        { -3, 2, 6, 11 }, { -1, 2, 6, 10 }, { 0, 3, 6, 9 }, { 0, 3, 5, 8 }, { 1, 3, 5, 7 }
    };
    const int8_t *place = places[zoom + MAX_ZOOM];
    size_t columns[PATCH_CELLS];
    UNROLLED_FOR (int i = 0; i < PATCH_CELLS; i++) {
        int column = CLAMP(x + place[i], 0, cells->picture->width + EXTRA - 1);
        columns[i] = patch_at(cells, column, 0) - cells->bytes;
    }
    UNROLLED_FOR (int j = 0; j < PATCH_CELLS; j++) {
        const uint8_t *row =
            patch_at(cells, 0, CLAMP(y + place[j], 0, cells->picture->height + EXTRA - 1));
        UNROLLED_FOR (int i = 0; i < PATCH_CELLS; i++)
            memcpy((uint8_t *)patch + (j * PATCH_CELLS + i) * CELL_BYTES, row + columns[i],
                   CELL_BYTES);
    }
}

enum {
    STRAY_COST = 8,
    ZOOM_COST = 15,
    DISTINCT_COST = 120,
    GOOD_COST = 800,
    WORST_COST = 2000,
    OUTSIDE = 1 << 20
};

ALWAYS_INLINE int distance(const struct patch *patch, const struct cell_plane *to, int x, int y)
{
    if ((unsigned)x >= (unsigned)to->picture->width || (unsigned)y >= (unsigned)to->picture->height)
        return OUTSIDE;
    struct patch other = load_patch(to, x, y);
    vu64 sums = { 0 };
    UNROLLED_FOR (int i = 0; i < COUNT(other.parts); i++)
        sums += vsum_differences(patch->parts[i], other.parts[i]);
    uint64_t sum = 0;
    UNROLLED_FOR (int i = 0; i < VECTOR_BYTES / 8; i++)
        sum += sums[i];
    return (int)sum;
}

/* Of each quarter's gradients: which way they lean, and along which axes they lie. */
static int hash_patch(const struct patch *patch, int range)
{
    uint64_t cells[PATCH_CELLS * PATCH_CELLS];
    memcpy(cells, patch, sizeof cells);
    uint32_t bits = 0;
    UNROLLED_FOR (int quarter = 0; quarter < 4; quarter++) {
        const uint64_t *at = cells + quarter / 2 * 2 * PATCH_CELLS + quarter % 2 * 2;
        uint64_t halves = 0x7F7F7F7F7F7F7F7F,
                 sums = ((at[0] + at[1]) >> 1 & halves) +
                        ((at[PATCH_CELLS] + at[PATCH_CELLS + 1]) >> 1 & halves);
        uint8_t way[DIRECTIONS];
        memcpy(way, &sums, sizeof way);
        bits = bits << 4 | (way[0] > way[1]) << 3 | (way[4] > way[5]) << 2 |
               (way[0] + way[1] > way[4] + way[5]) << 1 | (way[2] + way[3] > way[6] + way[7]);
    }
    return (int)((uint64_t)scramble(bits) * range >> 32);
}

static void list_lookalikes(const struct patch_search *search)
{
    for (int row = 0, index = 0; row < search->grid.rows; row++) {
        for (int column = 0; column < search->grid.columns; column++) {
            struct patch patch = load_patch(search->to, 2 * column, 2 * row);
            search->lookalikes[hash_patch(&patch, search->lookalike_count)] = index++;
        }
    }
}

struct searcher {
    const struct patch_search *search;
    int x, y;
    struct seed expected, best;
    unsigned loaded; /* a bit for each of: */
    struct patch patches[2 * MAX_ZOOM + 1];
};

/* Straying from what the coarser level expects has a price, which settles repeated patterns. */
ALWAYS_INLINE void consider(struct searcher *it, int dx, int dy, int zoom)
{
    struct patch *patch = &it->patches[zoom + MAX_ZOOM];
    if (!(it->loaded >> (zoom + MAX_ZOOM) & 1))
        load_zoomed_patch(patch, it->search->from, it->x, it->y, zoom);
    it->loaded |= 1 << (zoom + MAX_ZOOM);
    int strayed = abs(dx - it->expected.dx) + abs(dy - it->expected.dy);
    int cost = distance(patch, it->search->to, it->x + dx, it->y + dy) +
               STRAY_COST * CLAMP(strayed - 2, 0, 10) + ZOOM_COST * abs(zoom);
    if (cost < it->best.cost)
        it->best = (struct seed){ dx, dy, cost, zoom };
}

/* The seed lies this many steps before. Within a growing patch, the move grows too. */
ALWAYS_INLINE void consider_seed(struct searcher *it, const struct seed *other, int across,
                                 int down)
{
    int growth = other->zoom / 2;
    int dx = other->dx + across * growth, dy = other->dy + down * growth;
    if (dx != it->best.dx || dy != it->best.dy || other->zoom != it->best.zoom)
        consider(it, dx, dy, other->zoom);
}

ALWAYS_INLINE void search_at_random(struct searcher *it, uint32_t bits, int widest)
{
    const struct seed *best = &it->best;
    for (int reach = widest >> (bits & 1); reach > 1; reach /= 4) {
        bits = bits * 0x9E3779B1U + 1;
        consider(it, best->dx + (int)((bits >> 18) * (2 * reach + 1) >> 14) - reach,
                 best->dy + (int)((bits >> 4 & 0x3FFF) * (2 * reach + 1) >> 14) - reach,
                 best->zoom);
    }
    consider(it, best->dx + (bits & 8 ? 1 : -1), best->dy, best->zoom);
    consider(it, best->dx, best->dy + (bits & 4 ? 1 : -1), best->zoom);
    int zoom = best->zoom + (bits & 2 ? 1 : -1);
    if (abs(zoom) <= MAX_ZOOM && best->cost > GOOD_COST)
        consider(it, best->dx, best->dy, zoom);
}

static void improve(const struct patch_search *search, struct span rows)
{
    const struct seed_grid grid = search->grid, coarser = search->coarser;
    int step = search->round % 2 ? -1 : 1, widest = 1;
    while (2 * widest < MIN(MAX(grid.columns, grid.rows) * 2, 1 << 14))
        widest *= 2;
    struct searcher it = { .search = search };
    for (int j = 0; j < rows.end - rows.begin; j++) {
        int row = step > 0 ? rows.begin + j : rows.end - 1 - j;
        for (int i = 0; i < grid.columns; i++) {
            int column = step > 0 ? i : grid.columns - 1 - i, index = row * grid.columns + column;
            struct seed *seed = &grid.seeds[index];
            it.x = 2 * column;
            it.y = 2 * row;
            it.patches[MAX_ZOOM] = load_patch(search->from, it.x, it.y);
            it.loaded = 1 << MAX_ZOOM;
            if (coarser.seeds) {
                struct seed above = coarser.seeds[row / 2 * coarser.columns + column / 2];
                it.expected = (struct seed){ 2 * above.dx, 2 * above.dy, 0, above.zoom };
            }
            it.best = search->round ? *seed : (struct seed){ .cost = OUTSIDE };
            if (search->round == 0)
                consider(&it, it.expected.dx, it.expected.dy, it.expected.zoom);
            if (i > 0)
                consider_seed(&it, seed - step, step, 0);
            if (j > 0)
                consider_seed(&it, seed - step * grid.columns, 0, step);
            if (search->round == 0 && it.best.cost > GOOD_COST) {
                int like =
                    search->lookalikes[hash_patch(&it.patches[MAX_ZOOM], search->lookalike_count)];
                consider(&it, like % grid.columns * 2 - it.x, like / grid.columns * 2 - it.y, 0);
            }
            search_at_random(&it, random_bits(search->key, index), widest);
            *seed = it.best;
        }
    }
}

/* Patches that reach past the border all look alike. */
static bool is_clear_of_border(const struct padded_plane *picture, int x, int y)
{
    enum { CLEAR = PATCH_REACH };
    return MIN(x, y) >= CLEAR && x < picture->width - CLEAR && y < picture->height - CLEAR;
}

static bool settle(const struct patch_search *search, int column, int row, float move[2])
{
    const struct seed *seed = &search->grid.seeds[row * search->grid.columns + column];
    struct patch patch;
    load_zoomed_patch(&patch, search->from, 2 * column, 2 * row, seed->zoom);
    int x = 2 * column + seed->dx, y = 2 * row + seed->dy, least_around = OUTSIDE;
    if (!is_clear_of_border(search->from->picture, 2 * column, 2 * row) ||
        !is_clear_of_border(search->to->picture, x, y))
        return false;
    int cost = distance(&patch, search->to, x, y);
    enum { RING = 3 };
    for (int dy = -RING; dy <= RING; dy++)
        for (int dx = -RING; dx <= RING; dx += abs(dy) == RING ? 1 : 2 * RING)
            least_around = MIN(least_around, distance(&patch, search->to, x + dx, y + dy));
    for (int axis = 0; axis < 2; axis++) { /* a sum of absolute differences is V-shaped */
        int before = distance(&patch, search->to, x - !axis, y - axis);
        int after = distance(&patch, search->to, x + !axis, y + axis), most = MAX(before, after);
        float rest = most > cost && most < OUTSIDE ? 0.5F * (before - after) / (most - cost) : 0;
        float furthest = (float)cost / (float)MAX(most - cost, cost + 1);
        move[axis] = (float)(axis ? seed->dy : seed->dx) + CLAMP(rest, -furthest, furthest);
    }
    return cost < WORST_COST && least_around > cost + cost / 32 + DISTINCT_COST;
}

const struct patch_kernels PER_ISA(patch_kernels) = { describe, list_lookalikes, improve, settle };
