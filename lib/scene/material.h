/* How a surface answers light, for every renderer. Colours are linear. */
#pragma once

#include "scene/environment.h"
#include "scene/layer.h"

/* With kd for diffuse, ks for specular and s for shininess, the first four have these BRDFs. */
enum reflectance {
    MODEL_BLINN_PHONG, /* (kd + ks (n.h)^s) / pi */
    MODEL_LAMBERT,     /* kd / pi */
    MODEL_PHONG,       /* (kd + ks (r.v)^s) / pi */
    MODEL_NORMALIZED,  /* kd / pi + ks (n.h)^s (s + 8) / (8 pi) */
    MODEL_UNLIT,       /* shows kd, whatever the light */
    MODEL_MIRROR,      /* `reflect` alone */
    MODEL_GLASS,       /* Fresnel's terms by `ior`; `transmit` tints what passes */
    MODEL_METAL,       /* GGX by `roughness`; kd is the reflectance face on */
    MODEL_PLASTIC,     /* kd under a GGX coat of `ior`; `metallic` blends to metal, as in glTF */
    MODEL_MEASURED     /* the table at `brdf_path`, in MERL's layout */
};

/* The last four also get a diffuse, specular, shininess and opacity that look like them, so that a
 * renderer may treat them as MODEL_NORMALIZED. */

/* Where a rasteriser evaluates the model. Flat also means the face's own normal, everywhere. */
enum shading { SHADING_PHONG, SHADING_GOURAUD, SHADING_FLAT };
extern const char *const shading_names[];

enum { MAX_LAYERS = 8 };

struct scene_material {
    char *name;
    enum reflectance model;
    enum shading shading;
    float diffuse[3], specular[3], emission[3]; /* emission is radiance */
    float shininess;
    float reflect[3], transmit[3];  /* a perfect mirror's share, added to any model; glass's tint */
    float ior, roughness, metallic; /* roughness is glTF's: GGX's alpha is its square */
    float opacity;
    float alpha_cutoff; /* above 0, alpha below this makes a hole and any other is opaque */
    char *brdf_path;
    struct layer *layers; /* applied in order to (diffuse * vertex colour, opacity) */
    int layer_count;
    /* NULL where there is none. One-number maps give it in red; a normal map gives (n + 1) / 2; a
     * light map shows diffuse * value, in place of all lights. MAP_DIFFUSE has become a layer, and
     * MAP_BUMP a normal map. */
    struct layer *maps[MAP_SLOTS];
    struct layer *relief; /* red is height: 1 on the surface, 0 at `relief_depth` below it */
    float normal_strength;
    float relief_depth; /* in units of the relief map's coordinates */
    /* What a rasteriser shows in `reflect`, if not the scene's environment. */
    struct environment *reflection_map;
    bool planar_mirror; /* instead it shows the scene itself, mirrored in the object's plane */
};

/* Whether alpha can be below 1 anywhere. */
bool material_has_alpha(const struct scene_material *material);

/* What its layers and maps read of a texture_place: bit i is coordinate set i. */
enum { USES_POSITION = 1 << MAX_UV_SETS };
unsigned material_uses(const struct scene_material *material);

/* Diffuse colour and alpha after all layers, the opacity map and the cut-off.
 * `vertex_color` may be NULL. */
void material_color(const struct scene_material *material, const struct texture_place *place,
                    const float *vertex_color, float color[4]);
