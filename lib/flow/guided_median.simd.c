#include "flow/guided_median.h"
#include "flow/sampling.h"

enum { MOST_TAPS = 96 };

/* How many times a tap's weight halves: for the squares of the flow's convergence and of its
 * mismatch, at most for both, and for a difference in colour. */
static const float SQUEEZE = 4, MISMATCH = 500, MOST_DOUBT = 8, UNLIKENESS = 40;

void PER_ISA(doubt_rows)(const void *context, struct span rows)
{
    const struct guided_median *job = context;
    const struct flow_level *level = job->level;
    ptrdiff_t down = job->flow->u.stride;
    for (int y = rows.begin; y < rows.end; y++) {
        const float *u = plane_row(&job->flow->u, y), *v = plane_row(&job->flow->v, y);
        for (int x = 0; x < job->doubt.width; x += LANES) {
            struct places places = places_of(level->second[0], x, y, vload(u + x), vload(v + x));
            vfloat change = (vfloat)((vint)brightness_change(level, &places, x, y) & places.inside);
            vfloat closing = vmin(vload(u + x + 1) - vload(u + x - 1) + vload(v + x + down) -
                                      vload(v + x - down),
                                  vsplat(0));
            vfloat doubt = SQUEEZE * closing * closing + MISMATCH * change * change;
            vstore(plane_row(&job->doubt, y) + x, vmin(doubt, vsplat(MOST_DOUBT)));
        }
    }
    fill_plane_border(&job->doubt, rows);
}

struct taps {
    int count;
    ptrdiff_t offsets[MOST_TAPS];
};

/* The nearest pixels, and one in ten of the rest: reach matters more than density. */
static void lay_taps(struct taps *taps, int radius, ptrdiff_t stride)
{
    taps->count = 0;
    for (int dy = -radius; dy <= radius; dy++) {
        for (int dx = -radius; dx <= radius; dx++) {
            int squared = dx * dx + dy * dy;
            if (squared > radius * (radius + 1) || (squared > 2 && (dx + 3 * dy) % 10))
                continue;
            taps->offsets[taps->count++] = dy * stride + dx;
        }
    }
}

/* Each round keeps a quarter of the interval; the least value left in it is taken. */
static vfloat weighted_median(const float *values, const struct taps *taps, const vfloat *weights,
                              vfloat total)
{
    enum { ROUNDS = 4 };
    vfloat low = vload(values), high = low;
    for (int i = 0; i < taps->count; i++) {
        low = vmin(low, vload(values + taps->offsets[i]));
        high = vmax(high, vload(values + taps->offsets[i]));
    }
    for (int round = 0; round < ROUNDS; round++) {
        vfloat step = 0.25F * (high - low), below[3] = { 0 };
        vfloat marks[] = { low + step, low + 2 * step, low + 3 * step };
        for (int i = 0; i < taps->count; i++) {
            vfloat value = vload(values + taps->offsets[i]);
            UNROLLED_FOR (int k = 0; k < 3; k++)
                below[k] += (vfloat)((vint)weights[i] & (value < marks[k]));
        }
        UNROLLED_FOR (int k = 0; k < 3; k++)
            low = vselect(2 * below[k] < total, marks[k], low);
        high = low + step;
    }
    vfloat least = vsplat(INFINITY);
    for (int i = 0; i < taps->count; i++) {
        vfloat value = vload(values + taps->offsets[i]);
        least = vmin(least, vselect(value >= low, value, least));
    }
    return vmin(least, high);
}

static vfloat weigh_taps(vfloat *weights, const struct guided_median *job, const struct taps *taps,
                         ptrdiff_t at)
{
    const struct flow_level *level = job->level;
    float likeness = UNLIKENESS * level->gain[0];
    vfloat total = { 0 };
    for (int i = 0; i < taps->count; i++) {
        vfloat distance = { 0 };
        for (int c = 0; c < level->channels; c++) {
            const float *color = level->first[c]->origin + at;
            distance += vabs(vload(color + taps->offsets[i]) - vload(color));
        }
        vfloat doubt = vload(job->doubt.origin + at + taps->offsets[i]);
        total += weights[i] = vexp2_rough(-vmin(distance * likeness + doubt, vsplat(60)));
    }
    return total;
}

/* A second difference, so that a steady slope is no boundary. */
ALWAYS_INLINE vfloat bend(const float *at, ptrdiff_t step)
{
    return vabs(vload(at - step) + vload(at + step) - 2 * vload(at));
}

void PER_ISA(guided_median_rows)(const void *context, struct span rows)
{
    const struct guided_median *job = context;
    const struct flow_field *flow = job->flow;
    ptrdiff_t across = 4, down = across * flow->u.stride;
    const struct padded_plane *in[] = { &flow->u, &flow->v },
                              *out[] = { &job->result.u, &job->result.v };
    int count = flow->v.origin ? 2 : 1;
    struct taps taps;
    vfloat weights[MOST_TAPS];
    lay_taps(&taps, job->radius, flow->u.stride);
    for (int y = rows.begin; y < rows.end; y++) {
        for (int x = 0; x < flow->u.width; x += LANES) {
            ptrdiff_t at = y * flow->u.stride + x;
            vfloat bends = { 0 };
            for (int i = 0; i < count; i++)
                bends += bend(in[i]->origin + at, across) + bend(in[i]->origin + at, down);
            vint near = bends > job->least_bend;
            vfloat total = vmask_bits(near) ? weigh_taps(weights, job, &taps, at) : bends;
            for (int i = 0; i < count; i++) {
                vfloat value = vload(in[i]->origin + at);
                if (vmask_bits(near))
                    value = vselect(
                        near, weighted_median(in[i]->origin + at, &taps, weights, total), value);
                vstore(out[i]->origin + at, value);
            }
        }
    }
    for (int i = 0; i < count; i++)
        fill_plane_border(out[i], rows);
}
