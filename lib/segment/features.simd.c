#include "segment/features.h"

#include "base/simd_math.h"

void PER_ISA(gradient_row)(float *out, const struct features *features, int y, float scale)
{
    int width = features->width, up = y > 0 ? -width : 0,
        down = y + 1 < features->height ? width : 0;
    for (int x = 0; x < width; x += LANES) {
        vfloat sum = { 0 };
        vint first = LANE_INDEX + x == 0, last = LANE_INDEX + x == width - 1;
        for (int c = 0; c < features->channels; c++) {
            const float *at = features->plane[c] + (size_t)y * width + x;
            vfloat dx =
                vselect(last, vload(at), vload(at + 1)) - vselect(first, vload(at), vload(at - 1));
            vfloat dy = vload(at + down) - vload(at + up);
            sum += dx * dx + dy * dy;
        }
        vfloat size = vsqrt(sum) * scale, tail = size;
        if (x + LANES <= width)
            vstore(out + x, size);
        else
            memcpy(out + x, &tail, (width - x) * sizeof *out);
    }
}

void PER_ISA(step_squares)(float *out, const struct features *features, size_t first, int step,
                           int count)
{
    for (int x = 0; x < count; x += LANES) {
        vfloat sum = { 0 };
        for (int c = 0; c < features->channels; c++) {
            const float *at = features->plane[c] + first + x;
            vfloat difference = vload(at + step) - vload(at);
            sum += difference * difference;
        }
        vstore(out + x, sum);
    }
}

bool PER_ISA(rescale_run)(float *out, const float *values, int count, float offset, float scale)
{
    int x = 0;
    vint unknown = { 0 };
    for (; x + LANES <= count; x += LANES) {
        unknown |= vis_nan(vload(values + x));
        vstore(out + x, (vload(values + x) - offset) * scale);
    }
    for (; x < count; x++) {
        unknown[0] |= -!!isnan(values[x]);
        out[x] = (values[x] - offset) * scale;
    }
    return vmask_bits(unknown);
}
