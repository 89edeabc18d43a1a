#include "segment/morphology.h"

#include "base/simd_math.h"
#include "image/samples.h"

ALWAYS_INLINE vfloat extreme(vfloat a, vfloat b, bool greatest, enum sample_type type)
{
    if (type == SAMPLE_FLOAT)
        return vselect(vis_nan(b), a, greatest ? vmax(a, b) : vmin(a, b));
    vint low = (vint)a, high = (vint)b;
    (type == SAMPLE_U8 ? vorder_u8 : vorder_u16)(&low, &high);
    return (vfloat)(greatest ? high : low);
}

ALWAYS_INLINE vfloat extreme_at(const uint8_t *a, const uint8_t *b, size_t at, bool greatest,
                                enum sample_type type)
{
    return extreme(vload((const void *)(a + at)), vload((const void *)(b + at)), greatest, type);
}

ALWAYS_INLINE void run(uint8_t *out, const uint8_t *a, const uint8_t *b, size_t bytes,
                       bool greatest, enum sample_type type)
{
    size_t i = 0;
    for (; i + 2 * sizeof(vfloat) <= bytes; i += 2 * sizeof(vfloat)) {
        vfloat front = extreme_at(a, b, i, greatest, type);
        vfloat back = extreme_at(a, b, i + sizeof front, greatest, type);
        memcpy(out + i, &front, sizeof front);
        memcpy(out + i + sizeof front, &back, sizeof back);
    }
    vfloat last[2] = { extreme_at(a, b, i, greatest, type),
                       extreme_at(a, b, i + sizeof(vfloat), greatest, type) };
    memcpy(out + i, last, bytes - i);
}

void PER_ISA(extreme_run)(uint8_t *out, const uint8_t *a, const uint8_t *b, size_t bytes,
                          enum sample_type type, bool greatest)
{
    if (greatest)
        FOR_SAMPLE_TYPE(type, run, out, a, b, bytes, true);
    else
        FOR_SAMPLE_TYPE(type, run, out, a, b, bytes, false);
}
