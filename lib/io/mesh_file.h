/* Reading meshes: OBJ with MTL, PLY and STL, and through Assimp many more, recognised by content.
 */
#pragma once

#include "base/memory.h"
#include "geometry/mesh.h"
#include "io/input.h"

/* "-" is standard input, whose materials and textures are sought from the current folder. */
struct mesh mesh_read(const char *path);

/* The segments of a file that is nothing but lines: two vertices each. The caller frees them.
 * Any other lines are left out, with a warning if there are no faces. */
struct mesh_lines {
    LIST(uint32_t) ends;
};

/* From an input that has only been peeked at, which it closes. `lines` may be NULL. */
struct mesh mesh_read_input(struct input *in, struct mesh_lines *lines);

/* Whether an input that starts with a brace is a glTF model, not a scene. It only peeks. */
bool input_is_gltf(struct input *in);
