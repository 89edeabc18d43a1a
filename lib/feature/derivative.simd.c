#include "base/simd_math.h"
#include "feature/derivative_bands.h"

static void find_directions(float *out, const float *dx, const float *dy, size_t count)
{
    for (size_t i = 0; i < count; i += LANES) {
        /* Subtracting from 0 never gives -0, so left is 180 and not -180. */
        vfloat degrees = vatan2(0 - vload(dy + i), vload(dx + i)) * (float)(180 / M_PI);
        if (count - i >= LANES)
            vstore(out + i, degrees);
        else
            memcpy(out + i, &degrees, (count - i) * sizeof(float));
    }
}

static void combine(float *restrict out, const float *a, const float *b, size_t count,
                    enum derivative_op op)
{
    switch (op) {
    case DERIVE_PARTIAL:
        memcpy(out, a, count * sizeof *out);
        break;
    case DERIVE_MAGNITUDE:
        for (size_t i = 0; i < count; i++)
            out[i] = sqrtf(a[i] * a[i] + b[i] * b[i]);
        break;
    case DERIVE_DIRECTION:
        find_directions(out, a, b, count);
        break;
    case DERIVE_GRADIENT:
        for (size_t i = 0; i < count; i++) {
            out[2 * i] = a[i];
            out[2 * i + 1] = b[i];
        }
        break;
    case DERIVE_LAPLACIAN:
        for (size_t i = 0; i < count; i++)
            out[i] = a[i] + b[i];
    }
}

void PER_ISA(derivative_band)(const struct source *self, struct span rows)
{
    const struct derivative_plan *plan = self->state;
    struct derivative_tile tile = derivative_tile_new(self, &plan->terms);
    size_t channels = self->info.channels;
    for (int x = 0; x < self->info.width; x += tile.width) {
        struct span columns = { x, MIN(x + tile.width, self->info.width) };
        size_t count = (columns.end - x) * (plan->terms.per_channel ? channels : 1);
        PER_ISA(derivative_tile_fill)(&tile, self, &plan->terms, columns, rows);
        for (int y = rows.begin; y < rows.end; y++) {
            size_t at = (y - rows.begin) * tile.stride;
            const float *first = tile.planes[0] + at;
            float *out = (float *)self->row[y] + x * channels;
            combine(out, first, tile.planes[plan->terms.count - 1] + at, count, plan->op);
            for (size_t i = channels - 1; self->info.alpha && i < count; i += channels)
                out[i] = first[i];
        }
    }
}
