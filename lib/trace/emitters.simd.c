/* Glowing surfaces and area lights. */
#include "trace/paths.h"

/* Emitters that are textured, moving or exact are found as a ray would find them. */
static void look_at_emitters(const struct trace_job *job, const struct vertex *vertex,
                             const struct emitter *const emitters[LANES], vint lanes,
                             struct v2 random, struct packet *packet, struct arrival *arrival)
{
    vint solids = { 0 };
    vfloat chance = ZERO, aimed = ZERO;
    packet->direction = vertex->surface.face;
    packet->detail = BLACK;
    packet->primitive = packet->body = solids;
    packet->near = ZERO;
    packet->far = vsplat(INFINITY);
    packet->time = vertex->paths->time;
    FOR_LANES (lane, lanes) {
        const struct emitter *emitter = emitters[lane];
        chance[lane] = emitter->chance;
        packet->body[lane] = emitter->owner;
        packet->primitive[lane] = (int32_t)emitter->triangle;
        if (emitter->kind != EMITTER_SOLID)
            continue;
        solids[lane] = -1;
        struct ray ray = PER_ISA(ray_of_lane)(packet, lane);
        bool found = aim_at_solid(job->world, emitter->owner, random.x[lane], random.y[lane], &ray);
        write_lane(&packet->direction, lane, ray.direction);
        lanes[lane] =
            -(found && PER_ISA(lane_meets_solid)(job->world, emitter->owner, packet, lane));
        aimed[lane] = lanes[lane] ? solid_aim_density(job->world, emitter->owner, &ray) : 0;
    }
    if (!any_lane(lanes))
        return;
    struct surface surface;
    struct paint paint;
    PER_ISA(surface_find)(job, packet, lanes, &surface);
    struct v3 offset = v3_sub(surface.position, packet->origin);
    vfloat square = v3_dot(offset, offset), distance = vsqrt(square);
    struct v3 towards = v3_select(solids, packet->direction, v3_scale(offset, 1 / distance));
    vfloat cosine = v3_dot(towards, surface.face), to_angle = square / vabs(cosine);
    surface.is_front ^= cosine > 0;
    PER_ISA(paint_surface)(job, &surface, &packet->direction, ZERO, &paint);
    vfloat drawn = chance * vselect(solids, aimed, to_angle / surface.area);
    arrival->towards = v3_select(lanes, towards, arrival->towards);
    arrival->distance =
        vselect(lanes, distance - 2 * surface.margin / vabs(cosine), arrival->distance);
    arrival->light =
        v3_select(lanes, v3_scale(paint.emission, paint.opacity / drawn), arrival->light);
    arrival->density = vselect(
        lanes, vselect(solids, drawn, paint.brightness * job->lights.per_brightness * to_angle),
        arrival->density);
}

struct arrival PER_ISA(emitter_arrival)(const struct tile_work *work, const struct vertex *vertex)
{
    const struct lights *lights = &work->job->lights;
    struct v2 random =
        sample_pair(vertex->paths->sample, draw_key(work, vertex->paths, DRAW_EMITTER));
    const struct emitter *emitters[LANES];
    const float *rows[LANES];
    vfloat chance, brightness, area, kind_bits;
    for (int lane = 0; lane < LANES; lane++)
        rows[lane] = lights->emitter_sums;
    vint picks = pick_intervals(rows, (int)lights->emitters.count, &random.x, &chance);
    for (int lane = 0; lane < LANES; lane++)
        rows[lane] = (const float *)(emitters[lane] = &lights->emitters.items[picks[lane]]);
    struct v3 corner = v3_gather(rows), first = gather_row(rows, 4, &brightness);
    struct v3 second = gather_row(rows, 8, &area), radiance = gather_row(rows, 12, &kind_bits);
    vint kind = (vint)kind_bits, panels = kind == EMITTER_PANEL, above = random.y > random.x;
    /* Heitz's map of the square onto a triangle, which distorts little. */
    vfloat u = vselect(panels, random.x, random.x - vselect(above, random.x, random.y) / 2);
    vfloat v = vselect(panels, random.y, random.y - vselect(above, random.x, random.y) / 2);
    struct packet packet;
    packet.origin =
        v3_add_scaled(vertex->surface.position, vertex->surface.face, vertex->surface.margin);
    struct v3 offset =
        v3_sub(v3_add_scaled(v3_add_scaled(corner, first, u), second, v), packet.origin);
    vfloat square = v3_dot(offset, offset), distance = vsqrt(square);
    struct v3 towards = v3_scale(offset, 1 / distance);
    vfloat seen =
        -v3_dot(towards, v3_cross(first, second)) * vselect(panels, vsplat(1), vsplat(0.5F));
    vfloat angle = only_where(seen > 0, seen / square);
    struct arrival arrival = { towards, distance - peak_channel(corner) * 0x1p-20F * area / seen,
                               v3_scale(radiance,
                                        only_where(kind < EMITTER_PAINTED, angle / chance)),
                               brightness * lights->per_brightness * area / angle, ~panels };
    FOR_LANES (lane, panels)
        arrival.casts[lane] = -emitters[lane]->owner;
    vint intricate = vertex->lanes & (kind >= EMITTER_PAINTED);
    if (any_lane(intricate)) {
        packet.u = u;
        packet.v = v;
        look_at_emitters(work->job, vertex, emitters, intricate, random, &packet, &arrival);
    }
    return arrival;
}

vfloat PER_ISA(emitter_density)(const struct trace_job *job, const struct packet *packet,
                                const struct vertex *vertex)
{
    vfloat cosine = -v3_dot(packet->direction, vertex->surface.face);
    vfloat density =
        vertex->paint.brightness * job->lights.per_brightness * packet->far * packet->far / cosine;
    if (!job->world->solids.count && !job->world->flats.count)
        return density;
    FOR_LANES (lane, vertex->lanes & (vertex->paint.brightness > 0)) {
        const struct body *body = vertex->surface.bodies[lane];
        float chance = body->solid < 0 ? 0 : job->lights.solid_chances[body->solid];
        struct ray ray = PER_ISA(ray_of_lane)(packet, lane);
        if (body->is_flat || body->solid >= 0)
            density[lane] =
                chance > 0 ? chance * solid_aim_density(job->world, body->solid, &ray) : 0;
    }
    return density;
}

void PER_ISA(panel_light)(const struct trace_job *job, const union paths *paths, vfloat far,
                          struct v3 *light)
{
    *light = BLACK;
    for (int i = 0; i < job->lights.panel_count; i++) {
        const struct emitter *panel = &job->lights.emitters.items[i];
        struct v3 first = v3_splat(panel->first_edge), second = v3_splat(panel->second_edge);
        struct v3 offset = v3_sub(paths->origin, v3_splat(panel->corner));
        struct v3 normal = v3_cross(first, second), turn = v3_cross(offset, paths->direction);
        vfloat seen = -v3_dot(paths->direction, normal), t = v3_dot(offset, normal) / seen;
        vfloat u = v3_dot(second, turn) / seen, v = -v3_dot(first, turn) / seen;
        vint met =
            (seen > 0) & (t > paths->near) & (t < far) & (u >= 0) & (u <= 1) & (v >= 0) & (v <= 1);
        vfloat density =
            panel->brightness * job->lights.per_brightness * panel->area * t * t / seen;
        vfloat share = chance_share(paths, panel->owner ? density : vsplat(INFINITY));
        *light = v3_add_scaled(*light, v3_splat(panel->radiance), only_where(met, share));
    }
}
