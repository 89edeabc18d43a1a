#include "feature/block_grid.h"

#include "base/simd.h"

enum { ROWS = 11, TAPS = 4 }; /* of moves and of the block at a time: they fill 16 registers */

/* The block and its search area, both less the block's mean, in rows `stride` apart. */
struct block_search {
    int side;
    ptrdiff_t stride;
    int left, top, across, down; /* the first move that stays in the picture, and how many do */
    float *block, *area;
    float *sums, *squares; /* of the area, along a block's width */
    float energy;
};

static bool load_block(struct block_search *at, const struct padded_plane *from, int left, int top,
                       float *mean)
{
    float pivot = plane_row(from, top)[left];
    vfloat sum = { 0 }, squares = { 0 };
    for (int j = 0; j < at->side; j++)
        for (int i = 0; i < at->side; i += LANES)
            sum += vselect(LANE_INDEX < at->side - i,
                           vload(plane_row(from, top + j) + left + i) - pivot, vsplat(0));
    *mean = pivot + (float)(vsum(sum) / (at->side * at->side));
    for (int j = 0; j < at->side; j++) {
        for (int i = 0; i < at->side; i += LANES) {
            vfloat v = vselect(LANE_INDEX < at->side - i,
                               vload(plane_row(from, top + j) + left + i) - *mean, vsplat(0));
            vstore(at->block + j * at->stride + i, v);
            squares += v * v;
        }
    }
    at->energy = (float)vsum(squares);
    return at->energy > 0;
}

static void load_area(const struct block_search *at, const struct padded_plane *to, int left,
                      int top, float mean)
{
    int height = at->down + at->side - 1;
    for (int j = 0; j < height; j++)
        for (int i = 0; i < at->across + at->side - 1; i += LANES)
            vstore(at->area + j * at->stride + i,
                   vload(plane_row(to, top + at->top + j) + left + at->left + i) - mean);
    for (int i = 0; i < at->across; i += LANES) {
        for (int j = 0; j < height; j += 4) {
            vfloat sums[4] = { 0 }, squares[4] = { 0 };
            for (int k = 0; k < at->side; k++) {
                UNROLLED_FOR (int r = 0; r < 4; r++) {
                    vfloat v = vload(at->area + (j + r) * at->stride + i + k);
                    sums[r] += v, squares[r] += v * v;
                }
            }
            UNROLLED_FOR (int r = 0; r < 4; r++) {
                vstore(at->sums + (j + r) * at->stride + i, sums[r]);
                vstore(at->squares + (j + r) * at->stride + i, squares[r]);
            }
        }
    }
}

/* Each load from the area serves `taps` rows of the block. */
ALWAYS_INLINE void add_taps(vfloat totals[ROWS], const float *area, const float *block,
                            ptrdiff_t stride, int taps)
{
    vfloat weights[TAPS];
    UNROLLED_FOR (int k = 0; k < taps; k++)
        weights[k] = vsplat(block ? block[k * stride] : 1);
    UNROLLED_FOR (int r = 0; r < ROWS + taps - 1; r++) {
        vfloat v = vload(area + r * stride);
        UNROLLED_FOR (int k = 0; k < taps; k++)
            if (r - k >= 0 && r - k < ROWS)
                totals[r - k] += weights[k] * v;
    }
}

/* Sums down `columns` columns of a block's height, for ROWS moves. A NULL block is all ones. */
ALWAYS_INLINE void weigh(vfloat *out, const float *area, const float *block, int columns, int side,
                         ptrdiff_t stride)
{
    vfloat totals[ROWS] = { 0 };
    int j = 0;
    for (; j + TAPS <= side; j += TAPS)
        for (int i = 0; i < columns; i++)
            add_taps(totals, area + j * stride + i, block ? block + j * stride + i : NULL, stride,
                     TAPS);
    for (; j < side; j++)
        for (int i = 0; i < columns; i++)
            add_taps(totals, area + j * stride + i, block ? block + j * stride + i : NULL, stride,
                     1);
    UNROLLED_FOR (int r = 0; r < ROWS; r++)
        out[r] = totals[r];
}

/* Longer moves pay a little, so that of equal matches the nearest wins. */
static void choose_move(struct block_move *move, const struct block_search *at,
                        enum match_score score)
{
    static const float TOLL = 2e-6F;
    float per_pixel = 1 / (float)(at->side * at->side), best = -INFINITY;
    float toll = score == MATCH_NCC ? TOLL : TOLL * at->energy * per_pixel;
    for (int top = 0; top < at->down; top += ROWS) {
        for (int left = 0; left < at->across; left += LANES) {
            vfloat products[ROWS], sums[ROWS], squares[ROWS];
            ptrdiff_t first = top * at->stride + left;
            weigh(products, at->area + first, at->block, at->side, at->side, at->stride);
            weigh(sums, at->sums + first, NULL, 1, at->side, at->stride);
            weigh(squares, at->squares + first, NULL, 1, at->side, at->stride);
            vfloat dx = vto_float(LANE_INDEX + (at->left + left));
            for (int r = 0; r < MIN(ROWS, at->down - top); r++) {
                float dy = (float)(at->top + top + r);
                vfloat spread = squares[r] - sums[r] * sums[r] * per_pixel;
                vfloat merit =
                    score == MATCH_NCC
                        ? products[r] / vsqrt(at->energy * vmax(spread, 1e-5F * squares[r]))
                        : (2 * products[r] - squares[r] - at->energy) * per_pixel;
                vfloat bid = merit - toll * (vabs(dx) + fabsf(dy));
                unsigned lanes = vmask_bits((bid > best) & (LANE_INDEX < at->across - left));
                for (; lanes; lanes &= lanes - 1) {
                    int lane = __builtin_ctz(lanes);
                    if (bid[lane] > best) {
                        best = bid[lane];
                        move->dx = dx[lane], move->dy = dy;
                        move->score = match_merit(score, MIN(merit[lane], score == MATCH_NCC));
                    }
                }
            }
        }
    }
}

void PER_ISA(search_block)(struct block_move *move, const struct padded_plane *from,
                           const struct padded_plane *to, int left, int top,
                           const struct block_settings *settings, float *work)
{
    ptrdiff_t stride = block_work_side(settings), room = stride * stride;
    int side = settings->side, reach = settings->reach;
    struct block_search at = { .side = side,
                               .stride = stride,
                               .left = -MIN(reach, left),
                               .top = -MIN(reach, top),
                               .block = work,
                               .area = work + room,
                               .sums = work + 2 * room,
                               .squares = work + 3 * room };
    at.across = MIN(reach, to->width - side - left) - at.left + 1;
    at.down = MIN(reach, to->height - side - top) - at.top + 1;
    float mean;
    if (at.across < 1 || at.down < 1 || !load_block(&at, from, left, top, &mean))
        return;
    load_area(&at, to, left, top, mean);
    choose_move(move, &at, settings->score);
}
