/* Ray queries on triangles: the one place that knows Embree, in version 3 or 4.
 * Queries are watertight, may run on any thread, and do not depend on the thread count. */
#pragma once

#include "base/common.h"

#define NO_HIT UINT32_MAX

/* The points origin + t direction for t from `near` to `far`. Time runs from 0 to 1. */
struct ray {
    float origin[3], near, direction[3], time, far;
};

struct ray_hit {
    float t, u, v;   /* u and v are the shares of a triangle's second and third corners */
    float normal[3]; /* not unit; of the anticlockwise side, before any instance's transform */
    uint32_t part;   /* as ray_scene_add_... returned it */
    uint32_t primitive;
};

struct ray_scene;

/* `thorough` spends longer on the tree, which pays after some hundreds of rays a triangle. */
struct ray_scene *ray_scene_new(bool thorough);
void ray_scene_free(struct ray_scene *scene);

/* Each of these returns the part's number, counting from 0. */

/* The arrays are not copied, and `positions` must be followed by 4 readable bytes. */
uint32_t ray_scene_add_triangles(struct ray_scene *scene, const float (*positions)[3],
                                 size_t vertex_count, const uint32_t (*triangles)[3],
                                 size_t triangle_count);

/* A finished scene of one part, placed by matrices at `steps` even times from 0 to 1. */
uint32_t ray_scene_add_instance(struct ray_scene *scene, const struct ray_scene *model,
                                const float (*matrices)[3][4], int steps);

/* Things that the caller intersects itself. `intersect` fills all of the hit but `part`. */
struct ray_shapes {
    const void *context;
    uint32_t count;
    void (*bounds)(const void *context, uint32_t shape, float low[3], float high[3]);
    bool (*intersect)(const void *context, uint32_t shape, const struct ray *ray,
                      struct ray_hit *hit);
};
uint32_t ray_scene_add_shapes(struct ray_scene *scene, const struct ray_shapes *shapes);

/* Builds the tree. Call it once, after adding and before asking. */
void ray_scene_finish(struct ray_scene *scene);

bool ray_nearest(const struct ray_scene *scene, const struct ray *ray, struct ray_hit *hit);
bool ray_blocked(const struct ray_scene *scene, const struct ray *ray);

/* A packet of 4, 8 or 16 rays is a row of that many 32-bit values for each of these fields,
 * aligned to the size of a row. The caller fills the rows up to PACKET_FAR. */
enum packet_field {
    PACKET_ORIGIN,
    PACKET_NEAR = 3,
    PACKET_DIRECTION,
    PACKET_TIME = 7,
    PACKET_FAR,
    PACKET_NORMAL = 12,
    PACKET_U = 15,
    PACKET_V,
    PACKET_PRIMITIVE,
    PACKET_PART,
    PACKET_FIELDS = 36
};

/* `active` is an aligned row of -1 or 0. `coherent` says that the rays run side by side.
 * PACKET_FAR becomes the hit's t, and PACKET_PART is NO_HIT where there is none. */
void packet_nearest(const struct ray_scene *scene, void *packet, const void *active, int lanes,
                    bool coherent);

/* PACKET_FAR becomes negative where the ray is blocked. */
void packet_blocked(const struct ray_scene *scene, void *packet, const void *active, int lanes,
                    bool coherent);
