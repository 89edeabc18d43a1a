/* Lucas and Kanade's flow: each pixel moves as best suits a window around it. */
#pragma once

#include "image/source.h"
#include "solve/grid.h"

/* Each channel of float data averaged over each pixel's window. */
struct source *window_means(struct source *data, bool box, int radius);

/* Sets u from the window means of A and b. What a window cannot tell, along an edge or in a flat
 * area, stays as it is. */
void solve_windows(const struct grid_system *system, bool box, int radius);
