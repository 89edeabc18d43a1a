/* Private to lib/trace: what the kernels know of a frame. */
#pragma once

#include "trace/denoise.h"
#include "trace/lights.h"
#include "trace/path_expression.h"
#include "trace/render.h"

enum { TILE_BITS = 4, TILE_SIDE = 1 << TILE_BITS, TILE_PIXELS = TILE_SIDE * TILE_SIDE };
enum { MAX_PASS_SAMPLES = 32 };

/* As camera_rays, in the world's space, with the lens's radius across and down. */
enum { POSE_ORIGIN, POSE_STEP = 9, POSE_LENS = 18, POSE_FLOATS = 24 };

struct eye {
    const struct camera *camera;
    float poses[MOTION_STEPS][POSE_FLOATS];
    bool moves, distorts;
    float width, spread; /* of a sample's cone: at the eye, and its growth with distance */
};

/* Under a bare mesh. It is the backdrop, but for a pool of light with the mesh's shadow in it. */
struct studio_floor {
    bool exists;
    float centre[3], up[3], radius, lit[3];
};

/* What a ray needs to do when no bounce is left. */
enum last_ray { LAST_RAY_NEEDLESS, LAST_RAY_SEEKS_SKY, LAST_RAY_SEEKS_EMITTER, LAST_RAY_SHADED };

struct trace_job {
    const struct trace_settings *settings;
    const struct world *world;
    const struct finishes *finishes;
    const struct path_automaton *automaton;
    const struct sky_map *sky_map;
    const struct sky_openings *openings;
    struct two_pass *two_pass;
    const struct shot *shot;
    const struct film *film;
    const struct filter_table *filter; /* NULL for a box */
    struct lights lights;
    struct eye eye;
    struct studio_floor floor;
    enum last_ray last_ray;
    bool is_dark_outside;
    int sample_bits; /* enough to number a pixel's samples */
    float ao_distance;
};

/* Sums over samples, by pixel in Morton's order. */
struct tile_sums {
    float light[TILE_PIXELS][4]; /* the last is the even samples' brightness less the odd ones' */
    float clear[TILE_PIXELS];    /* the weight of those that show the film's background */
    float weight[TILE_PIXELS];
};

enum { SAW_SURFACE = 1, SAW_MATTE = 2, SAW_LIGHT = 4, SAW_REFLECTED_LIGHT = 8 };

struct tile {
    int x, y, samples;
    long lookups, misses; /* in a radiosity solution */
    unsigned sights;
    bool is_done;
    struct tile_sums *sums;
    struct pixel_guide *guides; /* sums too, or NULL */
};

/* Adds `count` samples to each pixel. */
typedef void trace_tile_fn(const struct trace_job *job, struct tile *tile, int count);
ISA_DECLARE(trace_tile_fn, trace_tile);

typedef void find_row_hits_fn(const struct trace_job *job, struct hit_map *map, int row);
ISA_DECLARE(find_row_hits_fn, find_row_hits);
