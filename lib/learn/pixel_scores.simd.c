#include "learn/pixel_scores.h"

#include "base/simd_gather.h"

void PER_ISA(enlarge_scores)(const struct score_row *row, bool as_labels)
{
    int classes = row->classes, last = row->cells - 1;
    for (int i = 0; i < row->cells * classes; i += LANES) {
        vfloat above = vload(row->above + i);
        vfloat blend = above + row->lower * (vload(row->below + i) - above);
        memcpy(row->blended + i, &blend, sizeof blend);
    }
    for (int x = 0; x < row->width; x += LANES) {
        vfloat place = vclamp(row->left + vto_float(LANE_INDEX + x) * row->step, 0, (float)last);
        vint cell = vtruncate(place), first = cell * classes;
        vint second = first + ((cell < last) & classes);
        vfloat right = place - vto_float(cell), most = vsplat(-INFINITY), best = { 0 }, sum = { 0 };
        float *planes = row->planes + x;
        for (int k = 0; k < classes; k++) {
            const int32_t *words = row->blended + k;
            vfloat score = (vfloat)vgather_words(words, first);
            score += right * ((vfloat)vgather_words(words, second) - score);
            best = vselect(score > most, vsplat((float)k), best);
            most = vmax(score, most);
            vstore(planes + k * row->stride, score);
        }
        if (as_labels) {
            vstore(planes, best);
            continue;
        }
        for (int k = 0; k < classes; k++) {
            vfloat odds =
                vexp2(vmax((vload(planes + k * row->stride) - most) * (float)M_LOG2E, vsplat(-80)));
            vstore(planes + k * row->stride, odds);
            sum += odds;
        }
        for (int k = 0; k < classes; k++)
            vstore(planes + k * row->stride, vload(planes + k * row->stride) / sum);
    }
}
