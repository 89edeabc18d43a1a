/* A shot's camera and studio, in the world's space. */
#pragma once

#include "trace/job.h"

/* More `samples` to a pixel make their cones thinner. */
struct eye eye_of(const struct shot *shot, const struct world *world, int samples);

/* It exists only under a bare mesh in studio light, before an opaque background. */
struct studio_floor studio_floor_of(const struct shot *shot, const struct world *world,
                                    const struct film *film);
