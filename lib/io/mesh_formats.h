/* Private to lib/io: the mesh parsers and what they share. */
#pragma once

#include "base/text.h"
#include "geometry/mesh_builder.h"
#include "io/mesh_file.h"
#include "io/references.h"

/* A whole file in memory, followed by a NUL. */
struct document {
    const char *name; /* for messages */
    const char *path; /* NULL for standard input */
    const char *begin, *end;
};

void obj_parse(const struct document *file, struct mesh_builder *builder, struct mesh_lines *lines);
void ply_parse(const struct document *file, struct mesh_builder *builder);
void stl_parse_text(const struct document *file, struct mesh_builder *builder);
void stl_parse_binary(const struct document *file, struct mesh_builder *builder);

enum { STL_HEADER_BYTES = 84, STL_TRIANGLE_BYTES = 50 };

/* Each adds materials: those of an MTL file, or of such text from `library`, which may be NULL. */
void mtl_read(const char *path, struct mesh_builder *builder);
void mtl_parse(const struct document *file, const char *library, struct mesh_builder *builder);

/* By enum map_slot, map_channel and map_wrap. */
extern const char *const mtl_map_keywords[], *const mtl_channel_names[], *const mtl_wrap_names[];

/* Gives a map the picture that a reference means, or that a data: URI holds. One that is missing
 * leaves the map without, and causes a warning. */
void find_map(const struct document *file, const char *reference, struct material_map *map);
bool embed_data_reference(struct material_map *map, const char *reference);

/* The reverse of finding: a full path, or one relative to the file `beside`. NULL if that would
 * not read back. The caller frees it. */
char *file_reference(const char *path, const char *beside);

/* A mesh's path without its suffix, fit for naming the files beside it. The caller frees it. */
char *companion_stem(const char *mesh_path);

/* Fails, naming the line that `at` is on. */
_Noreturn void document_fail(const struct document *file, const char *at, const char *format, ...)
    PRINTF_LIKE(3);

/* Fails, saying why the word at `at` is not a finite number. */
_Noreturn void refuse_number(const struct document *file, const char *at);

/* Reads the number at *at and moves past it. */
static inline double take_real(const struct document *file, const char **at)
{
    double value;
    const char *end = scan_real(*at, &value);
    if (!end || !((uint8_t)*end <= ' ' || (*end == '#' && end[-1] != '.') || *end == '\\'))
        refuse_number(file, *at);
    *at = end;
    return value;
}

static inline const char *skip_spaces(const char *at)
{
    while (is_space(*at))
        at++;
    return at;
}

static inline const char *skip_word(const char *at)
{
    while (*at && !is_space(*at))
        at++;
    return at;
}

static inline const char *skip_line(const char *at)
{
    return at + strcspn(at, "\r\n");
}

/* If the word at *at is `keyword`, in any letter case, moves past it and the blanks after. */
bool take_keyword(const char **at, const char *keyword);

/* The rest of the line, without a trailing comment or blanks. The caller frees it. */
char *rest_of_line(const char *at);

/* For search trees of names. */
static inline int by_text(const void *a, const void *b)
{
    return strcmp(a, b);
}
