/* Materials as sums of lobes, laid out so that a lane's is gathered four floats at a time. */
#pragma once

#include "scene/scene.h"
#include "trace/measured.h"

/* What a finish has. Work that no lane of a packet needs is skipped. */
enum {
    HAS_PHONG = 1,
    HAS_BLINN = 2,
    HAS_GGX = 4,
    HAS_TABLE = 8,
    HAS_GLOSS = HAS_PHONG | HAS_BLINN | HAS_GGX | HAS_TABLE,
    HAS_MIRROR = 16,
    HAS_GLASS = 32,
    HAS_EMISSION = 64,
    HAS_ALPHA = 128,
    HAS_TEXTURE = 256,
    HAS_NO_LIGHTING = 512,
    HAS_FACETS = 1024
};

struct finish {
    float diffuse[3], opacity;
    float gloss[3], spread; /* Phong's and Blinn's exponent, or else roughness */
    float mirror[3], ior;
    float transmit[3], metallic;
    float emission[3], brightness; /* of the emission */
    unsigned features, uses;       /* the latter as material_uses gives it */
    bool has_base;                 /* textures colour `diffuse` */
    const struct scene_material *material;
    struct measured_brdf *table;
};

enum { GGX_TABLE_SIDE = 32 };

struct finishes {
    struct finish *items; /* by material */
    size_t count;
    unsigned features; /* of all */
    /* By roughness and cosine: GGX's albedo is [0] times the reflectance face on, plus [1]. */
    float ggx_albedo[GGX_TABLE_SIDE][GGX_TABLE_SIDE][2];
};

/* `local` takes what a rasteriser would, since no ray goes on from the first hit. */
struct finishes *finishes_new(const struct scene *scene, bool local);
void finishes_free(struct finishes *finishes);

typedef void ggx_tabulate_fn(float albedo[GGX_TABLE_SIDE][GGX_TABLE_SIDE][2]);
ISA_DECLARE(ggx_tabulate_fn, ggx_tabulate);

static inline float mean_of(const float color[3])
{
    return (color[0] + color[1] + color[2]) / 3;
}
