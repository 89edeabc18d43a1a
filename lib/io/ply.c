/* Stanford PLY, text or binary in either byte order. Unused properties are stepped over. */
#include "base/fail.h"
#include "io/binary.h"
#include "io/mesh_formats.h"

#include <inttypes.h>
#include <math.h>
#include <sys/mman.h>

enum role {
    X,
    Y,
    Z,
    NX,
    NY,
    NZ,
    RED,
    GREEN,
    BLUE,
    U,
    V,
    LEVELS,
    IRRADIANCE = LEVELS + 3,
    INDICES = IRRADIANCE + 3,
    CORNER_NORMALS,
    CORNER_UVS,
    UNUSED = CORNER_UVS + MAX_UV_SETS
};

static const struct {
    const char *name;
    enum role role;
} roles[] = {
    { "x", X },
    { "y", Y },
    { "z", Z },
    { "nx", NX },
    { "ny", NY },
    { "nz", NZ },
    { "red", RED },
    { "green", GREEN },
    { "blue", BLUE },
    { "r", RED },
    { "g", GREEN },
    { "b", BLUE },
    { "diffuse_red", RED },
    { "diffuse_green", GREEN },
    { "diffuse_blue", BLUE },
    { "s", U },
    { "t", V },
    { "u", U },
    { "v", V },
    { "texture_u", U },
    { "texture_v", V },
    { "level_red", LEVELS },
    { "level_green", LEVELS + 1 },
    { "level_blue", LEVELS + 2 },
    { "irradiance_red", IRRADIANCE },
    { "irradiance_green", IRRADIANCE + 1 },
    { "irradiance_blue", IRRADIANCE + 2 },
    { "vertex_indices", INDICES },
    { "vertex_index", INDICES },
    { "normals", CORNER_NORMALS },
    { "texcoord", CORNER_UVS },
    { "texcoord1", CORNER_UVS + 1 },
    { "texcoord2", CORNER_UVS + 2 },
    { "texcoord3", CORNER_UVS + 3 },
};

static const struct number_type {
    const char *name, *alias;
    char number_class;
    size_t size;
} types[] = {
    { "char", "int8", 'i', 1 },      { "uchar", "uint8", 'u', 1 },  { "short", "int16", 'i', 2 },
    { "ushort", "uint16", 'u', 2 },  { "int", "int32", 'i', 4 },    { "uint", "uint32", 'u', 4 },
    { "long", "int64", 'i', 8 },     { "ulong", "uint64", 'u', 8 }, { "float", "float32", 'f', 4 },
    { "double", "float64", 'f', 8 },
};

struct property {
    const struct number_type *type, *length_type; /* the latter only for a list */
    enum role role;
};

struct element {
    enum { VERTICES, FACES, OTHER } kind;
    int64_t count;
    size_t first_property, end_property;
    unsigned roles; /* a bit for each that is present */
    double color_scale;
};

struct parser {
    const struct document *file;
    struct mesh_builder *builder;
    const char *at;
    bool is_text, big_endian;
    LIST(struct element) elements;
    bool has_edges;
    LIST(struct property) properties;
    int64_t vertex_count;
    LIST(struct corner) face;
    uint32_t *last_uv, *last_normal; /* by vertex: the value that its last corner had, plus 1 */
    const char *released;            /* a binary body's pages up to here have been given back */
};

static bool has_roles(const struct element *element, enum role first, int count)
{
    unsigned wanted = ((1U << count) - 1) << first;
    return (element->roles & wanted) == wanted;
}

static const struct number_type *take_type(struct parser *parser)
{
    for (int i = 0; i < COUNT(types); i++)
        if (take_keyword(&parser->at, types[i].name) || take_keyword(&parser->at, types[i].alias))
            return &types[i];
    document_fail(parser->file, parser->at, "'%.*s' is not a PLY type", quotable_length(parser->at),
                  parser->at);
}

static void read_property(struct parser *parser)
{
    if (!parser->elements.count)
        document_fail(parser->file, parser->at, "a property comes before any element");
    struct element *element = &parser->elements.items[parser->elements.count - 1];
    struct property property = { .role = UNUSED };
    property.length_type = take_keyword(&parser->at, "list") ? take_type(parser) : NULL;
    property.type = take_type(parser);
    for (int i = 0; i < COUNT(roles) && property.role == UNUSED; i++) {
        bool of_faces = roles[i].role >= INDICES;
        if (element->kind == (of_faces ? FACES : VERTICES) && of_faces == !!property.length_type &&
            !has_roles(element, roles[i].role, 1) && take_keyword(&parser->at, roles[i].name))
            property.role = roles[i].role;
    }
    if (property.role == RED && property.type->number_class != 'f')
        element->color_scale = property.type->size == 2 ? 1.0 / UINT16_MAX : 1.0 / UINT8_MAX;
    element->roles |= 1U << property.role;
    *LIST_ADD(parser->properties) = property;
    element->end_property++;
}

static void read_element(struct parser *parser)
{
    size_t next = parser->properties.count;
    struct element element = { .first_property = next, .end_property = next, .color_scale = 1 };
    if (take_keyword(&parser->at, "tristrips"))
        document_fail(parser->file, parser->at, "triangle strips are not read; export faces");
    element.kind = take_keyword(&parser->at, "vertex") ? VERTICES
                   : take_keyword(&parser->at, "face") ? FACES
                                                       : OTHER;
    bool is_edges = element.kind == OTHER && take_keyword(&parser->at, "edge");
    if (element.kind == OTHER && !is_edges)
        parser->at = skip_blanks(skip_word(parser->at));
    if (!scan_integer(parser->at, &element.count) || element.count < 0)
        document_fail(parser->file, parser->at, "the element has no count");
    if (element.kind != OTHER && element.count > MAX_MESH_ELEMENTS)
        document_fail(parser->file, parser->at, "a count of %" PRId64 " is past the limit of 2^28",
                      element.count);
    parser->has_edges |= is_edges && element.count;
    parser->vertex_count += element.kind == VERTICES ? element.count : 0;
    *LIST_ADD(parser->elements) = element;
}

/* MeshLab's convention for naming the texture. */
static void read_texture_comment(const struct parser *parser)
{
    if (parser->builder->material) {
        WARN_ONCE("%s: only the first texture is used", parser->file->name);
        return;
    }
    char *reference = rest_of_line(parser->at);
    struct material material = default_material();
    find_map(parser->file, reference, &material.maps[MAP_DIFFUSE]);
    for (int i = 0; i < 3 && material.maps[MAP_DIFFUSE].path; i++)
        material.diffuse[i] = 1;
    parser->builder->material = builder_add_material(parser->builder, material);
    free(reference);
}

static void read_comment(struct parser *parser)
{
    if (take_keyword(&parser->at, "TextureFile"))
        read_texture_comment(parser);
    else if (take_keyword(&parser->at, "lightpipe") && take_keyword(&parser->at, "unlit"))
        parser->builder->unlit = true;
}

static void read_header(struct parser *parser)
{
    const char **at = &parser->at;
    *at = skip_line(skip_spaces(parser->file->begin));
    bool crlf = strncmp(*at, "\r\n", 2) == 0;
    *at = skip_spaces(*at);
    while (take_keyword(at, "comment"))
        *at = skip_spaces(skip_line(*at));
    bool has_format = take_keyword(at, "format");
    parser->is_text = take_keyword(at, "ascii");
    parser->big_endian = take_keyword(at, "binary_big_endian");
    if (!has_format ||
        !(parser->is_text || parser->big_endian || take_keyword(at, "binary_little_endian")))
        document_fail(parser->file, *at, "expected 'format ascii' or a binary byte order");
    while (*at = skip_spaces(skip_line(*at)), !take_keyword(at, "end_header")) {
        if (take_keyword(at, "element"))
            read_element(parser);
        else if (take_keyword(at, "property"))
            read_property(parser);
        else if (take_keyword(at, "comment"))
            read_comment(parser);
        else if (*at >= parser->file->end || (**at < 'A' && is_line_end((*at)[-1])) || !**at)
            document_fail(parser->file, *at, "the header ends without 'end_header'");
    }
    /* Just one line end: the first byte of a binary body may look like another. */
    *at += crlf && **at == '\r';
    *at += *at < parser->file->end;
}

/* A binary body has no lines to name. */
static _Noreturn void refuse_body(const struct parser *parser, const char *cause)
{
    fail_at(parser->file->name, parser->is_text ? line_number(parser->file->begin, parser->at) : 0,
            "%s", cause);
}

ALWAYS_INLINE double take_number(struct parser *parser, const struct number_type *type,
                                 bool is_needed)
{
    if (parser->is_text) {
        parser->at = skip_spaces(parser->at);
        if (is_needed || !*parser->at)
            return take_real(parser->file, &parser->at);
        double value;
        const char *word = parser->at;
        parser->at = skip_word(word);
        return scan_real(word, &value) == parser->at ? value : NAN;
    }
    if ((size_t)(parser->file->end - parser->at) < type->size)
        refuse_body(parser, "truncated: the data ends before the counts in the header are met");
    parser->at += type->size;
    if (type->number_class == 'f' && type->size == 4 && !parser->big_endian) /* as constants */
        return load_number(parser->at - 4, 'f', 4, false);
    return load_number(parser->at - type->size, type->number_class, type->size, parser->big_endian);
}

/* How many corners of a face have each. */
struct face_counts {
    size_t uvs, normals;
};

static void read_list(struct parser *parser, const struct property *property,
                      struct face_counts *counts)
{
    double length = take_number(parser, property->length_type, true);
    if (!(length >= 0 && length <= MAX_MESH_ELEMENTS))
        refuse_body(parser, xprintf("a list cannot have %g items", length));
    for (size_t i = 0; i < (size_t)length; i++) {
        double value = take_number(parser, property->type, property->role != UNUSED);
        if (property->role == CORNER_UVS && i < (size_t)length / 2 * 2) {
            *LIST_ADD(parser->builder->uvs) = (float)value;
            counts->uvs += i % 2;
        } else if (property->role == CORNER_NORMALS && i < (size_t)length / 3 * 3) {
            *LIST_ADD(parser->builder->normals) = isfinite(value) ? (float)value : 0;
            counts->normals += i % 3 == 2;
        } else if (property->role > CORNER_UVS && property->role < UNUSED) {
            *LIST_ADD(parser->builder->further_uvs[property->role - CORNER_UVS]) = (float)value;
        } else if (property->role == INDICES) {
            if (!(value >= 0 && value < (double)parser->vertex_count) || value != (uint32_t)value)
                refuse_body(
                    parser,
                    xprintf("vertex index %.10g is out of range: indices run from 0 to %" PRId64,
                            value, parser->vertex_count - 1));
            *LIST_ADD(parser->face) = (struct corner){ (uint32_t)value, NO_INDEX, NO_INDEX };
        }
    }
}

static void add_vertex(const struct parser *parser, const struct element *element, double *values)
{
    struct mesh_builder *builder = parser->builder;
    if (!isfinite(values[X]) || !isfinite(values[Y]) || !isfinite(values[Z]))
        refuse_body(parser, xprintf("vertex %zu has a coordinate that is not a finite number",
                                    builder->positions.count));
    builder_add_vertex(builder, values);
    for (int role = NX; role < INDICES && element->roles >> role; role++)
        values[role] = isfinite(values[role]) ? values[role] : 0;
    for (int i = 0; i < 3 && has_roles(element, NX, 3); i++)
        *LIST_ADD(builder->normals) = (float)values[NX + i];
    for (int i = 0; i < 3 && has_roles(element, RED, 3); i++)
        *LIST_ADD(builder->colors) =
            (float)(has_roles(element, LEVELS, 3) ? values[LEVELS + i]
                                                  : values[RED + i] * element->color_scale);
    for (int i = 0; i < 3 && has_roles(element, IRRADIANCE, 3); i++)
        *LIST_ADD(builder->irradiance) = (float)values[IRRADIANCE + i];
    for (int i = 0; i < 2 && has_roles(element, U, 2); i++)
        *LIST_ADD(builder->uvs) = (float)values[U + i];
}

/* Corners mostly repeat their vertex's values, which are then kept once. The face's own are the
 * last in the list. Returns the list's new length. */
ALWAYS_INLINE size_t share_values(const struct parser *parser, float *values, size_t length,
                                  size_t width, uint32_t *last)
{
    const float *own = values + length - parser->face.count * width;
    length -= parser->face.count * width;
    for (struct corner *corner = parser->face.items;
         corner < parser->face.items + parser->face.count; corner++, own += width) {
        uint32_t *known = &last[corner->vertex];
        if (width == 3 && !own[0] && !own[1] && !own[2])
            continue;
        bool repeats = *known;
        for (size_t i = 0; i < width && repeats; i++)
            repeats = values[(*known - 1) * width + i] == own[i];
        if (!repeats) {
            memmove(values + length, own, width * sizeof *own);
            *known = (uint32_t)((length += width) / width);
        }
        *(width == 3 ? &corner->normal : &corner->uv) = *known - 1;
    }
    return length;
}

static void add_face(struct parser *parser, struct face_counts counts)
{
    struct mesh_builder *builder = parser->builder;
    size_t count = parser->face.count;
    if (count < 3) /* a line or a point */
        return;
    if (!parser->last_uv && (counts.uvs || counts.normals)) {
        /* No file holds more vertices than bytes, whatever its header claims. */
        if (parser->vertex_count > parser->file->end - parser->file->begin)
            refuse_body(parser, "truncated: the data ends before the counts in the header are met");
        parser->last_uv = xcalloc(2 * parser->vertex_count, sizeof *parser->last_uv);
        parser->last_normal = parser->last_uv + parser->vertex_count;
    }
    if (counts.uvs == count)
        builder->uvs.count =
            share_values(parser, builder->uvs.items, builder->uvs.count, 2, parser->last_uv);
    if (counts.normals == count)
        builder->normals.count = share_values(parser, builder->normals.items,
                                              builder->normals.count, 3, parser->last_normal);
    builder_add_face(builder, parser->face.items, count);
}

/* A binary body is never looked at again, so the file and the mesh need not both fit in memory. */
static void release_pages(struct parser *parser)
{
    enum { STEP = 1 << 22 };
    if (!parser->released)
        parser->released = parser->at + -(uintptr_t)parser->at % STEP;
    for (; parser->at - parser->released >= STEP; parser->released += STEP)
        madvise((void *)parser->released, STEP, MADV_DONTNEED);
}

static void read_items(struct parser *parser, const struct element *element)
{
    if (element->kind == VERTICES && !has_roles(element, X, 3))
        fail_at(parser->file->name, 0, "the vertices lack one of the properties x, y and z");
    if (element->kind == FACES && element->count && !has_roles(element, INDICES, 1))
        fail_at(parser->file->name, 0, "the faces lack the list vertex_indices");
    double values[UNUSED + 1] = { 0 };
    for (int64_t item = 0; item < element->count && element->roles; item++) {
        struct face_counts counts = { 0 };
        parser->face.count = 0;
        for (size_t p = element->first_property; p < element->end_property; p++) {
            const struct property *property = &parser->properties.items[p];
            if (property->length_type)
                read_list(parser, property, &counts);
            else
                values[property->role] = take_number(parser, property->type, property->role <= Z);
        }
        if (element->kind == VERTICES)
            add_vertex(parser, element, values);
        else if (element->kind == FACES)
            add_face(parser, counts);
        if (!parser->is_text)
            release_pages(parser);
    }
}

void ply_parse(const struct document *file, struct mesh_builder *builder)
{
    struct parser parser = { .file = file, .builder = builder };
    read_header(&parser);
    for (size_t i = 0; i < parser.elements.count; i++)
        read_items(&parser, &parser.elements.items[i]);
    builder_settle_colors(builder);
    if (parser.has_edges && !parser.face.capacity) /* beside faces they add no surface */
        warning("%s: its lines are left out, since PLY edges are not read", file->name);
    if (skip_spaces(parser.at) < file->end)
        warning("%s: data after the counts in the header is ignored", file->name);
    free(parser.elements.items);
    free(parser.properties.items);
    free(parser.face.items);
    free(parser.last_uv);
}
