/* Operations on a mesh as a connected surface. Vertices at one point count as one. */
#pragma once

#include "geometry/mesh.h"

/* Each triangle becomes four, and attributes are interpolated. */
void mesh_split(struct mesh *mesh);

/* The same by Loop's rules, which round the surface and drop its normals. Borders, and folds of
 * more than `crease_angle` degrees, stay sharp. Weld the mesh first. */
void mesh_subdivide(struct mesh *mesh, double crease_angle);

/* Winds the faces of each connected piece alike, so that its volume is positive, or if it is flat,
 * as most of it was. Weld the mesh first. */
void mesh_orient(struct mesh *mesh);

/* Each replaces the normals. Smooth ones weigh the faces at a point by their angles there. */
void mesh_flat_normals(struct mesh *mesh);
void mesh_smooth_normals(struct mesh *mesh);

enum uv_projector { UV_PLANAR, UV_CYLINDRICAL, UV_SPHERICAL, UV_BOX };

/* Replaces the first set of texture coordinates by a projection that spans the bounds. Planar looks
 * along their thinnest axis. The round ones turn about y, with u = 1/2 on +z. */
void mesh_project_uvs(struct mesh *mesh, enum uv_projector projector);

/* Equal values of each attribute become one, and unused ones go. */
void mesh_share_attributes(struct mesh *mesh);
