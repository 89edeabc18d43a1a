#include "math/perlin.h"

struct fractal fractal_new(uint64_t key, int dimensions, int octaves, double lacunarity,
                           double gain)
{
    struct fractal fractal = { .dimensions = dimensions, .octave_count = octaves };
    double total = 0, peak = sqrt(dimensions) / 2; /* of one octave, at the centre of a cell */
    for (int i = 0; i < octaves; i++)
        total += pow(gain, i);
    for (int i = 0; i < octaves; i++) {
        struct octave *octave = &fractal.octaves[i];
        uint64_t own = random_key(key, i);
        octave->frequency = pow(lacunarity, i);
        octave->amplitude = (float)(pow(gain, i) / total / peak);
        octave->key = random_bits(own, 3);
        for (int axis = 0; axis < 3 && i > 0; axis++)
            octave->shift[axis] = random_unit(own, axis);
    }
    return fractal;
}

int fractal_octaves_seen(double lacunarity, double footprint)
{
    int count = 0;
    while (count < MAX_OCTAVES && pow(lacunarity, count) * footprint < 0.5)
        count++;
    return count;
}

float octave_amplitude(const struct octave *octave, double footprint)
{
    double t = CLAMP(2 - 4 * octave->frequency * footprint, 0, 1);
    return octave->amplitude * (float)(t * t * (3 - 2 * t));
}

static float octave_at(const struct octave *octave, const double point[3], int dimensions)
{
    uint32_t cell[3] = { 0 };
    float inside[3] = { 0 }, sum = 0;
    for (int axis = 0; axis < dimensions; axis++)
        inside[axis] = perlin_locate(octave, axis, point[axis], &cell[axis]);
    for (int corner = 0; corner < 1 << dimensions; corner++) {
        int far[3] = { corner & 1, corner >> 1 & 1, corner >> 2 };
        float weight = 1, from[3];
        for (int axis = 0; axis < 3; axis++) {
            weight *= far[axis] ? perlin_fade(inside[axis]) : 1 - perlin_fade(inside[axis]);
            from[axis] = inside[axis] - (float)far[axis];
        }
        uint32_t line = perlin_line(octave, cell[1] + far[1], cell[2] + far[2]);
        struct gradient g = perlin_gradient(line, cell[0] + far[0], dimensions);
        sum += weight * (g.x * from[0] + g.y * from[1] + g.z * from[2]);
    }
    return sum;
}

float fractal_at(const struct fractal *fractal, const double point[3], double footprint)
{
    float sum = 0;
    for (int i = 0; i < fractal->octave_count; i++) {
        float amplitude = octave_amplitude(&fractal->octaves[i], footprint);
        if (amplitude > 0)
            sum += amplitude * octave_at(&fractal->octaves[i], point, fractal->dimensions);
    }
    return sum;
}
