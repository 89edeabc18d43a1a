/* The second of two passes: diffuse light is looked up in a radiosity solution, by place. */
#pragma once

#include "trace/world.h"

struct two_pass *two_pass_load(const char *path);
void two_pass_free(struct two_pass *pass);

/* On the side that `normal` leaves, at a point in the world's space. False if nothing is near. */
bool two_pass_irradiance(const struct two_pass *pass, const struct world *world,
                         const float point[3], const float normal[3], float irradiance[3]);
