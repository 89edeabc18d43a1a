/* Directions that cover the sphere evenly. */
#pragma once

#include <math.h>

static inline void spiral_direction(float direction[3], int index, int count)
{
    double y = 1 - (2.0 * index + 1) / count, radius = sqrt(1 - y * y),
           angle = index * M_PI * (3 - sqrt(5));
    direction[0] = (float)(radius * cos(angle));
    direction[1] = (float)y;
    direction[2] = (float)(radius * sin(angle));
}
