/* Private to lib/raster: the three families of shadows. */
#pragma once

#include "raster/pipeline.h"

enum { MAX_STENCIL_LAMPS = 31 };

/* Gives each lamp that casts shadows its map or its bit. Once for each picture. */
void prepare_shadows(struct renderer *renderer);
/* Adds the view's stencil passes. */
void add_stencil_shadows(struct view *view);
void free_shadows(struct renderer *renderer);

/* False also for a floor that has the light and all else on one side. */
bool may_cast(const struct renderer *renderer, const struct instance *instance,
              const struct scene_light *light);

/* Volumes and planar shadows go by whole faces, so they leave those with holes to a map. */
static inline bool casts_by_map(const struct renderer *renderer, int material)
{
    return renderer->settings.shadows == SHADOWS_MAP || renderer->materials[material].alpha_varies;
}

/* Whether whole faces of this material block the light. */
static inline bool blocks_light(const struct renderer *renderer, int material)
{
    return !casts_by_map(renderer, material) && renderer->looks[material].opacity >= 0.5F;
}

/* Its position and 1, or the way to it and 0. */
void light_point(double point[4], const struct scene_light *light);

struct shadow_map {
    struct scene_light light; /* that it was made for */
    int size, face_count;     /* 0, 1, or 6: +x -x +y -y +z -z */
    float bias, softness;
    struct projection view; /* of a cube, the +z face */
    float rows[ROW_CLIP][4];
    float *nearness; /* by face, row and column */
};

/* Draws the map again, unless it still holds. */
void update_shadow_map(struct shadow_map *map, const struct renderer *renderer,
                       const struct scene_light *light, int map_count);

/* shadow_warp.c: fits the view to what the light sees of `casters`, with a margin in texels, and
 * with a camera, gives more texels to what is near it. */
void fit_shadow_view(struct projection *view, const double low[2], const double high[2], int margin,
                     const struct renderer *warping, const struct bounds *casters);

struct volumes *volumes_new(const struct renderer *renderer);
void volumes_update(struct volumes *volumes, const struct renderer *renderer);
void volumes_free(struct volumes *volumes);
/* Each draw's `extra` is an int32_t for each triangle: how many volumes it is a face of. */
void add_volumes(struct stencil_pass *stencil, const struct view *view, const struct lamp *lamp);

void find_floors(struct renderer *renderer);
/* Each draw's `extra` is the struct part that its shadow falls on. */
void add_planar_shadows(struct stencil_pass *stencil, const struct view *view,
                        const struct lamp *lamp);
