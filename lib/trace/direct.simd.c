/* Light that is sampled at its source. A path also meets broad lights by chance, and the two
 * estimates are weighed against each other (Veach and Guibas 1995). */
#include "trace/paths.h"

enum { FEW_LAMPS = 4 };

#define SHORT_OF_LIGHT (1 - 0x1p-12F)

void PER_ISA(light_passing)(const struct trace_job *job, struct packet *packet, vint lanes,
                            bool coherent, bool from_point, struct v3 *share)
{
    vint blocked = PER_ISA(packet_shadow)(job->world, packet, lanes, coherent);
    *share = gray(only_where(~blocked, vsplat(1)));
    unsigned veils = HAS_ALPHA | (from_point ? HAS_GLASS : 0);
    if (!(job->finishes->features & veils) && !job->world->has_ghosts)
        return;
    *share = gray(vsplat(1));
    vfloat far = packet->far;
    while (any_lane(blocked) &&
           any_lane(blocked = PER_ISA(packet_trace)(job->world, packet, blocked, coherent))) {
        struct surface surface;
        struct v3 passed = BLACK;
        PER_ISA(surface_find)(job, packet, blocked, &surface);
        if (surface.features & veils) {
            struct paint paint;
            PER_ISA(paint_surface)(job, &surface, &packet->direction, ZERO, &paint);
            passed = gray(1 - paint.opacity);
            if (surface.features & veils & HAS_GLASS) { /* unbent, so never trapped inside */
                paint.bsdf.from_outside = ~(vint){ 0 };
                PER_ISA(bsdf_prepare)(&paint.bsdf, job->finishes, false);
                passed = v3_add(passed, paint.bsdf.transmit);
            }
        }
        FOR_LANES (lane, blocked)
            if (!surface.bodies[lane]->casts_shadows)
                write_lane(&passed, lane, (float[]){ 1, 1, 1 });
        *share = v3_select(blocked, v3_mul(*share, passed), *share);
        blocked &= peak_channel(*share) > 0;
        packet->near = just_past(packet->far);
        packet->far = far;
    }
}

static void gather(const struct trace_job *job, const struct vertex *vertex,
                   const struct arrival *arrival, bool is_lamp, struct v3 *sum)
{
    const struct surface *surface = &vertex->surface;
    struct reflection reflection;
    PER_ISA(bsdf_evaluate)(&vertex->paint.bsdf, &arrival->towards, &reflection);
    struct v3 light = v3_mul(
        arrival->light, v3_add(color_where(vertex->counts[SCATTER_DIFFUSE], reflection.diffuse),
                               color_where(vertex->counts[SCATTER_SPECULAR], reflection.gloss)));
    if (job->settings->method == TRACE_PATH)
        light = v3_scale(light,
                         vselect(arrival->casts,
                                 strategy_share(arrival->density, reflection.density), vsplat(1)));
    vfloat strength = mean_channel(magnitudes(light));
    vint lanes = vertex->lanes & (strength > 0) & (strength < INFINITY);
    vint tested = lanes & arrival->casts & vertex->takes_shadows;
    if (any_lane(tested)) {
        struct packet packet;
        struct v3 share;
        vfloat height = surface->margin;
        if (is_lamp) /* a coarse mesh would shadow itself in steps where the light grazes it */
            height +=
                surface->bulge * vclamp(2 - 5 * v3_dot(surface->normal, arrival->towards), 0, 1);
        packet.origin = v3_add_scaled(surface->position, surface->face, height);
        packet.direction = arrival->towards;
        packet.near = ZERO;
        packet.far = arrival->distance * SHORT_OF_LIGHT - (is_lamp ? height : ZERO);
        packet.time = vertex->paths->time;
        PER_ISA(light_passing)
        (job, &packet, tested, vertex->coherent && is_lamp, is_lamp && !job->lights.has_discs,
         &share);
        light = v3_select(tested, v3_mul(light, share), light);
    }
    *sum = v3_add(*sum, color_where(lanes, light));
}

static struct arrival lamp_arrival(const struct trace_job *job, const struct lamp *lamp,
                                   struct v3 position, const struct v2 *random)
{
    const struct scene_light *light = &lamp->light;
    struct v3 axis = v3_scale(v3_splat(light->direction), vsplat(-1));
    struct arrival arrival = { axis, vsplat(INFINITY), v3_splat(light->color), vsplat(INFINITY),
                               (vint){ 0 } - (int)light->shadow.casts };
    if (lamp->versine > 0) {
        arrival.towards = around_axis(&axis, 1 - random->x * lamp->versine, random->y);
        arrival.density = vsplat(1 / (2 * PI * lamp->versine));
        arrival.light = v3_scale(arrival.light, vsplat(disc_gain(lamp)));
    }
    if (light->type == LIGHT_DIRECTIONAL)
        return arrival;
    struct v3 offset = v3_sub(v3_splat(lamp->position), position);
    arrival.distance = vsqrt(v3_dot(offset, offset));
    arrival.towards = v3_scale(offset, 1 / arrival.distance);
    vfloat r = arrival.distance * (float)(1 / job->world->scale),
           cosine = v3_dot(arrival.towards, axis);
    vfloat share =
        1 / (light->attenuation[0] + r * (light->attenuation[1] + r * light->attenuation[2]));
    for (int lane = 0; light->type == LIGHT_SPOT && lane < LANES; lane++)
        share[lane] *= spot_falloff(light, cosine[lane]);
    arrival.light = v3_scale(arrival.light, share);
    return arrival;
}

/* In one pass over the lamps, by what each would give if nothing were in the way. */
static struct arrival pick_lamp(const struct tile_work *work, const struct vertex *vertex,
                                const struct v2 *random)
{
    const struct trace_job *job = work->job;
    vfloat pick = sample_single(vertex->paths->sample, draw_key(work, vertex->paths, DRAW_LAMP));
    vfloat total = ZERO, picked = vsplat(1);
    struct arrival best = { .towards = vertex->paint.bsdf.normal };
    for (size_t i = 0; i < job->lights.lamps.count; i++) {
        struct arrival next =
            lamp_arrival(job, &job->lights.lamps.items[i], vertex->surface.position, random);
        vfloat worth = vmax(mean_channel(magnitudes(next.light)) *
                                v3_dot(next.towards, vertex->paint.bsdf.normal),
                            ZERO);
        total += worth;
        vfloat chance = only_where(worth > 0, worth / total);
        vint takes = pick < chance;
        pick =
            vmin(vselect(takes, pick / chance, (pick - chance) / (1 - chance)), vsplat(BELOW_ONE));
        picked = vselect(takes, worth, picked);
        best = (struct arrival){ v3_select(takes, next.towards, best.towards),
                                 vselect(takes, next.distance, best.distance),
                                 v3_select(takes, next.light, best.light),
                                 vselect(takes, next.density, best.density),
                                 vselect_int(takes, next.casts, best.casts) };
    }
    best.light = v3_scale(best.light, total / picked);
    return best;
}

static void gather_lamps(const struct tile_work *work, const struct vertex *vertex, struct v3 *sum)
{
    const struct trace_job *job = work->job;
    size_t count = job->lights.lamps.count;
    struct v2 random = { ZERO, ZERO };
    if (job->lights.has_discs)
        random = sample_pair(vertex->paths->sample, draw_key(work, vertex->paths, DRAW_DISC));
    if (job->settings->method == TRACE_PATH && count > (vertex->coherent ? FEW_LAMPS : 1)) {
        struct arrival arrival = pick_lamp(work, vertex, &random);
        gather(job, vertex, &arrival, true, sum);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        struct arrival arrival =
            lamp_arrival(job, &job->lights.lamps.items[i], vertex->surface.position, &random);
        gather(job, vertex, &arrival, true, sum);
    }
}

void PER_ISA(direct_light)(const struct tile_work *work, const struct vertex *vertex,
                           struct v3 *light)
{
    const struct trace_job *job = work->job;
    if (job->lights.lamps.count)
        gather_lamps(work, vertex, light);
    if (job->lights.emitters.count) {
        struct arrival arrival = PER_ISA(emitter_arrival)(work, vertex);
        gather(job, vertex, &arrival, false, light);
    }
    if (job->openings) {
        struct arrival arrival = PER_ISA(opening_arrival)(work, vertex);
        gather(job, vertex, &arrival, false, light);
    }
    if (job->sky_map) {
        struct arrival arrival = PER_ISA(sky_arrival)(work, vertex);
        gather(job, vertex, &arrival, false, light);
    }
}
