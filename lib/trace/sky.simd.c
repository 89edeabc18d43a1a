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

struct arrival PER_ISA(sky_arrival)(const struct tile_work *work, const struct vertex *vertex)
{
    const struct sky_map *map = work->job->sky_map;
    struct v2 random = sample_pair(vertex->paths->sample, draw_key(work, vertex->paths, DRAW_SKY));
    struct arrival arrival = { .distance = vsplat(INFINITY), .casts = ~(vint){ 0 } };
    for (int lane = 0; lane < LANES; lane++) {
        float down = random.y[lane], across = random.x[lane];
        int row = pick_interval(map->rows, SKY_ROWS, &down);
        int column = pick_interval(map->cells[row], SKY_COLUMNS, &across);
        arrival.density[lane] = sky_density(map, row, column);
        random.x[lane] = ((float)column + across) / SKY_COLUMNS;
        random.y[lane] = ((float)row + down) / SKY_ROWS;
    }
    vfloat y = 2 * random.y - 1, radius = vsqrt(vmax(1 - y * y, ZERO)), x, z;
    vsincos_turns(random.x, &z, &x);
    arrival.towards = (struct v3){ radius * x, y, radius * z };
    vint lanes = vertex->lanes & (v3_dot(arrival.towards, vertex->paint.bsdf.normal) > 0);
    arrival.light =
        v3_scale(environment_light(work->job->lights.environment, arrival.towards, lanes),
                 1 / arrival.density);
    return arrival;
}

static vfloat sky_map_density(const struct sky_map *map, struct v3 towards, vint lanes)
{
    vfloat turns = vatan2(towards.z, towards.x) * (1 / (2 * PI)), density = ZERO;
    vint column =
        vtruncate(vclamp(turns + only_where(turns < 0, vsplat(1)), 0, BELOW_ONE) * SKY_COLUMNS);
    vint row = vtruncate(vclamp((towards.y + 1) / 2, 0, BELOW_ONE) * SKY_ROWS);
    FOR_LANES (lane, lanes)
        density[lane] = sky_density(map, row[lane], column[lane]);
    return density;
}

void PER_ISA(sky_light)(const struct trace_job *job, const union paths *paths, vint lanes,
                        struct v3 *light)
{
    const struct lights *lights = &job->lights;
    struct v3 towards = paths->direction;
    if (!lights->environment && job->settings->method != TRACE_PATH) {
        *light = v3_scale(v3_splat(job->film->background), vsplat(job->film->background[3]));
        return;
    }
    *light = lights->environment ? environment_light(lights->environment, towards, lanes) : BLACK;
    if (job->sky_map)
        *light =
            v3_scale(*light, chance_share(paths, sky_map_density(job->sky_map, towards, lanes)));
    if (job->settings->method != TRACE_PATH)
        return;
    vfloat height = vclamp(0.5F + 4 * v3_dot(towards, v3_splat(lights->ambient.up)), 0, 1);
    struct v3 unseen =
        blend(v3_splat(lights->ambient.ground), v3_splat(lights->ambient.sky), height);
    for (size_t i = 0; lights->has_discs && i < lights->lamps.count; i++) {
        const struct lamp *lamp = &lights->lamps.items[i];
        float density = 1 / (2 * PI * lamp->versine);
        vint within = v3_dot(towards, v3_splat(lamp->light.direction)) < lamp->versine - 1;
        unseen = v3_add_scaled(
            unseen, v3_splat(lamp->light.color),
            only_where(within, chance_share(paths, vsplat(density)) * density * disc_gain(lamp)));
    }
    *light = v3_add(*light, color_where((paths->info & PATH_IS_STRAIGHT) == 0, unseen));
}
