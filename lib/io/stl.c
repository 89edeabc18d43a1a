/* STL, text and binary. Corners at the same point become one vertex; stored normals are unused. */
#include "base/fail.h"
#include "geometry/point_index.h"
#include "io/binary.h"
#include "io/mesh_formats.h"

#include <math.h>

static struct corner weld(struct point_index *index, struct mesh_builder *builder,
                          const double point[3])
{
    uint32_t vertex = point_index_add(index, point);
    if (vertex == builder->positions.count)
        builder_add_vertex(builder, point);
    return (struct corner){ vertex, NO_INDEX, NO_INDEX };
}

void stl_parse_binary(const struct document *file, struct mesh_builder *builder)
{
    size_t size = (size_t)(file->end - file->begin);
    if (size < STL_HEADER_BYTES)
        fail_at(file->name, 0, "not a mesh: it is binary, but too short for an STL header");
    size_t count = load_unsigned(file->begin + STL_HEADER_BYTES - 4, 4, false);
    size_t room = (size - STL_HEADER_BYTES) / STL_TRIANGLE_BYTES;
    if (count > room)
        fail_at(file->name, 0,
                "truncated, or not a mesh: as binary STL it claims %zu triangles but holds %zu",
                count, room);
    if (count < room)
        fail_at(file->name, 0, "as binary STL it claims %zu triangles but has room for %zu", count,
                room);

    struct point_index index = { 0 };
    for (size_t t = 0; t < count; t++) {
        const char *number = file->begin + STL_HEADER_BYTES + t * STL_TRIANGLE_BYTES + 12;
        struct corner corners[3];
        for (int c = 0; c < 3; c++) {
            double point[3];
            for (int i = 0; i < 3; i++, number += 4)
                if (!isfinite(point[i] = load_number(number, 'f', 4, false)))
                    fail_at(file->name, 0,
                            "triangle %zu has a coordinate that is not a finite number", t + 1);
            corners[c] = weld(&index, builder, point);
        }
        builder_add_face(builder, corners, 3);
    }
    point_index_free(&index);
}

void stl_parse_text(const struct document *file, struct mesh_builder *builder)
{
    struct point_index index = { 0 };
    LIST(struct corner) face = { 0 };
    bool ended = false;
    for (const char *at = file->begin; *(at = skip_spaces(at));) {
        ended = false;
        if (take_keyword(&at, "vertex")) {
            double point[3];
            for (int i = 0; i < 3; i++, at = skip_blanks(at))
                point[i] = take_real(file, &at);
            *LIST_ADD(face) = weld(&index, builder, point);
        } else if (take_keyword(&at, "endloop")) {
            if (face.count < 3)
                document_fail(file, at, "a facet needs 3 vertices, not %zu", face.count);
            builder_add_face(builder, face.items, face.count);
            face.count = 0;
        } else if (take_keyword(&at, "endsolid")) {
            ended = !face.count;
            at = skip_line(at);
        } else if (take_keyword(&at, "solid") &&
                   !memmem(at, (size_t)(skip_line(at) - at), "facet normal", 12)) {
            at = skip_line(at);
        } else {
            at = skip_word(at);
        }
    }
    if (!ended)
        document_fail(file, file->end, "truncated: the file ends without 'endsolid'");
    free(face.items);
    point_index_free(&index);
}
