/* The rasteriser. Each view of the scene is a pass through these stages, one file each:
 *
 *   projection.c     a camera, a light or a mirror as one matrix
 *   pass.c           instances that lie in the frustum become draws
 *   project.simd.c   vertices to fixed-point screen positions
 *   clip.c           triangles that cross the near plane or leave the guard band
 *   bin.c            primitives to the bands and tiles that they touch; back-face culling
 *   cover.simd.c     a tile's nearest primitive at each sample (the visibility buffer)
 *   fragments.simd.c one fragment for each primitive in each pixel, and its way into the picture
 *   shade.simd.c     fragments to surfaces, which surface.simd.c colours and light.simd.c lights
 *   tile.simd.c      runs the last three, and hands the light to the film
 *
 * Shading comes after visibility, so its cost follows the pixels and not the triangles. Every other
 * technique gets its samples from scan.simd.c, and is not called when it is off:
 *
 *   visibility.simd.c    holes, stipple, fixed-point depth, painter's order
 *   order.c, bsp.c       primitives from back to front
 *   transparency.simd.c  blending in that order; depth peeling
 *   tests.simd.c, blend.c   an object's own fragment tests and operations
 *   shadow*.c            maps, volumes and planar shadows
 *   relief.simd.c        normal maps, relief maps and impostors
 *   reflection.c         mirrors and captured cube maps */
#pragma once

#include "scene/pipeline_state.h"
#include "scene/truth.h"

enum { MAX_RENDER_SIDE = 16384, MAX_RENDER_SAMPLES = 64, MAX_MARK_WIDTH = 256 };
enum { MAX_SHADOW_SIDE = 8192, MAX_SHADOW_SOFTNESS = 16 };

enum visibility { VISIBILITY_Z, VISIBILITY_W, VISIBILITY_BSP };
enum shadows { SHADOWS_NONE, SHADOWS_MAP, SHADOWS_Z_FAIL, SHADOWS_Z_PASS, SHADOWS_PLANAR };
enum transparency {
    TRANSPARENCY_PEEL,
    TRANSPARENCY_BSP,
    TRANSPARENCY_SORTED,
    TRANSPARENCY_CONVEX,
    TRANSPARENCY_STIPPLE
};
extern const char *const visibility_names[], *const shadow_names[], *const transparency_names[];

/* All zeros is the plain path. */
struct render_settings {
    int visibility;
    int depth_bits; /* 0 is floats for the z-buffer, and 24 for the w-buffer */
    int cull;       /* enum cull, for objects without a pipeline state */
    bool supersamples;
    int shadows;     /* -1 is maps if a light has settings for one, and otherwise none */
    int shadow_size; /* 0 suits it to the number of maps. A light's own three come first. */
    double shadow_bias, shadow_softness;
    bool shadow_warp;
    int transparency;
    int bounces;         /* of mirrors in mirrors; 0 reflects only maps and the environment */
    float line_color[3]; /* of a wireframe over its solid */
};

#define USUAL_RENDER_SETTINGS                                                 \
    {                                                                         \
        .shadows = -1, .shadow_bias = 1, .shadow_softness = 1.5, .bounces = 2 \
    }

struct renderer;

/* Keeps its buffers from frame to frame. The scene must outlast it. */
struct renderer *renderer_new(struct scene *scene, const struct render_settings *settings);
void renderer_free(struct renderer *renderer);

/* The film's region, valid until the frame ends. Lens distortion is not applied. */
struct source *render_picture(struct renderer *renderer, const struct shot *shot,
                              const struct film *film);

/* What lies at the centre of each pixel, or at the map's places. */
void render_hits(struct renderer *renderer, const struct shot *shot, struct hit_map *map);

/* Whether any primitive covered a sample of the last picture, once that has been read. */
bool renderer_saw_anything(const struct renderer *renderer);
