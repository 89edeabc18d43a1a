#include "filter/noise_level.h"

#include "filter/cosine8.h"

/* By the sum of both frequencies. */
static const struct {
    int first, last, size;
} bands[BANDS] = {
    { 1, 8, 42 }, { 9, 14, 21 }, { 2, 2, 3 }, { 3, 3, 4 }, { 4, 4, 5 }, { 5, 5, 6 }
};

void PER_ISA(block_powers)(float (*powers)[BANDS], const float *blocks, int count)
{
    for (int first = 0; first < count; first += PATCHES_AT_ONCE) {
        const float *at[PATCHES_AT_ONCE];
        vfloat spectra[PATCH_VECTORS];
        for (int p = 0; p < PATCHES_AT_ONCE; p++)
            at[p] = blocks + (size_t)(first + p) * 64;
        cosine8_patches(spectra, at, 8);
        UNROLLED_FOR (int b = 0; b < BANDS; b++) {
            vfloat sum = { 0 };
            UNROLLED_FOR (int i = 0; i < PATCH_VECTORS; i++) {
                vint frequency = LANE_INDEX % 4 + i / 8 * 4 + i % 8;
                sum += (vfloat)((vint)(spectra[i] * spectra[i]) & (frequency >= bands[b].first) &
                                (frequency <= bands[b].last));
            }
            for (int p = 0, i = 0; p < PATCHES_AT_ONCE; p++, i += 4)
                powers[first + p][b] =
                    (sum[i] + sum[i + 1] + sum[i + 2] + sum[i + 3]) / (float)bands[b].size;
        }
    }
}
