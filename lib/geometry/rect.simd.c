#include "geometry/rect_columns.h"

#include "base/simd.h"

bool PER_ISA(any_overlaps)(const struct rect_columns *columns, const struct scored_rect *box,
                           float overlap)
{
    struct rect rect = box->rect;
    vfloat left = vsplat((float)rect.x), right = vsplat((float)(rect.x + rect.width));
    vfloat top = vsplat((float)rect.y), bottom = vsplat((float)(rect.y + rect.height));
    vfloat zero = { 0 }, area = vsplat((float)rect_area(rect)), label = vsplat((float)box->label);
    for (size_t i = 0; i < columns->count; i += LANES) {
        vfloat width =
            vmin(right, vload(columns->right + i)) - vmax(left, vload(columns->left + i));
        vfloat height =
            vmin(bottom, vload(columns->bottom + i)) - vmax(top, vload(columns->top + i));
        vfloat other = vload(columns->area + i);
        vfloat shared = vmin(vmax(width, zero) * vmax(height, zero), vmin(area, other));
        if (vmask_bits((shared > overlap * (area + other - shared)) &
                       (vload(columns->label + i) == label)))
            return true;
    }
    return false;
}
