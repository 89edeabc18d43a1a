#include "trace/rays.h"

#include "base/fail.h"
#include "base/isa.h"
#include "base/memory.h"
#include "base/threads.h"

#include <math.h>
#include <stdio.h>

#if EMBREE == 4
#include <embree4/rtcore.h>
#define QUERY_FLAGS(coherent) \
    ((coherent) ? RTC_RAY_QUERY_FLAG_COHERENT : RTC_RAY_QUERY_FLAG_INCOHERENT)
#define QUERY(kind, lanes, coherent, scene, rays, ...)         \
    do {                                                       \
        struct RTC##kind##Arguments arguments;                 \
        rtcInit##kind##Arguments(&arguments);                  \
        arguments.flags = QUERY_FLAGS(coherent);               \
        rtc##kind##lanes(__VA_ARGS__ scene, rays, &arguments); \
    } while (0)
#else
#include <embree3/rtcore.h>
#define QUERY_FLAGS(coherent) \
    ((coherent) ? RTC_INTERSECT_CONTEXT_FLAG_COHERENT : RTC_INTERSECT_CONTEXT_FLAG_INCOHERENT)
#define QUERY(kind, lanes, coherent, scene, rays, ...)       \
    do {                                                     \
        struct RTCIntersectContext context;                  \
        rtcInitIntersectContext(&context);                   \
        context.flags = QUERY_FLAGS(coherent);               \
        rtc##kind##lanes(__VA_ARGS__ scene, &context, rays); \
    } while (0)
#endif

#define QUERY_PACKET(kind, lanes, coherent, scene, rays, active) \
    do {                                                         \
        if ((lanes) == 4)                                        \
            QUERY(kind, 4, coherent, scene, rays, active, );     \
        else if ((lanes) == 8)                                   \
            QUERY(kind, 8, coherent, scene, rays, active, );     \
        else                                                     \
            QUERY(kind, 16, coherent, scene, rays, active, );    \
    } while (0)

enum {
    PACKET_MASK = PACKET_FAR + 1,
    PACKET_FLAGS = PACKET_FAR + 3,
    PACKET_INSTANCE = PACKET_PART + 1
};

_Static_assert(sizeof(struct RTCRayHit4) <= sizeof(float[PACKET_FIELDS][4]), "room for a packet");
_Static_assert(offsetof(struct RTCRayHit4, hit.geomID) == sizeof(float[PACKET_PART][4]),
               "a packet has Embree's layout");

struct ray_scene {
    RTCScene handle;
    bool thorough, has_instances;
    LIST(struct ray_shapes *) shapes;
};

/* Shared by all scenes, so that one can be placed in another. */
static RTCDevice device;
static int device_users;

static void report_error(void *unused, enum RTCError code, const char *message)
{
    (void)unused;
    if (code == RTC_ERROR_OUT_OF_MEMORY)
        fail("out of memory");
    fail("Embree: %s", message ? message : "unknown error");
}

/* Embree's rounding depends on its instruction set, so LIGHTPIPE_ISA limits that too. */
static const char *isa_limit(void)
{
#ifdef __x86_64__
    return (const char *[]){ ",max_isa=sse2", ",max_isa=avx2", "" }[isa_chosen()];
#else
    return "";
#endif
}

struct ray_scene *ray_scene_new(bool thorough)
{
    if (device_users++ == 0) {
        char options[64];
        snprintf(options, sizeof options, "threads=%d%s", thread_count(), isa_limit());
        device = rtcNewDevice(options);
        if (!device)
            fail("Embree does not start (error %d)", rtcGetDeviceError(NULL));
        rtcSetDeviceErrorFunction(device, report_error, NULL);
    }
    struct ray_scene *scene = xcalloc(1, sizeof *scene);
    scene->handle = rtcNewScene(device);
    scene->thorough = thorough;
    rtcSetSceneFlags(scene->handle, RTC_SCENE_FLAG_ROBUST);
    return scene;
}

void ray_scene_free(struct ray_scene *scene)
{
    if (!scene)
        return;
    rtcReleaseScene(scene->handle);
    for (size_t i = 0; i < scene->shapes.count; i++)
        free(scene->shapes.items[i]);
    free(scene->shapes.items);
    free(scene);
    if (--device_users == 0)
        rtcReleaseDevice(device);
}

static uint32_t attach(struct ray_scene *scene, RTCGeometry geometry)
{
    rtcCommitGeometry(geometry);
    uint32_t part = rtcAttachGeometry(scene->handle, geometry);
    rtcReleaseGeometry(geometry);
    return part;
}

uint32_t ray_scene_add_triangles(struct ray_scene *scene, const float (*positions)[3],
                                 size_t vertex_count, const uint32_t (*triangles)[3],
                                 size_t triangle_count)
{
    RTCGeometry geometry = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_TRIANGLE);
    if (triangle_count) {
        rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3,
                                   positions, 0, sizeof *positions, vertex_count);
        rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3, triangles,
                                   0, sizeof *triangles, triangle_count);
    }
    return attach(scene, geometry);
}

uint32_t ray_scene_add_instance(struct ray_scene *scene, const struct ray_scene *model,
                                const float (*matrices)[3][4], int steps)
{
    RTCGeometry geometry = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_INSTANCE);
    rtcSetGeometryInstancedScene(geometry, model->handle);
    rtcSetGeometryTimeStepCount(geometry, steps);
    for (int step = 0; step < steps; step++)
        rtcSetGeometryTransform(geometry, step, RTC_FORMAT_FLOAT3X4_ROW_MAJOR, matrices[step]);
    scene->has_instances = true;
    return attach(scene, geometry);
}

static void bound_shape(const struct RTCBoundsFunctionArguments *call)
{
    const struct ray_shapes *shapes = call->geometryUserPtr;
    float low[3], high[3];
    shapes->bounds(shapes->context, call->primID, low, high);
    *call->bounds_o = (struct RTCBounds){ low[0], low[1], low[2], 0, high[0], high[1], high[2], 0 };
}

static struct ray ray_in_lane(const float *rows, size_t lanes, size_t lane)
{
    float values[PACKET_FAR + 1];
    for (size_t field = 0; field <= PACKET_FAR; field++)
        values[field] = rows[field * lanes + lane];
    struct ray ray;
    memcpy(&ray, values, sizeof ray);
    return ray;
}

static void intersect_shape(const struct RTCIntersectFunctionNArguments *call)
{
    const struct ray_shapes *shapes = call->geometryUserPtr;
    float *rows = (float *)call->rayhit;
    uint32_t *words = (uint32_t *)call->rayhit;
    for (size_t lane = 0, lanes = call->N; lane < lanes; lane++) {
        struct ray ray = ray_in_lane(rows, lanes, lane);
        struct ray_hit hit;
        if (!call->valid[lane] || !shapes->intersect(shapes->context, call->primID, &ray, &hit))
            continue;
        rows[PACKET_FAR * lanes + lane] = hit.t;
        rows[PACKET_U * lanes + lane] = hit.u;
        rows[PACKET_V * lanes + lane] = hit.v;
        for (size_t i = 0; i < 3; i++)
            rows[(PACKET_NORMAL + i) * lanes + lane] = hit.normal[i];
        words[PACKET_PRIMITIVE * lanes + lane] = hit.primitive;
        words[PACKET_PART * lanes + lane] = call->geomID;
        words[PACKET_INSTANCE * lanes + lane] = NO_HIT;
    }
}

static void block_with_shape(const struct RTCOccludedFunctionNArguments *call)
{
    const struct ray_shapes *shapes = call->geometryUserPtr;
    float *rows = (float *)call->ray;
    for (size_t lane = 0, lanes = call->N; lane < lanes; lane++) {
        struct ray ray = ray_in_lane(rows, lanes, lane);
        struct ray_hit hit;
        if (call->valid[lane] && shapes->intersect(shapes->context, call->primID, &ray, &hit))
            rows[PACKET_FAR * lanes + lane] = -INFINITY;
    }
}

uint32_t ray_scene_add_shapes(struct ray_scene *scene, const struct ray_shapes *shapes)
{
    struct ray_shapes *copy = memcpy(xmalloc(sizeof *copy), shapes, sizeof *copy);
    *LIST_ADD(scene->shapes) = copy;
    RTCGeometry geometry = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_USER);
    rtcSetGeometryUserPrimitiveCount(geometry, shapes->count);
    rtcSetGeometryUserData(geometry, copy);
    rtcSetGeometryBoundsFunction(geometry, bound_shape, NULL);
    rtcSetGeometryIntersectFunction(geometry, intersect_shape);
    rtcSetGeometryOccludedFunction(geometry, block_with_shape);
    return attach(scene, geometry);
}

void ray_scene_finish(struct ray_scene *scene)
{
    if (scene->thorough)
        rtcSetSceneBuildQuality(scene->handle, RTC_BUILD_QUALITY_HIGH);
    rtcCommitScene(scene->handle);
}

static struct RTCRay embree_ray(const struct ray *ray)
{
    struct RTCRay result = { .mask = UINT32_MAX };
    memcpy(&result, ray, sizeof *ray);
    return result;
}

bool ray_nearest(const struct ray_scene *scene, const struct ray *ray, struct ray_hit *hit)
{
    struct RTCRayHit query = { embree_ray(ray), { .geomID = NO_HIT, .instID = { NO_HIT } } };
    QUERY(Intersect, 1, false, scene->handle, &query, );
    const struct RTCHit *found = &query.hit;
    if (found->geomID == NO_HIT)
        return false;
    *hit = (struct ray_hit){ query.ray.tfar,
                             found->u,
                             found->v,
                             { found->Ng_x, found->Ng_y, found->Ng_z },
                             found->instID[0] == NO_HIT ? found->geomID : found->instID[0],
                             found->primID };
    return true;
}

bool ray_blocked(const struct ray_scene *scene, const struct ray *ray)
{
    struct RTCRay query = embree_ray(ray);
    QUERY(Occluded, 1, false, scene->handle, &query, );
    return query.tfar < 0;
}

ALWAYS_INLINE void fill_row(void *packet, int field, int lanes, int byte)
{
    for (int quad = 0; quad < lanes; quad += 4)
        memset((uint32_t *)packet + field * lanes + quad, byte, 4 * sizeof(uint32_t));
}

void packet_nearest(const struct ray_scene *scene, void *packet, const void *active, int lanes,
                    bool coherent)
{
    fill_row(packet, PACKET_MASK, lanes, UINT8_MAX);
    fill_row(packet, PACKET_FLAGS, lanes, 0);
    fill_row(packet, PACKET_PART, lanes, UINT8_MAX);
    fill_row(packet, PACKET_INSTANCE, lanes, UINT8_MAX);
    QUERY_PACKET(Intersect, lanes, coherent, scene->handle, packet, active);
    uint32_t *parts = (uint32_t *)packet + PACKET_PART * lanes, *instances = parts + lanes;
    for (int lane = 0; scene->has_instances && lane < lanes; lane++)
        parts[lane] = instances[lane] == NO_HIT ? parts[lane] : instances[lane];
}

void packet_blocked(const struct ray_scene *scene, void *packet, const void *active, int lanes,
                    bool coherent)
{
    fill_row(packet, PACKET_MASK, lanes, UINT8_MAX);
    fill_row(packet, PACKET_FLAGS, lanes, 0);
    QUERY_PACKET(Occluded, lanes, coherent, scene->handle, packet, active);
}
