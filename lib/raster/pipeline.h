/* Private to lib/raster: what lasts for a renderer, a frame and a view. */
#pragma once

#include "raster/pass.h"

#include <stdatomic.h>

/* Where a primitive's samples go. */
enum treatment {
    SOLID = 1,  /* the nearest wins */
    HOLED = 2,  /* the same, where its alpha allows */
    CLEAR = 4,  /* blended over those two */
    CUSTOM = 8, /* through its object's own tests and operations, before CLEAR */
};

struct material_facts {
    enum treatment treatment;
    bool alpha_varies, is_glossy, reflects;
    float lobe_edge; /* the squared cosine below which a highlight is under 2^-18 of its peak */
    unsigned uses;   /* as material_uses */
};

/* A point, spot or directional light. */
struct lamp {
    struct scene_light light;
    struct shadow_map *map; /* or NULL */
    int shadow_bit;         /* in the stencil of volumes and planar shadows, or -1 */
};

static inline bool has_same_place(const struct scene_light *a, const struct scene_light *b)
{
    bool same = a->type == b->type && a->cos_outer == b->cos_outer;
    for (int i = 0; i < 3; i++)
        same &= a->position[i] == b->position[i] && a->direction[i] == b->direction[i];
    return same;
}

/* The faces of one instance that have one material. */
struct part {
    const struct instance *instance;
    size_t instance_index;
    int material;
    struct bounds bounds;
    bool is_flat;
    double plane[4];
    struct environment *surroundings; /* as seen from its middle, or NULL */
};

struct part_list {
    LIST(struct part) parts;
};

/* A triangle, or what the cuts of a BSP tree leave of it. */
struct piece {
    uint32_t primitive;
    int32_t cut; /* twice the last cut's index, plus 1 for its far side; or -1 */
    struct pixel_box box;
};

struct screen_cut {
    double line[3];  /* on pixel coordinates; not negative on the near side */
    int32_t earlier; /* as piece.cut */
};

struct paint_order {
    LIST(struct piece) pieces; /* from back to front */
    struct screen_cut *cuts;
};

/* The triangles of a pass that darken samples for one lamp. */
struct stencil_pass {
    struct pass pass;
    int count_at_eye;
};

struct mirror_image {
    const struct part *part;
    struct pixel_box window;
    const struct source *light; /* float RGB, loaded */
};

/* A pass, and what else its tiles need. */
struct view {
    const struct renderer *renderer;
    struct pass pass;
    unsigned treatments; /* that its draws may have */
    struct film film;
    struct window window; /* of the film, with its filter's margin */
    int channels;
    float background[4]; /* premultiplied */
    bool supersamples, shows_sky;
    atomic_bool saw_anything;
    struct paint_order opaque_order, clear_order;
    LIST(struct stencil_pass) stencils; /* by shadow bit */
    LIST(struct mirror_image) mirrors;
};

struct renderer {
    const struct scene *scene;
    struct render_settings settings;
    struct scene_material *looks; /* the scene's materials, as they are drawn */
    struct material_facts *materials;
    const struct shot *shot;
    struct bounds bounds; /* without endless planes */
    bool has_endless_plane;
    bool has_varying_alpha; /* in any material */
    bool is_still;          /* the instances are where they were in the last picture */
    bool is_lit_alike;      /* and so are the lights */
    LIST(struct lamp) lamps;
    struct ambient ambient;
    LIST(struct shadow_map *) maps; /* by lamp; kept while nothing changes */
    struct volumes *volumes;
    struct part_list floors, reflectors;
    struct bsp_tree *opaque_tree, *clear_tree;
    float backdrop[3]; /* what a mirror shows where there is nothing */
    struct view view;  /* the camera's */
    /* The view is of these, and hits may reuse it. */
    const struct instance *instances;
    long frame;
};

static inline enum treatment treatment_of(const struct renderer *renderer,
                                          const struct instance *instance, int material)
{
    if (instance->style.pipeline && instance->style.pipeline->acts_on_fragments)
        return CUSTOM;
    enum treatment own = renderer->materials[material].treatment;
    bool has_relief = instance->faces_camera && renderer->looks[material].relief;
    return has_relief ? HOLED : own;
}

static inline enum treatment treatment_at(const struct view *view, const struct draw *draw,
                                          uint32_t primitive)
{
    return treatment_of(view->renderer, draw->instance, material_at(draw, primitive));
}

/* The run of the scene's materials that an instance may show; returns its length. */
static inline int materials_of(const struct instance *instance, int *first)
{
    const struct geometry *geometry = instance->geometry;
    *first = instance->style.material >= 0 ? instance->style.material : geometry->first_material;
    return instance->style.material < 0 && geometry->mesh.material_of
               ? geometry->mesh.material_count
               : 1;
}

/* The treatments of all the materials that an instance may show. */
unsigned treatments_of(const struct renderer *renderer, const struct instance *instance);

/* The picture of a projection, on the film's region. A reflection leaves out the part that it is
 * for. The view must last while the picture is read. */
struct source *view_picture(struct view *view, const struct renderer *renderer,
                            const struct projection *projection, const struct film *film,
                            const struct part *hidden, int bounces);
void view_free(struct view *view);

/* Their state is a struct view, or for the last two a struct plane_job. */
ISA_DECLARE(band_fn, render_band);
ISA_DECLARE(band_fn, find_hits_band);
ISA_DECLARE(band_fn, find_nearness_band);

struct plane_job {
    const struct view *view;
    struct pixel_box window;
    void *out; /* struct pixel_hit or float, by pixel of the window */
    struct sample_pattern pattern;
};

/* parts.c: those of triangles for which `wanted` holds. */
void find_parts(struct part_list *list, const struct renderer *renderer,
                bool (*wanted)(const struct renderer *renderer, const struct instance *instance,
                               int material));
void world_triangle(double corners[3][3], const struct instance *instance, size_t triangle);
/* With a unit normal. False if the triangle has no area. */
bool plane_through(double plane[4], const double corners[3][3]);

/* order.c, bsp.c */
void order_view(struct view *view);
struct bsp_tree *bsp_build(const struct renderer *renderer, unsigned treatments);
void bsp_order(struct paint_order *order, const struct bsp_tree *tree, const struct view *view);
void bsp_free(struct bsp_tree *tree);

/* blend.c: joins straight RGBA to the premultiplied samples that `mask` picks. */
void blend_fragment(float (*samples)[4], uint64_t mask, const float source[4],
                    const struct pipeline_state *state, float ceiling);

/* reflection.c */
void find_reflectors(struct renderer *renderer);
void capture_surroundings(struct renderer *renderer);
void render_mirrors(struct view *view, int bounces);
void free_reflections(struct renderer *renderer);
