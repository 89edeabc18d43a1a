/* Private to the .simd.c files of lib/trace: what the stages hand each other. */
#pragma once

#include "trace/bsdf.h"
#include "trace/job.h"

/* Laid out as rays.h says. Once traced, `body` is an index into the world's, or negative. */
struct packet {
    struct v3 origin;
    vfloat near;
    struct v3 direction; /* unit */
    vfloat time, far, embree_own[PACKET_NORMAL - PACKET_FAR - 1];
    struct v3 detail; /* for a solid, as solid_intersect leaves `normal` */
    vfloat u, v;
    vint primitive, body, embree_more[PACKET_FIELDS - PACKET_PART - 1];
};

/* Each returns the lanes that hit something. */
vint PER_ISA(packet_trace)(const struct world *world, struct packet *packet, vint lanes,
                           bool coherent);
vint PER_ISA(packet_shadow)(const struct world *world, struct packet *packet, vint lanes,
                            bool coherent);

vint PER_ISA(few_nearest)(const struct few_triangles *few, struct packet *packet, vint lanes);
vint PER_ISA(few_blocked)(const struct few_triangles *few, const struct packet *packet, vint lanes);

struct ray PER_ISA(ray_of_lane)(const struct packet *packet, unsigned lane);
bool PER_ISA(lane_meets_solid)(const struct world *world, int solid, struct packet *packet,
                               unsigned lane);

struct surface {
    vint lanes;        /* the others repeat one of these, or hold nonsense */
    unsigned features; /* of any lane's finish */
    struct v3 position, edges[2];
    struct v3 face, normal; /* the triangle's and the shading one, unit, towards the ray */
    vint is_front;
    vfloat u, v, area;
    vfloat margin; /* along `face`: past the rounding errors of `position` */
    vfloat bulge;  /* how far the smooth surface that the normals suggest lies above the triangle */
    vfloat curvature;
    bool has_colors;                    /* in any lane */
    struct v3 own_corner, own_edges[2]; /* in the geometry's space */
    const struct body *bodies[LANES];
    const struct finish *finishes[LANES];
    uint32_t triangles[LANES], lane_features[LANES];
    struct patch patches[LANES];
};

void PER_ISA(surface_find)(const struct trace_job *job, const struct packet *packet, vint lanes,
                           struct surface *surface);

struct paint {
    struct bsdf bsdf;           /* not yet prepared */
    vfloat opacity, brightness; /* the latter is the finish's, by which emitters are picked */
    vfloat openness;            /* to ambient light */
    struct v3 emission, glow;   /* glow is light that is baked in, and no emitter */
};

/* `width` is the ray's footprint. */
void PER_ISA(paint_surface)(const struct trace_job *job, const struct surface *surface,
                            const struct v3 *direction, vfloat width, struct paint *paint);

/* Fills the rays of a packet for places in the picture, and returns the lanes that have one. */
vint PER_ISA(eye_rays)(const struct trace_job *job, const struct v2 *place, const struct v2 *lens,
                       struct packet *packet);

enum {
    PATH_PIXEL = TILE_PIXELS - 1,
    PATH_IS_ODD = TILE_PIXELS,
    PATH_IS_STRAIGHT = PATH_IS_ODD << 1, /* from the eye, through holes at most */
    PATH_LACKS_GUIDE = PATH_IS_ODD << 2,
    PATH_STATE_SHIFT = 2 * TILE_BITS + 3, /* of the automaton */
    PATH_STATE = (MAX_PATH_STATES - 1) << PATH_STATE_SHIFT,
    PATH_DEPTH_SHIFT = PATH_STATE_SHIFT + 8, /* bounces so far */
    PATH_DEPTH = 1023 << PATH_DEPTH_SHIFT,
    PATH_FACING_SHIFT = PATH_DEPTH_SHIFT + 10 /* of the surface that it left */
};

enum { PATH_FLOATS = 16 };

union paths {
    struct {
        struct v3 origin;
        vfloat near;
        struct v3 direction;
        vfloat time;
        struct v3 weight;
        vfloat density;       /* of the direction; 0 where light sampling could not find it */
        vfloat width, spread; /* of its cone */
        vbits sample;         /* its index, reversed */
        vint info;
    };
    vfloat rows[PATH_FLOATS];
};

struct path_record {
    float values[PATH_FLOATS];
};

struct tile_work {
    const struct trace_job *job;
    struct tile *tile;
    uint32_t key;
    struct tile_sums sums;
    LIST(struct path_record) waiting[2]; /* the second are those that only seek the sky */
};

/* What each bounce draws random numbers for. */
enum draw { DRAW_SCATTER, DRAW_EMITTER, DRAW_SKY, DRAW_LAMP, DRAW_DISC, DRAW_SURVIVAL, DRAW_COUNT };

ALWAYS_INLINE vint path_depth(const union paths *paths)
{
    return (paths->info & PATH_DEPTH) >> PATH_DEPTH_SHIFT;
}

/* The axis that a normal is nearest to, from 0 to 5. */
ALWAYS_INLINE vint facing_of(struct v3 normal)
{
    vfloat peak = peak_channel(normal);
    vint on_x = vabs(normal.x) == peak, on_y = ~on_x & (vabs(normal.y) == peak);
    return (on_x & 2) + (on_y & 4) -
           (vselect(on_x, normal.x, vselect(on_y, normal.y, normal.z)) < 0);
}

ALWAYS_INLINE vbits draw_key(const struct tile_work *work, const union paths *paths, enum draw draw)
{
    return (vbits)(path_depth(paths) * DRAW_COUNT + (int)draw) + work->key;
}

/* A packet of paths where they meet surfaces. */
struct vertex {
    const union paths *paths;
    struct surface surface;
    struct paint paint;
    vint lanes, takes_shadows;
    bool coherent;
    vint states[2], counts[2]; /* by scattering: the next state, and whether light counts in it */
};

/* A way to a light. */
struct arrival {
    struct v3 towards;
    vfloat distance;
    struct v3 light; /* radiance over the density that it was drawn with, or irradiance */
    vfloat density;  /* for weighing; infinite for a point */
    vint casts;
};

struct arrival PER_ISA(emitter_arrival)(const struct tile_work *work, const struct vertex *vertex);
struct arrival PER_ISA(sky_arrival)(const struct tile_work *work, const struct vertex *vertex);

struct arrival PER_ISA(opening_arrival)(const struct tile_work *work, const struct vertex *vertex);
vfloat PER_ISA(opening_density)(const struct sky_openings *openings, const union paths *paths,
                                vint lanes);

/* Each returns the density of the direction. */
vfloat PER_ISA(sky_map_sample)(const struct sky_map *map, const struct v2 *random,
                               struct v3 *towards);
vfloat PER_ISA(sky_map_density)(const struct sky_map *map, struct v3 towards, vint lanes);

/* Ambient light, and an environment of one colour. */
void PER_ISA(plain_sky)(const struct trace_job *job, const struct v3 *towards, struct v3 *light);

/* How much of a light that a path met by chance is not left to sampling that light. */
ALWAYS_INLINE vfloat chance_share(const union paths *paths, vfloat light_density)
{
    return vselect(paths->density > 0, strategy_share(paths->density, light_density), vsplat(1));
}

/* Adds the radiance towards the path from lights that are sampled. */
void PER_ISA(direct_light)(const struct tile_work *work, const struct vertex *vertex,
                           struct v3 *light);

/* Radiance along the paths from what lies beyond `far`, or from area lights before it. Each is
 * weighed against direct_light. */
void PER_ISA(sky_light)(const struct trace_job *job, const union paths *paths, vint lanes,
                        struct v3 *light);
void PER_ISA(panel_light)(const struct trace_job *job, const union paths *paths, vfloat far,
                          struct v3 *light);

/* The density with which direct_light finds a glowing surface that the packet hit. */
vfloat PER_ISA(emitter_density)(const struct trace_job *job, const struct packet *packet,
                                const struct vertex *vertex);

/* The share of light that passes along the packet's rays. Only a point's passes through glass. */
void PER_ISA(light_passing)(const struct trace_job *job, struct packet *packet, vint lanes,
                            bool coherent, bool from_point, struct v3 *share);

/* What a studio's floor adds to the backdrop for rays from the eye. */
void PER_ISA(floor_light)(const struct tile_work *work, const union paths *paths, vint lanes,
                          struct v3 *light);

/* Takes the paths one step, and queues what goes on. It spoils `paths`. */
void PER_ISA(advance_paths)(struct tile_work *work, union paths *paths, vint lanes, bool coherent);
void PER_ISA(end_paths)(struct tile_work *work, const union paths *paths, vint lanes);
void PER_ISA(queue_paths)(struct tile_work *work, const union paths *paths, vint lanes);

/* Just past a hit at t, for a ray that goes through it. */
ALWAYS_INLINE vfloat just_past(vfloat t)
{
    return t * (1 + 0x1p-19F) + 1e-30F;
}
