/* Private to warp.simd.c and warp_single.simd.c: a band's buffers. */
#pragma once

#include "base/simd.h"
#include "filter/warp_plan.h"

enum { PATCH_SAMPLES = 1 << 16, MOST_TAPS = 1024 };

struct work {
    const struct source *self;
    const struct warp_plan *plan;
    struct warp_tile *tile;
    float radius; /* of the filter before it widens */
    uint8_t *stored;
    float *values, *sums, *background;
    vfloat *weights;
};

ALWAYS_INLINE vquad load_quad(const float *from)
{
    vquad quad;
    memcpy(&quad, from, sizeof quad);
    return quad;
}

static inline struct warp_box in_input(const struct work *work, struct warp_box box)
{
    box.x += work->tile->origin_x;
    box.y += work->tile->origin_y;
    return box;
}

static inline void copy_patch(const struct work *work, struct warp_box box)
{
    PER_ISA(warp_copy_box)(work->self, in_input(work, box), work->stored);
}

static inline struct warp_patch read_patch(const struct work *work, struct warp_box box,
                                           bool force_pairs)
{
    if (PER_ISA(warp_read_light)(work->self, in_input(work, box), work->values))
        return (struct warp_patch){ work->values, work->self->info.channels };
    copy_patch(work, box);
    return PER_ISA(warp_decode)(work->self, work->stored, (size_t)box.width * box.height,
                                work->values, force_pairs);
}

void PER_ISA(warp_filter_alone)(const struct work *work, int x, int y);
void PER_ISA(warp_pick_nearest)(const struct work *work);
