#include "trace/paths.h"

/* The ray passes through the triangle if it passes all three edges on the same side. */
ALWAYS_INLINE vint is_enclosed(const struct listed_triangle *triangle, struct v3 direction,
                               struct v3 moment)
{
    vfloat sides[3];
    UNROLLED_FOR (int k = 0; k < 3; k++) {
        const float *edge = triangle->edges[k];
        sides[k] = edge[0] * moment.x + edge[1] * moment.y + edge[2] * moment.z +
                   edge[4] * direction.x + edge[5] * direction.y + edge[6] * direction.z;
    }
    return vmin(vmin(sides[0], sides[1]), sides[2]) * vmax(vmax(sides[0], sides[1]), sides[2]) >= 0;
}

ALWAYS_INLINE vfloat to_plane(const struct listed_triangle *triangle, struct v3 origin,
                              struct v3 direction)
{
    struct v3 normal = v3_splat(triangle->plane);
    return (triangle->plane[3] - v3_dot(normal, origin)) / v3_dot(normal, direction);
}

vint PER_ISA(few_nearest)(const struct few_triangles *few, struct packet *packet, vint lanes)
{
    struct v3 origin = packet->origin, direction = packet->direction;
    struct v3 moment = v3_cross(origin, direction);
    vfloat near = packet->near, far = packet->far;
    vint best = { 0 };
    for (int i = 0; i < few->count; i++) {
        vfloat t = to_plane(&few->items[i], origin, direction);
        vint nearer = is_enclosed(&few->items[i], direction, moment) & (t > near) & (t < far);
        far = vselect(nearer, t, far);
        best = vselect_int(nearer, (vint){ 0 } + i, best);
    }
    lanes &= far < packet->far;
    packet->far = far;
    const float *rows[LANES];
    for (int lane = 0; lane < LANES; lane++)
        rows[lane] = (const float *)&few->items[best[lane]];
    vfloat sides[3], unused;
    for (int k = 0; k < 3; k++)
        sides[k] = vabs(v3_dot(gather_row(rows, 4 + 8 * k, &unused), moment) +
                        v3_dot(gather_row(rows, 8 + 8 * k, &unused), direction));
    vfloat share = 1 / (sides[0] + sides[1] + sides[2] + 1e-37F);
    struct v3 names =
        gather_row(rows, offsetof(struct listed_triangle, body) / sizeof(float), &unused);
    packet->u = sides[1] * share;
    packet->v = sides[2] * share;
    packet->body = (vint)names.x;
    packet->primitive = (vint)names.y;
    return lanes;
}

vint PER_ISA(few_blocked)(const struct few_triangles *few, const struct packet *packet, vint lanes)
{
    struct v3 origin = packet->origin, direction = packet->direction;
    struct v3 moment = v3_cross(origin, direction);
    vfloat near = packet->near, far = vselect(lanes, packet->far, near);
    vint blocked = { 0 }, between[FEW_TRIANGLES];
    int crossed[FEW_TRIANGLES], count = 0;
    for (int i = 0; i < few->count; i++) { /* listed first, since a branch here would be a guess */
        vfloat t = to_plane(&few->items[i], origin, direction);
        between[count] = (t > near) & (t < far);
        crossed[count] = i;
        count += any_lane((t > near) & (t < far));
    }
    for (int i = 0; i < count; i++)
        blocked |= between[i] & is_enclosed(&few->items[crossed[i]], direction, moment);
    return blocked;
}
