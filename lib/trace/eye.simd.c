/* Rays from the film, for pictures and for ground truth. */
#include "geometry/lens.h"
#include "trace/paths.h"

static void find_poses(const struct eye *eye, vfloat time, vfloat pose[POSE_FLOATS])
{
    if (!eye->moves) {
        for (int i = 0; i < POSE_FLOATS; i++)
            pose[i] = vsplat(eye->poses[0][i]);
        return;
    }
    vfloat place = vclamp(time, 0, BELOW_ONE) * (MOTION_STEPS - 1), share = place - vfloor(place);
    for (int i = 0; i < POSE_FLOATS; i += 4) {
        const float *at[2][LANES];
        for (int lane = 0; lane < 2 * LANES; lane++)
            at[lane / LANES][lane % LANES] =
                eye->poses[(int)place[lane % LANES] + lane / LANES] + i;
        vfloat later[4];
        vgather_transposed(pose + i, at[0]);
        vgather_transposed(later, at[1]);
        for (int k = 0; k < 4; k++)
            pose[i + k] += share * (later[k] - pose[i + k]);
    }
}

ALWAYS_INLINE struct v3 at_place(const vfloat matrix[9], struct v2 place)
{
    return (struct v3){ matrix[0] * place.x + matrix[1] * place.y + matrix[2],
                        matrix[3] * place.x + matrix[4] * place.y + matrix[5],
                        matrix[6] * place.x + matrix[7] * place.y + matrix[8] };
}

vint PER_ISA(eye_rays)(const struct trace_job *job, const struct v2 *place, const struct v2 *lens,
                       struct packet *packet)
{
    const struct eye *eye = &job->eye;
    struct v2 ideal = *place;
    for (int lane = 0; eye->distorts && lane < LANES; lane++) {
        double pixel[2] = { ideal.x[lane], ideal.y[lane] };
        lens_undistort(eye->camera, pixel);
        ideal.x[lane] = (float)pixel[0];
        ideal.y[lane] = (float)pixel[1];
    }
    vfloat pose[POSE_FLOATS];
    find_poses(eye, packet->time, pose);
    struct v3 step = at_place(pose + POSE_STEP, ideal);
    packet->origin = at_place(pose + POSE_ORIGIN, ideal);
    if (lens) {
        const vfloat *axes = pose + POSE_LENS;
        vfloat radius = vsqrt(lens->x), across, down;
        vsincos_turns(lens->y, &down, &across);
        struct v3 shift =
            v3_add_scaled(v3_scale((struct v3){ axes[0], axes[1], axes[2] }, radius * across),
                          (struct v3){ axes[3], axes[4], axes[5] }, radius * down);
        packet->origin = v3_add(packet->origin, shift);
        step = v3_add_scaled(step, shift,
                             vsplat((float)(-1 / (eye->camera->focus * job->world->scale))));
    }
    packet->direction = v3_unit(step);
    packet->near = ZERO;
    packet->far = vsplat(INFINITY);
    return ~vis_nan(ideal.x + ideal.y);
}

static void record_hit(const struct trace_job *job, const struct packet *packet,
                       const struct surface *surface, unsigned lane, struct hit_map *map,
                       size_t pixel)
{
    const struct body *body = surface->bodies[lane];
    bool is_exact = body->is_flat || body->solid >= 0;
    map->hits[pixel] =
        (struct pixel_hit){ body->instance, is_exact ? EXACT_SURFACE : surface->triangles[lane] };
    if (!is_exact)
        return;
    struct exact_hit *exact = &map->exact[pixel];
    const double *ahead = job->eye.camera->R[2];
    float direction[3], own[3];
    read_lane(direction, &packet->direction, lane);
    exact->depth = (float)(packet->far[lane] / job->world->scale *
                           dot3(ahead, (double[]){ direction[0], direction[1], direction[2] }));
    read_lane(exact->normal, &surface->normal, lane);
    exact->material = (int32_t)(surface->finishes[lane] - job->finishes->items);
    float shares[3] = { 1 - packet->u[lane] - packet->v[lane], packet->u[lane], packet->v[lane] };
    exact->uv[0] = exact->uv[1] = 0;
    if (!body->mesh) {
        read_lane(own, &packet->detail, lane);
        shape_uv(body->geometry->kind, own, exact->uv);
    } else if (body->mesh->uvs.count) {
        const uint32_t *corners =
            attribute_corners(body->mesh, &body->mesh->uvs, surface->triangles[lane]);
        for (int i = 0; i < 6; i++)
            if (corners[i / 2] != NO_INDEX)
                exact->uv[i % 2] +=
                    shares[i / 2] * body->mesh->uvs.values[2 * (size_t)corners[i / 2] + i % 2];
    }
}

void PER_ISA(find_row_hits)(const struct trace_job *job, struct hit_map *map, int row)
{
    const struct window *window = &map->window;
    struct pixel_hit *hits = map->hits + (size_t)row * window->width;
    for (int x = 0; x < window->width; x++)
        hits[x] = (struct pixel_hit){ NO_INSTANCE, 0 };
    /* Packets lie on the whole picture's grid, so that ties fall the same way in any region. */
    for (int first = -modulo(window->x, LANES); first < window->width; first += LANES) {
        struct v2 place = { vto_float(LANE_INDEX + first + window->x),
                            vsplat((float)(window->y + row)) };
        struct packet packet;
        packet.time = ZERO;
        vint lanes = PER_ISA(eye_rays)(job, &place, NULL, &packet);
        while (any_lane(lanes = PER_ISA(packet_trace)(job->world, &packet, lanes, true))) {
            struct surface surface;
            struct paint paint;
            PER_ISA(surface_find)(job, &packet, lanes, &surface);
            vint holes = { 0 };
            if (surface.features & HAS_ALPHA) {
                PER_ISA(paint_surface)
                (job, &surface, &packet.direction, job->eye.width + job->eye.spread * packet.far,
                 &paint);
                holes = paint.opacity == 0;
            }
            vint wanted = (LANE_INDEX + first >= 0) & (LANE_INDEX + first < window->width);
            FOR_LANES (lane, lanes & ~holes & wanted)
                record_hit(job, &packet, &surface, lane, map, hits - map->hits + first + (int)lane);
            if (!any_lane(lanes &= holes))
                break;
            packet.near = just_past(packet.far);
            packet.far = vsplat(INFINITY);
        }
    }
    shapes_release_thread();
}
