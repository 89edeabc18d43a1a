/* A formula over images, their channels and each pixel's place. imgcalc(1) lists the names. */
#pragma once

#include "image/source.h"
#include "math/formula.h"

enum { CALC_NATURAL_DEPTH = -1 };

struct calc_job {
    const struct formula *formula;
    struct source *const *images; /* all of one size */
    int image_count;
    int width, height;
    int depth; /* or CALC_NATURAL_DEPTH */
    long frame;
    int seed;
};

/* The number of the last image that the formula names, from 1, and the place where it does.
 * Refuses names that mean nothing. */
int calc_images_named(const struct formula *formula, const char **place);

/* Whether it names a channel of this image as part of a vector, such as a.u or a.z. */
bool calc_reads_vectors(const struct formula *formula, int image);

struct source *calc(const struct calc_job *job);
