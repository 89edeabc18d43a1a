/* For .simd.c files: how a surface scatters light, with a different one in each lane. */
#pragma once

#include "trace/finish.h"
#include "trace/lanes.h"

struct bsdf {
    /* From the finish and its textures. Only what `features` names need be set. */
    unsigned features; /* of any lane */
    vint lane_features;
    struct v3 diffuse, gloss, mirror, transmit;
    vfloat spread, ior, metallic;
    const struct finish *finishes[LANES];
    struct v3 normal, view; /* unit; both point off the side that the ray came from */
    vint from_outside;

    /* From bsdf_prepare, which also leaves Fresnel's terms in `mirror` and `transmit`. */
    struct v3 gloss_albedo, gloss_gain, refracted;
    vfloat alpha, ratio; /* of the indices of refraction, this side's over the other's */
    vfloat diffuse_chance, gloss_chance, mirror_chance, transmit_chance, albedo;
};

/* With `sharpens`, smooth GGX reflects as a mirror, for a method that follows nothing else. */
void PER_ISA(bsdf_prepare)(struct bsdf *bsdf, const struct finishes *finishes, bool sharpens);

/* Leaves a prepared one with its other lobes. */
ALWAYS_INLINE void bsdf_drop_diffuse(struct bsdf *bsdf)
{
    vfloat rest = bsdf->gloss_chance + bsdf->mirror_chance + bsdf->transmit_chance;
    vfloat gain = only_where(rest > 0, 1 / rest);
    bsdf->diffuse_chance = ZERO;
    bsdf->gloss_chance *= gain;
    bsdf->mirror_chance *= gain;
    bsdf->transmit_chance *= gain;
}

/* Each lobe times the cosine, and the density with which bsdf_sample finds the direction. */
struct reflection {
    struct v3 diffuse, gloss;
    vfloat density;
};
void PER_ISA(bsdf_evaluate)(const struct bsdf *bsdf, const struct v3 *towards,
                            struct reflection *reflection);

/* A mirror or glass has density 0 and its weight in `gloss`. Other lobes are divided by the
 * density. */
struct scattered {
    struct v3 direction;
    struct reflection weight;
    vint transmits;
};
void PER_ISA(bsdf_sample)(const struct bsdf *bsdf, const struct v2 *random,
                          struct scattered *scattered);

/* Fresnel's reflectance for unpolarised light, and the cosine of the refracted ray. */
ALWAYS_INLINE vfloat fresnel(vfloat cosine, vfloat ratio, vfloat *refracted_cosine)
{
    vfloat square = 1 - ratio * ratio * (1 - cosine * cosine), inner = vsqrt(vmax(square, ZERO));
    vfloat across = (ratio * cosine - inner) / (ratio * cosine + inner);
    vfloat along = (cosine - ratio * inner) / (cosine + ratio * inner);
    *refracted_cosine = inner;
    return vselect(square > 0, (across * across + along * along) / 2, vsplat(1));
}
