#include "trace/paths.h"

#define FLOATS_TO(type, member) (offsetof(struct type, member) / sizeof(float))

struct rays {
    struct v3 origin, direction, moment;
};

ALWAYS_INLINE struct rays rays_of(const struct packet *packet)
{
    return (struct rays){ packet->origin, packet->direction,
                          v3_cross(packet->origin, packet->direction) };
}

/* Its sign says on which side each ray passes the edge. */
ALWAYS_INLINE vfloat side_of(struct rays rays, struct v3 direction, struct v3 moment)
{
    return direction.x * rays.moment.x + direction.y * rays.moment.y + direction.z * rays.moment.z +
           moment.x * rays.direction.x + moment.y * rays.direction.y + moment.z * rays.direction.z;
}

ALWAYS_INLINE vfloat gathered_side(struct rays rays, const float *const rows[LANES], size_t offset)
{
    vfloat unused;
    struct v3 direction = gather_row(rows, offset, &unused);
    return side_of(rays, direction,
                   gather_row(rows, offset + FLOATS_TO(line_coordinates, moment), &unused));
}

ALWAYS_INLINE vint is_enclosed(const struct listed_face *face, struct rays rays)
{
    vfloat sides[4];
    UNROLLED_FOR (int k = 0; k < 4; k++)
        sides[k] =
            side_of(rays, v3_splat(face->edges[k].direction), v3_splat(face->edges[k].moment));
    return vmin(vmin(sides[0], sides[1]), vmin(sides[2], sides[3])) *
               vmax(vmax(sides[0], sides[1]), vmax(sides[2], sides[3])) >=
           0;
}

ALWAYS_INLINE vfloat to_plane(const struct listed_face *face, struct rays rays)
{
    struct v3 normal = v3_splat(face->plane);
    return (face->offset - v3_dot(normal, rays.origin)) / v3_dot(normal, rays.direction);
}

static void name_hits(const struct few_triangles *few, vint faces, struct packet *packet)
{
    struct rays rays = rays_of(packet);
    const float *rows[LANES];
    vfloat sides[3], unused;
    for (int lane = 0; lane < LANES; lane++)
        rows[lane] = (const float *)&few->faces[faces[lane]];
    vfloat approach =
        v3_dot(gather_row(rows, FLOATS_TO(listed_face, plane), &unused), rays.direction);
    vint is_second = gathered_side(rays, rows, FLOATS_TO(listed_face, diagonal)) * approach < 0;
    for (int lane = 0; lane < LANES; lane++)
        rows[lane] = (const float *)&few->items[few->faces[faces[lane]].first - is_second[lane]];
    for (int k = 0; k < 3; k++)
        sides[k] =
            vabs(gathered_side(rays, rows, k * sizeof(struct line_coordinates) / sizeof(float)));
    vfloat share = 1 / (sides[0] + sides[1] + sides[2] + 1e-37F);
    struct v3 names = gather_row(rows, FLOATS_TO(listed_triangle, body), &unused);
    packet->u = sides[1] * share;
    packet->v = sides[2] * share;
    packet->body = (vint)names.x;
    packet->primitive = (vint)names.y;
}

vint PER_ISA(few_nearest)(const struct few_triangles *few, struct packet *packet, vint lanes)
{
    struct rays rays = rays_of(packet);
    vfloat near = packet->near, far = packet->far;
    vint best = { 0 };
    for (int i = 0; i < few->face_count; i++) {
        vfloat t = to_plane(&few->faces[i], rays);
        vint nearer = is_enclosed(&few->faces[i], rays) & (t > near) & (t < far);
        far = vselect(nearer, t, far);
        best = vselect_int(nearer, (vint){ 0 } + i, best);
    }
    lanes &= far < packet->far;
    packet->far = far;
    name_hits(few, best, packet);
    return lanes;
}

vint PER_ISA(few_blocked)(const struct few_triangles *few, const struct packet *packet, vint lanes)
{
    struct rays rays = rays_of(packet);
    vfloat near = packet->near, far = vselect(lanes, packet->far, near);
    vint blocked = { 0 }, between[FEW_TRIANGLES];
    int crossed[FEW_TRIANGLES], count = 0;
    for (int i = 0; i < few->face_count; i++) { /* listed first, since a branch here is a guess */
        vfloat t = to_plane(&few->faces[i], rays);
        between[count] = (t > near) & (t < far);
        crossed[count] = i;
        count += any_lane((t > near) & (t < far));
    }
    for (int i = 0; i < count; i++)
        blocked |= between[i] & is_enclosed(&few->faces[crossed[i]], rays);
    return blocked;
}
