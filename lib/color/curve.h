/* Tone curves: chains of steps that take one level to another. */
#pragma once

#include "base/isa.h"
#include "image/source.h"

/* Ways of coding light. */
enum transfer {
    TRANSFER_SRGB,
    TRANSFER_CINEON,
    TRANSFER_REC709,
    TRANSFER_ADOBE,
    TRANSFER_PROPHOTO,
    TRANSFER_LINEAR
};
extern const char *const transfer_names[]; /* all but linear */

/* Where a formula is undefined below zero, it is mirrored there. */
enum curve_op {
    CURVE_LINE,     /* a v + b */
    CURVE_POWER,    /* v^a */
    CURVE_LOG,      /* log(1 + a v) / log(1 + a) */
    CURVE_EXP,      /* the inverse of that */
    CURVE_STOPS,    /* log2 v, and unknown where there is no light */
    CURVE_DECODE,   /* by transfer a */
    CURVE_ENCODE,   /* by transfer a */
    CURVE_REINHARD, /* these three take light to [0, 1], and light a to 1 */
    CURVE_HABLE,
    CURVE_ACES
};

struct curve_step {
    enum curve_op op;
    double a, b;
};

struct curve {
    int count;
    struct curve_step steps[16];
};

static inline void curve_add(struct curve *curve, enum curve_op op, double a, double b)
{
    curve->steps[curve->count++] = (struct curve_step){ op, a, b };
}

/* In place on `count` values, which must be followed by room for a vector. What is unknown stays
 * so, and what overflows becomes so. */
typedef void curve_step_fn(float *values, size_t count, struct curve_step step);
ISA_DECLARE(curve_step_fn, curve_step_run);

/* The curve's value for each sample from 0 to maxval, in memory that lasts for the frame. */
float *curve_table(const struct curve *curve, int maxval);

/* These change the colour channels, keep alpha, and write samples of `depth`. */
struct source *apply_curve(struct source *in, const struct curve *curve, int depth);

/* For integers: the level that each sample becomes. */
struct source *apply_table(struct source *in, const float *levels, int depth);

/* For floats: a function that works in place, as a step does. `context` lasts for the frame. */
typedef void levels_fn(float *values, size_t count, const void *context);
struct source *apply_function(struct source *in, levels_fn *function, const void *context,
                              int depth);
