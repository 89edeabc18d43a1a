/* Private to lib/raster's vector code: a vector of points on one draw, with one material, each
 * perhaps on a different primitive. Places and directions are in the view's space. */
#pragma once

#include "math/vector3_simd.h"
#include "raster/blocks.h"

struct surface {
    const struct view *view;
    const struct draw *draw;
    int material_index;
    const struct scene_material *material;
    const struct material_facts *facts;
    vint index; /* of the primitive in its mesh */
    bool is_one_primitive;
    vfloat x, y;
    vint shadowed;

    struct v3 ray, position;
    struct v3 corner, edges[2];
    struct v3 face_normal; /* on the eye's side, of any length */
    vfloat weight[2];      /* of the second and third corners */
    vfloat change[2][2];   /* of those, for a pixel's step right and down */
    struct v3 normal, corner_normals[3];
    struct v3 lift; /* the normal before a map bends it */

    struct v3 diffuse;
    vfloat alpha;
    vint has_uvs[MAX_UV_SETS];
    struct place_lanes place;
};

ALWAYS_INLINE void surface_begin(struct surface *surface, const struct view *view,
                                 const struct draw *draw, int material)
{
    surface->view = view;
    surface->draw = draw;
    surface->material_index = material;
    surface->material = &view->renderer->looks[material];
    surface->facts = &view->renderer->materials[material];
}

/* GCC copies or clears a whole struct in narrow pieces, and the next wide load then stalls. */
ALWAYS_INLINE void v3_set(struct v3 *to, struct v3 value)
{
    to->x = value.x;
    to->y = value.y;
    to->z = value.z;
}

#define V3_ZERO ((struct v3){ vsplat(0), vsplat(0), vsplat(0) })

/* The first three of a 4x4 matrix's rows, times (x, y, z, w). */
ALWAYS_INLINE struct v3 v3_transform(const float (*matrix)[4], struct v3 v, float w)
{
    vfloat out[3];
    UNROLLED_FOR (int i = 0; i < 3; i++)
        out[i] = matrix[i][3] * w + matrix[i][0] * v.x + matrix[i][1] * v.y + matrix[i][2] * v.z;
    return (struct v3){ out[0], out[1], out[2] };
}

ALWAYS_INLINE struct v3 v3_column(const float (*matrix)[4], int column)
{
    return v3_splat((float[]){ matrix[0][column], matrix[1][column], matrix[2][column] });
}

ALWAYS_INLINE struct v3 v3_of_doubles(const double v[3])
{
    return v3_splat((float[]){ (float)v[0], (float)v[1], (float)v[2] });
}

ALWAYS_INLINE struct v3 turned_along(struct v3 v, struct v3 towards)
{
    return v3_scale(v, vselect(v3_dot(v, towards) < 0, vsplat(-1), vsplat(1)));
}

ALWAYS_INLINE struct v3 turn_normal(const struct draw *draw, struct v3 normal)
{
    if (!draw->is_turned)
        return normal;
    return (struct v3){ v3_dot(v3_splat(draw->normal_matrix[0]), normal),
                        v3_dot(v3_splat(draw->normal_matrix[1]), normal),
                        v3_dot(v3_splat(draw->normal_matrix[2]), normal) };
}

/* The width in pixels over which a texture is averaged. */
ALWAYS_INLINE float footprint_of(const struct view *view)
{
    return view->supersamples ? 1 / sqrtf((float)view->pass.pattern.count) : 1;
}

/* The surface's own step for a pixel's step right or down. */
ALWAYS_INLINE struct v3 step_on_surface(const struct surface *surface, int axis)
{
    return v3_add_scaled(v3_scale(surface->edges[0], surface->change[axis][0]), surface->edges[1],
                         surface->change[axis][1]);
}

/* surface.simd.c. From x, y and index: the ray, and all as far as `change`. */
void PER_ISA(find_ray)(struct surface *surface);
void PER_ISA(locate)(struct surface *surface);
void PER_ISA(find_normal)(struct surface *surface);
/* Fills in the place, follows any relief, and finds diffuse and alpha. */
void PER_ISA(find_color)(struct surface *surface);
/* False if the mesh has no coordinates for it. Lanes that lack them get `fallback`. */
bool PER_ISA(sample_map)(const struct surface *surface, const struct layer *map, float fallback,
                         struct v3 *value);

/* relief.simd.c */
void PER_ISA(follow_relief)(struct surface *surface);
void PER_ISA(bend_normal)(struct surface *surface);

/* marks.simd.c: all of the shading of points and segments, and a wireframe over its solid. */
void PER_ISA(shade_marks)(struct surface *surface, struct v3 *color);
void PER_ISA(draw_wires)(const struct surface *surface, struct v3 *color);

/* light.simd.c: the light that leaves towards the eye, and what fog does to it. */
enum { BATCH = 6 };
void PER_ISA(light_surfaces)(struct surface *const *surfaces, struct v3 *const *colors, int count);
void PER_ISA(add_fog)(const struct surface *surface, struct v3 *color);

/* shadow_lookup.simd.c: multiplies `lit` by the share of the light that arrives. */
void PER_ISA(look_up_shadow)(const struct surface *surface, const struct shadow_map *map,
                             vfloat *lit);

/* reflection.simd.c */
void PER_ISA(add_reflection)(const struct surface *surface, struct v3 *color);
void PER_ISA(shade_sky)(struct surface *surface, struct v3 *color);

ALWAYS_INLINE vint lanes_with(const struct surface *surface, const struct layer *layer)
{
    return layer->image && layer->projector == PROJECT_UV ? surface->has_uvs[layer->uv_set]
                                                          : ~(vint){ 0 };
}

ALWAYS_INLINE bool has_place_for(const struct surface *surface, const struct layer *layer)
{
    return layer && surface->draw->kind <= OUTLINES && vmask_bits(lanes_with(surface, layer));
}
