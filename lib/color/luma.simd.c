#include "color/luma.h"
#include "color/planes.h"

ALWAYS_INLINE vfloat weigh(const struct planes *planes, int i, const float weights[3])
{
    return weights[0] * planes->at[0][i] + weights[1] * planes->at[1][i] +
           weights[2] * planes->at[2][i];
}

void PER_ISA(luma_band)(const struct source *self, struct span rows)
{
    struct planes planes = { 0 };
    float weights[3];
    memcpy(weights, self->state, sizeof weights);
    for (int y = rows.begin; y < rows.end; y++) {
        for (int x = 0; x < self->info.width; x += PLANE_PIXELS) {
            PER_ISA(planes_load)(&planes, self->input->row[y], x, &self->input->info, NULL);
            for (int i = 0; i < planes.vectors; i++)
                planes.at[0][i] = weigh(&planes, i, weights);
            PER_ISA(planes_store)(self->row[y], x, &planes, &self->info);
        }
    }
}

void PER_ISA(set_luma_band)(const struct source *self, struct span rows)
{
    const struct source *in = self->inputs[0], *target = self->inputs[1];
    struct planes planes = { 0 }, wanted = { 0 };
    float weights[3];
    memcpy(weights, self->state, sizeof weights);
    for (int y = rows.begin; y < rows.end; y++) {
        for (int x = 0; x < self->info.width; x += PLANE_PIXELS) {
            PER_ISA(planes_load)(&planes, in->row[y], x, &in->info, NULL);
            PER_ISA(planes_load)(&wanted, target->row[y], x, &target->info, NULL);
            for (int i = 0; i < planes.vectors; i++) {
                vfloat rgb[3] = { planes.at[0][i], planes.at[1][i], planes.at[2][i] };
                vset_luma(rgb, weigh(&planes, i, weights), wanted.at[0][i], true);
                UNROLLED_FOR (int c = 0; c < 3; c++)
                    planes.at[c][i] = rgb[c];
            }
            PER_ISA(planes_store)(self->row[y], x, &planes, &self->info);
        }
    }
}
