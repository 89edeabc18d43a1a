/* Local spectra of a texture, and how alike two are under a linear map. */
#pragma once

#include "base/isa.h"
#include "feature/padded_plane.h"

enum { SPECTRUM_SIDE = 64, SPECTRUM_PROBES = 256 };

struct spectrum {
    double x, y;     /* of its centre, in the picture's own pixels */
    double unit;     /* how many of those one of its pixels is */
    double contrast; /* 0 for a patch that is flat or partly unknown */
    /* The fourth root of the power, with frequency 0 at (SPECTRUM_SIDE / 2, SPECTRUM_SIDE / 2).
     * Each is followed by the one below it, so that one load takes the four around a place. */
    float roots[2 * SPECTRUM_SIDE * SPECTRUM_SIDE];
};

struct spectra {
    int columns, rows;
    struct spectrum *cells;
};

/* A grid of at most `most` cells along the longer side, each the mean of the windows in it. They
 * are taken at the scale at which the texture is strongest. The caller frees the cells. */
struct spectra measure_spectra(struct source *picture, int most);

/* Samples a spectrum at map x w for a fixed ring of frequencies w. The result has mean 0 and
 * length 1, so that a dot product of two is their correlation. */
struct probe {
    float values[SPECTRUM_PROBES];
};
void probe_spectrum(struct probe *out, const struct spectrum *spectrum, const double map[2][2]);
double probe_correlation(const struct probe *a, const struct probe *b);

struct probe_kernels {
    void (*sample)(float *out, const float *roots, const float map[2][2],
                   const float ring[3][SPECTRUM_PROBES]);
    double (*dot)(const float *a, const float *b);
};
ISA_DECLARE(const struct probe_kernels, probe_kernels);
