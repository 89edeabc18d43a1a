/* The affine motion that most of a few weighted matches share. */
#pragma once

#include "base/common.h"
#include "base/isa.h"

enum { MAX_NEIGHBOURS = 64 };

/* Nearest first. Those past `count` are all zero. */
struct neighbours {
    int count;
    float x[MAX_NEIGHBOURS], y[MAX_NEIGHBOURS], u[MAX_NEIGHBOURS], v[MAX_NEIGHBOURS];
    float weight[MAX_NEIGHBOURS];
};

/* Each is the value at (0, 0), and its slopes along x and y. */
struct affine_motion {
    float u[3], v[3];
};

typedef struct affine_motion affine_fit_fn(const struct neighbours *near, uint64_t key);
ISA_DECLARE(affine_fit_fn, fit_affine_motion);
