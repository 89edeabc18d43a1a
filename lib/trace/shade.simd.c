/* One step of a packet of paths. */
#include "trace/paths.h"
#include "trace/two_pass.h"

enum { SURE_BOUNCES = 3, SURE_SHARP_BOUNCES = 10 }; /* before Russian roulette */

#define FAINTEST_BRANCH (1 / 1024.0F) /* of a Whitted tree */
#define ROUGH_SPREAD 0.1F             /* what a rough bounce adds to a ray's cone */
#define SURVIVAL_GAIN 4.0F            /* a path is safe while its weight is above 1 over this */

ALWAYS_INLINE vint flagged(const union paths *paths, int flag)
{
    return (paths->info & flag) != 0;
}

/* `light` has the path's weight in it. What is not finite is dropped. */
static void deposit(struct tile_work *work, const union paths *paths, struct v3 light, vint lanes)
{
    vfloat brightness = mean_channel(light);
    lanes &= (vabs(brightness) < INFINITY) & (brightness != 0);
    if (!any_lane(lanes))
        return;
    work->tile->sights |= SAW_LIGHT;
    vquad colors[LANES];
    vfloat rows[4] = { light.x, light.y, light.z,
                       vselect(flagged(paths, PATH_IS_ODD), -brightness, brightness) };
    vstore_transposed((float *)colors, 4, rows);
    FOR_LANES (lane, lanes) {
        float *sum = work->sums.light[paths->info[lane] & PATH_PIXEL];
        vquad before;
        memcpy(&before, sum, sizeof before);
        before += colors[lane];
        memcpy(sum, &before, sizeof before);
    }
}

ALWAYS_INLINE void note_colors(struct tile_work *work, struct v3 colors, vint lanes, unsigned sight)
{
    if (!(work->tile->sights & sight) && any_lane(lanes & (mean_channel(colors) > 0)))
        work->tile->sights |= sight;
}

/* Holds down the lanes whose light has bounced more than once. */
static struct v3 clamped(const struct trace_job *job, struct v3 light, vint bounces)
{
    if (!(job->settings->clamp > 0))
        return light;
    vfloat share = vmin((float)job->settings->clamp / peak_channel(light), vsplat(1));
    return v3_select(bounces > 1, v3_scale(light, share), light);
}

/* Radiance that the rays met at its source. */
static void receive(struct tile_work *work, const union paths *paths, struct v3 radiance,
                    vint lanes)
{
    const struct path_automaton *automaton = work->job->automaton;
    for (int lane = 0; !automaton->takes_all && lane < LANES; lane++)
        lanes[lane] &= -automaton->accepts[(paths->info[lane] & PATH_STATE) >> PATH_STATE_SHIFT];
    struct v3 light = clamped(work->job, v3_mul(radiance, paths->weight), path_depth(paths));
    deposit(work, paths, light, lanes);
    note_colors(work, light, lanes & ~flagged(paths, PATH_IS_STRAIGHT), SAW_REFLECTED_LIGHT);
    if (!work->tile->guides)
        return;
    FOR_LANES (lane,
               lanes & flagged(paths, PATH_IS_STRAIGHT) & (vabs(mean_channel(light)) < INFINITY)) {
        float *sharp = work->tile->guides[paths->info[lane] & PATH_PIXEL].sharp, color[3];
        read_lane(color, &light, lane);
        for (int c = 0; c < 3; c++)
            sharp[c] += color[c];
    }
}

static void guide(struct tile_work *work, const union paths *paths, struct v3 albedo,
                  struct v3 normal, vfloat distance, vint lanes)
{
    albedo = v3_mul(albedo, magnitudes(paths->weight));
    normal = v3_scale(normal, mean_channel(magnitudes(paths->weight)));
    lanes &= flagged(paths, PATH_LACKS_GUIDE) & (mean_channel(albedo) + distance < INFINITY);
    FOR_LANES (lane, lanes) {
        struct pixel_guide *sums = &work->tile->guides[paths->info[lane] & PATH_PIXEL];
        float color[3], facing[3];
        read_lane(color, &albedo, lane);
        read_lane(facing, &normal, lane);
        for (int c = 0; c < 3; c++) {
            sums->albedo[c] += color[c];
            sums->normal[c] += facing[c];
        }
        sums->distance += distance[lane];
    }
}

static void escape(struct tile_work *work, const union paths *paths, vint lanes)
{
    const struct trace_job *job = work->job;
    vint straight = lanes & flagged(paths, PATH_IS_STRAIGHT);
    struct v3 light;
    if (any_lane(straight) && !(job->shot->scene->shows_environment && job->lights.environment)) {
        FOR_LANES (lane, straight)
            work->sums.clear[paths->info[lane] & PATH_PIXEL] += paths->weight.x[lane];
        lanes &= ~straight;
        if (job->floor.exists) {
            PER_ISA(floor_light)(work, paths, straight, &light);
            deposit(work, paths, v3_mul(light, paths->weight), straight);
        }
    }
    if (!any_lane(lanes) || job->is_dark_outside)
        return;
    PER_ISA(sky_light)(job, paths, lanes, &light);
    receive(work, paths, light, lanes);
    if (work->tile->guides)
        guide(work, paths, light, BLACK, ZERO, lanes & ~straight);
}

static void load_rays(struct packet *packet, const union paths *paths)
{
    memcpy(packet, paths, PACKET_FAR * sizeof(vfloat));
    packet->far = vsplat(INFINITY);
}

void PER_ISA(end_paths)(struct tile_work *work, const union paths *paths, vint lanes)
{
    struct packet packet;
    load_rays(&packet, paths);
    escape(work, paths, lanes & ~PER_ISA(packet_shadow)(work->job->world, &packet, lanes, false));
}

/* Sends on what passes through the surface, and leaves the rest in `paths`. */
static void pass_through(struct tile_work *work, union paths *paths, const struct packet *packet,
                         struct vertex *vertex)
{
    vfloat opacity = vertex->paint.opacity;
    FOR_LANES (lane, vertex->lanes & (paths->density > 0))
        opacity[lane] *= (float)vertex->surface.bodies[lane]->casts_shadows;
    if (!any_lane(vertex->lanes & (opacity < 1)))
        return;
    if (work->job->settings->method == TRACE_PATH) {
        vbits key = vscramble((vbits)packet->body + vscramble((vbits)packet->primitive) +
                              (vbits)vertex->surface.is_front);
        opacity = only_where(sample_single(paths->sample, key + draw_key(work, paths, DRAW_LAMP)) <
                                 opacity,
                             vsplat(1));
    }
    union paths through = *paths;
    through.near = just_past(packet->far);
    through.weight = v3_scale(paths->weight, 1 - opacity);
    vint faint = (opacity > 0) & (peak_channel(through.weight) < FAINTEST_BRANCH);
    PER_ISA(queue_paths)(work, &through, vertex->lanes & (opacity < 1) & ~faint);
    paths->weight = v3_scale(paths->weight, opacity);
    vertex->lanes &= opacity > 0;
}

static void add_fog(struct tile_work *work, union paths *paths, vfloat distance, vint lanes)
{
    const struct fog *fog = &work->job->shot->scene->fog;
    vfloat clearness = vsplat(1);
    FOR_LANES (lane, lanes & flagged(paths, PATH_IS_STRAIGHT))
        clearness[lane] = fog_clearness(fog, (float)(distance[lane] / work->job->world->scale));
    receive(work, paths, v3_scale(v3_splat(fog->color), 1 - clearness), lanes);
    paths->weight = v3_scale(paths->weight, clearness);
}

static void add_own_light(struct tile_work *work, const struct packet *packet,
                          struct vertex *vertex)
{
    const struct trace_job *job = work->job;
    const union paths *paths = vertex->paths;
    struct v3 emission = vertex->paint.emission;
    vint sampled = vertex->lanes & (paths->density > 0) & (vertex->paint.brightness > 0);
    if (any_lane(sampled)) {
        vfloat share =
            strategy_share(paths->density, PER_ISA(emitter_density)(job, packet, vertex));
        emission = v3_select(sampled, v3_scale(emission, share), emission);
    }
    receive(work, paths, v3_add(emission, vertex->paint.glow), vertex->lanes);
}

static void measure_openness(struct tile_work *work, const struct vertex *vertex)
{
    const union paths *paths = vertex->paths;
    const struct surface *surface = &vertex->surface;
    struct v2 random = sample_pair(paths->sample, draw_key(work, paths, DRAW_SCATTER));
    struct packet packet;
    struct v3 share;
    load_rays(&packet, paths);
    packet.origin = v3_add_scaled(surface->position, surface->face, surface->margin);
    packet.direction = around_axis(&vertex->paint.bsdf.normal, vsqrt(1 - random.x), random.y);
    packet.direction = v3_add_scaled(packet.direction, surface->face, /* never into the triangle */
                                     -2 * vmin(v3_dot(packet.direction, surface->face), ZERO));
    packet.near = ZERO;
    packet.far = vsplat(work->job->ao_distance);
    PER_ISA(light_passing)(work->job, &packet, vertex->lanes, false, false, &share);
    deposit(work, paths, v3_mul(share, paths->weight), vertex->lanes);
}

static void follow_automaton(const struct trace_job *job, struct vertex *vertex)
{
    const struct path_automaton *automaton = job->automaton;
    vint state = (vertex->paths->info & PATH_STATE) >> PATH_STATE_SHIFT;
    for (int kind = 0; kind < 2; kind++) {
        vertex->states[kind] = state;
        vertex->counts[kind] = ~(vint){ 0 };
        for (int lane = 0; !automaton->takes_all && lane < LANES; lane++) {
            vertex->states[kind][lane] = automaton->next[state[lane]][kind];
            vertex->counts[kind][lane] = -automaton->accepts[vertex->states[kind][lane]];
        }
    }
    vertex->takes_shadows = (vint){ 0 } - (job->settings->method != TRACE_CAST);
    for (int lane = 0; job->world->has_ghosts && lane < LANES; lane++)
        vertex->takes_shadows[lane] &= -vertex->surface.bodies[lane]->receives_shadows;
}

/* What a method takes for the light that it does not trace. */
static struct v3 untraced_light(struct tile_work *work, struct vertex *vertex)
{
    const struct trace_job *job = work->job;
    struct bsdf *bsdf = &vertex->paint.bsdf;
    struct v3 albedo = color_where(vertex->counts[SCATTER_DIFFUSE], bsdf->diffuse), light = BLACK;
    if (job->two_pass) {
        FOR_LANES (lane, vertex->lanes & (mean_channel(albedo) > 0)) {
            float position[3], face[3], irradiance[3];
            read_lane(position, &vertex->surface.position, lane);
            read_lane(face, &vertex->surface.face, lane);
            work->tile->lookups++;
            work->tile->misses +=
                !two_pass_irradiance(job->two_pass, job->world, position, face, irradiance);
            write_lane(&light, lane, irradiance);
        }
        bsdf_drop_diffuse(bsdf);
        vertex->counts[SCATTER_DIFFUSE] = (vint){ 0 };
        vertex->states[SCATTER_DIFFUSE] = (vint){ 0 } + PATH_DEAD;
        return v3_scale(v3_mul(albedo, light), vsplat(1 / PI));
    }
    if (job->settings->method == TRACE_PATH)
        return BLACK;
    const struct ambient *ambient = &job->shot->ambient_with_environment;
    vint physical = (bsdf->lane_features & (HAS_GGX | HAS_TABLE)) != 0;
    albedo = v3_add(albedo,
                    color_where(physical & vertex->counts[SCATTER_SPECULAR], bsdf->gloss_albedo));
    light = blend(v3_splat(ambient->ground), v3_splat(ambient->sky),
                  (1 + v3_dot(bsdf->normal, v3_splat(ambient->up))) / 2);
    return v3_scale(v3_mul(albedo, light), vertex->paint.openness);
}

/* `next` has its direction, weight and density. */
static void send_on(struct tile_work *work, const struct vertex *vertex, union paths *next,
                    vint states, vint transmits, vint lanes)
{
    const struct surface *surface = &vertex->surface;
    next->origin = v3_add_scaled(surface->position, surface->face,
                                 vselect(transmits, -surface->margin, surface->margin));
    next->near = ZERO;
    next->spread += vselect(next->density > 0, vsplat(ROUGH_SPREAD),
                            vmin(2 * surface->curvature * next->width, vsplat(ROUGH_SPREAD)));
    next->info = (next->info & (PATH_PIXEL | PATH_IS_ODD | PATH_LACKS_GUIDE | PATH_DEPTH)) +
                 (1 << PATH_DEPTH_SHIFT) + (states << PATH_STATE_SHIFT);
    if (work->job->openings)
        next->info |= (vint)((vbits)facing_of(surface->face) << PATH_FACING_SHIFT);
    PER_ISA(queue_paths)(work, next, lanes & (states != PATH_DEAD));
}

static void branch(struct tile_work *work, const struct vertex *vertex)
{
    const struct bsdf *bsdf = &vertex->paint.bsdf;
    for (int refracts = 0; refracts < 2 && bsdf->features & (refracts ? HAS_GLASS : HAS_MIRROR);
         refracts++) {
        union paths next = *vertex->paths;
        next.direction = refracts ? bsdf->refracted : mirrored(bsdf->view, bsdf->normal);
        next.weight = v3_mul(next.weight, refracts ? bsdf->transmit : bsdf->mirror);
        send_on(work, vertex, &next, vertex->states[SCATTER_SPECULAR], (vint){ 0 } - refracts,
                vertex->lanes & (peak_channel(next.weight) > FAINTEST_BRANCH));
    }
}

static void scatter(struct tile_work *work, const struct vertex *vertex)
{
    const union paths *paths = vertex->paths;
    const struct bsdf *bsdf = &vertex->paint.bsdf;
    struct v2 random = sample_pair(paths->sample, draw_key(work, paths, DRAW_SCATTER));
    struct scattered scattered;
    PER_ISA(bsdf_sample)(bsdf, &random, &scattered);
    struct v3 diffuse =
        color_where(vertex->states[SCATTER_DIFFUSE] != PATH_DEAD, scattered.weight.diffuse);
    struct v3 gloss =
        color_where(vertex->states[SCATTER_SPECULAR] != PATH_DEAD, scattered.weight.gloss);
    struct v3 weight = v3_add(diffuse, gloss);
    vint states = vertex->states[SCATTER_DIFFUSE],
         parted = states != vertex->states[SCATTER_SPECULAR];
    if (any_lane(parted)) { /* the direction serves one kind of path */
        vfloat chance = mean_channel(diffuse) / mean_channel(weight);
        vint is_diffuse =
            sample_single(paths->sample, ~draw_key(work, paths, DRAW_SCATTER)) < chance;
        weight = v3_select(
            parted,
            v3_select(is_diffuse, v3_scale(diffuse, 1 / chance), v3_scale(gloss, 1 / (1 - chance))),
            weight);
        states = vselect_int(is_diffuse, states, vertex->states[SCATTER_SPECULAR]);
    }
    union paths next = *paths;
    next.direction = scattered.direction;
    next.density = scattered.weight.density;
    next.weight = v3_mul(paths->weight, weight);
    vint lanes = vertex->lanes & (peak_channel(next.weight) > 0), depth = path_depth(paths) + 1;
    vint risks = (depth >= SURE_SHARP_BOUNCES) | ((depth >= SURE_BOUNCES) & (next.density > 0));
    if (any_lane(lanes & risks)) {
        /* A material that gives more than it gets would light a closed room without end. */
        next.weight =
            v3_select(risks, v3_scale(next.weight, 1 / vmax(bsdf->albedo, vsplat(1))), next.weight);
        vfloat chance =
            vselect(risks, vmin(peak_channel(next.weight) * SURVIVAL_GAIN, vsplat(1)), vsplat(1));
        lanes &= sample_single(paths->sample, draw_key(work, paths, DRAW_SURVIVAL)) < chance;
        next.weight = v3_scale(next.weight, 1 / chance);
    }
    next.info &= ~((next.density > 0) & PATH_LACKS_GUIDE);
    send_on(work, vertex, &next, states, scattered.transmits, lanes);
}

static void reflect_light(struct tile_work *work, union paths *paths, struct vertex *vertex,
                          vfloat distance)
{
    const struct trace_job *job = work->job;
    struct bsdf *bsdf = &vertex->paint.bsdf;
    enum trace_method method = job->settings->method;
    PER_ISA(bsdf_prepare)(bsdf, job->finishes, method == TRACE_WHITTED);
    if (work->tile->guides) {
        vint rough = vertex->lanes & (bsdf->mirror_chance + bsdf->transmit_chance <= 0.5F);
        struct v3 albedo = v3_add(v3_add(bsdf->diffuse, bsdf->gloss_albedo), bsdf->mirror);
        guide(work, paths, method == TRACE_AO ? gray(vsplat(1)) : albedo, bsdf->normal, distance,
              rough);
        paths->info &= ~(rough & PATH_LACKS_GUIDE);
    }
    if (method == TRACE_AO) {
        measure_openness(work, vertex);
        return;
    }
    follow_automaton(job, vertex);
    note_colors(work, bsdf->diffuse, vertex->lanes, SAW_MATTE);
    struct v3 light = untraced_light(work, vertex);
    if (any_lane(vertex->lanes & (bsdf->diffuse_chance + bsdf->gloss_chance > 0)) ||
        method != TRACE_PATH)
        PER_ISA(direct_light)(work, vertex, &light);
    note_colors(work, light, vertex->lanes, SAW_REFLECTED_LIGHT);
    deposit(work, paths, clamped(job, v3_mul(light, paths->weight), path_depth(paths) + 1),
            vertex->lanes);
    if (method == TRACE_PATH)
        scatter(work, vertex);
    else if (method == TRACE_WHITTED)
        branch(work, vertex);
}

void PER_ISA(advance_paths)(struct tile_work *work, union paths *paths, vint lanes, bool coherent)
{
    const struct trace_job *job = work->job;
    struct packet packet;
    struct vertex vertex;
    load_rays(&packet, paths);
    vertex.lanes = PER_ISA(packet_trace)(job->world, &packet, lanes, coherent);
    if (job->lights.panel_count) {
        struct v3 light;
        PER_ISA(panel_light)(job, paths, packet.far, &light);
        receive(work, paths, light, lanes & ~flagged(paths, PATH_IS_STRAIGHT));
    }
    if (any_lane(lanes & ~vertex.lanes))
        escape(work, paths, lanes & ~vertex.lanes);
    if (!any_lane(vertex.lanes))
        return;
    work->tile->sights |= SAW_SURFACE;
    vertex.paths = paths;
    vertex.coherent = coherent;
    vfloat width = paths->width + paths->spread * packet.far;
    PER_ISA(surface_find)(job, &packet, vertex.lanes, &vertex.surface);
    PER_ISA(paint_surface)(job, &vertex.surface, &packet.direction, width, &vertex.paint);
    if (vertex.surface.features & HAS_ALPHA || job->world->has_ghosts)
        pass_through(work, paths, &packet, &vertex);
    paths->width = width;
    if (job->settings->method != TRACE_AO) {
        if (job->shot->scene->fog.type != FOG_NONE)
            add_fog(work, paths, packet.far, vertex.lanes);
        if (vertex.surface.features & (HAS_EMISSION | HAS_NO_LIGHTING | HAS_TEXTURE))
            add_own_light(work, &packet, &vertex);
    }
    vertex.lanes &= path_depth(paths) < job->settings->bounces;
    if (any_lane(vertex.lanes))
        reflect_light(work, paths, &vertex, packet.far);
}
