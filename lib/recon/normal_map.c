#include "recon/normal_map.h"

#include "base/fail.h"

#include <math.h>

struct image normals_of_map(const struct lit_view *view, bool coded)
{
    if (view->colors != 3)
        fail_at(view->name, 0, "a normal map has three channels");
    struct image image = lit_view_result(view, 3);
    float(*normals)[3] = (void *)image.pixels;
    double forward = 0;
    size_t known = 0, unit = 0;
    for (size_t i = 0; i < lit_pixels(view); i++) {
        const float *stored = view->light + 3 * i;
        float n[3], squared = 0;
        for (int c = 0; c < 3; c++) {
            n[c] = coded ? 2 * stored[c] - 1 : stored[c];
            squared += n[c] * n[c];
        }
        /* Black and mid-grey both mark the background. */
        if (!view->inside[i] || squared < 0.01F || (!stored[0] && !stored[1] && !stored[2]))
            continue;
        memcpy(normals[i], n, sizeof n);
        forward += n[2];
        known++;
        unit += fabsf(squared - 1) < 0.3F;
    }
    if (2 * unit <= known)
        fail_at(view->name, 0, "this is no normal map: most of its vectors are not of unit length");
    for (size_t i = 0; i < lit_pixels(view) && forward > 0; i++) {
        normals[i][1] *= -1;
        normals[i][2] *= -1;
    }
    return image;
}
