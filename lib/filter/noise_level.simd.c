#include "filter/noise_level.h"

#include "filter/cosine8.h"

enum { FIRST_FINE = 9, FINE_COUNT = 21, COARSE_COUNT = 42 }; /* by the sum of both frequencies */

void PER_ISA(block_powers)(float *coarse, float *fine, const float *blocks, int count)
{
    for (int first = 0; first < count; first += PATCHES_AT_ONCE) {
        const float *at[PATCHES_AT_ONCE];
        vfloat spectra[PATCH_VECTORS], lows = { 0 }, highs = { 0 };
        for (int p = 0; p < PATCHES_AT_ONCE; p++)
            at[p] = blocks + (size_t)(first + p) * 64;
        cosine8_patches(spectra, at, 8);
        for (int i = 0; i < PATCH_VECTORS; i++) {
            vint frequency = LANE_INDEX % 4 + i / 8 * 4 + i % 8;
            vint power = (vint)(spectra[i] * spectra[i]);
            lows += (vfloat)(power & (frequency > 0) & (frequency < FIRST_FINE));
            highs += (vfloat)(power & (frequency >= FIRST_FINE));
        }
        for (int p = 0, i = 0; p < PATCHES_AT_ONCE; p++, i += 4) {
            coarse[first + p] = (lows[i] + lows[i + 1] + lows[i + 2] + lows[i + 3]) / COARSE_COUNT;
            fine[first + p] = (highs[i] + highs[i + 1] + highs[i + 2] + highs[i + 3]) / FINE_COUNT;
        }
    }
}
