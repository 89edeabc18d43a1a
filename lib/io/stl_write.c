#include "base/fail.h"
#include "io/binary.h"
#include "io/mesh_formats.h"
#include "io/mesh_writers.h"
#include "math/vector3.h"

static void unit_normal(const struct mesh *mesh, size_t t, float unit[3])
{
    double normal[3];
    mesh_face_normal(mesh, t, normal);
    normalize3(normal);
    for (int i = 0; i < 3; i++)
        unit[i] = (float)normal[i];
}

static char *put_word(char *at, const void *word)
{
    uint32_t bits;
    memcpy(&bits, word, sizeof bits);
    bits = needs_swap(false) ? __builtin_bswap32(bits) : bits;
    return mempcpy(at, &bits, sizeof bits);
}

static char *put_binary_facet(char *at, const void *context, size_t t)
{
    const struct mesh *mesh = context;
    float numbers[12];
    unit_normal(mesh, t, numbers);
    for (int i = 0; i < 9; i++)
        numbers[3 + i] =
            (float)(mesh->origin[i % 3] + mesh->positions[mesh->triangles[t][i / 3]][i % 3]);
    for (int i = 0; i < COUNT(numbers); i++)
        at = put_word(at, &numbers[i]);
    return mempcpy(at, &(uint16_t){ 0 }, sizeof(uint16_t));
}

static char *put_text_facet(char *at, const void *context, size_t t)
{
    const struct mesh *mesh = context;
    float normal[3];
    unit_normal(mesh, t, normal);
    at = stpcpy(put_reals(stpcpy(at, "facet normal"), normal, 3), "\n outer loop");
    for (int i = 0; i < 3; i++)
        at = put_position(stpcpy(at, "\n  vertex"), mesh, mesh->triangles[t][i]);
    return stpcpy(at, "\n endloop\nendfacet\n");
}

/* Binary STL has only floats, in which a far mesh's detail is rounded away. */
static void warn_of_rounding(const struct output *out, const struct mesh *mesh)
{
    if (sqrt(dot3(mesh->origin, mesh->origin)) > 1000 * mesh_size(mesh))
        warning("%s: the mesh is far from the origin, where binary STL loses detail; "
                "-f stl-text keeps it",
                out->name);
}

void stl_write(struct output *out, const struct mesh *mesh, bool as_text)
{
    if (!mesh->triangle_count)
        fail_at(out->name, 0, "STL cannot hold points without faces; write PLY or OBJ");
    if (mesh->colors || mesh_uses_materials(mesh))
        warning("%s: STL holds no colours or materials; OBJ keeps them", out->name);
    if (as_text) {
        output_printf(out, "solid lightpipe\n");
        write_records(out, mesh->triangle_count, (size_t)16 * LONGEST_NUMBER, put_text_facet, mesh);
        output_printf(out, "endsolid lightpipe\n");
        return;
    }
    warn_of_rounding(out, mesh);
    char header[STL_HEADER_BYTES] = "lightpipe";
    put_word(header + STL_HEADER_BYTES - 4, &(uint32_t){ (uint32_t)mesh->triangle_count });
    output_write(out, header, sizeof header);
    write_records(out, mesh->triangle_count, STL_TRIANGLE_BYTES, put_binary_facet, mesh);
}
