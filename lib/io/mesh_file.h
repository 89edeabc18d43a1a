/* Reading meshes: OBJ with MTL, PLY and STL, recognised by content. */
#pragma once

#include "geometry/mesh.h"

/* "-" is standard input, whose materials and textures are sought from the current folder. */
struct mesh mesh_read(const char *path);
