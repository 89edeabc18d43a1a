/* Private to edges.c. */
#pragma once

#include "feature/derivative_tiles.h"
#include "feature/edges.h"
#include "feature/hysteresis.h"

enum { TERM_DX, TERM_DY, TERM_DXX, TERM_DYY };

struct edge_plan {
    enum edge_method method;
    struct derivative_terms terms;
    float high, low; /* squared gradients */
    /* The least fall of the gradient on both sides, as a part of itself: a ramp is no edge. */
    float sharpness;
    struct hysteresis map;
};

ISA_DECLARE(band_fn, mark_edges_band);

/* How the terms' smoothing passes a unit step and unit noise into the gradient. */
struct gradient_gains {
    double step, noise;
};

/* The high threshold for this picture, as a gradient. The picture must be kept. */
double choose_edge_threshold(struct source *picture, struct derivative_terms terms,
                             struct gradient_gains gains);
