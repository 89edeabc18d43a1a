/* The rasteriser. A frame passes through these stages, one file each:
 *
 *   project.simd.c   vertices to fixed-point screen positions
 *   clip.c           triangles that cross the near plane or leave the guard band
 *   bin.c            primitives to the bands and tiles that they touch
 *   cover.simd.c     a tile's nearest primitive at each sample (the visibility buffer)
 *   shade.simd.c     one colour for each primitive in each pixel
 *   tile.simd.c      runs the last two, and averages and encodes the pixels
 *
 * Shading comes after visibility, so its cost follows the pixels and not the triangles. */
#pragma once

#include "image/source.h"
#include "scene/lighting.h"
#include "scene/model.h"

enum { MAX_RENDER_SIDE = 16384, MAX_RENDER_SAMPLES = 64 };

struct render_settings {
    int samples;
    int depth;           /* integers are sRGB; floats are linear light */
    float background[4]; /* linear; an alpha below 1 gives the picture an alpha channel */
    double point_size;   /* diameter in pixels; 0 suits it to the cloud */
    bool unlit;          /* surfaces show their own colours */
};

struct renderer;

/* Keeps its buffers from frame to frame. The model must outlast it. */
struct renderer *renderer_new(const struct model *model, const struct render_settings *settings);
void renderer_free(struct renderer *renderer);

/* The picture, valid until the frame ends. Lens distortion is not applied. */
struct source *render_frame(struct renderer *renderer, const struct camera *camera,
                            const struct lighting *lighting);

/* Whether any primitive came into view in the last frame. */
bool renderer_saw_anything(const struct renderer *renderer);
