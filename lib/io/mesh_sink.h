/* Writing a mesh or a cloud of points, with its colours, normals, coordinates and materials.
 *
 *   struct mesh_sink sink = mesh_sink_open(path, MESH_FORMAT_DEFAULT);     before the work
 *   mesh_sink_write(&sink, &mesh);                                         once; it closes */
#pragma once

#include "geometry/mesh.h"
#include "io/output.h"

enum mesh_format {
    MESH_FORMAT_DEFAULT = -1, /* by the path's suffix; else OBJ with materials and PLY without */
    MESH_FORMAT_PLY,
    MESH_FORMAT_OBJ,
    MESH_FORMAT_STL,
    MESH_FORMAT_PLY_TEXT,
    MESH_FORMAT_STL_TEXT
};

extern const char *const mesh_format_names[];

/* In any letter case. MESH_FORMAT_DEFAULT if the suffix is none of theirs. */
enum mesh_format mesh_format_by_suffix(const char *path);

struct mesh_sink {
    enum mesh_format format;
    struct output *out;
};

/* NULL or "-" is standard output. A suffix that promises some other format is a usage error. */
struct mesh_sink mesh_sink_open(const char *path, enum mesh_format format);

/* A terminal gets a summary, unless a text format was asked for. */
void mesh_sink_write(struct mesh_sink *sink, const struct mesh *mesh);
