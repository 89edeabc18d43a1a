#include "io/mesh_sink.h"

#include "base/fail.h"
#include "base/path.h"
#include "base/text.h"
#include "io/mesh_writers.h"

#include <string.h>
#include <strings.h>

const char *const mesh_format_names[] = { "ply", "obj", "stl", "ply-text", "stl-text", NULL };

enum mesh_format mesh_format_by_suffix(const char *path)
{
    return name_index(mesh_format_names, path_suffix(path));
}

const char *output_with_suffix(const struct output *out, const char *suffix)
{
    return out->target && strcasecmp(path_suffix(out->name), suffix) == 0 ? out->name : NULL;
}

struct mesh_sink mesh_sink_open(const char *path, enum mesh_format format)
{
    static const char *const others[] = { "gltf", "glb", "fbx",  "dae", "3mf",  "3ds", "dxf", "off",
                                          "x3d",  "wrl", "usdz", "usd", "step", "stp", "pcd", "xyz",
                                          "las",  "vtk", "mtl",  "png", "jpg",  NULL };
    int other = name_index(others, path_suffix(path));
    if (format == MESH_FORMAT_DEFAULT && other >= 0)
        fail_usage("%s: meshes are written as ply, obj or stl, not %s", path, others[other]);
    return (struct mesh_sink){ format == MESH_FORMAT_DEFAULT ? mesh_format_by_suffix(path) : format,
                               output_open(path) };
}

bool mesh_uses_materials(const struct mesh *mesh)
{
    for (size_t t = 0; mesh->material_of && t < mesh->triangle_count; t++)
        if (mesh->material_of[t])
            return true;
    return false;
}

static void summarize(struct output *out, const struct mesh *mesh)
{
    output_printf(out, "%zu vertices, %zu triangles%s%s%s%s\n", mesh->vertex_count,
                  mesh->triangle_count, mesh->normals.count ? ", normals" : "",
                  mesh->uvs.count ? ", texture coordinates" : "", mesh->colors ? ", colours" : "",
                  mesh_uses_materials(mesh) ? ", materials" : "");
    for (int i = 0; i < 3; i++)
        output_printf(out, "%c from %g to %g\n", 'x' + i, mesh->origin[i] + mesh->low[i],
                      mesh->origin[i] + mesh->high[i]);
    output_printf(out, "Save the mesh with -o FILE, or see it with | objrender\n");
}

void mesh_sink_write(struct mesh_sink *sink, const struct mesh *mesh)
{
    enum mesh_format format = sink->format;
    bool is_text = format == MESH_FORMAT_OBJ || format >= MESH_FORMAT_PLY_TEXT;
    if (format == MESH_FORMAT_DEFAULT)
        format = mesh_uses_materials(mesh) ? MESH_FORMAT_OBJ : MESH_FORMAT_PLY;
    if (sink->out->is_terminal && !is_text)
        summarize(sink->out, mesh);
    else if (format == MESH_FORMAT_OBJ)
        obj_write(sink->out, mesh);
    else if (format == MESH_FORMAT_PLY || format == MESH_FORMAT_PLY_TEXT)
        ply_write(sink->out, mesh, is_text);
    else
        stl_write(sink->out, mesh, is_text);
    output_commit(sink->out);
    sink->out = NULL;
}
