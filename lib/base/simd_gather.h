/* For NAME.simd.c files: a word from a table for each lane. */
#pragma once

#include "base/simd.h"

ALWAYS_INLINE vint vgather_words(const int32_t *table, vint indices)
{
#if VECTOR_BYTES == 64
    return (vint)_mm512_i32gather_epi32((__m512i)indices, table, 4);
#elif VECTOR_BYTES == 32
    return (vint)_mm256_i32gather_epi32(table, (__m256i)indices, 4);
#else
    return (vint){ table[indices[0]], table[indices[1]], table[indices[2]], table[indices[3]] };
#endif
}
