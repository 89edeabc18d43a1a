/* Perlin's gradient noise in two or three dimensions, and band-limited fractal sums of it.
 * Lengths are in cells of the first octave. Gradients come from a hash, so nothing repeats. */
#pragma once

#include "base/isa.h"
#include "base/random.h"

#include <math.h>

enum { MAX_OCTAVES = 32 };

struct octave {
    double frequency;
    double shift[3]; /* so that the octaves' lattices, where noise is 0, do not line up */
    float amplitude;
    uint32_t key;
};

/* Its values lie between -1 and 1. */
struct fractal {
    int dimensions, octave_count;
    struct octave octaves[MAX_OCTAVES];
};

/* Each octave has `lacunarity` times the frequency of the last, and `gain` times its amplitude. */
struct fractal fractal_new(uint64_t key, int dimensions, int octaves, double lacunarity,
                           double gain);

/* How many octaves show in samples `footprint` apart. */
int fractal_octaves_seen(double lacunarity, double footprint);

/* An octave fades out as its cells shrink from four footprints to two, where it would alias. */
float octave_amplitude(const struct octave *octave, double footprint);

/* In three dimensions at a vector of points, for .simd.c files. */
typedef void fractal_lanes_fn(float out[MAX_LANES], const struct fractal *fractal,
                              const float points[3][MAX_LANES], const float footprints[MAX_LANES]);
ISA_DECLARE(fractal_lanes_fn, fractal_lanes);

enum { FRACTAL_TILE = 128 };

/* At FRACTAL_TILE x `rows` points `step` apart in x and y, many times quicker. */
typedef void fractal_tile_fn(float *out, int rows, const struct fractal *fractal,
                             const double origin[3], double step, double footprint);
ISA_DECLARE(fractal_tile_fn, fractal_tile);

/* The quintic that joins corners with no kink in slope or curvature. */
static inline float perlin_fade(float t)
{
    return t * t * t * (10 + t * (6 * t - 15));
}

/* The key of the lattice's line along x. */
static inline uint32_t perlin_line(const struct octave *octave, uint32_t y, uint32_t z)
{
    return scramble(scramble(octave->key + z) ^ y);
}

struct gradient {
    float x, y, z;
};

/* The unit gradient at a lattice point. */
ALWAYS_INLINE struct gradient perlin_gradient(uint32_t line, uint32_t x, int dimensions)
{
    int32_t bits = (int32_t)(scramble(line ^ x * 0x9E3779B9U) >> 2);
    struct gradient g = { (float)(bits & 1023) - 511.5F, (float)(bits >> 10 & 1023) - 511.5F,
                          dimensions == 3 ? (float)(bits >> 20) - 511.5F : 0 };
    float scale = 1 / sqrtf(g.x * g.x + g.y * g.y + g.z * g.z);
    return (struct gradient){ g.x * scale, g.y * scale, g.z * scale };
}

/* Splits a coordinate, in the octave's own cells, into a cell and the place within it. */
static inline float perlin_locate(const struct octave *octave, int axis, double at, uint32_t *cell)
{
    double place = at * octave->frequency + octave->shift[axis], whole = floor(place);
    *cell = (uint32_t)(int64_t)whole;
    return (float)(place - whole);
}
