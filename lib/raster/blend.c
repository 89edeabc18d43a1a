/* Blend functions, logic operations and colour masks. */
#include "color/srgb.h"
#include "raster/pipeline.h"

static float factor_of(int factor, int channel, const float source[4], const float held[4],
                       const float constant[4])
{
    if (factor == FACTOR_ALPHA_SATURATE)
        return channel == 3 ? 1 : MIN(source[3], 1 - held[3]);
    const float values[] = { 0,       source[channel],   source[3],  held[channel],
                             held[3], constant[channel], constant[3] };
    return factor & FACTOR_COMPLEMENT ? 1 - values[factor / 2] : values[factor / 2];
}

static float blended(const struct pipeline_state *state, int channel, const float source[4],
                     const float held[4])
{
    const struct blend_state *blend = &state->blend[channel == 3];
    if (blend->equation >= EQUATION_MIN)
        return (blend->equation == EQUATION_MIN) == (source[channel] < held[channel])
                   ? source[channel]
                   : held[channel];
    float first =
        source[channel] * factor_of(blend->source, channel, source, held, state->blend_constant);
    float second =
        held[channel] * factor_of(blend->destination, channel, source, held, state->blend_constant);
    return blend->equation == EQUATION_ADD        ? first + second
           : blend->equation == EQUATION_SUBTRACT ? first - second
                                                  : second - first;
}

static unsigned code_of(float light)
{
    return (unsigned)(srgb_encode(CLAMP(light, 0, 1)) * UINT8_MAX + 0.5F);
}

/* On 8-bit sRGB codes, which are the bits that an ordinary picture shows. */
static float combined_bits(int table, float source, float held)
{
    unsigned a = code_of(source), b = code_of(held);
    unsigned bits = (table & 1 ? a & b : 0) | (table & 2 ? a & ~b : 0) | (table & 4 ? ~a & b : 0) |
                    (table & 8 ? ~a & ~b : 0);
    return srgb_decode((float)(bits & UINT8_MAX) / UINT8_MAX);
}

void blend_fragment(float (*samples)[4], uint64_t mask, const float source[4],
                    const struct pipeline_state *state, float ceiling)
{
    float before[4] = { NAN }, after[4] = { 0 };
    for (; mask; mask &= mask - 1) {
        float *held = samples[__builtin_ctzll(mask)];
        bool is_new = false; /* most of a pixel's samples are alike */
        for (int c = 0; c < 4; c++)
            is_new |= held[c] != before[c];
        for (int c = 0; c < 4 && is_new; c++) {
            float value = state->logic != NO_LOGIC
                              ? (c < 3 ? combined_bits(state->logic, source[c], held[c]) : 1)
                          : state->blends ? blended(state, c, source, held)
                          : c < 3         ? source[c]
                                          : 1;
            before[c] = held[c];
            after[c] = state->writes_color[c] ? CLAMP(value, 0, c < 3 ? ceiling : 1) : held[c];
        }
        memcpy(held, after, sizeof after);
    }
}
