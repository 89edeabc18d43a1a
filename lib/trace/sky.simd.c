/* Light from far away. */
#include "trace/paths.h"

static struct v3 environment_light(const struct environment *environment, struct v3 towards,
                                   vint lanes)
{
    if (!environment->map.pixels)
        return v3_splat(environment->color);
    struct v3 light = BLACK;
    FOR_LANES (lane, lanes) {
        float direction[3], radiance[3];
        read_lane(direction, &towards, lane);
        environment_radiance(environment, direction, radiance);
        write_lane(&light, lane, radiance);
    }
    return light;
}

vfloat PER_ISA(sky_map_sample)(const struct sky_map *map, const struct v2 *random,
                               struct v3 *towards)
{
    const float *sums[LANES];
    vfloat across = random->x, down = random->y, row_chance, cell_chance, x, z;
    for (int lane = 0; lane < LANES; lane++)
        sums[lane] = map->rows;
    vint row = pick_intervals(sums, SKY_ROWS, &down, &row_chance);
    for (int lane = 0; lane < LANES; lane++)
        sums[lane] = map->cells[row[lane]];
    vint column = pick_intervals(sums, SKY_COLUMNS, &across, &cell_chance);
    vfloat y = (vto_float(row) + down) * (2.0F / SKY_ROWS) - 1,
           radius = vsqrt(vmax(1 - y * y, ZERO));
    vsincos_turns((vto_float(column) + across) / SKY_COLUMNS, &z, &x);
    *towards = (struct v3){ radius * x, y, radius * z };
    return row_chance * cell_chance * SKY_CELLS_PER_STERADIAN;
}

vfloat PER_ISA(sky_map_density)(const struct sky_map *map, struct v3 towards, vint lanes)
{
    vfloat turns = vatan2(towards.z, towards.x) * (1 / (2 * PI)), density = ZERO;
    vint column =
        vtruncate(vclamp(turns + only_where(turns < 0, vsplat(1)), 0, BELOW_ONE) * SKY_COLUMNS);
    vint row = vtruncate(vclamp((towards.y + 1) / 2, 0, BELOW_ONE) * SKY_ROWS);
    FOR_LANES (lane, lanes)
        density[lane] = sky_density(map, row[lane], column[lane]);
    return density;
}

struct arrival PER_ISA(sky_arrival)(const struct tile_work *work, const struct vertex *vertex)
{
    const struct sky_map *map = work->job->sky_map;
    struct v2 random = sample_pair(vertex->paths->sample, draw_key(work, vertex->paths, DRAW_SKY));
    struct arrival arrival = { .distance = vsplat(INFINITY), .casts = ~(vint){ 0 } };
    arrival.density = PER_ISA(sky_map_sample)(map, &random, &arrival.towards);
    vint lanes = vertex->lanes & (v3_dot(arrival.towards, vertex->paint.bsdf.normal) > 0);
    arrival.light =
        v3_scale(environment_light(work->job->lights.environment, arrival.towards, lanes),
                 1 / arrival.density);
    return arrival;
}

void PER_ISA(plain_sky)(const struct trace_job *job, const struct v3 *towards, struct v3 *light)
{
    const struct ambient *ambient = &job->lights.ambient;
    const struct environment *environment = job->lights.environment;
    vfloat height = vclamp(0.5F + 4 * v3_dot(*towards, v3_splat(ambient->up)), 0, 1);
    *light = blend(v3_splat(ambient->ground), v3_splat(ambient->sky), height);
    if (environment && !environment->map.pixels)
        *light = v3_add(*light, v3_splat(environment->color));
}

void PER_ISA(sky_light)(const struct trace_job *job, const union paths *paths, vint lanes,
                        struct v3 *light)
{
    const struct lights *lights = &job->lights;
    struct v3 towards = paths->direction, unseen;
    const float *background = job->film->background;
    *light = lights->environment ? environment_light(lights->environment, towards, lanes)
                                 : v3_scale(v3_splat(background), vsplat(background[3]));
    vint straight = (paths->info & PATH_IS_STRAIGHT) != 0;
    if (job->settings->method != TRACE_PATH || !any_lane(lanes & ~straight))
        return;
    PER_ISA(plain_sky)(job, &towards, &unseen);
    if (job->openings)
        unseen = v3_scale(
            unseen, chance_share(paths, PER_ISA(opening_density)(job->openings, paths, lanes)));
    if (lights->environment && lights->environment->map.pixels)
        unseen = v3_add_scaled(unseen, *light,
                               chance_share(paths, job->sky_map ? PER_ISA(sky_map_density)(
                                                                      job->sky_map, towards, lanes)
                                                                : ZERO));
    for (size_t i = 0; lights->has_discs && i < lights->lamps.count; i++) {
        const struct lamp *lamp = &lights->lamps.items[i];
        float density = 1 / (2 * PI * lamp->versine);
        vint within = v3_dot(towards, v3_splat(lamp->light.direction)) < lamp->versine - 1;
        unseen = v3_add_scaled(
            unseen, v3_splat(lamp->light.color),
            only_where(within, chance_share(paths, vsplat(density)) * density * disc_gain(lamp)));
    }
    *light = v3_select(straight, *light, unseen);
}
