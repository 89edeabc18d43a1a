/* Wavefront OBJ: polygons and their attributes. Curves and groups add nothing. */
#include "base/fail.h"
#include "io/mesh_formats.h"

#include <inttypes.h>
#include <search.h>
#include <strings.h>

enum { VERTEX, UV, NORMAL, INDEX_KINDS };
static const char *const index_names[] = { "vertex", "texture coordinate", "normal" };

/* Materials are numbered as they are first used, and looked up once all libraries are known. */
struct material_use {
    char *name;
    uint32_t number, material;
};

struct parser {
    const struct document *file;
    struct mesh_builder *builder;
    struct mesh_lines *lines;
    LIST(struct corner) face;
    int64_t counts[INDEX_KINDS];
    struct {
        int64_t index;
        const char *at;
    } furthest[INDEX_KINDS]; /* of the indices that point past what has been read */
    LIST(struct material_use *) uses;
    void *uses_by_name, *libraries_read;
    bool library_missing;
    LIST(char) own_library; /* the #mtl lines */
};

/* Steps over blanks, and over a backslash that joins the next line to this one. */
ALWAYS_INLINE const char *next_field(const char *at)
{
    for (;;) {
        at = skip_blanks(at);
        if (*at != '\\' || !is_line_end(*skip_blanks(at + 1)))
            return at;
        at = skip_blanks(at + 1);
        at += *at == '\r';
        at += *at == '\n';
    }
}

ALWAYS_INLINE bool ends_statement(const char *at)
{
    return is_line_end(*at) || *at == '#';
}

/* As C libraries print what is not finite: nan, -nan(ind), inf, 1.#QNAN, -1.#IND00. */
static bool spells_unknown(const char *at)
{
    at += *at == '-' || *at == '+';
    return strncasecmp(at, "nan", 3) == 0 || strncasecmp(at, "inf", 3) == 0 ||
           strncmp(at, "1.#", 3) == 0;
}

/* Exporters divide by zero for the normals and uvs of degenerate faces. Those become 0. */
ALWAYS_INLINE double take_attribute(const struct document *file, const char **at)
{
    double value;
    const char *end = scan_real(*at, &value);
    if (end && (uint8_t)*end <= ' ') {
        *at = end;
        return value;
    }
    if (!spells_unknown(*at))
        return take_real(file, at);
    *at = skip_word(*at);
    return 0;
}

/* Reads at least `least` and at most `most` numbers, and returns how many. */
ALWAYS_INLINE int take_reals(const struct parser *parser, const char **at, double *values,
                             int least, int most, bool are_attributes)
{
    int count = 0;
    while (*at = next_field(*at), count < least || (count < most && !ends_statement(*at)))
        values[count++] =
            are_attributes ? take_attribute(parser->file, at) : take_real(parser->file, at);
    return count;
}

static const char *read_vertex(struct parser *parser, const char *at)
{
    double values[7];
    int count = take_reals(parser, &at, values, 3, COUNT(values), false);
    builder_add_vertex(parser->builder, values);
    parser->counts[VERTEX]++;
    if (count >= 6)
        builder_add_color(parser->builder, values + 3);
    return at;
}

static const char *read_attribute(struct parser *parser, const char *at, int kind)
{
    double values[3] = { 0 };
    take_reals(parser, &at, values, kind == UV ? 1 : 3, kind == UV ? 2 : 3, true);
    for (int i = 0; i < 2 && kind == UV; i++)
        *LIST_ADD(parser->builder->uvs) = (float)values[i];
    for (int i = 0; i < 3 && kind == NORMAL; i++)
        *LIST_ADD(parser->builder->normals) = (float)values[i];
    parser->counts[kind]++;
    return at;
}

static _Noreturn void refuse_index(const struct parser *parser, const char *at, int kind,
                                   int64_t index)
{
    document_fail(parser->file, at, "%s index %" PRId64 " is out of range: %s %" PRId64,
                  index_names[kind], index, index ? "the file has" : "indices run from 1 to",
                  parser->counts[kind]);
}

static uint32_t unusual_index(struct parser *parser, const char *at, int kind, int64_t index)
{
    if (index == 0 || index < -parser->counts[kind])
        refuse_index(parser, at, kind, index);
    if (index > parser->furthest[kind].index) {
        parser->furthest[kind].index = index;
        parser->furthest[kind].at = at;
    }
    return (uint32_t)(index < 0 ? parser->counts[kind] + index : index - 1);
}

ALWAYS_INLINE uint32_t take_index(struct parser *parser, const char **at, int kind)
{
    int64_t index;
    const char *start = *at;
    if (!(*at = scan_integer(start, &index)))
        document_fail(parser->file, start, "expected a %s index, not '%.*s'", index_names[kind],
                      quotable_length(start), start);
    if (index < 1 || index > parser->counts[kind])
        return unusual_index(parser, start, kind, index);
    return (uint32_t)(index - 1);
}

static const char *read_face(struct parser *parser, const char *at)
{
    parser->face.count = 0;
    while (!ends_statement(at = next_field(at))) {
        struct corner corner = { take_index(parser, &at, VERTEX), NO_INDEX, NO_INDEX };
        if (*at == '/' && *++at != '/' && *at > ' ')
            corner.uv = take_index(parser, &at, UV);
        if (*at == '/' && *++at > ' ')
            corner.normal = take_index(parser, &at, NORMAL);
        *LIST_ADD(parser->face) = corner;
    }
    if (parser->face.count < 3)
        document_fail(parser->file, at, "%sa face needs 3 corners, not %zu",
                      at == parser->file->end ? "truncated: " : "", parser->face.count);
    builder_add_face(parser->builder, parser->face.items, parser->face.count);
    return at;
}

/* Lines are an extra, so one with a bad index ends there, and the file is still read. */
static const char *read_polyline(struct parser *parser, const char *at)
{
    int64_t count = parser->counts[VERTEX], index;
    for (uint32_t last = NO_INDEX; scan_integer(at = next_field(at), &index); at = skip_word(at)) {
        if (index == 0 || index < -count || index > count)
            break;
        uint32_t vertex = (uint32_t)(index < 0 ? count + index : index - 1);
        if (last != NO_INDEX) {
            *LIST_ADD(parser->lines->ends) = last;
            *LIST_ADD(parser->lines->ends) = vertex;
        }
        last = vertex;
    }
    return at;
}

/* Some exporters name the library again for each object. */
static bool load_library(struct parser *parser, const char *name)
{
    char *path = find_referenced_file(parser->file->path, name);
    if (!path)
        return false;
    char **found = tsearch(path, &parser->libraries_read, by_text);
    if (!found)
        fail("out of memory");
    if (*found == path)
        mtl_read(path, parser->builder);
    else
        free(path);
    return true;
}

/* The line is one name with spaces in it if such a file exists, or else several names. */
static void read_libraries(struct parser *parser, const char *at)
{
    char *names = rest_of_line(at);
    for (char *name = load_library(parser, names) ? strchr(names, 0) : names, *end; *name;
         name = end) {
        end = strcasestr(name, ".mtl ");
        end = end ? end + strlen(".mtl") : strchr(name, 0);
        if (*end)
            *end++ = 0;
        end += strspn(end, " \t");
        if (!load_library(parser, name)) {
            warning("%s: the material library %s is missing; using the default material",
                    parser->file->name, name);
            parser->library_missing = true;
        }
    }
    free(names);
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct material_use *)a)->name, ((const struct material_use *)b)->name);
}

static void free_use(void *use)
{
    free(((struct material_use *)use)->name);
    free(use);
}

static void use_material(struct parser *parser, const char *at)
{
    struct material_use *use = xmalloc(sizeof *use);
    *use = (struct material_use){ rest_of_line(at), (uint32_t)parser->uses.count + 1, 0 };
    struct material_use **found = tsearch(use, &parser->uses_by_name, by_name);
    if (!found)
        fail("out of memory");
    parser->builder->material = (*found)->number;
    if (*found == use)
        *LIST_ADD(parser->uses) = use;
    else
        free_use(use);
}

static void resolve_materials(struct parser *parser)
{
    static const char *const placeholders[] = { "", "(null)", "none", "default", NULL };
    struct mesh_builder *builder = parser->builder;
    for (size_t i = 1; i < builder->materials.count; i++) {
        struct material_use key = { .name = builder->materials.items[i].name };
        struct material_use **found = tfind(&key, &parser->uses_by_name, by_name);
        if (found && !(*found)->material)
            (*found)->material = (uint32_t)i;
    }
    for (size_t i = 0; i < parser->uses.count && !parser->library_missing; i++) {
        const struct material_use *use = parser->uses.items[i];
        if (!use->material && name_index(placeholders, use->name) < 0)
            warning("%s: no material is named '%s'; using the default", parser->file->name,
                    use->name);
    }
    for (size_t t = 0; t < builder->material_of.count; t++) {
        uint32_t *number = &builder->material_of.items[t];
        *number = *number ? parser->uses.items[*number - 1]->material : 0;
    }
    tdestroy(parser->uses_by_name, free_use);
    free(parser->uses.items);
}

/* What obj_write adds in comments. */
static const char *read_extension(struct parser *parser, const char *at)
{
    parser->builder->unlit |= take_keyword(&at, "unlit");
    int64_t set;
    const char *end = take_keyword(&at, "uv") ? scan_integer(at, &set) : NULL;
    if (!end || set < 1 || set >= MAX_UV_SETS)
        return at;
    double values[6];
    take_reals(parser, &end, values, COUNT(values), COUNT(values), true);
    for (int i = 0; i < COUNT(values); i++)
        *LIST_ADD(parser->builder->further_uvs[set]) = (float)values[i];
    return end;
}

static const char *keep_library_line(struct parser *parser, const char *at)
{
    for (; !is_line_end(*at); at++)
        *LIST_ADD(parser->own_library) = *at;
    *LIST_ADD(parser->own_library) = '\n';
    return at;
}

static const char *read_statement(struct parser *parser, const char *at)
{
    if (at[0] == 'v' && (is_blank(at[1]) || is_line_end(at[1])))
        return read_vertex(parser, at + 1);
    if (at[0] == 'f' && (is_blank(at[1]) || is_line_end(at[1])))
        return read_face(parser, at + 1);
    if (at[0] == 'v' && (at[1] == 't' || at[1] == 'n') && is_blank(at[2]))
        return read_attribute(parser, at + 2, at[1] == 't' ? UV : NORMAL);
    if (take_keyword(&at, "l"))
        return read_polyline(parser, at);
    if (take_keyword(&at, "#lightpipe"))
        return read_extension(parser, at);
    if (take_keyword(&at, "#mtl"))
        return keep_library_line(parser, at);
    if (take_keyword(&at, "usemtl"))
        use_material(parser, at);
    else if (take_keyword(&at, "mtllib"))
        read_libraries(parser, at);
    else if (take_keyword(&at, "surf"))
        WARN_ONCE("%s: free-form surfaces are left out; export them as polygons",
                  parser->file->name);
    return at;
}

void obj_parse(const struct document *file, struct mesh_builder *builder, struct mesh_lines *lines)
{
    struct parser parser = { .file = file, .builder = builder, .lines = lines };
    builder->by_corner = true;
    const char *at = file->begin;
    while (*(at = skip_spaces(at))) {
        at = read_statement(&parser, at);
        at = is_line_end(*at) ? at : skip_line(at);
    }
    if (at < file->end - 1) /* some writers end with their string's NUL */
        document_fail(file, at, "there is a NUL byte where text is expected");
    if (!parser.counts[VERTEX])
        fail_at(file->name, 0,
                "not a mesh: it is in no format that is read, and has no OBJ vertices");
    for (int kind = 0; kind < INDEX_KINDS; kind++)
        if (parser.furthest[kind].index > parser.counts[kind])
            refuse_index(&parser, parser.furthest[kind].at, kind, parser.furthest[kind].index);
    builder_settle_colors(builder);
    tdestroy(parser.libraries_read, free);
    *LIST_ADD(parser.own_library) = 0;
    char *library = parser.own_library.items;
    if (*library)
        mtl_parse(&(struct document){ file->name, file->path, library, strchr(library, 0) }, NULL,
                  builder);
    free(library);
    resolve_materials(&parser);
    free(parser.face.items);
}
