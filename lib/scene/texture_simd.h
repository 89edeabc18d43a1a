/* For NAME.simd.c files: trilinear texture lookups, a different one in each lane. */
#pragma once

#include "math/vector3_simd.h"
#include "scene/texture.h"

/* The two texels around `at`, which runs from 0 to 1 over `size` of them, and the second's share.
 */
ALWAYS_INLINE vfloat texel_pair(vfloat at, vint size, vint clamps, vint pair[2])
{
    vfloat position = at * vto_float(size) - 0.5F, whole = vfloor(position);
    vint first = vtruncate(whole), second = first + 1, zero = { 0 };
    pair[0] = vselect_int(first < 0, vselect_int(clamps, zero, size - 1), first);
    pair[1] = vselect_int(second >= size, vselect_int(clamps, size - 1, zero), second);
    return position - whole;
}

ALWAYS_INLINE struct v3 sample_bilinear(const struct texture_level *const levels[LANES], vfloat u,
                                        vfloat v, vint clamps)
{
    vint width = { 0 }, height = { 0 }, columns[2], rows[2];
    for (int lane = 0; lane < LANES; lane++) {
        width[lane] = levels[lane]->width;
        height[lane] = levels[lane]->height;
    }
    vfloat right = texel_pair(u, width, clamps, columns),
           lower = texel_pair(v, height, clamps, rows);
    struct v3 sum = { 0 };
    UNROLLED_FOR (int corner = 0; corner < 4; corner++) {
        vint index = rows[corner / 2] * width + columns[corner % 2];
        const float *at[LANES];
        UNROLLED_FOR (int lane = 0; lane < LANES; lane++)
            at[lane] = (const void *)levels[lane]->texels[index[lane]];
        vfloat words[4];
        vgather_transposed(words, at);
        vint red_green = (vint)words[0], blue_alpha = (vint)words[1];
        struct v3 color = { vto_float(red_green & 0xffff), vto_float(red_green >> 16 & 0xffff),
                            vto_float(blue_alpha & 0xffff) };
        sum = v3_add_scaled(sum, color,
                            (corner % 2 ? right : 1 - right) * (corner / 2 ? lower : 1 - lower));
    }
    return v3_scale(sum, vsplat(1.0F / UINT16_MAX));
}

ALWAYS_INLINE vfloat wrap_coordinate(vfloat at, vint clamps)
{
    at = vclamp(at, -1e9F, 1e9F);
    return vclamp(vselect(clamps, at, at - vfloor(at)), 0, 1);
}

/* v runs down the picture. `level` is log2 of the texels that one pixel spans. */
ALWAYS_INLINE struct v3 sample_trilinear(const struct texture *const textures[LANES], vfloat u,
                                         vfloat v, vfloat level, vint clamps)
{
    u = wrap_coordinate(u, clamps);
    v = wrap_coordinate(v, clamps);
    level = vclamp(level, 0, MAX_TEXTURE_LEVELS);
    vint finer = vtruncate(level);
    vfloat coarser_share = level - vto_float(finer);
    struct v3 sum = { 0 };
    for (int step = 0; step < (vmask_bits(coarser_share > 0) ? 2 : 1); step++) {
        const struct texture_level *levels[LANES];
        for (int lane = 0; lane < LANES; lane++)
            levels[lane] =
                &textures[lane]->levels[MIN(finer[lane] + step, textures[lane]->level_count - 1)];
        sum = v3_add_scaled(sum, sample_bilinear(levels, u, v, clamps),
                            step ? coarser_share : 1 - coarser_share);
    }
    return sum;
}
