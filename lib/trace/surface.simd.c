#include "trace/paths.h"

#define HORIZON 1e9F /* planes end here, before floats do */

_Static_assert(offsetof(struct packet, body) == PACKET_PART * sizeof(vfloat), "as rays.h says");

ALWAYS_INLINE vfloat row_times(const float row[4], struct v3 v)
{
    return row[0] * v.x + row[1] * v.y + row[2] * v.z;
}

static vint meet_flats(const struct world *world, struct packet *packet, vint lanes)
{
    vint met = { 0 };
    for (size_t i = 0; i < world->flats.count; i++) {
        const float(*rows)[4] = world->flats.items[i].to_own;
        vfloat t = -(row_times(rows[1], packet->origin) + rows[1][3]) /
                   row_times(rows[1], packet->direction);
        vint nearer = lanes & (t > packet->near) & (t < packet->far) & (t < HORIZON);
        struct v3 at = v3_add_scaled(packet->origin, packet->direction, t);
        packet->far = vselect(nearer, t, packet->far);
        packet->u = vselect(nearer, row_times(rows[2], at) + rows[2][3], packet->u);
        packet->v = vselect(nearer, row_times(rows[0], at) + rows[0][3], packet->v);
        packet->primitive &= ~nearer;
        packet->body = vselect_int(nearer, (vint){ 0 } + world->flats.items[i].body, packet->body);
        met |= nearer;
    }
    return met;
}

struct ray PER_ISA(ray_of_lane)(const struct packet *packet, unsigned lane)
{
    struct ray ray = { .near = packet->near[lane],
                       .time = packet->time[lane],
                       .far = packet->far[lane] };
    read_lane(ray.origin, &packet->origin, lane);
    read_lane(ray.direction, &packet->direction, lane);
    return ray;
}

bool PER_ISA(lane_meets_solid)(const struct world *world, int solid, struct packet *packet,
                               unsigned lane)
{
    struct ray ray = PER_ISA(ray_of_lane)(packet, lane);
    struct ray_hit hit;
    if (!solid_intersect(world, solid, &ray, &hit))
        return false;
    packet->far[lane] = hit.t;
    packet->u[lane] = hit.u;
    packet->v[lane] = hit.v;
    packet->body[lane] = (int32_t)hit.primitive;
    write_lane(&packet->detail, lane, hit.normal);
    return true;
}

static vint meet_boundless(const struct world *world, struct packet *packet, vint lanes)
{
    vint met = meet_flats(world, packet, lanes);
    for (size_t i = 0; i < world->boundless.count; i++)
        FOR_LANES (lane, lanes)
            met[lane] |= -PER_ISA(lane_meets_solid)(world, world->boundless.items[i], packet, lane);
    return met;
}

/* Embree must not see NaN or a huge number. */
ALWAYS_INLINE vint is_sound(const struct packet *packet)
{
    return (v3_dot(packet->origin, packet->origin) + v3_dot(packet->direction, packet->direction) <
            1e34F) &
           (packet->near <= packet->far);
}

vint PER_ISA(packet_trace)(const struct world *world, struct packet *packet, vint lanes,
                           bool coherent)
{
    lanes &= is_sound(packet);
    packet->u = packet->v = ZERO;
    packet->primitive = (vint){ 0 };
    if (world->is_small && !coherent) {
        vint met = PER_ISA(few_nearest)(&world->few, packet, lanes);
        return met | meet_boundless(world, packet, lanes);
    }
    packet_nearest(world->tree, packet, &lanes, LANES, coherent);
    vint met = lanes & (packet->body >= 0);
    if (world->bounded.count || world->flats.count || world->boundless.count) {
        FOR_LANES (lane, met) {
            uint32_t body = world->part_bodies.items[packet->body[lane]];
            packet->body[lane] = body == NO_HIT ? packet->primitive[lane] : (int32_t)body;
        }
        met |= meet_boundless(world, packet, lanes);
    }
    return met;
}

vint PER_ISA(packet_shadow)(const struct world *world, struct packet *packet, vint lanes,
                            bool coherent)
{
    vfloat far = packet->far;
    lanes &= is_sound(packet);
    vint blocked = { 0 };
    if (world->flats.count || world->boundless.count) {
        packet->u = packet->v = ZERO;
        packet->primitive = packet->body = blocked;
        blocked = meet_boundless(world, packet, lanes);
    }
    lanes &= ~blocked;
    if (world->is_small && !coherent)
        blocked |= PER_ISA(few_blocked)(&world->few, packet, lanes);
    else if (any_lane(lanes))
        packet_blocked(world->tree, packet, &lanes, LANES, coherent);
    blocked |= lanes & (packet->far < 0);
    packet->far = far;
    return blocked;
}

struct corners {
    const float *positions[3][LANES], *normals[3][LANES];
    float slack[LANES]; /* what an exact shape adds to the margin, as a share of its patch */
    float side[LANES];
    bool is_placed;
};

static void find_corners(const struct trace_job *job, const struct packet *packet,
                         struct surface *surface, struct corners *corners)
{
    unsigned live = vmask_bits(surface->lanes), stand_in = (unsigned)__builtin_ctz(live);
    unsigned features = 0;
    bool has_colors = false, is_placed = false;
    for (unsigned lane = 0; lane < LANES; lane++) {
        unsigned from = live >> lane & 1 ? lane : stand_in;
        const struct body *body = &job->world->bodies.items[packet->body[from]];
        const struct mesh *mesh = body->mesh;
        uint32_t triangle =
            body->solid < 0 ? packet->primitive[from] : ((vint)packet->detail.x)[from];
        const struct finish *finish =
            &job->finishes
                 ->items[body->material + (body->material_of ? body->material_of[triangle] : 0)];
        surface->bodies[lane] = body;
        surface->finishes[lane] = finish;
        surface->triangles[lane] = triangle;
        corners->side[lane] = body->side;
        features |= surface->lane_features[lane] = finish->features;
        is_placed |= body->is_placed;
        if (mesh) {
            const uint32_t *vertices = mesh->triangles[triangle];
            static const float no_normal[4];
            const uint32_t *normals = attribute_corners(mesh, &mesh->normals, triangle);
            for (int k = 0; k < 3; k++) {
                corners->positions[k][lane] = mesh->positions[vertices[k]];
                corners->normals[k][lane] = finish->features & HAS_FACETS
                                                ? no_normal
                                                : mesh->normals.values + 3 * (size_t)normals[k];
            }
            has_colors |= mesh->colors != NULL;
            continue;
        }
        struct patch *patch = &surface->patches[lane];
        float point[3];
        read_lane(point, &packet->detail, lane);
        if (from == lane)
            shape_patch(body->geometry, point, finish->features & HAS_TEXTURE, patch);
        else
            memset(patch, 0, sizeof *patch);
        corners->slack[lane] = body->geometry->kind == GEOMETRY_IMPLICIT ? 0x1p-7F : 0x1p-12F;
        for (int k = 0; k < 3; k++) {
            corners->positions[k][lane] = patch->positions[k];
            corners->normals[k][lane] = patch->normals[k];
        }
    }
    surface->features = features;
    surface->has_colors = has_colors;
    corners->is_placed = is_placed;
}

ALWAYS_INLINE struct v3 times(const struct v3 rows[3], struct v3 v)
{
    return (struct v3){ v3_dot(rows[0], v), v3_dot(rows[1], v), v3_dot(rows[2], v) };
}

/* Returns the translation. */
static struct v3 place_in_world(struct surface *surface, vfloat time, struct v3 *corner,
                                struct v3 normals[3])
{
    float moved[LANES][3][4];
    const float *matrices[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        const struct body *body = surface->bodies[lane];
        if (body->motion)
            matrix_at_time(body->motion, time[lane], moved[lane]);
        matrices[lane] = body->motion ? moved[lane][0] : body->to_world[0];
    }
    struct v3 shift, cofactors[3];
    struct v3 rows[3] = { gather_row(matrices, 0, &shift.x), gather_row(matrices, 4, &shift.y),
                          gather_row(matrices, 8, &shift.z) };
    *corner = v3_add(times(rows, *corner), shift);
    for (int k = 0; k < 2; k++)
        surface->edges[k] = times(rows, surface->edges[k]);
    vfloat scale = 1 / (peak_channel(rows[0]) + peak_channel(rows[1]) + peak_channel(rows[2]));
    for (int k = 0; k < 3; k++)
        rows[k] = v3_scale(rows[k], scale);
    for (int k = 0; k < 3; k++)
        cofactors[k] = v3_cross(rows[(k + 1) % 3], rows[(k + 2) % 3]);
    for (int k = 0; k < 3; k++)
        normals[k] = v3_unit(times(cofactors, normals[k]));
    return shift;
}

/* Hanika, "Hacking the Shadow Terminator": the height of the corners' tangent planes. */
static void measure_roundness(struct surface *surface, const struct v3 normals[3], vfloat side)
{
    vfloat u = surface->u, v = surface->v, shares[3] = { 1 - u - v, u, v };
    struct v3 within = v3_add_scaled(v3_scale(surface->edges[0], u), surface->edges[1], v);
    for (int k = 0; k < 3; k++) {
        struct v3 from_corner = k ? v3_sub(within, surface->edges[k - 1]) : within;
        surface->bulge += shares[k] * vmax(-side * v3_dot(from_corner, normals[k]), ZERO);
    }
    surface->bulge = only_where(shares[0] > 0, vmax(surface->bulge, ZERO));
    for (int k = 0; k < 2; k++) {
        struct v3 turn = v3_sub(normals[k + 1], normals[0]);
        surface->curvature = vmax(v3_dot(turn, turn) / v3_dot(surface->edges[k], surface->edges[k]),
                                  surface->curvature);
    }
    surface->curvature = vsqrt(surface->curvature);
}

void PER_ISA(surface_find)(const struct trace_job *job, const struct packet *packet, vint lanes,
                           struct surface *surface)
{
    struct corners corners;
    vstore(corners.slack, ZERO);
    surface->lanes = lanes;
    find_corners(job, packet, surface, &corners);
    struct v3 corner = v3_gather(corners.positions[0]), normals[3], shift = BLACK;
    surface->own_corner = corner;
    for (int k = 0; k < 3; k++)
        normals[k] = v3_gather(corners.normals[k]);
    for (int k = 0; k < 2; k++)
        surface->own_edges[k] = surface->edges[k] =
            v3_sub(v3_gather(corners.positions[k + 1]), corner);
    if (corners.is_placed)
        shift = place_in_world(surface, packet->time, &corner, normals);
    const struct v3 *edges = surface->edges;
    vfloat u = surface->u = only_where(lanes, packet->u),
           v = surface->v = only_where(lanes, packet->v);
    surface->position = v3_add(corner, v3_add_scaled(v3_scale(edges[0], u), edges[1], v));

    struct v3 face = v3_cross(edges[0], edges[1]);
    vfloat length = vsqrt(v3_dot(face, face)), approach = v3_dot(face, packet->direction);
    face = v3_scale(face, vcopysign(1 / length, -approach));
    surface->face = face =
        v3_select(length > 1e-18F, face, v3_scale(packet->direction, vsplat(-1)));
    surface->area = length / 2;
    surface->is_front = approach * vload(corners.side) < 0;
    struct v3 reach = v3_add(v3_add(magnitudes(corner), magnitudes(shift)),
                             v3_add(magnitudes(edges[0]), magnitudes(edges[1])));
    reach = v3_add(reach, magnitudes(surface->position));
    surface->margin = v3_dot(reach, magnitudes(face)) * 0x1p-21F + peak_channel(reach) * 0x1p-24F +
                      vload(corners.slack) * (peak_channel(edges[0]) + peak_channel(edges[1]));

    struct v3 normal =
        v3_add_scaled(v3_add_scaled(v3_scale(normals[0], 1 - u - v), normals[1], u), normals[2], v);
    vfloat square = v3_dot(normal, normal), side = vcopysign(vsplat(1), v3_dot(normal, face));
    vint is_smooth = (square > 1e-12F) & (square < 1e12F);
    surface->normal = v3_select(is_smooth, v3_scale(normal, side / vsqrt(square)), face);
    surface->bulge = surface->curvature = ZERO;
    if (job->lights.lamps.count || job->finishes->features & HAS_TEXTURE)
        measure_roundness(surface, normals, only_where(is_smooth, side));
}
