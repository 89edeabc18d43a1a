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
