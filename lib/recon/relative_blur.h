/* How much more one picture is blurred than another, as a difference of variances.
 *
 * At low frequencies any blur acts as diffusion does: the pictures differ by half of that times
 * their Laplacian. Each octave estimates it in a window, and they are weighted by their errors. */
#pragma once

#include "base/isa.h"
#include "image/source.h"

/* From two pictures' brightness in linear light. The result has half their size and two channels:
 * the weight, which is the inverse of the squared error, and the weight times the second's
 * variance less the first's, in square pixels. */
struct source *relative_blur(struct source *first, struct source *second);

struct blur_kernels {
    band_fn *compare, *multiply, *vote, *add;
};
ISA_DECLARE(const struct blur_kernels, blur_kernels);
