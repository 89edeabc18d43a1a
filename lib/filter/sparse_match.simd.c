/* The nearest patches to each reference. |p - r|^2 / 2 is the two patches' energies less their
 * product, and the product is a sum over quarters that four references share. All of it is in
 * whole numbers, two to a lane. */
#include "base/simd_dot.h"
#include "filter/sparse_tile.h"

enum {
    WINDOW = 2 * REACH,
    LARGEST_LEVEL = 2047,
    OUTSIDE = 1 << 29, /* more than any distance: a mirrored patch repeats its original's noise */
    SLOTS = 32
};

ALWAYS_INLINE vint load_ints(const int32_t *from)
{
    return (vint)vload((const float *)from);
}

ALWAYS_INLINE void store_ints(int32_t *to, vint v)
{
    vstore((float *)to, (vfloat)v);
}

/* Each place gets its pixel and the next, over the tile's own range. */
static void make_pairs(const struct sparse_tile *tile, const float *guide)
{
    size_t count = (size_t)tile->height * TILE_STRIDE;
    vfloat lows = vload(guide), highs = lows;
    for (size_t i = 0; i < count; i += LANES) {
        lows = vmin(lows, vload(guide + i));
        highs = vmax(highs, vload(guide + i));
    }
    float low = lows[0], high = highs[0];
    for (int i = 1; i < LANES; i++) {
        low = MIN(low, lows[i]);
        high = MAX(high, highs[i]);
    }
    float scale = 2 * LARGEST_LEVEL / MAX(high - low, 1);
    for (size_t i = 0; i < count; i += LANES) {
        vint both[2];
        for (int k = 0; k < 2; k++)
            both[k] =
                vtruncate(vclamp((vload(guide + i + k) - low) * scale, 0, 2 * LARGEST_LEVEL)) -
                LARGEST_LEVEL;
        store_ints(tile->pairs + i, (both[0] & 0xFFFF) | both[1] * 0x10000);
    }
}

static void make_energies(const struct sparse_tile *tile)
{
    for (int x = 0; x + PATCH <= tile->width; x += LANES) {
        vint place = LANE_INDEX + x + tile->left, rows[PATCH] = { { 0 } }, sum = { 0 };
        vint beside = (place < -PATCH_STEP) | (place > tile->pass->width - PATCH_STEP);
        for (int y = 0; y < tile->height; y++) {
            vint row = { 0 };
            UNROLLED_FOR (int k = 0; k < PATCH; k += 2) {
                vint pair = load_ints(tile->pairs + (y * TILE_STRIDE + x + k));
                row += vdot_pairs(pair, pair);
            }
            sum += row - rows[y % PATCH];
            rows[y % PATCH] = row;
            int first = y - (PATCH - 1), top = first + tile->top;
            bool above_or_below = top < -PATCH_STEP || top > tile->pass->height - PATCH_STEP;
            if (first >= 0)
                store_ints(tile->energies + (first * TILE_STRIDE + x),
                           (sum >> 1) + ((beside | -(int)above_or_below) & OUTSIDE));
        }
    }
}

/* The products of the quarter at `place` with all others in reach. Each row is loaded once, and
 * passes through the sums of the four quarters that hold it. */
static void multiply_quarter(const int32_t *pairs, int place, int32_t *before, int32_t *halves)
{
    vint own[PATCH_STEP][2];
    UNROLLED_FOR (int i = 0; i < 2 * PATCH_STEP; i++)
        own[i / 2][i % 2] = (vint){ 0 } + pairs[place + i / 2 * TILE_STRIDE + i % 2 * 2];
    for (int dx = 0; dx < WINDOW; dx += LANES) {
        const int32_t *row = pairs + (place - REACH * TILE_STRIDE - REACH + dx);
        vint sums[PATCH_STEP] = { { 0 } };
        for (int dy = 1 - PATCH_STEP; dy < WINDOW; dy++, row += TILE_STRIDE) {
            vint left = load_ints(row), right = load_ints(row + 2);
            UNROLLED_FOR (int k = PATCH_STEP - 1; k >= 0; k--)
                sums[k] = (k ? sums[k - 1] : (vint){ 0 }) +
                          (vdot_pairs(left, own[k][0]) + vdot_pairs(right, own[k][1]));
            if (dy < 0)
                continue;
            int at = dy * WINDOW + dx;
            store_ints(halves + at, sums[PATCH_STEP - 1] + load_ints(before + at));
            store_ints(before + at, sums[PATCH_STEP - 1]);
        }
    }
}

/* A key is a distance as a float, with the candidate's number in its lowest bits. */
static void make_keys(float *keys, const int32_t *energies, int32_t *upper, const int32_t *lower)
{
    int own = energies[0] % OUTSIDE + 2;
    energies -= REACH * TILE_STRIDE + REACH;
    vint number = LANE_INDEX;
    for (int dy = 0; dy < WINDOW; dy++)
        UNROLLED_FOR (int dx = 0; dx < WINDOW; dx += LANES) {
            int at = dy * WINDOW + dx;
            vint half = load_ints(lower + at);
            vint distance =
                load_ints(energies + (dy * TILE_STRIDE + dx)) + own - half - load_ints(upper + at);
            store_ints(upper + at, half);
            vstore(keys + at, (vfloat)(((vint)vto_float(distance) & -CANDIDATES) | number));
            number += LANES;
        }
    int centre = REACH * WINDOW + REACH;
    store_ints((int32_t *)keys + centre, vselect_int(LANE_INDEX == 0, (vint)vsplat(0.5F) | centre,
                                                     (vint)vload(keys + centre)));
}

/* How many of the keys are less than each of the LANES from `first` on. */
ALWAYS_INLINE vint ranks_of(const float *keys, int count, int first)
{
    vfloat these = vload(keys + first);
    vint ranks = { 0 };
    for (int i = 0; i < count; i++)
        ranks -= keys[i] < these;
    return ranks;
}

/* A key that at least GROUP do not exceed, and few more. The slots run diagonally through the
 * window, since the best matches often share a row or a column. */
static float bound_on_nearest(const float *keys)
{
    float least[SLOTS];
    UNROLLED_FOR (int slot = 0; slot < SLOTS; slot += LANES) {
        vfloat lows[2] = { vload(keys + slot), vload(keys + slot) };
        for (int at = SLOTS + 1; at + 2 * SLOTS < CANDIDATES; at += 2 * (SLOTS + 1)) {
            lows[0] = vmin(lows[0], vload(keys + at + slot));
            lows[1] = vmin(lows[1], vload(keys + at + SLOTS + 1 + slot));
        }
        vstore(least + slot, vmin(lows[0], lows[1]));
    }
    unsigned found = 0;
    UNROLLED_FOR (int slot = 0; slot < SLOTS; slot += LANES)
        found |= vmask_bits(ranks_of(least, SLOTS, slot) == GROUP - 1) << slot;
    return least[__builtin_ctz(found)];
}

static void choose_nearest(uint16_t group[GROUP], const float *keys, int place)
{
    float near[CANDIDATES + LANES], bound = bound_on_nearest(keys);
    int count = 0;
    for (int at = 0; at < CANDIDATES; at += 64) {
        uint64_t bits = 0;
        UNROLLED_FOR (int i = 0; i < 64; i += LANES)
            bits |= (uint64_t)vmask_bits(vload(keys + at + i) <= bound) << i;
        for (; bits; bits &= bits - 1)
            near[count++] = keys[at + __builtin_ctzll(bits)];
    }
    vstore(near + count, vsplat(INFINITY));
    uint16_t ranked[CANDIDATES + 1];
    for (int first = 0; first < count; first += LANES) {
        vint ranks = ranks_of(near, count, first),
             numbers = (vint)vload(near + first) & (CANDIDATES - 1);
        vint places = place + (numbers / WINDOW - REACH) * TILE_STRIDE + numbers % WINDOW - REACH;
        UNROLLED_FOR (int i = 0; i < LANES; i++)
            ranked[ranks[i]] = (uint16_t)places[i];
    }
    memcpy(group, ranked, GROUP * sizeof *group);
}

void PER_ISA(sparse_match)(const struct sparse_tile *tile)
{
    _Alignas(64) float keys[CANDIDATES];
    int32_t *before = tile->products, *latest = before + CANDIDATES;
    make_pairs(tile, tile->pilot ? tile->pilot : tile->noisy);
    make_energies(tile);
    memset(before, 0, CANDIDATES * sizeof *before);
    for (int row = 0; row <= tile->rows; row++)
        for (int column = 0; column <= tile->columns; column++) {
            int place = (REACH + row * PATCH_STEP) * TILE_STRIDE + REACH + column * PATCH_STEP;
            int32_t *upper = latest + (ptrdiff_t)column * CANDIDATES;
            multiply_quarter(tile->pairs, place, before, row ? latest : upper);
            if (row == 0 || column == 0)
                continue;
            place -= PATCH_STEP * TILE_STRIDE + PATCH_STEP;
            make_keys(keys, tile->energies + place, upper, latest);
            choose_nearest(tile->groups[(row - 1) * tile->columns + column - 1], keys, place);
        }
}
