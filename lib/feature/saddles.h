/* Places where two dark and two light corners meet, as on a chessboard. */
#pragma once

#include "base/isa.h"
#include "base/memory.h"
#include "feature/gray_plane.h"

struct saddle {
    float x, y, contrast;
};

typedef LIST(struct saddle) saddle_list;

/* In a slightly blurred plane, strongest first. The caller frees the items. */
saddle_list find_saddles(const struct gray_plane *plane);

/* Moves a corner to the point about which the picture is most nearly the same after half a turn.
 * That holds under any blur, tone curve or perspective. The window reaches to +-along and +-across.
 * False if it strays from the window's middle. */
bool refine_saddle(const struct gray_plane *plane, double corner[2], const double along[2],
                   const double across[2]);

/* Private: one Gauss-Newton step of that, in step[0] and step[1]. False if there is none. */
typedef bool symmetry_step_fn(double step[4], const struct gray_plane *plane,
                              const double corner[2], const double along[2],
                              const double across[2]);
ISA_DECLARE(symmetry_step_fn, symmetry_step);
