/* A ball that holds a scene at all times, planes aside, for cameras that go round it. */
#pragma once

#include "scene/scene.h"

/* The middle of the scene's bounds. */
void scene_middle(const struct scene *scene, double middle[3]);

/* From `center` to the furthest point. */
double scene_radius(const struct scene *scene, const double center[3]);
