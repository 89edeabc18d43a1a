#include "recon/texture_spectra.h"
#include "base/simd.h"

static double dot(const float *a, const float *b)
{
    vfloat sum = { 0 };
    for (size_t i = 0; i < SPECTRUM_PROBES; i += LANES)
        sum += vload(a + i) * vload(b + i);
    return vsum(sum);
}

/* The ring holds each frequency's x and y, and a gain that evens out a natural spectrum. */
static void sample(float *out, const float *roots, const float map[2][2],
                   const float ring[3][SPECTRUM_PROBES])
{
    int32_t places[SPECTRUM_PROBES];
    vfloat across[SPECTRUM_PROBES / LANES], down[SPECTRUM_PROBES / LANES];
    for (size_t i = 0; i < SPECTRUM_PROBES; i += LANES) {
        vfloat u = vload(ring[0] + i), v = vload(ring[1] + i);
        vfloat x = SPECTRUM_SIDE / 2.0F + map[0][0] * u + map[0][1] * v;
        vfloat y = SPECTRUM_SIDE / 2.0F + map[1][0] * u + map[1][1] * v;
        x = vclamp(x, 0, SPECTRUM_SIDE - 1.001F);
        y = vclamp(y, 0, SPECTRUM_SIDE - 1);
        vint place = 2 * (vtruncate(y) * SPECTRUM_SIDE + vtruncate(x));
        memcpy(places + i, &place, sizeof place);
        across[i / LANES] = x - vto_float(vtruncate(x));
        down[i / LANES] = y - vto_float(vtruncate(y));
    }
    vfloat sum = { 0 };
    for (size_t i = 0; i < SPECTRUM_PROBES; i += LANES) {
        const float *at[LANES];
        vfloat v[4];
        UNROLLED_FOR (int k = 0; k < LANES; k++)
            at[k] = roots + places[i + k];
        vgather_transposed(v, at);
        vfloat left = v[0] + down[i / LANES] * (v[1] - v[0]),
               right = v[2] + down[i / LANES] * (v[3] - v[2]);
        vfloat value = (left + across[i / LANES] * (right - left)) * vload(ring[2] + i);
        vstore(out + i, value);
        sum += value;
    }
    float mean = (float)(vsum(sum) / SPECTRUM_PROBES);
    for (size_t i = 0; i < SPECTRUM_PROBES; i++)
        out[i] -= mean;
    float gain = (float)(1 / sqrt(dot(out, out) + 1e-30));
    for (size_t i = 0; i < SPECTRUM_PROBES; i++)
        out[i] *= gain;
}

const struct probe_kernels PER_ISA(probe_kernels) = { sample, dot };
