/* Climbing a function of a few numbers that has no useful derivative. */
#pragma once

enum { MAX_SEARCH_DIMENSIONS = 8 };

/* Hooke and Jeeves' method, from `step` until it is below `least_step`. Leaves the best point in
 * `at`, and returns its score. */
double climb_by_pattern(double (*score)(const void *context, const double *at), const void *context,
                        double *at, int dimensions, double step, double least_step);
