/* Depth maps gathered into one cloud of points, or one mesh. */
#pragma once

#include "geometry/mesh.h"
#include "recon/depth_map.h"

struct depth_cloud {
    int step; /* between the pixels that are taken */
    double max_depth;
    double max_angle; /* in degrees from facing the camera, past which neighbours are not joined */
    bool has_faces, has_normals;
    struct mesh mesh; /* starts as zero, and lacks only its bounds */
    size_t capacity;  /* in vertices */
};

/* `picture` gives colours, or is NULL for every map. Its transparent pixels are left out. */
void depth_cloud_add(struct depth_cloud *cloud, struct source *depths, struct source *picture,
                     const struct camera *camera);
