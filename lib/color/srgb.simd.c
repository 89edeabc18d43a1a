#include "color/srgb.h"
#include "base/simd.h"

void PER_ISA(srgb_decode_run)(float *values, size_t count)
{
    for (size_t i = 0; i < count; i += LANES) {
        vfloat coded = vload(values + i);
        vfloat curved = vpow((coded + 0.055F) * (1 / 1.055F), vsplat(2.4F));
        vstore(values + i, vselect(coded > 0.04045F, curved, coded * (1 / 12.92F)));
    }
}

void PER_ISA(srgb_encode_run)(float *values, size_t count)
{
    for (size_t i = 0; i < count; i += LANES) {
        vfloat light = vload(values + i);
        vfloat curved = 1.055F * vpow(light, vsplat(1 / 2.4F)) - 0.055F;
        vstore(values + i, vselect(light > 0.0031308F, curved, light * 12.92F));
    }
}
