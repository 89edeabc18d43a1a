/* Exact distances from points to a mesh's faces, or to a cloud's points. */
#pragma once

#include "geometry/box_tree.h"
#include "geometry/mesh.h"

struct distance_target {
    const struct mesh *mesh;
    struct box_tree tree;
};

/* The mesh must outlast it. Free its tree when done. */
struct distance_target distance_target_of(const struct mesh *mesh);

/* A new array, by vertex of `from`. */
float *distances_to(const struct distance_target *target, const struct mesh *from);

/* How far one surface lies from another, by area, or by point for a cloud. */
struct distance_summary {
    double mean, mean_square, largest;
    double within; /* the share that is no further than the tolerance */
};

/* Faces are measured at this many points; the largest distance also tries each vertex. */
struct distance_summary summarize_distances(const struct distance_target *target,
                                            const struct mesh *from, size_t samples, uint64_t seed,
                                            double tolerance);
