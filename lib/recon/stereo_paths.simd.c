/* Semi-global matching (Hirschmüller, 2008). A path adds to a pixel's sum only what it brings from
 * the pixels before, so the pixel's own cost is not counted once for each path. */
#include "base/simd_words.h"
#include "recon/stereo_volume.h"

enum { V = VECTOR_BYTES };

/* For a change of one in disparity, and of more. Both are less across an edge in the picture. */
struct penalties {
    vu8 step, jump;
};

ALWAYS_INLINE struct penalties penalties_between(const uint8_t *gray, const uint8_t *before,
                                                 uint8_t stiffness)
{
    vu8 edge = vdistance_u8(vload_bytes(gray), vload_bytes(before));
    return (struct penalties){ vsubtract_held(vsplat_u8(5), edge) + (uint8_t)(5 + stiffness / 2),
                               vsubtract_held(vsplat_u8(20), vadd_held(edge, edge)) +
                                   (uint8_t)(10 + stiffness) };
}

/* A path's costs at a run of pixels are a vector for each disparity, one that is never chosen, and
 * then their least. */
static void begin_path(uint8_t *path, int count)
{
    memset(path, 0, (size_t)(count + 2) * V);
    vstore_bytes(path + count * V, vsplat_u8(UINT8_MAX));
}

/* Unless `sums` is NULL, it gets `addends` plus what the path brings. */
ALWAYS_INLINE void extend_path(uint8_t *path, const uint8_t *costs, uint8_t *sums,
                               const uint8_t *addends, struct penalties penalties, int count)
{
    ptrdiff_t end = (ptrdiff_t)count * V;
    vu8 before = vsplat_u8(UINT8_MAX), here = vload_bytes(path), least = before;
    vu8 last_least = vload_bytes(path + end + V), ceiling = vadd_held(last_least, penalties.jump);
    for (ptrdiff_t at = 0; at < end; at += V) {
        vu8 after = vload_bytes(path + at + V);
        vu8 brought =
            vmin_u8(vmin_u8(here, ceiling), vadd_held(vmin_u8(before, after), penalties.step)) -
            last_least;
        vu8 total = brought + vload_bytes(costs + at);
        vstore_bytes(path + at, total);
        if (sums)
            vstore_bytes(sums + at, brought + vload_bytes(addends + at));
        least = vmin_u8(least, total);
        before = here;
        here = after;
    }
    vstore_bytes(path + end + V, least);
}

/* Every disparity of a square of pixels. The far side's rows are too many streams for the
 * processor to foresee. */
static void turn_square(uint8_t *to, ptrdiff_t to_stride, const uint8_t *from,
                        ptrdiff_t from_stride, int count, bool reads_far)
{
    for (ptrdiff_t at = 0; at < (ptrdiff_t)count * V; at += V) {
        for (int i = 0; at % WIDEST == 0 && i < V; i++)
            __builtin_prefetch((reads_far ? from + i * from_stride : to + i * to_stride) + at +
                               2 * WIDEST);
        transpose_bytes(to + at, to_stride, from + at, from_stride);
    }
}

/* V rows at a time are turned on their side, so that a vector holds a column. The path from the
 * left leaves its sums, still turned, in the place of the square's final ones. */
static void sum_along_rows(const struct stereo_tile *tile, int top)
{
    int count = tile->search->count,
        width = MIN(tile->width, tile->search->result.width - tile->left);
    ptrdiff_t pixel = (ptrdiff_t)(count | 1) * V;
    uint8_t *square = tile->work, *path = square + V * pixel, *gray = path + pixel + 3 * V;
    uint8_t *costs = gray + (tile->width + 1) * V;
    const uint8_t *from = tile->costs + (top - tile->reached.begin) * tile->row_bytes;
    uint8_t *to = tile->sums + (top - tile->rows.begin) * tile->row_bytes;
    uint8_t stiffness = tile->search->stiffness;
    begin_path(path, count);
    for (ptrdiff_t left = 0; left < width; left += V) {
        transpose_bytes(gray + left * V, V,
                        feature_row(tile->views, GRAY_PLANE, top) + tile->left + left,
                        tile->views->stride);
        turn_square(costs + left * pixel, pixel, from + left * count, tile->row_bytes, count, true);
        for (ptrdiff_t x = left; x < MIN(left + V, width); x++)
            extend_path(path, costs + x * pixel, to + (x - left) * tile->row_bytes + left * count,
                        costs + x * pixel,
                        penalties_between(gray + x * V, gray + (x - 1) * V, stiffness), count);
    }
    begin_path(path, count);
    for (ptrdiff_t left = round_up(width, V) - V; left >= 0; left -= V) {
        for (ptrdiff_t x = MIN(left + V, width) - 1; x >= left; x--)
            extend_path(path, costs + x * pixel, square + (x - left) * pixel,
                        to + (x - left) * tile->row_bytes + left * count,
                        penalties_between(gray + x * V, gray + (x + 1) * V, stiffness), count);
        turn_square(to + left * count, tile->row_bytes, square, pixel, count, false);
    }
}

static void sum_along_columns(const struct stereo_tile *tile, int way)
{
    int count = tile->search->count,
        width = MIN(tile->width, tile->search->result.width - tile->left);
    for (ptrdiff_t x = 0; x < width; x += V)
        begin_path(tile->work + x * (count + 2), count);
    int y = way > 0 ? tile->reached.begin : tile->reached.end - 1;
    for (int end = way > 0 ? tile->rows.end : tile->rows.begin - 1; y != end; y += way) {
        const uint8_t *costs = tile->costs + (y - tile->reached.begin) * tile->row_bytes;
        const uint8_t *gray = feature_row(tile->views, GRAY_PLANE, y) + tile->left;
        for (ptrdiff_t x = 0; x < width; x += V) {
            uint8_t *path = tile->work + x * (count + 2);
            struct penalties penalties = penalties_between(
                gray + x, gray + x - way * tile->views->stride, tile->search->stiffness);
            if (y >= tile->rows.begin && y < tile->rows.end) {
                uint8_t *sums = tile->sums + (y - tile->rows.begin) * tile->row_bytes + x * count;
                extend_path(path, costs + x * count, sums, sums, penalties, count);
            } else {
                extend_path(path, costs + x * count, NULL, NULL, penalties, count);
            }
        }
    }
}

static void sum(const struct stereo_tile *tile)
{
    for (int y = tile->rows.begin; y < tile->rows.end; y += V)
        sum_along_rows(tile, y);
    sum_along_columns(tile, 1);
    if (tile->search->paths == 4)
        sum_along_columns(tile, -1);
}

/* Of `count` vectors `step` apart, into the first `lanes` of the choice, where that improves it. */
ALWAYS_INLINE void choose_run(uint8_t *restrict costs, uint16_t *restrict indices, int lanes,
                              const uint8_t *sums, ptrdiff_t step, struct span among)
{
    for (int first = among.begin; first < among.end; first += UINT8_MAX) {
        vu8 least = vsplat_u8(UINT8_MAX), best = { 0 }, index = { 0 };
        for (int d = first; d < MIN(first + UINT8_MAX, among.end); d++, index += 1) {
            vu8 lower = vmin_u8(least, vload_bytes(sums + d * step));
            best = vselect_u8((vu8)(lower == least), best, index);
            least = lower;
        }
        uint8_t found[2][V];
        vstore_bytes(found[0], least);
        vstore_bytes(found[1], best);
        for (int i = 0; i < lanes; i++) {
            uint16_t offered = (uint16_t)(first + found[1][i]), kept = indices[i];
            indices[i] = found[0][i] < costs[i] ? offered : kept;
            costs[i] = MIN(costs[i], found[0][i]);
        }
    }
}

/* The bottom of a V through each pixel's least sum and its neighbours. */
static void choose_left(float *out, int lanes, const uint8_t *sums, int count)
{
    uint8_t least[V];
    uint16_t indices[V] = { 0 };
    int16_t sides[2][V] = { 0 };
    memset(least, UINT8_MAX, V);
    choose_run(least, indices, V, sums, V, (struct span){ 0, count });
    for (int i = 0; i < lanes; i++) {
        const uint8_t *at = sums + indices[i] * V + i;
        int step = (indices[i] - 1U < (unsigned)MAX(count - 2, 0)) * V;
        sides[0][i] = at[-step] - *at;
        sides[1][i] = at[step] - *at;
    }
    for (int i = 0; i < lanes; i++) {
        float rest = 0.5F * (float)(sides[0][i] - sides[1][i]) /
                     (float)MAX(MAX(sides[0][i], sides[1][i]), 1);
        out[i] = (float)indices[i] + CLAMP(rest, -0.49F, 0.49F);
    }
}

/* A right pixel's sums lie along a diagonal of the left ones, which are laid out plainly for it. */
static void choose(const struct stereo_tile *tile, struct span columns,
                   const struct row_choice *right)
{
    const struct stereo_search *search = tile->search;
    int count = search->count, width = columns.end - columns.begin;
    ptrdiff_t stride = (round_up(width, WIDEST) + WIDEST) | WIDEST;
    uint8_t *plain = tile->work + stride;
    memset(tile->work, UINT8_MAX, (count + 2) * stride);
    vu8 past_end = (vu8)((vu8)(LANE_INDEX * 0x04040404 + 0x03020100) > vsplat_u8((width - 1) % V));
    for (int y = tile->rows.begin; y < tile->rows.end; y++, right++) {
        const uint8_t *costs = tile->costs + (y - tile->reached.begin) * tile->row_bytes;
        const uint8_t *sums =
            search->paths ? tile->sums + (y - tile->rows.begin) * tile->row_bytes : costs;
        for (int x = 0; x < width; x += V) {
            ptrdiff_t run = (ptrdiff_t)(columns.begin + x - tile->left) * count;
            choose_left(plane_row(&search->result, y) + columns.begin + x, MIN(V, width - x),
                        sums + run, count);
            vu8 unreal = x + V >= width ? past_end : (vu8){ 0 };
            for (ptrdiff_t d = 0; d < count; d++)
                vstore_bytes(plain + d * stride + x, vload_bytes(sums + run + d * V) | unreal);
        }
        int end = MIN(columns.end - search->low, search->result.width);
        for (int x = MAX(columns.begin - search->low - count + 1, 0); x < end; x += V) {
            int start = x + search->low - columns.begin;
            struct span among = { MAX(1 - V - start, 0), MIN(width - start, count) };
            choose_run(right->cost + x, right->index + x, MIN(V, end - x), plain + start,
                       stride + 1, among);
        }
    }
}

const struct stereo_path_kernels PER_ISA(stereo_path_kernels) = { V, sum, choose };
