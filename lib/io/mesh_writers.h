/* Private to lib/io: the mesh writers and what they share. */
#pragma once

#include "geometry/mesh.h"
#include "io/output.h"

void ply_write(struct output *out, const struct mesh *mesh, bool as_text);
void obj_write(struct output *out, const struct mesh *mesh);
void stl_write(struct output *out, const struct mesh *mesh, bool as_text);

/* Whether any face has a material other than the first. */
bool mesh_uses_materials(const struct mesh *mesh);

/* Writes what an OBJ file needs to find its materials, and returns their names there, by index.
 * Free each name, and the list. */
char **mtl_write(struct output *obj, const struct mesh *mesh);

/* How a mesh file should name a map's picture, which is written beside the mesh if it has no file.
 * Only with `beside` is the name relative. The caller frees it. */
char *texture_reference(const struct material_map *map, const char *beside);

/* The path of the output if it is a regular file with that suffix, else NULL. */
const char *output_with_suffix(const struct output *out, const char *suffix);

/* Formats records on all threads and writes them in order. `put` returns its record's end. */
typedef char *put_record_fn(char *at, const void *context, size_t index);
void write_records(struct output *out, size_t count, size_t longest, put_record_fn *put,
                   const void *context);

/* Each writes a space and a number, and returns the end. A real has the fewest digits, from 6,
 * that read back as the same float. */
enum { LONGEST_NUMBER = 32 };
char *put_integer(char *at, uint64_t value);
char *put_reals(char *at, const float *values, int count);
char *put_position(char *at, const struct mesh *mesh, size_t vertex);

static inline bool has_own_origin(const struct mesh *mesh)
{
    return mesh->origin[0] || mesh->origin[1] || mesh->origin[2];
}
