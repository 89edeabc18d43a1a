/* Surfaces that are sampled on a grid of two parameters. The front is where the first parameter
 * runs right and the second up. Unknown points leave holes, and borders that meet are joined. */
#pragma once

#include "geometry/mesh.h"
#include "math/formula.h"

/* A picture's rows of heights, seen from above with its top towards -z. The longer side runs from
 * -1 to 1, and the texture coordinates are those of the pixels' centres. */
struct mesh height_field_mesh(const float *heights, int width, int height, double scale);

/* A formula in u and v with three results. ranges[0] is where u runs from and to. */
struct mesh parametric_mesh(const struct formula *formula, const double ranges[2][2], int segments);

/* Control points in rows, along which the first parameter runs. */
typedef double bezier_patch[4][4][3];

/* With exact normals, and a whole texture on each patch. */
struct mesh bezier_mesh(const bezier_patch *patches, size_t count, int segments);
