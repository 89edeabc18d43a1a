#include "trace/measured.h"

#include "base/fail.h"
#include "base/memory.h"
#include "io/input.h"

#include <math.h>

enum { MAX_TABLE_SIDE = 1024, FIT_STEPS = 256 };

void measured_brdf_at(const struct measured_brdf *brdf, float half, float difference, float azimuth,
                      float value[3])
{
    /* The half angle is tabulated by its square root, finely near the highlight. */
    float turns = azimuth * (float)M_1_PI;
    float places[3] = { sqrtf(half * (float)M_2_PI), difference * (float)M_2_PI,
                        turns - floorf(turns) };
    int cells[3][2];
    for (int axis = 0; axis < 3; axis++) {
        int count = brdf->counts[axis];
        float place = places[axis] > 0 ? fminf(places[axis], 1) * (float)count : 0;
        int cell = MIN((int)place, count - 1);
        cells[axis][0] = cell;
        cells[axis][1] = axis == 2 ? (cell + 1) % count : MIN(cell + 1, count - 1);
        places[axis] = place - (float)cell;
    }
    float sum[3] = { 0 }, total = 0;
    for (int corner = 0; corner < 8; corner++) {
        float weight = 1;
        size_t index = 0;
        for (int axis = 0; axis < 3; axis++) {
            int upper = corner >> axis & 1;
            weight *= upper ? places[axis] : 1 - places[axis];
            index = index * brdf->counts[axis] + cells[axis][upper];
        }
        if (brdf->values[index][0] < 0) /* not measured */
            continue;
        total += weight;
        for (int c = 0; c < 3; c++)
            sum[c] += weight * brdf->values[index][c];
    }
    for (int c = 0; c < 3; c++)
        value[c] = total > 0 ? sum[c] / total : 0;
}

/* Under light along the normal, the least value is taken as diffuse and the rest as one lobe.
 * Half of GGX's facets lie within atan(alpha) of the normal. */
static void fit_lobes(struct measured_brdf *brdf)
{
    float profile[FIT_STEPS][3], least[3] = { INFINITY, INFINITY, INFINITY };
    float angles[FIT_STEPS + 1], sums[FIT_STEPS], sum = 0;
    for (int i = 0; i <= FIT_STEPS; i++)
        angles[i] = (float)(M_PI_4 * i * i / (FIT_STEPS * FIT_STEPS));
    for (int i = 0; i < FIT_STEPS; i++) {
        measured_brdf_at(brdf, angles[i], angles[i], 0, profile[i]);
        for (int c = 0; c < 3 && angles[i] < 0.6F; c++)
            least[c] = fminf(least[c], profile[i][c]);
    }
    for (int i = 0; i < FIT_STEPS; i++) {
        float ring = (float)M_PI_2 * (cosf(4 * angles[i]) - cosf(4 * angles[i + 1]));
        for (int c = 0; c < 3; c++) {
            float excess = fmaxf(profile[i][c] - least[c], 0) * ring;
            brdf->gloss[c] += excess;
            sum += excess;
        }
        sums[i] = sum;
    }
    int median = 0;
    while (sums[median] < sum / 2)
        median++;
    brdf->alpha = sum > 1e-3F ? fmaxf(1.3F * tanf(angles[median + 1]), 0.005F) : 0.5F;
    for (int c = 0; c < 3; c++)
        brdf->diffuse[c] = (float)M_PI * least[c];
}

struct measured_brdf *measured_brdf_load(const char *path)
{
    static const double scales[3] = { 1 / 1500.0, 1.15 / 1500, 1.66 / 1500 };
    struct input *in = input_open(path);
    struct measured_brdf *brdf = xcalloc(1, sizeof *brdf);
    input_read(in, brdf->counts, sizeof brdf->counts);
    size_t count = 1, length;
    for (int axis = 0; axis < 3; axis++) {
        if (brdf->counts[axis] < 1 || brdf->counts[axis] > MAX_TABLE_SIDE)
            fail_at(path, 0, "not a MERL table, which starts with three sizes such as 90, 90, 180");
        count *= brdf->counts[axis];
    }
    const char *bytes = input_rest(in, &length);
    if (length != 3 * count * sizeof(double))
        fail_at(path, 0, "a MERL table of these sizes has %zu bytes of values, not %zu",
                3 * count * sizeof(double), length);
    brdf->values = xmalloc(count * sizeof *brdf->values);
    for (size_t i = 0; i < count; i++) {
        bool known = true;
        for (int c = 0; c < 3; c++) {
            double value;
            memcpy(&value, bytes + (c * count + i) * sizeof value, sizeof value);
            known &= value >= 0 && value < 1e30;
            brdf->values[i][c] = known ? (float)(value * scales[c]) : 0;
        }
        if (!known)
            brdf->values[i][0] = -1;
    }
    input_close(in);
    fit_lobes(brdf);
    return brdf;
}

void measured_brdf_free(struct measured_brdf *brdf)
{
    if (brdf)
        free(brdf->values);
    free(brdf);
}
