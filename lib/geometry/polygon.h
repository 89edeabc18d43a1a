/* Triangulating one face. */
#pragma once

#include "base/common.h"

enum { MAX_CONCAVE_CORNERS = 1 << 15 }; /* ear clipping is quadratic */

/* Whether a fan from the first corner covers the polygon, seen along its mean normal. */
bool polygon_fans(const double (*corners)[3], int count);

/* Writes count - 2 triangles as places in `corners`, wound as the polygon is. One that crosses
 * itself still gets that many. */
void polygon_triangulate(const double (*corners)[3], int count, int (*triangles)[3]);
