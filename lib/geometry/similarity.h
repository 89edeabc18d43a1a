/* Changes of world that keep shapes: X becomes scale R X + t. */
#pragma once

#include "geometry/camera.h"

struct similarity {
    double scale, R[3][3], t[3];
};

#define SIMILARITY_IDENTITY \
    ((struct similarity){ 1, { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } }, { 0 } })

void similarity_apply(const struct similarity *map, double point[3]);

/* Keeps what the camera sees of a world that the map moves. */
void similarity_move_camera(const struct similarity *map, struct camera *camera);

/* First `before`, then `after`. */
struct similarity similarity_chain(const struct similarity *after, const struct similarity *before);
struct similarity similarity_inverse(const struct similarity *map);

/* The map that takes `from` nearest to `to` in the sum of squares, with scale 1 if `rigid`.
 * False if the points leave the turn open, as when they lie on a line. */
bool similarity_of_points(struct similarity *map, const double (*from)[3], const double (*to)[3],
                          size_t count, bool rigid);

/* The same for cameras' centres. Where those lie near a line, or in one place, the cameras'
 * directions settle what is left open. */
struct similarity similarity_of_cameras(const struct camera *from, const struct camera *to,
                                        size_t count, bool rigid);

/* How far the map leaves the centre of `from` from that of `to`. */
double similarity_center_miss(const struct similarity *map, const struct camera *from,
                              const struct camera *to);

/* The axis, as long as the angle in radians, of the turn T with `to` = T `from`. */
void turn_between(double axis[3], const double from[3][3], const double to[3][3]);
