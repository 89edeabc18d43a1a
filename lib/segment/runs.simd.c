#include "segment/runs_scan.h"

#include "base/prefetch.h"
#include "base/simd_words.h"

enum { STEP = 64, UNASKED = 4 };

size_t PER_ISA(find_byte_steps)(int32_t *ends, const uint8_t *row, int width)
{
    size_t count = 0;
    for (int x = 0; x < width - 1; x += STEP) {
        uint64_t bits = 0;
        prefetch_next_page(row + x);
        UNROLLED_FOR (int k = 0; k < STEP; k += VECTOR_BYTES)
            bits |= vbyte_mask_bits((vu8)(vload_bytes(row + x + k) != vload_bytes(row + x + k + 1)))
                    << k;
        if (width - 1 - x < STEP)
            bits &= (UINT64_C(1) << (width - 1 - x)) - 1;
        /* A few are written whether or not they exist, as a branch for each would be a guess. */
        do {
            UNROLLED_FOR (int k = 0; k < UNASKED; k++) {
                ends[count] = x + 1 + __builtin_ctzll(bits | UINT64_C(1) << (STEP - 1));
                count += bits != 0;
                bits &= bits - 1;
            }
        } while (bits);
    }
    ends[count] = width;
    return count + 1;
}
