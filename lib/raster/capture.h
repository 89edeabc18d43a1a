/* All that is seen from one point. */
#pragma once

#include "raster/render.h"

/* Six faces for cube_of_faces, which the caller frees. The film gives their side, samples, depth
 * and background. Ends the current frame. */
void capture_faces(struct image faces[6], struct scene *scene, const double eye[3], long frame,
                   const struct film *film);
