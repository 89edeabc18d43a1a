/* Bicubic Bezier patches as text: see objgen(1). */
#pragma once

#include "geometry/mesh_grids.h"

/* The caller frees the patches. */
bezier_patch *bezier_read(const char *path, size_t *count);
