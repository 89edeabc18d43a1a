#include "recon/texture_spectra.h"
#include "feature/gray_plane_sample.h"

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
    const struct gray_plane plane = { (float *)roots, SPECTRUM_SIDE, SPECTRUM_SIDE, SPECTRUM_SIDE };
    vfloat sum = { 0 };
    for (size_t i = 0; i < SPECTRUM_PROBES; i += LANES) {
        vfloat u = vload(ring[0] + i), v = vload(ring[1] + i);
        vfloat x = SPECTRUM_SIDE / 2.0F + map[0][0] * u + map[0][1] * v;
        vfloat y = SPECTRUM_SIDE / 2.0F + map[1][0] * u + map[1][1] * v;
        vfloat value = sample_bilinear(&plane, x, y) * vload(ring[2] + i);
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
