/* A piece of a row as floats, which may lie partly or wholly beyond the border. */
#pragma once

#include "image/source.h"

/* Pixels [from, to) of row y by the edge rule, in stored units. */
void load_edge_run(float *out, const struct source *in, int y, int from, int to, enum edge edge);
