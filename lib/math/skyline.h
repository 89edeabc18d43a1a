/* Sparse symmetric positive definite systems whose unknowns come in small blocks. The blocks are
 * ordered to keep each row short, and a row is stored whole from its first entry. */
#pragma once

#include "base/isa.h"
#include "math/buckets.h"

enum { MAX_SKYLINE_BLOCK = 9, SKYLINE_GROUP = 6 }; /* a group of rows is factored together */

struct skyline {
    int size;      /* of the system, padded to whole groups */
    int *column;   /* of each block's first unknown */
    int *first;    /* the first stored column of each group */
    double **row;  /* row[i][j] for j up to i; the rest of a diagonal block may be written too */
    double *right; /* the right-hand side, and then the solution */
    double *values;
    size_t value_count;
    int unknowns;
};

/* `neighbors` lists for each block those that it shares entries with, both ways round. The last
 * `trailing` blocks, which should be those that touch most others, keep their place. */
struct skyline skyline_new(const int *sizes, int block_count, int trailing,
                           const struct buckets *neighbors);
void skyline_free(struct skyline *system);

void skyline_clear(const struct skyline *system);

/* By Cholesky's method, which spoils the matrix. False if that is not positive definite. */
bool skyline_solve(const struct skyline *system);

/* The second half of a solve, for a new `right`. It turns white noise into noise whose covariance
 * is the matrix's inverse. */
void skyline_back_substitute(const struct skyline *system);

typedef bool skyline_factor_fn(const struct skyline *system);
ISA_DECLARE(skyline_factor_fn, skyline_factor);
