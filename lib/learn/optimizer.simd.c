#include "learn/optimizer.h"

#include <math.h>

/* Keeps the moments of idle units from fading into subnormal numbers, which are slow. */
#define TRICKLE 1e-15F

static void adam(const struct update *update, float first_gain, float second_gain)
{
    float *restrict values = update->values, *restrict first = update->first;
    float *restrict second = update->second, *restrict gradient = update->gradient;
    float scale = update->scale, keep = update->keep, rate = update->rate * first_gain;
    for (size_t i = 0; i < update->count; i++) {
        float g = gradient[i] * scale + TRICKLE;
        first[i] += (1 - FIRST_MEMORY) * (g - first[i]);
        second[i] += (1 - SECOND_MEMORY) * (g * g - second[i]);
        values[i] = values[i] * keep - rate * first[i] / (sqrtf(second[i] * second_gain) + 1e-7F);
    }
}

static void momentum(const struct update *update)
{
    float *restrict first = update->first, *restrict gradient = update->gradient;
    float scale = update->scale;
    for (size_t i = 0; i < update->count; i++) {
        float g = gradient[i] * scale + TRICKLE;
        first[i] = FIRST_MEMORY * first[i] + g;
        gradient[i] = FIRST_MEMORY * first[i] + g;
    }
}

static void blend(float *restrict out, const float *restrict in, size_t count, float keep,
                  float gain)
{
    for (size_t i = 0; i < count; i++)
        out[i] = out[i] * keep + in[i] * gain;
}

const struct optimizer_kernels PER_ISA(optimizer_kernels) = { adam, momentum, blend };
