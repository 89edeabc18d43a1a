/* LANES output rows at a time: the vertical pass reads stored rows and writes a transposed line,
 * and the horizontal pass slides along that line in tiles that fit the first-level cache. */
#include "filter/resample_plan.h"
#include "image/vector_rows.h"

enum { WIDEST = 3 };                  /* vectors: 4 x 3 sums fill the registers of AVX2 */
enum { TILE = 12288 / VECTOR_BYTES }; /* samples */

enum { PREFETCH_BYTES = 256 }; /* the hardware loses track of so many rows */

ALWAYS_INLINE void accumulate(vfloat sums[][BLOCK_OUTPUTS], const vfloat *values, int vectors,
                              const float weights[BLOCK_OUTPUTS])
{
    UNROLLED_FOR (int k = 0; k < BLOCK_OUTPUTS; k++)
        UNROLLED_FOR (int v = 0; v < vectors; v++)
            sums[v][k] += weights[k] * values[v];
}

/* Small blurs are the commonest filters, so each of their radii gets unrolled code. */
#define EACH_EVEN_RADIUS(f) f(2) f(3) f(4) f(5) f(6) f(7) f(8) f(9)

static int even_radius(const struct weight_block *block)
{
    return block->is_even ? (block->count - BLOCK_OUTPUTS) / 2 : 0;
}

/* Inputs at equal distances are added first, which halves the multiplications. A macro, so that
 * each input is loaded only when its turn comes and all fit the registers. */
#define WEIGH_EVENLY(sums, block, radius, input)                                   \
    do {                                                                           \
        vfloat in[2 * 9 + BLOCK_OUTPUTS];                                          \
        UNROLLED_FOR (int k = 0; k < BLOCK_OUTPUTS; k++) {                         \
            in[(radius) + k] = input((radius) + k);                                \
            (sums)[k] = (block).weights[radius][0] * in[(radius) + k];             \
        }                                                                          \
        UNROLLED_FOR (int j = (radius)-1; j >= 0; j--) {                           \
            int mirror = 2 * (radius)-j;                                           \
            in[j] = input(j);                                                      \
            in[mirror + BLOCK_OUTPUTS - 1] = input(mirror + BLOCK_OUTPUTS - 1);    \
            UNROLLED_FOR (int k = 0; k < BLOCK_OUTPUTS; k++)                       \
                (sums)[k] += (block).weights[j][0] * (in[j + k] + in[mirror + k]); \
        }                                                                          \
    } while (0)

ALWAYS_INLINE void weigh_rows_evenly(vfloat *line, int first_row, uint8_t *const *rows,
                                     struct weight_block block, size_t begin, size_t end,
                                     int radius, enum sample_type type)
{
#define FROM_ROW(j) vload_samples(rows[j], x, type)
    for (size_t x = begin; x < end; x += LANES) {
        vfloat sums[BLOCK_OUTPUTS];
        /* The last rows are new, and take turns to be fetched. */
        __builtin_prefetch(rows[2 * radius + x / LANES % BLOCK_OUTPUTS] + x * sample_bytes(type) +
                           PREFETCH_BYTES);
        WEIGH_EVENLY(sums, block, radius, FROM_ROW);
        line_put_rows(line + (x - begin), first_row, sums);
    }
}

/* Samples [begin, end) of one block of output rows, rounded up to whole runs. */
ALWAYS_INLINE void weigh_rows_as(vfloat *line, int first_row, uint8_t *const *rows,
                                 struct weight_block block, size_t begin, size_t end,
                                 enum sample_type type)
{
    rows += block.first;
    switch (even_radius(&block)) {
#define ROWS_CASE(radius)                                                          \
    case radius:                                                                   \
        weigh_rows_evenly(line, first_row, rows, block, begin, end, radius, type); \
        return;
        EACH_EVEN_RADIUS(ROWS_CASE)
    default:
        break;
    }
    for (size_t x = begin; x < end; x += (size_t)WIDEST * LANES) {
        vfloat sums[WIDEST][BLOCK_OUTPUTS] = { 0 }, values[WIDEST];
        for (int j = 0; j < block.count; j++) {
            UNROLLED_FOR (size_t v = 0; v < WIDEST; v++)
                values[v] = vload_samples(rows[j], x + v * LANES, type);
            __builtin_prefetch(rows[j] + x * sample_bytes(type) + PREFETCH_BYTES);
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

/* Does blocks while they share the first one's weights, and returns how many that was. */
ALWAYS_INLINE int weigh_columns_evenly(vfloat *out, const vfloat *line, int origin,
                                       const struct weight_block *blocks, int count,
                                       size_t channels, int radius)
{
#define FROM_LINE(j) first[(j)*channels + c]
    const struct weight_block block = blocks[0];
    int b = 0;
    for (; b < count && blocks[b].weights == block.weights; b++, out += BLOCK_OUTPUTS * channels) {
        const vfloat *first = line + (blocks[b].first - origin) * channels;
        for (size_t c = 0; c < channels; c++) {
            vfloat sums[BLOCK_OUTPUTS];
            WEIGH_EVENLY(sums, block, radius, FROM_LINE);
            UNROLLED_FOR (size_t k = 0; k < BLOCK_OUTPUTS; k++)
                out[k * channels + c] = sums[k];
        }
    }
    return b;
}

static void weigh_columns_freely(vfloat *out, const vfloat *line, int origin,
                                 const struct weight_block *blocks, int count, size_t channels)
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

static __attribute__((noinline)) void weigh_columns(vfloat *out, const vfloat *line, int origin,
                                                    const struct weight_block *blocks, int count,
                                                    size_t channels)
{
    for (int done; count > 0;
         count -= done, blocks += done, out += channels * done * BLOCK_OUTPUTS) {
        switch (even_radius(blocks)) {
#define COLUMNS_CASE(radius)                                                             \
    case radius:                                                                         \
        done = weigh_columns_evenly(out, line, origin, blocks, count, channels, radius); \
        break;
            EACH_EVEN_RADIUS(COLUMNS_CASE)
        default:
            for (done = 1; done < count && blocks[done].is_even == blocks[0].is_even;)
                done++;
            weigh_columns_freely(out, line, origin, blocks, done, channels);
        }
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
            kept = MIN(held_end, end) - begin;
            memmove(tiling->line, tiling->line + (begin - held_begin), kept * sizeof(vfloat));
        }
        held_begin = begin;
        held_end = begin + kept;
        if (held_end < end) {
            for (int row = 0; row < row_count; row += BLOCK_OUTPUTS)
                weigh_rows(tiling->line + kept, row, self->input, row_blocks[row / BLOCK_OUTPUTS],
                           held_end, end);
            held_end = end;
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
