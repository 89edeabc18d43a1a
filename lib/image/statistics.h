/* Measures of an image's samples, in stored units. Unknown samples are left out. A caller that
 * reads the source again calls source_keep first. */
#pragma once

#include "base/isa.h"
#include "image/tally.h"

struct moments {
    double count, unknown;
    double min, max, mean; /* NaN if nothing is known */
    double m2, m3, m4;     /* sums of powers of the distance from the mean */
};

struct moments measure_moments(struct source *in, struct selection selection);

/* The same, with the value at each fraction of the way through the sorted samples. One that falls
 * between two samples is interpolated. */
enum { MAX_QUANTILES = 32 };
struct moments measure_quantiles(struct source *in, struct selection selection,
                                 const double *fractions, int count, double *values);

struct histogram {
    int bins;
    double low, high; /* both included */
    bool whole;       /* the samples are integers */
    uint64_t *counts; /* the caller frees them */
};

/* With `bins` of 0, bytes and labels get a bin for each value, and others get 256 bins. There are
 * never more bins than integers in the range. */
struct histogram measure_histogram(struct source *in, struct selection selection, double low,
                                   double high, int bins);

/* A bin's first and last integer, or its edges. */
void histogram_bounds(const struct histogram *histogram, int bin, double bounds[2]);

/* Adds the samples of `part` to `total`. */
void moments_merge(struct moments *total, const struct moments *part);

/* For bytes and floats. */
typedef struct moments run_moments_fn(struct sample_run run, enum sample_type type);
ISA_DECLARE(run_moments_fn, run_moments);
