/* The energies that restore a picture f: a data term in u - f, plus `weight` times a roughness.
 * All channels share the roughness, so that their edges stay together. */
#pragma once

#include "base/isa.h"
#include "solve/solver.h"

enum data_term {
    DATA_SQUARED, /* r^2, for r = u - f */
    DATA_ROBUST,  /* 2c log(1 + sqrt(r^2 + d^2) / c); about 2 |r| if c is large */
    DATA_PINNED   /* u = f where that is known, and no term elsewhere */
};

struct picture_model {
    enum data_term data;
    float weight;
    /* 0 for Tikhonov's |grad u|^2, else e in the total variation 2 sqrt(|grad u|^2 + e^2) - 2e */
    float softness;
    float inlier, outlier; /* d and c */
    bool only_extremes;    /* can be outliers: between levels 0 and 1 the term is r^2 / d */
};

struct picture_energy {
    struct picture_model model; /* all but `data` may change between minimisations */
    int channels;
    struct grid_system *systems; /* one for each channel */
    float **data, *centres;      /* f and u are held less these, to spare their precision */
    float *known, *links[2];     /* for DATA_PINNED: 1 or 0, and w before the pinning */
};

/* `centres` holds a typical value of each channel. */
struct picture_energy picture_energy_new(const struct picture_model *model, int width, int height,
                                         int channels, const float *centres);
void picture_energy_free(struct picture_energy *energy);

/* A row comes as a run for each channel, `stride` floats apart, and is spoiled. The data is also
 * the first guess, unless another is put after it. Only pinned data may be NaN, in all channels. */
void picture_energy_put_data(const struct picture_energy *energy, int y, float *runs,
                             size_t stride);
void picture_energy_put_guess(const struct picture_energy *energy, int y, float *runs,
                              size_t stride);
void picture_energy_get(const struct picture_energy *energy, int y, float *runs, size_t stride);

/* A quadratic energy is solved by `solver` alone, a channel at a time. Any other takes up to
 * solver->iterations rounds, each worth `sweeps`. Returns false if the tolerance was not met. */
bool picture_energy_minimise(struct picture_energy *energy, const struct solver *solver,
                             int sweeps);

/* Warns if the iterations ran out, unless the user, who `asked`, limited them or chose nothing. */
void check_converged(bool converged, const struct solver *asked);

/* Private: each fills row y of the systems. The first two return its energy if asked to. */
struct picture_kernels {
    double (*set_links)(const struct picture_energy *energy, int y, bool measure);
    double (*weigh_data)(const struct picture_energy *energy, int y, bool measure);
    void (*restore_known)(const struct picture_energy *energy, int y);
    void (*pin_known)(const struct picture_energy *energy, int y);
};
ISA_DECLARE(const struct picture_kernels, picture_kernels);
