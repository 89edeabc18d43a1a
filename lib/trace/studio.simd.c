#include "trace/paths.h"

#define KEY_SHARE 0.5F /* of the floor's light; the rest comes from all sides */
#define DEEPEST_SHADOW 0.92F

void PER_ISA(floor_light)(const struct tile_work *work, const union paths *paths, vint lanes,
                          struct v3 *light)
{
    const struct trace_job *job = work->job;
    const struct studio_floor *floor = &job->floor;
    const struct lamp *key = job->lights.lamps.items;
    struct v3 up = v3_splat(floor->up), offset = v3_sub(paths->origin, v3_splat(floor->centre));
    vfloat t = -v3_dot(offset, up) / v3_dot(paths->direction, up);
    offset = v3_add_scaled(offset, paths->direction, t);
    vfloat pool = 1 - v3_dot(offset, offset) / (floor->radius * floor->radius);
    lanes &= (t > 0) & (pool > 0) & (v3_dot(paths->direction, up) < 0);
    *light = BLACK;
    if (!any_lane(lanes))
        return;
    struct v2 random = sample_pair(paths->sample, draw_key(work, paths, DRAW_DISC));
    vint keyed = random.x < KEY_SHARE;
    struct v3 axis = v3_select(keyed, v3_scale(v3_splat(key->light.direction), vsplat(-1)), up),
              share;
    vfloat cosine = vselect(keyed, 1 - random.x * (key->versine / KEY_SHARE),
                            vsqrt(vmax((1 - random.x) / (1 - KEY_SHARE), ZERO)));
    struct packet packet;
    packet.origin = v3_add(v3_splat(floor->centre), offset);
    packet.direction = around_axis(&axis, cosine, random.y);
    packet.near = ZERO;
    packet.far = vsplat(INFINITY);
    packet.time = paths->time;
    PER_ISA(light_passing)(job, &packet, lanes, false, true, &share);
    struct v3 lit =
        v3_mul(v3_splat(floor->lit), blend(gray(vsplat(1)), share, vsplat(DEEPEST_SHADOW)));
    pool *= pool;
    *light =
        color_where(lanes, v3_scale(v3_sub(lit, v3_splat(job->film->background)), pool * pool));
}
