/* Distances as a matrix product: a few queries at a time meet panels of transposed candidates. */
#include "feature/nearest.h"

#include "base/simd_dot_bytes.h"

enum { QUERIES = 4, COLUMNS = 2, PANEL = COLUMNS * LANES, CHUNK_BYTES = 128 << 10 };

/* Each panel is a row of starting scores, then a row for each pair of values. */
static void fill_panels(int32_t *panels, struct descriptor_subset chunk)
{
    size_t pairs = chunk.from->pairs;
    for (size_t i = 0; i < (size_t)round_up((int)chunk.count, PANEL); i++) {
        int32_t *column = panels + i / PANEL * (pairs + 1) * PANEL + i % PANEL;
        size_t index = chunk.indices[MIN(i, chunk.count - 1)];
        column[0] = -chunk.from->half_norms[index];
        for (size_t k = 0; k < pairs; k++)
            memcpy(column + (k + 1) * PANEL, chunk.from->values + 2 * (index * pairs + k), 4);
    }
}

static void offer_lanes(struct nearest *best, const vint scores[COLUMNS],
                        struct descriptor_subset chunk, size_t first)
{
    for (int c = 0; c < COLUMNS; c++)
        for (unsigned bits = vmask_bits(scores[c] >= best->score[1]); bits; bits &= bits - 1) {
            size_t lane = __builtin_ctz(bits), at = MIN(first + c * LANES + lane, chunk.count - 1);
            nearest_offer(best, scores[c][lane], chunk.indices[at]);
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
    for (size_t k = 0; k < pairs; k++)
        UNROLLED_FOR (int q = 0; q < QUERIES; q++) {
            int32_t four;
            memcpy(&four, queries[q] + 2 * k, sizeof four);
            UNROLLED_FOR (int c = 0; c < COLUMNS; c++)
                sums[q][c] = vadd_byte_products(sums[q][c], panel[(k + 1) * COLUMNS + c],
                                                (vint){ 0 } + four);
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
        for (size_t at = 0; at < chunk.count; at += PANEL) {
            vint scores[QUERIES][COLUMNS];
            (chunk.from->bytes ? score_byte_panel : score_panel)(
                scores, (const vint *)(panels + at * (pairs + 1)), values, pairs);
            for (size_t q = 0; q < count; q++)
                offer_lanes(&out[first + q], scores[q], chunk, at);
        }
    }
}

void PER_ISA(nearest_scan)(struct nearest *out, struct descriptor_subset queries,
                           struct descriptor_subset candidates)
{
    size_t column_bytes = (candidates.from->pairs + 1) * sizeof(int32_t);
    size_t most = (CHUNK_BYTES / column_bytes / PANEL + 1) * PANEL;
    int32_t *panels = buffer_alloc(most * column_bytes);
    for (size_t first = 0; queries.count && first < candidates.count; first += most) {
        struct descriptor_subset chunk = { candidates.from, candidates.indices + first,
                                           MIN(most, candidates.count - first) };
        fill_panels(panels, chunk);
        scan_chunk(out, queries, chunk, panels);
    }
    buffer_free(panels);
}
