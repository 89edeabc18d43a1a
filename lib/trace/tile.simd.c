/* A tile's paths. Those that go on wait on a stack, and are taken up as soon as they fill a
 * vector, so that all state stays in the nearest cache. */
#include "trace/paths.h"

enum { DRAW_PLACE = -1, DRAW_LENS = -2, DRAW_TIME = -3 };

static vint meets_box(const union paths *paths, const float low[3], const float high[3])
{
    vfloat near = ZERO, far = vsplat(INFINITY);
    for (int i = 0; i < 3; i++) {
        vfloat origin = paths->rows[PACKET_ORIGIN + i],
               pace = 1 / paths->rows[PACKET_DIRECTION + i];
        vfloat a = (low[i] - origin) * pace, b = (high[i] - origin) * pace;
        near = vmax(vmin(a, b), near);
        far = vmin(vmax(a, b), far);
    }
    return near <= far;
}

void PER_ISA(queue_paths)(struct tile_work *work, const union paths *paths, vint lanes)
{
    const struct trace_job *job = work->job;
    vint last = path_depth(paths) >= MAX(job->settings->bounces, 1);
    if (job->last_ray == LAST_RAY_NEEDLESS)
        lanes &= ~last;
    else if (job->last_ray == LAST_RAY_SEEKS_EMITTER && any_lane(last))
        lanes &= ~last | meets_box(paths, job->lights.low, job->lights.high);
    last &= -(job->last_ray == LAST_RAY_SEEKS_SKY);
    if (!any_lane(lanes))
        return;
    struct path_record records[LANES];
    for (int i = 0; i < PATH_FLOATS; i += 4) {
        vfloat rows[4] = { paths->rows[i], paths->rows[i + 1], paths->rows[i + 2],
                           paths->rows[i + 3] };
        vstore_transposed((float *)records + i, PATH_FLOATS, rows);
    }
    for (int queue = 0; queue < 2; queue++) {
        LIST_RESERVE(work->waiting[queue], work->waiting[queue].count + LANES);
        struct path_record *end = work->waiting[queue].items + work->waiting[queue].count;
        FOR_LANES (lane, lanes & (queue ? last : ~last))
            *end++ = records[lane];
        work->waiting[queue].count = end - work->waiting[queue].items;
    }
}

static void resume_paths(struct tile_work *work, int queue)
{
    int count = (int)MIN(work->waiting[queue].count, (size_t)LANES);
    work->waiting[queue].count -= count;
    struct path_record *records = work->waiting[queue].items + work->waiting[queue].count;
    for (int lane = count; lane < LANES; lane++)
        records[lane] = records[0];
    union paths paths;
    for (int i = 0; i < PATH_FLOATS; i += 4)
        vload_transposed(paths.rows + i, (float *)records + i, PATH_FLOATS);
    if (queue)
        PER_ISA(end_paths)(work, &paths, LANE_INDEX < count);
    else
        PER_ISA(advance_paths)(work, &paths, LANE_INDEX < count, false);
}

static void resume_while(struct tile_work *work, size_t least)
{
    for (int queue = 0; queue < 2; queue++)
        while (work->waiting[queue].count >= least)
            resume_paths(work, queue);
}

/* Every other bit of a place in Morton's order. */
ALWAYS_INLINE vint even_bits(vint code)
{
    code = (code & 0x11) | (code >> 1 & 0x22);
    return (code & 3) | (code >> 2 & 12);
}

/* Moves the places within their pixels, and returns the samples' weights. */
static vfloat jitter(const struct trace_job *job, struct v2 random, struct v2 *place)
{
    vfloat weight = vsplat(1);
    if (!job->filter) {
        place->x += random.x - 0.5F;
        place->y += random.y - 0.5F;
        return weight;
    }
    for (int lane = 0; lane < LANES; lane++) {
        float share = 1;
        place->x[lane] += film_filter_offset(job->filter, random.x[lane], &share);
        place->y[lane] += film_filter_offset(job->filter, random.y[lane], &share);
        weight[lane] = share;
    }
    return weight;
}

static void start_paths(struct tile_work *work, vint pixel, vint sample)
{
    const struct trace_job *job = work->job;
    const struct camera *camera = job->eye.camera;
    vint x = work->tile->x + even_bits(pixel), y = work->tile->y + even_bits(pixel >> 1);
    vint lanes = (x < camera->width) & (y < camera->height);
    if (!any_lane(lanes))
        return;
    vbits index = vreverse_bits((vbits)(pixel << job->sample_bits | sample)),
          key = (vbits){ 0 } + work->key;
    struct v2 place = { vto_float(x), vto_float(y) }, lens;
    vfloat weight = job->sample_bits
                        ? jitter(job, sample_pair(index, key + (uint32_t)DRAW_PLACE), &place)
                        : vsplat(1);
    if (camera->aperture > 0)
        lens = sample_pair(index, key + (uint32_t)DRAW_LENS);
    struct packet packet;
    packet.time = job->eye.moves || job->world->has_motion
                      ? sample_single(index, key + (uint32_t)DRAW_TIME)
                      : ZERO;
    vint seeing = PER_ISA(eye_rays)(job, &place, camera->aperture > 0 ? &lens : NULL, &packet);
    if (job->filter)
        FOR_LANES (lane, lanes)
            work->sums.weight[pixel[lane]] += weight[lane];
    FOR_LANES (lane, lanes & ~seeing)
        work->sums.clear[pixel[lane]] += weight[lane];
    union paths paths = { { packet.origin, ZERO, packet.direction, packet.time, gray(weight), ZERO,
                            vsplat(job->eye.width), vsplat(job->eye.spread), index,
                            pixel | (sample & 1) * PATH_IS_ODD | PATH_IS_STRAIGHT |
                                PATH_LACKS_GUIDE | PATH_START << PATH_STATE_SHIFT } };
    PER_ISA(advance_paths)(work, &paths, lanes & seeing, true);
}

void PER_ISA(trace_tile)(const struct trace_job *job, struct tile *tile, int count)
{
    struct tile_work work = { .job = job,
                              .tile = tile,
                              .key = (uint32_t)random_key(random_key(job->film->key, tile->x),
                                                          tile->y) };
    for (int first = 0; first < TILE_PIXELS * count; first += LANES) {
        vint pixel = vtruncate((vto_float(LANE_INDEX + first) + 0.5F) / (float)count);
        start_paths(&work, pixel, LANE_INDEX + first - pixel * count + tile->samples);
        resume_while(&work, LANES);
    }
    resume_while(&work, 1);
    float *total = (float *)tile->sums, *added = (float *)&work.sums;
    for (size_t i = 0; i < sizeof work.sums / sizeof(float); i++)
        total[i] = tile->samples ? total[i] + added[i] : added[i];
    tile->samples += count;
    free(work.waiting[0].items);
    free(work.waiting[1].items);
    shapes_release_thread();
}
