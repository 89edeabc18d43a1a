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

ALWAYS_INLINE void run(uint8_t *out, const uint8_t *a, const uint8_t *b, size_t bytes,
                       bool greatest, enum sample_type type)
{
    vfloat first, second;
    for (size_t i = 0; i < bytes; i += sizeof first) {
        memcpy(&first, a + i, sizeof first);
        memcpy(&second, b + i, sizeof second);
        vfloat result = extreme(first, second, greatest, type);
        if (__builtin_expect(i + sizeof result <= bytes, 1)) {
            memcpy(out + i, &result, sizeof result);
        } else {
            vfloat last = result;
            memcpy(out + i, &last, bytes - i);
        }
    }
}

void PER_ISA(extreme_run)(uint8_t *out, const uint8_t *a, const uint8_t *b, size_t bytes,
                          enum sample_type type, bool greatest)
{
    if (greatest)
        FOR_SAMPLE_TYPE(type, run, out, a, b, bytes, true);
    else
        FOR_SAMPLE_TYPE(type, run, out, a, b, bytes, false);
}
