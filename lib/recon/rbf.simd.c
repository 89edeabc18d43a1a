#include "recon/rbf.h"

#include "base/simd.h"

enum { BATCH = 256 };

/* Grid points within the patch's reach, packed so that no lane idles. */
struct batch {
    float at[3][BATCH];
    int cells[BATCH], count;
};

static void flush(struct batch *batch, const struct rbf_patch *patch, float *values, float *weights)
{
    for (int first = 0; first < batch->count; first += LANES) {
        const vfloat x = vload(batch->at[0] + first), y = vload(batch->at[1] + first),
                     z = vload(batch->at[2] + first);
        vfloat sum =
            x * patch->linear[0] + y * patch->linear[1] + z * patch->linear[2] + patch->linear[3];
        for (int c = 0; c < RBF_CENTERS; c++) {
            const float *center = patch->centers[c];
            vfloat dx = x - center[0], dy = y - center[1], dz = z - center[2];
            vfloat squared = dx * dx + dy * dy + dz * dz;
            sum += vsqrt(squared) * (squared * center[3]);
        }
        /* Wendland's function, which is smooth where it reaches 0. */
        vfloat radius = vsqrt(x * x + y * y + z * z), rest = vmax(1 - radius, vsplat(0));
        vfloat weight = (rest * rest) * (rest * rest) * (4 * radius + 1);
        sum *= weight * patch->reach;
        for (int lane = 0; lane < MIN(LANES, batch->count - first); lane++) {
            values[batch->cells[first + lane]] += sum[lane];
            weights[batch->cells[first + lane]] += weight[lane];
        }
    }
    batch->count = 0;
}

void PER_ISA(rbf_add)(const struct rbf_patch *patch, const struct iso_block *block, float *values,
                      float *weights)
{
    int low[3], high[3], at[3];
    for (int i = 0; i < 3; i++) {
        low[i] = (int)fmaxf(ceilf(patch->middle[i] - patch->reach), (float)block->first[i]);
        high[i] = (int)fminf(floorf(patch->middle[i] + patch->reach),
                             (float)(block->first[i] + block->count[i] - 1));
        if (low[i] > high[i])
            return;
    }
    struct batch batch = { 0 };
    const float scale = 1 / patch->reach;
    for (at[2] = low[2]; at[2] <= high[2]; at[2]++)
        for (at[1] = low[1]; at[1] <= high[1]; at[1]++)
            for (at[0] = low[0]; at[0] <= high[0]; at[0]++) {
                float squared = 0;
                int cell = 0;
                UNROLLED_FOR (int i = 2; i >= 0; i--) {
                    float offset = ((float)at[i] - patch->middle[i]) * scale;
                    batch.at[i][batch.count] = offset;
                    squared += offset * offset;
                    cell = cell * block->count[i] + at[i] - block->first[i];
                }
                batch.cells[batch.count] = cell;
                batch.count += squared < 1;
                if (batch.count == BATCH)
                    flush(&batch, patch, values, weights);
            }
    flush(&batch, patch, values, weights);
}
