#include "flow/results.h"
#include "flow/sampling.h"

/* The tolerance is that of Sundaram, Brox and Keutzer (2010). */
void PER_ISA(occlusion_band)(const struct source *self, struct span rows)
{
    const struct flow_check *check = self->state;
    for (int y = rows.begin; y < rows.end; y++) {
        for (int x = 0; x < self->info.width; x += LANES) {
            vfloat u = vload(plane_row(&check->forward.u, y) + x);
            vfloat v = vload(plane_row(&check->forward.v, y) + x);
            struct places places = places_of(&check->backward.u, x, y, u, v);
            vfloat back_u = sample_linear(&check->backward.u, &places);
            vfloat back_v = sample_linear(&check->backward.v, &places);
            vfloat miss = (u + back_u) * (u + back_u) + (v + back_v) * (v + back_v);
            vfloat size = u * u + v * v + back_u * back_u + back_v * back_v;
            vint hidden = ~places.inside | (miss > 0.01F * size + 0.5F);
            for (int i = 0; i < MIN(LANES, self->info.width - x); i++)
                self->row[y][x + i] = (uint8_t)hidden[i];
        }
    }
}

void PER_ISA(evidence_band)(const struct source *self, struct span rows)
{
    static const float LOST = 0.1F; /* the squared mismatch of what cannot be compared */
    const struct flow_check *check = self->state;
    const struct flow_level *level = &check->level;
    ptrdiff_t down = level->first[0]->stride;
    for (int y = rows.begin; y < rows.end; y++) {
        for (int x = 0; x < self->info.width; x += LANES) {
            const float *at = plane_row(level->first[0], y) + x;
            struct places places =
                places_of(level->second[0], x, y, vload(plane_row(&check->forward.u, y) + x),
                          vload(plane_row(&check->forward.v, y) + x));
            vfloat dx = (vload(at + 1) - vload(at - 1)) * (0.5F * level->gain[0]);
            vfloat dy = (vload(at + down) - vload(at - down)) * (0.5F * level->gain[0]);
            vfloat change = brightness_change(level, &places, x, y);
            vint known = places.inside & (vabs(dx + dy + change) < INFINITY);
            vfloat terms[] = { dx * dx, dx * dy, dy * dy, change * change };
            UNROLLED_FOR (int k = 0; k < 4; k++)
                terms[k] = vselect(known, terms[k], vsplat(k == 3 ? LOST : 0));
            float pixels[4 * LANES];
            vstore_transposed(pixels, 4, terms);
            memcpy((float *)self->row[y] + 4 * x, pixels,
                   4 * sizeof(float) * MIN(LANES, self->info.width - x));
        }
    }
}
