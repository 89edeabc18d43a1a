#include "base/random.h"
#include "base/simd_math.h"

void PER_ISA(random_unit_run)(float *out, uint64_t key, uint32_t run)
{
    for (uint32_t i = 0; i < RANDOM_RUN; i++)
        out[i] = random_unit(key, run * RANDOM_RUN + i);
}

/* Box and Muller's transform. The radius takes 31 bits, so the tails reach 6.6 deviations. */
void PER_ISA(random_normal_run)(float *out, uint64_t key, uint32_t run)
{
    enum { HALF = RANDOM_RUN / 2 };
    for (uint32_t i = 0; i < RANDOM_RUN; i++)
        out[i] = ((float)(int32_t)(random_bits(key, run * RANDOM_RUN + i) >> 1) + 0.5F) * 0x1p-31F;
    for (int i = 0; i < HALF; i += LANES)
        vstore(out + i, vsqrt(vlog2(vload(out + i)) * (float)(-2 * M_LN2)));
    for (int i = 0; i < HALF; i += LANES) {
        vfloat radius = vload(out + i), sine, cosine;
        vsincos_turns(vload(out + HALF + i), &sine, &cosine);
        vstore(out + i, radius * cosine);
        vstore(out + HALF + i, radius * sine);
    }
}
