/* Essential matrices: E = [t]x R, for a second camera that sees the first's point X at RX + t.
 * Rays are in each camera's own axes, and b' E a = 0. */
#pragma once

#include "base/common.h"

enum { MAX_ESSENTIAL_SOLUTIONS = 10 };

/* Every matrix that fits five pairs of rays. Returns how many. */
int essential_from_five(double solutions[MAX_ESSENTIAL_SOLUTIONS][3][3], const double a[5][3],
                        const double b[5][3]);

struct pose {
    double R[3][3], t[3];
};

/* The four poses, with t of length 1, that share the matrix. One has the scene in front. */
void essential_poses(struct pose poses[4], const double e[3][3]);

void essential_of_pose(double e[3][3], const struct pose *pose);

/* Whether the rays meet in front of both cameras, or are within `slack` radians of parallel. */
bool pose_sees(const struct pose *pose, const double a[3], const double b[3], double slack);
