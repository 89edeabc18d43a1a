#include "gl/scene_buffers.h"

/* OpenGL indexes all attributes alike, so each different triple of indices becomes a vertex. */
struct unified {
    LIST(struct variant {
        uint32_t index[3]; /* of position, normal and uv */
        uint32_t next;     /* with the same position */
    }) variants;
    uint32_t *latest; /* by position */
};

/* A search is cut short where a great many faces meet; a vertex is then only repeated. */
static uint32_t vertex_for(struct unified *all, const uint32_t index[3])
{
    enum { LONGEST_SEARCH = 16 };
    uint32_t at = all->latest[index[0]];
    for (int tries = 0; at != NO_INDEX && tries < LONGEST_SEARCH;
         at = all->variants.items[at].next, tries++)
        if (memcmp(all->variants.items[at].index, index, sizeof(uint32_t[3])) == 0)
            return at;
    *LIST_ADD(all->variants) =
        (struct variant){ { index[0], index[1], index[2] }, all->latest[index[0]] };
    return all->latest[index[0]] = (uint32_t)all->variants.count - 1;
}

static bool has_uvs(const struct mesh *mesh, size_t triangle)
{
    return mesh->uvs.count && attribute_corners(mesh, &mesh->uvs, triangle)[0] != NO_INDEX;
}

static size_t part_of(const struct mesh *mesh, size_t triangle)
{
    return (size_t)2 * (mesh->material_of ? mesh->material_of[triangle] : 0) +
           has_uvs(mesh, triangle);
}

/* The indices, sorted into parts. */
static uint32_t *index_triangles(struct gl_mesh *out, const struct mesh *mesh, struct unified *all)
{
    size_t part_count = (size_t)2 * mesh->material_count, first = 0;
    struct gl_part *parts = xcalloc(part_count, sizeof *parts);
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        struct gl_part *part = &parts[part_of(mesh, t)];
        *part = (struct gl_part){ 0, part->count + 3, (uint32_t)t, has_uvs(mesh, t) };
    }
    for (size_t p = 0; p < part_count; first += parts[p++].count) {
        parts[p].first = first;
        if (parts[p].count)
            *LIST_ADD(out->parts) = parts[p];
    }
    uint32_t *indices = xcalloc(first, sizeof *indices);
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        const uint32_t *normals = attribute_corners(mesh, &mesh->normals, t),
                       *uvs = attribute_corners(mesh, &mesh->uvs, t);
        for (int k = 0; k < 3; k++)
            indices[parts[part_of(mesh, t)].first++] =
                vertex_for(all, (uint32_t[]){ mesh->triangles[t][k], normals[k], uvs[k] });
    }
    free(parts);
    return indices;
}

static uint32_t *index_marks(struct gl_mesh *out, const struct geometry *geometry,
                             struct unified *all)
{
    bool is_lines = geometry->kind == GEOMETRY_LINES;
    size_t count = is_lines ? 2 * geometry->segment_count : geometry->mesh.vertex_count;
    uint32_t *indices = xcalloc(count, sizeof *indices);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t v = is_lines ? geometry->segments[i / 2][i % 2] : i;
        indices[i] = vertex_for(all, (uint32_t[]){ v, v, v });
    }
    out->mode = is_lines ? GL_LINES : GL_POINTS;
    *LIST_ADD(out->parts) = (struct gl_part){ .count = count };
    return indices;
}

static void add_attribute(struct gl_mesh *out, const struct unified *all, GLuint slot,
                          const float *values, size_t count)
{
    size_t width = slot == 2 ? 2 : 3, bytes = width * sizeof(float);
    if (!values || !count)
        return;
    float *gathered = xcalloc(all->variants.count, bytes);
    for (size_t v = 0; v < all->variants.count; v++) {
        size_t index = all->variants.items[v].index[slot % 3];
        if (index < count)
            memcpy(gathered + v * width, values + index * width, bytes);
    }
    glNamedBufferStorage(out->buffers[slot], (GLsizeiptr)(all->variants.count * bytes), gathered,
                         0);
    glVertexArrayVertexBuffer(out->array, slot, out->buffers[slot], 0, (GLsizei)bytes);
    glVertexArrayAttribFormat(out->array, slot, (GLint)width, GL_FLOAT, false, 0);
    glEnableVertexArrayAttrib(out->array, slot);
    free(gathered);
}

struct gl_mesh gl_mesh_new(struct geometry *geometry)
{
    const struct mesh *mesh = geometry_mesh(geometry);
    struct gl_mesh out = { .mode = GL_TRIANGLES };
    struct unified all = { .latest = xcalloc(mesh->vertex_count, sizeof(uint32_t)) };
    memset(all.latest, 0xff, mesh->vertex_count * sizeof(uint32_t));
    LIST_RESERVE(all.variants, mesh->vertex_count);
    uint32_t *indices = mesh->triangle_count ? index_triangles(&out, mesh, &all)
                                             : index_marks(&out, geometry, &all);
    const struct gl_part *last = &out.parts.items[out.parts.count - 1];
    glCreateVertexArrays(1, &out.array);
    glCreateBuffers(COUNT(out.buffers), out.buffers);
    add_attribute(&out, &all, 0, (const float *)mesh->positions, mesh->vertex_count);
    add_attribute(&out, &all, 1, mesh->normals.values, mesh->normals.count);
    add_attribute(&out, &all, 2, mesh->uvs.values, mesh->uvs.count);
    add_attribute(&out, &all, 3, (const float *)mesh->colors, mesh->vertex_count);
    glNamedBufferStorage(out.buffers[4],
                         (GLsizeiptr)((last->first + last->count) * sizeof *indices), indices, 0);
    glVertexArrayElementBuffer(out.array, out.buffers[4]);
    free(indices);
    free(all.latest);
    free(all.variants.items);
    gl_check("loading a mesh");
    return out;
}

void gl_mesh_free(struct gl_mesh *mesh)
{
    glDeleteVertexArrays(1, &mesh->array);
    glDeleteBuffers(COUNT(mesh->buffers), mesh->buffers);
    free(mesh->parts.items);
}

GLuint gl_texture_new(const struct texture *texture)
{
    const struct texture_level *levels = texture->levels;
    while (MAX(levels->width, levels->height) > gl_largest_side())
        levels++;
    int count = (int)(texture->levels + texture->level_count - levels);
    GLuint name;
    glCreateTextures(GL_TEXTURE_2D, 1, &name);
    glTextureStorage2D(name, count, GL_RGBA16, levels->width, levels->height);
    for (int i = 0; i < count; i++)
        glTextureSubImage2D(name, i, 0, 0, levels[i].width, levels[i].height, GL_RGBA,
                            GL_UNSIGNED_SHORT, levels[i].texels);
    gl_check("loading a texture");
    return name;
}

GLuint gl_sampler_new(const struct layer *layer)
{
    static const GLint wraps[] = { GL_REPEAT, GL_CLAMP_TO_EDGE, GL_MIRRORED_REPEAT,
                                   GL_CLAMP_TO_BORDER };
    static const GLint filters[] = { GL_LINEAR_MIPMAP_LINEAR, GL_NEAREST, GL_LINEAR,
                                     GL_LINEAR_MIPMAP_LINEAR };
    GLuint sampler;
    glCreateSamplers(1, &sampler);
    glSamplerParameteri(sampler, GL_TEXTURE_WRAP_S, wraps[layer->wrap[0]]);
    glSamplerParameteri(sampler, GL_TEXTURE_WRAP_T, wraps[layer->wrap[1]]);
    glSamplerParameterfv(sampler, GL_TEXTURE_BORDER_COLOR, layer->border);
    glSamplerParameteri(sampler, GL_TEXTURE_MIN_FILTER, filters[layer->filter]);
    glSamplerParameteri(sampler, GL_TEXTURE_MAG_FILTER,
                        layer->filter == TEXTURE_NEAREST ? GL_NEAREST : GL_LINEAR);
    if (layer->filter == TEXTURE_ANISOTROPIC &&
        epoxy_has_gl_extension("GL_EXT_texture_filter_anisotropic"))
        glSamplerParameterf(sampler, GL_TEXTURE_MAX_ANISOTROPY_EXT, MAX_ANISOTROPY);
    return sampler;
}
