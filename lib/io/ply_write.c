/* PLY in the machine's byte order, or as text. Vertices are never split: an attribute that differs
 * between the corners at a vertex becomes a list on each face, as MeshLab's texcoord is. */
#include "base/fail.h"
#include "base/memory.h"
#include "base/utf8.h"
#include "geometry/mesh_edit.h"
#include "io/binary.h"
#include "io/mesh_writers.h"

struct layout {
    const struct mesh *mesh;
    bool as_text, has_doubles;
    bool has_float_colors; /* light passes 1, so it follows the bytes that other programs show */
    const float *by_vertex[MESH_ATTRIBUTES];
    bool by_face[MESH_ATTRIBUTES];
};

/* NULL if some vertex has two values, or a corner has none. */
static float *gather_by_vertex(const struct mesh *mesh, int a)
{
    size_t width = attribute_width(a);
    float *values = xcalloc(mesh->vertex_count, width * sizeof *values);
    uint32_t *seen = xcalloc(mesh->vertex_count, sizeof *seen); /* the value's index + 1 */
    bool agree = true;
    for (size_t t = 0; t < mesh->triangle_count && agree; t++) {
        for (int i = 0; i < 3; i++) {
            uint32_t vertex = mesh->triangles[t][i], index = mesh_attribute(mesh, a)->corners[t][i];
            agree &= index != NO_INDEX;
            if (seen[vertex] == index + 1)
                continue;
            const float *value = attribute_at(mesh, a, t, i);
            for (size_t k = 0; k < width; k++) {
                agree &= !seen[vertex] || values[vertex * width + k] == value[k];
                values[vertex * width + k] = value[k];
            }
            seen[vertex] = index + 1;
        }
    }
    free(seen);
    if (agree)
        return values;
    free(values);
    return NULL;
}

ALWAYS_INLINE char *put_floats(char *at, const struct layout *layout, const float *values,
                               int count)
{
    return layout->as_text ? put_reals(at, values, count)
                           : mempcpy(at, values, count * sizeof *values);
}

static char *put_byte(char *at, const struct layout *layout, unsigned value)
{
    if (layout->as_text)
        return put_integer(at, value);
    *at = (char)value;
    return at + 1;
}

static inline int byte_of_level(float level)
{
    float scaled = level * UINT8_MAX + 0.5F, above = scaled > 0 ? scaled : 0;
    return (int)(above < UINT8_MAX ? above : UINT8_MAX);
}

/* Text fields start with a space; the first has none, and the line has an end. */
static char *end_record(char *start, char *at, const struct layout *layout)
{
    if (layout->as_text) {
        memmove(start, start + 1, (size_t)(at - start - 1));
        at[-1] = '\n';
    }
    return at;
}

static char *put_vertex(char *start, const void *context, size_t v)
{
    const struct layout *layout = context;
    const struct mesh *mesh = layout->mesh;
    char *at = start;
    if (layout->as_text)
        at = put_position(at, mesh, v);
    else if (!layout->has_doubles)
        at = put_floats(at, layout, mesh->positions[v], 3);
    for (int i = 0; i < 3 && layout->has_doubles && !layout->as_text; i++)
        at = mempcpy(at, &(double){ mesh->origin[i] + mesh->positions[v][i] }, sizeof(double));
    if (layout->by_vertex[0])
        at = put_floats(at, layout, layout->by_vertex[0] + 3 * v, 3);
    if (layout->by_vertex[1])
        at = put_floats(at, layout, layout->by_vertex[1] + 2 * v, 2);
    for (int i = 0; i < 3 && mesh->colors; i++)
        at = put_byte(at, layout, byte_of_level(mesh->colors[v][i]));
    if (mesh->colors && layout->has_float_colors)
        at = put_floats(at, layout, mesh->colors[v], 3);
    if (mesh->irradiance)
        at = put_floats(at, layout, mesh->irradiance[v], 3);
    return end_record(start, at, layout);
}

/* The commonest large record: a binary float position and a colour. */
static char *put_colored_point(char *at, const void *context, size_t v)
{
    const struct mesh *mesh = ((const struct layout *)context)->mesh;
    const float *color = mesh->colors[v];
    at = mempcpy(at, mesh->positions[v], sizeof *mesh->positions);
    for (int i = 0; i < 3; i++)
        at[i] = (char)byte_of_level(color[i]);
    return at + 3;
}

static char *put_face(char *start, const void *context, size_t t)
{
    const struct layout *layout = context;
    const struct mesh *mesh = layout->mesh;
    char *at = put_byte(start, layout, 3);
    if (!layout->as_text)
        at = mempcpy(at, mesh->triangles[t], sizeof *mesh->triangles);
    for (int i = 0; i < 3 && layout->as_text; i++)
        at = put_integer(at, mesh->triangles[t][i]);
    for (int k = 1; k <= MESH_ATTRIBUTES; k++) {
        int a = k % MESH_ATTRIBUTES; /* normals go last, behind what other programs know */
        if (!layout->by_face[a])
            continue;
        at = put_byte(at, layout, 3 * attribute_width(a));
        for (int i = 0; i < 3; i++)
            at = put_floats(at, layout, attribute_at(mesh, a, t, i), attribute_width(a));
    }
    return end_record(start, at, layout);
}

static void name_texture(struct output *out, const struct mesh *mesh)
{
    if (!mesh_uses_materials(mesh))
        return;
    bool varied = false;
    for (size_t t = 1; t < mesh->triangle_count; t++)
        varied |= mesh->material_of[t] != mesh->material_of[0];
    const struct material_map *map = &mesh->materials[mesh->material_of[0]].maps[MAP_DIFFUSE];
    if (varied || !map->path) {
        warning("%s: PLY holds no materials, but for one texture; OBJ keeps them", out->name);
        return;
    }
    char *reference = texture_reference(map, output_with_suffix(out, "ply"));
    output_printf(out, "comment TextureFile %s\n",
                  out->is_terminal ? mask_controls(reference) : reference);
    free(reference);
}

static void declare(struct output *out, const char *type, const char *names)
{
    while (*names) {
        int length = (int)strcspn(names, " ");
        output_printf(out, "property %s %.*s\n", type, length, names);
        names += length + (names[length] != 0);
    }
}

static void write_header(struct output *out, const struct layout *layout)
{
    static const char *const lists[] = { "normals", "texcoord", "texcoord1", "texcoord2",
                                         "texcoord3" };
    const struct mesh *mesh = layout->mesh;
    output_printf(out, "ply\nformat %s 1.0\n",
                  layout->as_text     ? "ascii"
                  : needs_swap(false) ? "binary_big_endian"
                                      : "binary_little_endian");
    if (mesh->materials[0].unlit)
        output_printf(out, "comment lightpipe unlit\n");
    name_texture(out, mesh);
    output_printf(out, "element vertex %zu\n", mesh->vertex_count);
    declare(out, layout->has_doubles ? "double" : "float", "x y z");
    declare(out, "float", layout->by_vertex[0] ? "nx ny nz" : "");
    declare(out, "float", layout->by_vertex[1] ? "s t" : "");
    declare(out, "uchar", mesh->colors ? "red green blue" : "");
    declare(out, "float", layout->has_float_colors ? "level_red level_green level_blue" : "");
    declare(out, "float",
            mesh->irradiance ? "irradiance_red irradiance_green irradiance_blue" : "");
    if (mesh->triangle_count)
        output_printf(out, "element face %zu\nproperty list uchar int vertex_indices\n",
                      mesh->triangle_count);
    for (int k = 1; k <= MESH_ATTRIBUTES; k++)
        declare(out, "list uchar float",
                layout->by_face[k % MESH_ATTRIBUTES] ? lists[k % MESH_ATTRIBUTES] : "");
    output_printf(out, "end_header\n");
}

void ply_write(struct output *out, const struct mesh *mesh, bool as_text)
{
    struct layout layout = { .mesh = mesh,
                             .as_text = as_text,
                             .has_doubles = has_own_origin(mesh),
                             .has_float_colors = mesh->colors && mesh->materials[0].unlit };
    float *gathered[MESH_ATTRIBUTES] = { 0 };
    for (int a = 0; a < MESH_ATTRIBUTES; a++) {
        const struct attribute *attribute = mesh_attribute(mesh, a);
        if (attribute->count && a <= 1)
            layout.by_vertex[a] =
                attribute->corners ? gathered[a] = gather_by_vertex(mesh, a) : attribute->values;
        layout.by_face[a] = attribute->count && mesh->triangle_count && !layout.by_vertex[a];
    }
    write_header(out, &layout);
    size_t field = as_text ? LONGEST_NUMBER : sizeof(double);
    if (mesh->colors && !as_text && !layout.has_doubles && !layout.has_float_colors &&
        !layout.by_vertex[0] && !layout.by_vertex[1] && !mesh->irradiance)
        write_records(out, mesh->vertex_count, 2 * field, put_colored_point, &layout);
    else
        write_records(out, mesh->vertex_count, 17 * field, put_vertex, &layout);
    write_records(out, mesh->triangle_count, (14 + 7 * MAX_UV_SETS) * field, put_face, &layout);
    for (int a = 0; a < MESH_ATTRIBUTES; a++)
        free(gathered[a]);
}
