/* Reading meshes: OBJ with MTL, PLY and STL, and through Assimp many more, recognised by content.
 */
#pragma once

#include "geometry/mesh.h"
#include "io/input.h"

/* "-" is standard input, whose materials and textures are sought from the current folder. */
struct mesh mesh_read(const char *path);

/* From an input that has only been peeked at, which it closes. */
struct mesh mesh_read_input(struct input *in);

/* Whether an input that starts with a brace is a glTF model, not a scene. It only peeks. */
bool input_is_gltf(struct input *in);
