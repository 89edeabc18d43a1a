#include "trace/sky_openings.h"
#include "trace/paths.h"

ALWAYS_INLINE vfloat taxicab_length(struct v3 a)
{
    return vabs(a.x) + vabs(a.y) + vabs(a.z);
}

/* The octahedron's lower half is folded out to the square's corners, and back. */
ALWAYS_INLINE struct v2 folded(vfloat x, vfloat z, vint is_lower)
{
    return (struct v2){ vselect(is_lower, vcopysign(1 - vabs(z), x), x),
                        vselect(is_lower, vcopysign(1 - vabs(x), z), z) };
}

static vint bin_of(struct v3 towards)
{
    vfloat share = 1 / taxicab_length(towards);
    struct v2 place = folded(towards.x * share, towards.z * share, towards.y < 0);
    return vtruncate(vclamp((place.y + 1) / 2, 0, BELOW_ONE) * OPENING_SIDE) * OPENING_SIDE +
           vtruncate(vclamp((place.x + 1) / 2, 0, BELOW_ONE) * OPENING_SIDE);
}

/* Per steradian, of a unit direction that is drawn evenly within a bin. */
ALWAYS_INLINE vfloat bin_density(struct v3 towards)
{
    vfloat length = taxicab_length(towards);
    return OPENING_BINS / (4 * length * length * length);
}

/* -1 outside the grid. */
static vint cell_of(const struct sky_openings *grid, struct v3 point, vint facing)
{
    const vfloat along[3] = { point.x, point.y, point.z };
    vint cell = { 0 }, outside = { 0 };
    for (int i = 0; i < 3; i++) {
        vfloat place = (along[i] - grid->low[i]) * grid->per_length;
        vint within = (place >= 0) & (place < (float)grid->counts[i]);
        cell = cell * grid->counts[i] + vtruncate(only_where(within, place));
        outside |= ~within;
    }
    return (cell * FACINGS + facing) | outside;
}

void PER_ISA(survey_sky)(const struct trace_job *job, const struct sky_openings *grid, int run,
                         int32_t landings[SURVEY_RUN])
{
    struct v3 low = v3_splat(job->world->low), sides = v3_sub(v3_splat(job->world->high), low);
    vfloat size = vsqrt(v3_dot(sides, sides));
    for (int first = 0; first < SURVEY_RUN; first += LANES) {
        vbits index = vreverse_bits((vbits)(LANE_INDEX + (run * SURVEY_RUN + first)));
        struct v2 way = sample_pair(index, (vbits){ 0 } + 1),
                  place = sample_pair(index, (vbits){ 0 } + 2);
        struct v3 up = { ZERO, vsplat(1), ZERO }, towards = around_axis(&up, 1 - 2 * way.x, way.y);
        /* Through a point of the bounds that faces that way, by each wall's share of the view. */
        vfloat wall_x = vabs(towards.x) * sides.y * sides.z,
               wall_y = vabs(towards.y) * sides.x * sides.z;
        vfloat pick = sample_single(index, (vbits){ 0 } + 3) *
                      (wall_x + wall_y + vabs(towards.z) * sides.x * sides.y);
        vint on_x = pick < wall_x, on_z = pick >= wall_x + wall_y;
        struct v3 corner = { only_where(towards.x > 0, vsplat(1)),
                             only_where(towards.y > 0, vsplat(1)),
                             only_where(towards.z > 0, vsplat(1)) };
        struct v3 shares = v3_select(on_x, (struct v3){ corner.x, place.x, place.y },
                                     v3_select(on_z, (struct v3){ place.x, place.y, corner.z },
                                               (struct v3){ place.x, corner.y, place.y }));
        struct packet packet;
        packet.origin = v3_add_scaled(v3_add(low, v3_mul(sides, shares)), towards, size);
        packet.direction = v3_scale(towards, vsplat(-1));
        packet.near = packet.time = ZERO;
        packet.far = vsplat(INFINITY);
        vint lanes = PER_ISA(packet_trace)(job->world, &packet, ~(vint){ 0 }, false),
             landed = ~(vint){ 0 };
        if (any_lane(lanes)) {
            struct surface surface;
            PER_ISA(surface_find)(job, &packet, lanes, &surface);
            vint cell = cell_of(grid, surface.position, facing_of(surface.face));
            landed = (cell * OPENING_BINS + bin_of(towards)) | ~lanes | (cell < 0);
        }
        memcpy(landings + first, &landed, sizeof landed);
    }
    shapes_release_thread();
}

/* Returns the lanes that have one. */
static vint find_tables(const struct sky_openings *openings, struct v3 point, vint facing,
                        vint lanes, const float *tables[LANES])
{
    vint cell = cell_of(openings, point, facing);
    lanes &= cell >= 0;
    cell &= lanes;
    UNROLLED_FOR (int lane = 0; lane < LANES; lane++)
        cell[lane] = openings->table_of[cell[lane]];
    lanes &= cell >= 0;
    cell &= lanes;
    for (int lane = 0; lane < LANES; lane++)
        tables[lane] = openings->tables[cell[lane]];
    return lanes;
}

struct arrival PER_ISA(opening_arrival)(const struct tile_work *work, const struct vertex *vertex)
{
    const struct surface *surface = &vertex->surface;
    const float *tables[LANES];
    struct v3 origin = v3_add_scaled(surface->position, surface->face, surface->margin);
    vint lanes =
        find_tables(work->job->openings, origin, facing_of(surface->face), vertex->lanes, tables);
    struct arrival arrival = { surface->face, vsplat(INFINITY), BLACK, vsplat(1), lanes };
    if (!any_lane(lanes))
        return arrival;
    struct v2 random = sample_pair(vertex->paths->sample, draw_key(work, vertex->paths, DRAW_SKY));
    vfloat chance;
    vint bin = pick_intervals(tables, OPENING_BINS, &random.x, &chance);
    vfloat x = (vto_float(bin % OPENING_SIDE) + random.x) * (2.0F / OPENING_SIDE) - 1;
    vfloat z = (vto_float(bin / OPENING_SIDE) + random.y) * (2.0F / OPENING_SIDE) - 1;
    vfloat y = 1 - vabs(x) - vabs(z);
    struct v2 place = folded(x, z, y < 0);
    arrival.towards = v3_unit((struct v3){ place.x, y, place.y });
    arrival.density = chance * bin_density(arrival.towards);
    PER_ISA(plain_sky)(work->job, &arrival.towards, &arrival.light);
    arrival.light = color_where(lanes, v3_scale(arrival.light, 1 / arrival.density));
    return arrival;
}

vfloat PER_ISA(opening_density)(const struct sky_openings *openings, const union paths *paths,
                                vint lanes)
{
    const float *tables[LANES];
    float chances[LANES] = { 0 };
    vint facing = (vint)((vbits)paths->info >> PATH_FACING_SHIFT), bin = bin_of(paths->direction);
    FOR_LANES (lane,
               find_tables(openings, paths->origin, facing, lanes & (paths->density > 0), tables))
        chances[lane] = tables[lane][bin[lane] + 1] - tables[lane][bin[lane]];
    return vload(chances) * bin_density(paths->direction);
}
