/* Thin edges in a picture's brightness. */
#pragma once

#include "image/source.h"

enum edge_method { EDGES_CANNY, EDGES_LAPLACE };
extern const char *const edge_method_names[];

struct edge_settings {
    enum edge_method method;
    double sigma;
    /* The heights, in levels, of sharp steps that are as steep after smoothing as an edge must be
     * to begin and to go on. NAN follows from the other, or from the picture. */
    double high, low;
};

/* A mask. This reads the picture through. */
struct source *find_edges(struct source *picture, const struct edge_settings *settings);
