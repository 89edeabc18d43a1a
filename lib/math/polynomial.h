/* Real polynomials, as coefficients from the constant up. */
#pragma once

enum { MAX_POLYNOMIAL_DEGREE = 10 };

/* The real roots, ascending, that change its sign. Returns how many. */
int polynomial_roots(double *roots, const double *c, int degree);
