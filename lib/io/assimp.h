/* Private to lib/io: the formats that Assimp reads for us. */
#pragma once

#include "io/mesh_formats.h"

#include <assimp/scene.h>

/* The suffix by which Assimp knows a file, from its content or else from its name, or NULL. */
const char *format_by_content(const struct document *file);
const char *format_by_path(const char *path);
bool is_gltf_text(const char *text, size_t size);

/* Every node's meshes, in place, as one. */
struct mesh assimp_read(const struct document *file, const char *format, struct mesh_lines *lines);

struct import {
    const struct document *file;
    const char *format;
    bool is_gltf;
    const struct aiScene *scene;
};

/* The library is loaded here, since it takes longer than a whole run on an OBJ file. */
const struct aiScene *assimp_load(const struct document *file, const char *format);
void assimp_release(const struct aiScene *scene);

/* `embedded` has a map for each of the scene's textures, empty until one is used. */
struct material import_material(const struct import *import, unsigned index,
                                struct material_map *embedded);
