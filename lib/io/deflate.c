/* zlib's search for repeats is slow, and gains nothing on the noise that filtering leaves of a
 * photo. Such pieces get a Huffman code alone, which is several times as fast as zlib's own. */
#include "io/deflate.h"

#include "base/fail.h"
#include "base/memory.h"

#include <endian.h>
#define ZLIB_CONST
#include <zlib.h>

enum { END_OF_BLOCK = 256, SYMBOLS = 257, LONGEST_CODE = 14, CODES_IN_A_WORD = 4 };
enum { HEADER_BYTES = 140, TRIALS = 4, TRIAL_BYTES = 2048, ZLIB_LEVEL = 2 };

size_t deflate_piece_room(size_t count)
{
    return count + count / 8 + 1024;
}

static z_stream *zlib_begin(z_stream *stream, int memory_level)
{
    *stream = (z_stream){ 0 };
    if (deflateInit2(stream, ZLIB_LEVEL, Z_DEFLATED, -MAX_WBITS, memory_level,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        fail("out of memory");
    return stream;
}

static void zlib_feed(z_stream *stream, uint8_t *out, const uint8_t *in, size_t count, int flush)
{
    stream->next_in = in;
    stream->avail_in = (uInt)count;
    stream->next_out = out + stream->total_out;
    stream->avail_out = (uInt)deflate_piece_room(stream->total_in + count) - stream->total_out;
    if (deflate(stream, flush) == Z_STREAM_ERROR || stream->avail_in || !stream->avail_out)
        fail("zlib cannot compress %zu bytes", count);
}

static size_t zlib_end(z_stream *stream)
{
    size_t size = stream->total_out;
    deflateEnd(stream);
    return size;
}

static void count_symbols(uint32_t counts[SYMBOLS], const uint8_t *in, size_t count)
{
    uint32_t tallies[4][256] = { 0 }; /* apart, since equal neighbours would wait for each other */
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        UNROLLED_FOR (int k = 0; k < 4; k++)
            tallies[k][in[i + k]]++;
    for (; i < count; i++)
        tallies[0][in[i]]++;
    for (int s = 0; s < 256; s++)
        counts[s] = tallies[0][s] + tallies[1][s] + tallies[2][s] + tallies[3][s];
    counts[END_OF_BLOCK] = 1;
}

static int rising(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* Huffman's tree by two queues, of leaves and of joins. Returns the longest length. */
static int huffman_lengths(uint8_t lengths[SYMBOLS], const uint64_t *sorted, int used,
                           uint64_t least)
{
    uint64_t weights[2 * SYMBOLS];
    int parents[2 * SYMBOLS] = { 0 }, depths[2 * SYMBOLS] = { 0 }, root = 2 * used - 2, longest = 0;
    for (int i = 0; i < used; i++)
        weights[i] = MAX(sorted[i] / SYMBOLS, least);
    for (int node = used, leaf = 0, join = used; node <= root; node++) {
        weights[node] = 0;
        for (int child = 0; child < 2; child++) {
            bool takes_leaf = leaf < used && (join == node || weights[leaf] <= weights[join]);
            int lightest = takes_leaf ? leaf++ : join++;
            weights[node] += weights[lightest];
            parents[lightest] = node;
        }
    }
    for (int node = root - 1; node >= 0; node--) {
        depths[node] = depths[parents[node]] + 1;
        longest = MAX(longest, depths[node]);
        if (node < used)
            lengths[sorted[node] % SYMBOLS] = (uint8_t)depths[node];
    }
    return longest;
}

/* Rare symbols pass for less rare until no code is too long. Returns the bytes that all take. */
static size_t choose_lengths(uint8_t lengths[SYMBOLS], const uint8_t *in, size_t count)
{
    uint32_t counts[SYMBOLS];
    uint64_t sorted[SYMBOLS], bits = 0;
    int used = 0;
    count_symbols(counts, in, count);
    for (int s = 0; s < SYMBOLS; s++)
        if (counts[s])
            sorted[used++] = (uint64_t)counts[s] * SYMBOLS + s;
    qsort(sorted, used, sizeof *sorted, rising);
    memset(lengths, 0, SYMBOLS);
    for (uint64_t least = (count >> LONGEST_CODE) + 1;
         huffman_lengths(lengths, sorted, used, least) > LONGEST_CODE;)
        least *= 2;
    for (int s = 0; s < SYMBOLS; s++)
        bits += (uint64_t)counts[s] * lengths[s];
    return bits / 8 + HEADER_BYTES;
}

struct bit_writer {
    uint8_t *at;
    uint64_t bits;
    unsigned count;
};

/* Up to 56 bits. */
static inline void put_bits(struct bit_writer *writer, uint64_t bits, unsigned count)
{
    writer->bits |= bits << writer->count;
    writer->count += count;
    memcpy(writer->at, &(uint64_t){ htole64(writer->bits) }, sizeof(uint64_t));
    writer->at += writer->count / 8;
    writer->bits >>= writer->count & ~7U;
    writer->count %= 8;
}

static uint16_t reversed(unsigned code, int length)
{
    unsigned result = 0;
    for (int i = 0; i < length; i++)
        result = result << 1 | (code >> i & 1);
    return (uint16_t)result;
}

/* A dynamic block, whose code lengths take four bits each, and an empty stored block. */
static size_t put_literals(uint8_t *out, const uint8_t *in, size_t count,
                           const uint8_t lengths[SYMBOLS], bool last)
{
    uint16_t codes[SYMBOLS] = { 0 };
    for (int length = 1, next = 0; length <= LONGEST_CODE; length++, next *= 2)
        for (int s = 0; s < SYMBOLS; s++)
            if (lengths[s] == length)
                codes[s] = reversed(next++, length);
    struct bit_writer writer = { out, 0, 0 };
    put_bits(&writer, 2 << 1 | 1 << 8 | 15 << 13, 17); /* 257 symbols, 2 distances, 19 lengths */
    for (int i = 0; i < 19; i++)
        put_bits(&writer, i < 3 ? 0 : 4, 3);
    for (int s = 0; s < SYMBOLS + 2; s++)
        put_bits(&writer, reversed(s < SYMBOLS ? lengths[s] : 1, 4), 4);
    size_t i = 0;
    for (; i + CODES_IN_A_WORD <= count; i += CODES_IN_A_WORD) {
        uint64_t bits = 0;
        unsigned total = 0;
        UNROLLED_FOR (int k = CODES_IN_A_WORD - 1; k >= 0; k--) {
            bits = bits << lengths[in[i + k]] | codes[in[i + k]];
            total += lengths[in[i + k]];
        }
        put_bits(&writer, bits, total);
    }
    for (; i < count; i++)
        put_bits(&writer, codes[in[i]], lengths[in[i]]);
    put_bits(&writer, codes[END_OF_BLOCK], lengths[END_OF_BLOCK]);
    put_bits(&writer, last, 3);
    put_bits(&writer, 0, -writer.count % 8);
    put_bits(&writer, 0xFFFF0000, 32);
    return writer.at - out;
}

/* Tries zlib on a few stretches. `out` is spare room. */
static bool repeats_pay(uint8_t *out, const uint8_t *in, size_t count,
                        const uint8_t lengths[SYMBOLS])
{
    z_stream stream;
    size_t bits = 0;
    zlib_begin(&stream, 7);
    for (size_t trial = 0; trial < TRIALS; trial++) {
        const uint8_t *stretch = in + trial * (count - TRIAL_BYTES) / (TRIALS - 1);
        zlib_feed(&stream, out, stretch, TRIAL_BYTES, trial < TRIALS - 1 ? Z_NO_FLUSH : Z_FINISH);
        for (int i = 0; i < TRIAL_BYTES; i++)
            bits += lengths[stretch[i]];
    }
    return 9 * zlib_end(&stream) < bits;
}

size_t deflate_piece(uint8_t *out, const uint8_t *in, size_t count, bool last)
{
    uint8_t lengths[SYMBOLS];
    if (count > 2 * TRIALS * TRIAL_BYTES && choose_lengths(lengths, in, count) > count / 4 &&
        !repeats_pay(out, in, count, lengths))
        return put_literals(out, in, count, lengths, last);
    z_stream stream;
    zlib_feed(zlib_begin(&stream, 8), out, in, count, last ? Z_FINISH : Z_SYNC_FLUSH);
    return zlib_end(&stream);
}
