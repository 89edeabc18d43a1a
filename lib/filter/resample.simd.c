/* LANES output rows at a time: the vertical pass reads stored rows and writes a transposed line,
 * and the horizontal pass slides along that line in tiles that fit the first-level cache. */
#include "filter/resample_plan.h"
#include "image/vector_rows.h"

enum { WIDEST = 3 };                  /* vectors: 4 x 3 sums fill the registers of AVX2 */
enum { TILE = 12288 / VECTOR_BYTES }; /* samples */

ALWAYS_INLINE void accumulate(vfloat sums[][BLOCK_OUTPUTS], const vfloat *values, int vectors,
                              const float weights[BLOCK_OUTPUTS])
{
    UNROLLED_FOR (int k = 0; k < BLOCK_OUTPUTS; k++)
        UNROLLED_FOR (int v = 0; v < vectors; v++)
            sums[v][k] += weights[k] * values[v];
}

/* Samples [begin, end) of one block of output rows, rounded up to whole runs. */
ALWAYS_INLINE void weigh_rows_as(vfloat *line, int first_row, uint8_t *const *rows,
                                 struct weight_block block, size_t begin, size_t end,
                                 enum sample_type type)
{
    rows += block.first;
    for (size_t x = begin; x < end; x += (size_t)WIDEST * LANES) {
        vfloat sums[WIDEST][BLOCK_OUTPUTS] = { 0 }, values[WIDEST];
        for (int j = 0; j < block.count; j++) {
            UNROLLED_FOR (size_t v = 0; v < WIDEST; v++)
                values[v] = vload_samples(rows[j], x + v * LANES, type);
            accumulate(sums, values, WIDEST, block.weights[j]);
        }
        UNROLLED_FOR (size_t v = 0; v < WIDEST; v++)
            line_put_rows(line + (x - begin) + v * LANES, first_row, sums[v]);
    }
}

static __attribute__((noinline)) void weigh_rows(vfloat *line, int first_row,
                                                 const struct source *in, struct weight_block block,
                                                 size_t begin, size_t end)
{
    FOR_SAMPLE_TYPE(in->info.type, weigh_rows_as, line, first_row, in->row, block, begin, end);
}

/* `line` starts at input pixel `origin`. Does `vectors` adjacent channels. */
ALWAYS_INLINE void weigh_columns_of(vfloat *out, const vfloat *line, int origin,
                                    const struct weight_block *blocks, int count, size_t channels,
                                    int vectors)
{
    for (const struct weight_block *block = blocks; block < blocks + count; block++) {
        vfloat sums[WIDEST][BLOCK_OUTPUTS] = { 0 };
        const vfloat *in = line + (block->first - origin) * channels;
        for (int j = 0; j < block->count; j++, in += channels)
            accumulate(sums, in, vectors, block->weights[j]);
        UNROLLED_FOR (int k = 0; k < BLOCK_OUTPUTS; k++, out += channels)
            UNROLLED_FOR (int v = 0; v < vectors; v++)
                out[v] = sums[v][k];
    }
}

static __attribute__((noinline)) void weigh_columns(vfloat *out, const vfloat *line, int origin,
                                                    const struct weight_block *blocks, int count,
                                                    size_t channels)
{
    for (size_t c = 0, left; (left = channels - c); c += left == 4 ? 2 : MIN(left, 3)) {
        if (left == 1)
            weigh_columns_of(out + c, line + c, origin, blocks, count, channels, 1);
        else if (left == 2 || left == 4)
            weigh_columns_of(out + c, line + c, origin, blocks, count, channels, 2);
        else
            weigh_columns_of(out + c, line + c, origin, blocks, count, channels, 3);
    }
}

/* The input pixels that some blocks read. */
static struct span extent(const struct weight_block *blocks, int count)
{
    struct span span = { INT32_MAX, 0 };
    for (int b = 0; b < count; b++)
        span = (struct span){ MIN(span.begin, blocks[b].first),
                              MAX(span.end, blocks[b].first + blocks[b].count) };
    return span;
}

struct tiling {
    int blocks; /* in a tile */
    vfloat *line, *result;
};

static struct tiling plan_tiles(const struct source *self)
{
    const struct resample_plan *plan = self->state;
    size_t channels = self->info.channels, spare = 4 * (size_t)LANES;
    int total = divide_up(self->info.width, BLOCK_OUTPUTS), widest = 0;
    int shrink = MAX(self->input->info.width / self->info.width, 1);
    /* Whole runs for line_store, and enough new input to outweigh what is carried over. */
    int pixels = MAX(TILE / (int)channels, plan->widest_block) / shrink;
    int blocks = round_up(MAX(pixels, 1), shrink > 8 ? BLOCK_OUTPUTS : 4 * LANES) / BLOCK_OUTPUTS;
    for (int b = 0; b < total; b += blocks) {
        struct span span = extent(plan->columns + b, MIN(blocks, total - b));
        widest = MAX(widest, span.end - span.begin);
    }
    return (struct tiling){ blocks, scratch_zeros((widest * channels + 2 * spare) * sizeof(vfloat)),
                            scratch_zeros((channels * blocks * BLOCK_OUTPUTS + spare) *
                                          sizeof(vfloat)) };
}

static void resample_lanes(const struct source *self, const struct tiling *tiling, int y,
                           int row_count, const struct weight_block *row_blocks)
{
    const struct resample_plan *plan = self->state;
    size_t channels = self->info.channels;
    size_t held_begin = 0, held_end = 0; /* the input samples now in the line */
    for (int x = 0; x < self->info.width; x += tiling->blocks * BLOCK_OUTPUTS) {
        int pixels = MIN(tiling->blocks * BLOCK_OUTPUTS, self->info.width - x);
        int count = divide_up(pixels, BLOCK_OUTPUTS);
        const struct weight_block *blocks = plan->columns + x / BLOCK_OUTPUTS;
        struct span span = extent(blocks, count);
        size_t begin = span.begin * channels, end = span.end * channels;
        size_t kept = 0;
        if (begin >= held_begin && begin < held_end) {
            kept = MIN(held_end, end + (size_t)WIDEST * LANES) - begin;
            memmove(tiling->line, tiling->line + (begin - held_begin), kept * sizeof(vfloat));
        }
        held_begin = begin;
        held_end = begin + kept;
        if (held_end < end) {
            for (int row = 0; row < row_count; row += BLOCK_OUTPUTS)
                weigh_rows(tiling->line + kept, row, self->input, row_blocks[row / BLOCK_OUTPUTS],
                           held_end, end);
            held_end += round_up((int)(end - held_end), WIDEST * LANES);
        }
        weigh_columns(tiling->result, tiling->line, span.begin, blocks, count, channels);
        line_store(self->row + y, row_count, x * channels, tiling->result, pixels * channels,
                   &self->info);
    }
}

void PER_ISA(resample_band)(const struct source *self, struct span rows)
{
    const struct weight_block *row_blocks = resample_row_blocks(self, rows);
    struct tiling tiling = plan_tiles(self);
    for (int y = rows.begin; y < rows.end; y += LANES, row_blocks += LANES / BLOCK_OUTPUTS)
        resample_lanes(self, &tiling, y, MIN(LANES, rows.end - y), row_blocks);
}
