/* The ray tracer. A frame is refined in passes over square tiles, and a tile's paths run a vector
 * at a time through these stages, one file each:
 *
 *   eye.simd.c       rays from the film, through the lens
 *   surface.simd.c   what each ray hits, and the surface there
 *   paint.simd.c     its material, after textures
 *   direct.simd.c    light that is sampled at its source
 *                    (with emitters.simd.c and sky.simd.c)
 *   shade.simd.c     light that the ray found, and the rays that go on
 *   tile.simd.c      regroups the paths that live, so that vectors stay full
 *
 * Tiles lie on the whole picture's grid, so neither threads nor regions change a pixel. */
#pragma once

#include "scene/truth.h"

#include <stdatomic.h>

enum trace_method { TRACE_PATH, TRACE_WHITTED, TRACE_CAST, TRACE_AO };
extern const char *const trace_method_names[];

enum { MAX_TRACE_SAMPLES = 1 << 20, MAX_BOUNCES = 1000, MAX_TRACE_SIDE = 16384 };

struct trace_settings {
    enum trace_method method;
    int samples, bounces;  /* at most */
    bool obeys_film;       /* whose samples count instead */
    double noise;          /* a tile stops when its error is about this level; 0 for never */
    double seconds;        /* for a frame, or 0 */
    double clamp;          /* the most that one path's indirect light may be, or 0 */
    double ao_distance;    /* or 0 to suit the scene */
    const char *paths;     /* a light path expression, or NULL */
    const char *radiosity; /* the file of a solution that gives diffuse light, or NULL */
    bool denoises, has_floor;
    const atomic_int *stop; /* once it is not 0, the picture so far is returned */
};

struct tracer *tracer_new(const struct scene *scene, const struct trace_settings *settings);
void tracer_free(struct tracer *tracer);

/* The film's region, developed. It lasts until the frame ends. */
struct source *tracer_picture(struct tracer *tracer, const struct shot *shot,
                              const struct film *film);

/* Of the last picture. */
bool tracer_saw_anything(const struct tracer *tracer);
enum darkness tracer_darkness(const struct tracer *tracer);
double tracer_mean_samples(const struct tracer *tracer);

void tracer_find_hits(struct tracer *tracer, const struct shot *shot, struct hit_map *map);
