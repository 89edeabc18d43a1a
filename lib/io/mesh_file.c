#include "io/mesh_file.h"

#include "base/fail.h"
#include "io/assimp.h"
#include "io/binary.h"
#include "io/foreign.h"
#include "io/input.h"
#include "io/mesh_formats.h"

static bool has_size_of_binary_stl(const struct document *file)
{
    size_t size = (size_t)(file->end - file->begin);
    if (size < STL_HEADER_BYTES)
        return false;
    uint64_t count = load_unsigned(file->begin + STL_HEADER_BYTES - 4, 4, false);
    return count > 0 && (size - STL_HEADER_BYTES) / STL_TRIANGLE_BYTES == count;
}

/* The format that Assimp must read, if any. Steps over a byte order mark. */
static const char *foreign_format(struct document *file)
{
    if (has_size_of_binary_stl(file))
        return NULL;
    if (strncmp(file->begin, "\xEF\xBB\xBF", 3) == 0)
        file->begin += 3;
    const char *format = format_by_content(file), *first = skip_spaces(file->begin);
    bool is_known = take_keyword(&first, "ply") || take_keyword(&first, "solid") ||
                    take_keyword(&first, "<!DOCTYPE html>") ||
                    strncmp(first, "version https", 13) == 0;
    return format || is_known ? format : format_by_path(file->path);
}

/* Returns whether the format's custom is z up. */
static bool parse(const struct document *file, struct mesh_builder *builder,
                  struct mesh_lines *lines)
{
    size_t size = (size_t)(file->end - file->begin);
    if (has_size_of_binary_stl(file)) {
        stl_parse_binary(file, builder);
        return true;
    }
    const char *first = skip_spaces(file->begin);
    if (take_keyword(&first, "ply")) {
        ply_parse(file, builder);
        return false;
    }
    refuse_foreign(file->name, file->begin, size, "a mesh");
    /* Many binary files begin "solid" too, but text has no NUL. */
    if (memchr(file->begin, 0, MIN(size, 1024)))
        stl_parse_binary(file, builder);
    else if (take_keyword(&first, "solid"))
        stl_parse_text(file, builder);
    else {
        obj_parse(file, builder, lines);
        return false;
    }
    return true;
}

/* A cloud with a few lines in it stays a cloud. */
static bool joins_all(const struct mesh_lines *lines, size_t vertex_count)
{
    bool *joined = xcalloc(vertex_count, sizeof *joined);
    for (size_t i = 0; i < lines->ends.count; i++)
        joined[lines->ends.items[i]] = true;
    bool all = !memchr(joined, false, vertex_count);
    free(joined);
    return all;
}

static void hand_over_lines(struct mesh_lines *wanted, struct mesh_lines found,
                            const struct mesh *mesh, const char *name)
{
    if (wanted && found.ends.count && !mesh->triangle_count &&
        joins_all(&found, mesh->vertex_count)) {
        *wanted = found;
        return;
    }
    if (found.ends.count && !mesh->triangle_count)
        warning("%s: its lines are left out; only its points are read", name);
    free(found.ends.items);
}

struct mesh mesh_read(const char *path)
{
    return mesh_read_input(input_open(path), NULL);
}

struct mesh mesh_read_input(struct input *in, struct mesh_lines *lines)
{
    size_t size;
    const char *bytes = input_rest(in, &size);
    struct document file = { in->name, in->size < 0 ? NULL : in->path, bytes, bytes + size };
    if (size == 0)
        fail_at(file.name, 0, "the input is empty: there is no mesh");
    const char *format = foreign_format(&file);
    struct mesh_lines found = { 0 };
    if (format) {
        struct mesh imported = assimp_read(&file, format, &found);
        hand_over_lines(lines, found, &imported, in->name);
        input_close(in);
        return imported;
    }
    struct mesh_builder builder = { .name = in->name };
    bool z_up = parse(&file, &builder, &found);
    input_close(in);
    struct mesh mesh = builder_finish(&builder);
    mesh.z_up = z_up;
    hand_over_lines(lines, found, &mesh, builder.name);
    return mesh;
}

bool input_is_gltf(struct input *in)
{
    size_t size = 0;
    for (size_t wanted = 1 << 16; (size = input_peek(in, wanted)) >= wanted;)
        wanted = 2 * size;
    return is_gltf_text((const char *)input_bytes(in), size);
}
