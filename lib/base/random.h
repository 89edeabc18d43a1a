/* Random numbers as a function of the seed and an item's index, so threads cannot change them.
 * The functions are plain 32-bit arithmetic, and loops over them vectorise. */
#pragma once

#include "base/common.h"
#include "base/isa.h"

/* A bijection that spreads every input bit over the output: MurmurHash3's finaliser. */
static inline uint32_t scramble(uint32_t bits)
{
    bits = (bits ^ bits >> 16) * 0x85EBCA6BU;
    bits = (bits ^ bits >> 13) * 0xC2B2AE35U;
    return bits ^ bits >> 16;
}

/* A stream of its own for each part of a job: random_key(random_key(seed, frame), row). */
static inline uint64_t random_key(uint64_t parent, uint64_t part)
{
    uint64_t bits = (parent + 0x9E3779B97F4A7C15U) * 0xD1342543DE82EF95U + part; /* SplitMix64 */
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}

/* The key's halves act differently, so that no stream is a shifted copy of another. */
static inline uint32_t random_bits(uint64_t key, uint32_t index)
{
    return scramble((index * 0x9E3779B9U + (uint32_t)key) ^ (uint32_t)(key >> 32));
}

/* Uniform, and strictly between 0 and 1. */
static inline float random_unit(uint64_t key, uint32_t index)
{
    return ((float)(int32_t)(random_bits(key, index) >> 9) + 0.5F) * 0x1p-23F;
}

enum { RANDOM_RUN = 256 };

/* Fills out[0 .. RANDOM_RUN) with the stream's run of that number: uniform as random_unit, or
 * normal with mean 0 and standard deviation 1. */
typedef void random_run_fn(float *out, uint64_t key, uint32_t run);
ISA_DECLARE(random_run_fn, random_unit_run);
ISA_DECLARE(random_run_fn, random_normal_run);
