/* For .simd.c files: where rays meet a relief map's height field. */
#pragma once

#include "base/simd.h"
#include "scene/layer.h"

/* `uv` holds the map's coordinates where the rays enter its top, and is moved to where they stop.
 * `steps` is the way from its top to its bottom, in the footprint's two axes.
 * Returns the share of that way that they go. */
vfloat PER_ISA(relief_descend)(const struct layer *map, float uv[3][2][MAX_LANES],
                               const vfloat steps[2]);

/* Moves the parts of a place that `uses` names, as material_uses does, by so many footprints. */
void PER_ISA(place_shift)(struct place_lanes *place, unsigned uses, const vfloat steps[2]);

/* An impostor is a solid in a box, which a ray may leave by a side. */
ALWAYS_INLINE vint is_on_card(const float uv[2][MAX_LANES])
{
    return (vabs(vload(uv[0]) - 0.5F) <= 0.5F) & (vabs(vload(uv[1]) - 0.5F) <= 0.5F);
}
