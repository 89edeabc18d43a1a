/* Small dense problems in doubles. Matrices are stored by rows. */
#pragma once

#include "base/common.h"

/* Solves A x = b for a symmetric positive definite A, of which only the lower triangle is read.
 * Spoils A and leaves x in b. False if A is not positive definite. */
bool cholesky_solve(double *a, double *b, int n);

/* Gauss-Jordan elimination that turns the first `rows` columns into the identity, so that the
 * others hold the solutions. False if those columns are singular. */
bool reduce_rows(double *a, int rows, int columns);

/* An orthonormal basis, in `columns - rows` rows, of what A takes to zero. Spoils A.
 * False if the rows are dependent. */
enum { MAX_NULL_SPACE_COLUMNS = 16 };
bool null_space(double *basis, double *a, int rows, int columns);

/* Eigenvalues of a symmetric matrix, largest first, and a unit eigenvector in each row of
 * `vectors`. Spoils A. */
void symmetric_eigen(double *values, double *vectors, double *a, int n);

/* A = U diag(s) V', largest first. U and V are rotations, so s[2] has the sign of det A. */
void svd3x3(double u[3][3], double s[3], double v[3][3], const double a[3][3]);
