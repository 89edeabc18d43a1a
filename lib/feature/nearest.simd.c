/* Distances as a matrix product: a few queries at a time meet panels of transposed candidates. */
#include "feature/nearest.h"

#include "base/simd_dot_bytes.h"

enum { QUERIES = 4, COLUMNS = 2, PANEL = COLUMNS * LANES, CHUNK_BYTES = 128 << 10 };
enum { MOST_PANELS = 1024 / PANEL }; /* whose scores stay in the first cache */

/* Each panel is a row of starting scores, then a row for each pair of values. Spare columns
 * start too low to matter. */
static void fill_panels(int32_t *panels, struct descriptor_subset chunk)
{
    size_t pairs = chunk.from->pairs;
    for (size_t first = 0; first < (size_t)round_up((int)chunk.count, PANEL); first += LANES) {
        int32_t *columns = panels + first / PANEL * (pairs + 1) * PANEL + first % PANEL;
        const float *at[LANES]; /* only moved, never read as numbers */
        for (size_t i = 0; i < LANES; i++) {
            size_t index = chunk.indices[MIN(first + i, chunk.count - 1)], done = pairs / 4 * 4;
            columns[i] = first + i < chunk.count ? -chunk.from->half_norms[index] : -(1 << 30);
            at[i] = (const void *)(chunk.from->values + 2 * index * pairs);
            for (; done < pairs; done++)
                memcpy(columns + (done + 1) * PANEL + i, (const void *)(at[i] + done), 4);
        }
        for (size_t k = 0; k + 4 <= pairs; k += 4) {
            vfloat rows[4];
            vgather_transposed(rows, at);
            UNROLLED_FOR (size_t j = 0; j < 4; j++)
                memcpy(columns + (k + j + 1) * PANEL, &rows[j], sizeof *rows);
            UNROLLED_FOR (int i = 0; i < LANES; i++)
                at[i] += 4;
        }
    }
}

/* The second highest lane. */
static int32_t runner_up(vint v)
{
    int32_t first = INT32_MIN, second = INT32_MIN;
    UNROLLED_FOR (int i = 0; i < LANES; i++) {
        second = MAX(second, MIN(first, v[i]));
        first = MAX(first, v[i]);
    }
    return second;
}

/* Each lane's highest score comes first, since that rules out nearly all without a branch. */
static void offer_scores(struct nearest *best, vint (*scores)[QUERIES][COLUMNS], size_t query,
                         struct descriptor_subset chunk)
{
    size_t panels = (chunk.count + PANEL - 1) / PANEL;
    vint highest = scores[0][query][0];
    for (size_t p = 0; p < panels; p++)
        UNROLLED_FOR (int c = 0; c < COLUMNS; c++)
            highest = vselect_int(scores[p][query][c] > highest, scores[p][query][c], highest);
    if (!vmask_bits(highest >= best->score[1]))
        return;
    int32_t least = MAX(runner_up(highest), best->score[1]);
    for (size_t first = 0, p = 0; p < panels; first += 64) {
        uint64_t bits = 0;
        for (int shift = 0; shift < 64 && p < panels; p++)
            UNROLLED_FOR (int c = 0; c < COLUMNS; c++, shift += LANES)
                bits |= (uint64_t)vmask_bits(scores[p][query][c] >= least) << shift;
        for (; bits; bits &= bits - 1) {
            size_t at = first + __builtin_ctzll(bits);
            if (at < chunk.count)
                nearest_offer(best, scores[at / PANEL][query][at / LANES % COLUMNS][at % LANES],
                              chunk.indices[at]);
        }
    }
}

static __attribute__((noinline)) void score_panel(vint scores[QUERIES][COLUMNS], const vint *panel,
                                                  const int16_t *const queries[QUERIES],
                                                  size_t pairs)
{
    vint sums[QUERIES][COLUMNS];
    UNROLLED_FOR (int i = 0; i < QUERIES * COLUMNS; i++)
        sums[i / COLUMNS][i % COLUMNS] = panel[i % COLUMNS];
    for (size_t k = 0; k < pairs; k++) {
        panel += COLUMNS;
        UNROLLED_FOR (int q = 0; q < QUERIES; q++) {
            int32_t pair;
            memcpy(&pair, queries[q] + 2 * k, sizeof pair);
            UNROLLED_FOR (int c = 0; c < COLUMNS; c++)
                sums[q][c] += vdot_pairs(panel[c], (vint){ 0 } + pair);
        }
    }
    UNROLLED_FOR (int i = 0; i < QUERIES * COLUMNS; i++)
        scores[i / COLUMNS][i % COLUMNS] = sums[i / COLUMNS][i % COLUMNS];
}

static __attribute__((noinline)) void score_byte_panel(vint scores[QUERIES][COLUMNS],
                                                       const vint *panel,
                                                       const int16_t *const queries[QUERIES],
                                                       size_t pairs)
{
    vint sums[QUERIES][COLUMNS] = { 0 };
    _Pragma("GCC unroll 4") for (size_t k = 0; k < pairs; k++)
        UNROLLED_FOR (int q = 0; q < QUERIES; q++)
    {
        int32_t four;
        memcpy(&four, queries[q] + 2 * k, sizeof four);
        UNROLLED_FOR (int c = 0; c < COLUMNS; c++)
            sums[q][c] =
                vadd_byte_products(sums[q][c], panel[(k + 1) * COLUMNS + c], (vint){ 0 } + four);
    }
    UNROLLED_FOR (int i = 0; i < QUERIES * COLUMNS; i++)
        scores[i / COLUMNS][i % COLUMNS] =
            panel[i % COLUMNS] + vtotal_of_bytes(sums[i / COLUMNS][i % COLUMNS]);
}

static void scan_chunk(struct nearest *out, struct descriptor_subset queries,
                       struct descriptor_subset chunk, const int32_t *panels)
{
    size_t pairs = chunk.from->pairs;
    for (size_t first = 0; first < queries.count; first += QUERIES) {
        size_t count = MIN(queries.count - first, QUERIES);
        const int16_t *values[QUERIES];
        for (size_t q = 0; q < QUERIES; q++)
            values[q] =
                queries.from->values + 2 * pairs * queries.indices[first + MIN(q, count - 1)];
        vint scores[MOST_PANELS][QUERIES][COLUMNS];
        size_t at = 0;
        do
            (chunk.from->bytes ? score_byte_panel : score_panel)(
                scores[at / PANEL], (const vint *)(panels + at * (pairs + 1)), values, pairs);
        while ((at += PANEL) < chunk.count);
        for (size_t q = 0; q < count; q++)
            offer_scores(&out[first + q], scores, q, chunk);
    }
}

void PER_ISA(nearest_scan)(struct nearest *out, struct descriptor_subset queries,
                           struct descriptor_subset candidates)
{
    size_t column_bytes = (candidates.from->pairs + 1) * sizeof(int32_t);
    size_t most = MIN(CHUNK_BYTES / column_bytes / PANEL + 1, MOST_PANELS) * PANEL;
    int32_t *panels = buffer_alloc(most * column_bytes);
    for (size_t first = 0; queries.count && first < candidates.count; first += most) {
        struct descriptor_subset chunk = { candidates.from, candidates.indices + first,
                                           MIN(most, candidates.count - first) };
        fill_panels(panels, chunk);
        scan_chunk(out, queries, chunk, panels);
    }
    buffer_free(panels);
}
