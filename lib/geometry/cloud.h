/* Clouds of points: meshes without triangles, whose normals and colours go by vertex. */
#pragma once

#include "geometry/mesh.h"

static inline float *cloud_normal(const struct mesh *cloud, size_t point)
{
    return cloud->normals.values + 3 * point;
}

/* Makes a cloud of a mesh's vertices. Normals become unit, or are dropped if many are missing. */
void cloud_from_vertices(struct mesh *mesh);

/* Points spread evenly but at random over the faces, with their normals and vertex colours. */
struct mesh cloud_from_faces(const struct mesh *mesh, size_t count, uint64_t seed);

/* The mean of the points in each cube of a grid. If `counts` is not NULL it gets a new array of
 * how many each stands for. */
struct mesh cloud_thin(const struct mesh *cloud, double cell, float **counts);

/* Fails unless there are `least` points, which spread in two directions. */
void cloud_require_surface(const struct mesh *cloud, const char *name, size_t least);

/* The plane nearest to some points. */
struct plane_fit {
    double center[3], normal[3];
    double variances[3]; /* along the principal axes, rising: the first is across the plane */
};

/* Of the points with these indices, or of the first `count` if that is NULL. */
struct plane_fit fit_plane(const float (*points)[3], const uint32_t *indices, size_t count);
