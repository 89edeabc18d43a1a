/* Assimp's tree of nodes, flattened into one mesh in the pose that the file rests in. */
#include "base/fail.h"
#include "color/srgb.h"
#include "geometry/mesh_edit.h"
#include "io/assimp.h"
#include "math/affine.h"

struct placed_node {
    const struct aiNode *node;
    struct affine to_world;
};

struct flattening {
    struct import import;
    LIST(struct placed_node) nodes;
    struct material *materials; /* by Assimp's index; no name until one is used */
    struct material_map *embedded;
    LIST(struct mesh) parts;
    struct mesh_lines *lines;
};

static struct affine affine_from(const struct aiMatrix4x4 *m)
{
    return (struct affine){ { { m->a1, m->a2, m->a3, m->a4 },
                              { m->b1, m->b2, m->b3, m->b4 },
                              { m->c1, m->c2, m->c3, m->c4 } } };
}

/* Breadth first, so that no depth of nesting can exhaust the stack. */
static void place_nodes(struct flattening *job)
{
    const struct aiNode *root = job->import.scene->mRootNode;
    if (root)
        *LIST_ADD(job->nodes) = (struct placed_node){ root, affine_from(&root->mTransformation) };
    for (size_t n = 0; n < job->nodes.count; n++) {
        struct placed_node parent = job->nodes.items[n];
        for (unsigned c = 0; c < parent.node->mNumChildren; c++) {
            const struct aiNode *child = parent.node->mChildren[c];
            struct affine local = affine_from(&child->mTransformation);
            *LIST_ADD(job->nodes) =
                (struct placed_node){ child, affine_compose(&parent.to_world, &local) };
        }
    }
}

static size_t count_triangles(const struct aiMesh *from)
{
    size_t count = 0;
    for (unsigned f = 0; f < from->mNumFaces; f++)
        count += from->mFaces[f].mNumIndices == 3;
    return count;
}

static void copy_vectors(float *to, const struct aiVector3D *from, size_t count, int width)
{
    for (size_t v = 0; v < count; v++) {
        const float parts[3] = { from[v].x, from[v].y, from[v].z };
        for (int i = 0; i < width; i++)
            *to++ = isfinite(parts[i]) ? parts[i] : 0;
    }
}

static bool has_usable_normals(const struct mesh *part)
{
    size_t usable = 0;
    for (const float *n = part->normals.values; n < part->normals.values + 3 * part->normals.count;
         n += 3)
        usable += n[0] || n[1] || n[2];
    return 2 * usable > part->normals.count;
}

/* Assimp fills in black for colours that a Blender or AMF file leaves out. */
static bool has_usable_colors(const struct import *import, const struct aiMesh *from)
{
    const struct aiColor4D *colors = from->mColors[0];
    for (size_t v = 0; colors && v < from->mNumVertices; v++)
        if (import->is_gltf || colors[v].r > 0 || colors[v].g > 0 || colors[v].b > 0 ||
            colors[v].a > 0)
            return true;
    return false;
}

static struct mesh copy_part(const struct import *import, const struct aiMesh *from)
{
    struct mesh part = mesh_alloc(from->mNumVertices, count_triangles(from));
    for (size_t v = 0; v < part.vertex_count; v++)
        if (!isfinite(from->mVertices[v].x + from->mVertices[v].y + from->mVertices[v].z))
            fail_at(import->file->name, 0, "a vertex has a coordinate that is not a finite number");
    copy_vectors(part.positions[0], from->mVertices, part.vertex_count, 3);
    for (size_t f = 0, t = 0; f < from->mNumFaces; f++)
        if (from->mFaces[f].mNumIndices == 3)
            memcpy(part.triangles[t++], from->mFaces[f].mIndices, sizeof *part.triangles);
    for (int a = 0; a < MESH_ATTRIBUTES; a++) {
        const struct aiVector3D *values = a ? from->mTextureCoords[a - 1] : from->mNormals;
        if (!values)
            continue;
        *mesh_attribute(&part, a) = attribute_alloc(part.vertex_count, attribute_width(a), 0);
        copy_vectors(mesh_attribute(&part, a)->values, values, part.vertex_count,
                     attribute_width(a));
    }
    /* Assimp takes Blender's normals by vertex, even for flat faces. */
    if (part.normals.count && (!has_usable_normals(&part) || strcmp(import->format, "blend") == 0))
        attribute_free(&part.normals);
    if (has_usable_colors(import, from))
        mesh_alloc_colors(&part);
    for (size_t v = 0; part.colors && v < part.vertex_count; v++) {
        const struct aiColor4D *color = &from->mColors[0][v];
        const float levels[3] = { color->r, color->g, color->b };
        for (int i = 0; i < 3; i++) {
            float level = levels[i] > 0 ? MIN(levels[i], 1) : 0;
            part.colors[v][i] = import->is_gltf ? srgb_encode(level) : level;
        }
    }
    return part;
}

static const struct affine *find_joint(const struct flattening *job, const struct aiBone *bone)
{
    for (size_t n = 0; n < job->nodes.count; n++)
        if (strcmp(job->nodes.items[n].node->mName.data, bone->mName.data) == 0)
            return &job->nodes.items[n].to_world;
    return NULL;
}

static void move_vertex(struct mesh *part, size_t v, const struct affine *map)
{
    float *p = part->positions[v], *n = part->normals.count ? part->normals.values + 3 * v : NULL;
    double moved[3], turned[3] = { 0 }, turn[3][3];
    affine_point(moved, map, (double[]){ p[0], p[1], p[2] });
    affine_normal_matrix(turn, map);
    if (n)
        apply3x3(turned, turn, (double[]){ n[0], n[1], n[2] });
    for (int i = 0; i < 3; i++) {
        p[i] = (float)moved[i];
        if (n)
            n[i] = (float)turned[i];
    }
}

/* A skin follows its joints, not its node. The result is left in the node's space. */
static void pose_skin(const struct flattening *job, const struct aiMesh *from,
                      const struct affine *to_world, struct mesh *part)
{
    struct blend {
        struct affine sum;
        double weight;
    } *blends = xcalloc(part->vertex_count, sizeof *blends);
    struct affine to_node = affine_inverse(to_world);
    for (unsigned b = 0; b < from->mNumBones; b++) {
        const struct aiBone *bone = from->mBones[b];
        const struct affine *joint = find_joint(job, bone);
        struct affine offset = affine_from(&bone->mOffsetMatrix);
        struct affine posed = affine_compose(joint ? joint : to_world, &offset);
        posed = affine_compose(&to_node, &posed);
        for (unsigned w = 0; joint && w < bone->mNumWeights; w++) {
            struct blend *blend = &blends[bone->mWeights[w].mVertexId];
            blend->weight += bone->mWeights[w].mWeight;
            for (int i = 0; i < 12; i++)
                blend->sum.m[i / 4][i % 4] += bone->mWeights[w].mWeight * posed.m[i / 4][i % 4];
        }
    }
    for (size_t v = 0; v < part->vertex_count; v++) {
        double total = 0;
        for (int i = 0; i < 12; i++)
            total += blends[v].sum.m[i / 4][i % 4] /= blends[v].weight;
        if (isfinite(total))
            move_vertex(part, v, &blends[v].sum);
    }
    free(blends);
}

/* Assimp makes up a material for faces that have none, and ours suits them better. */
static bool is_made_up(const struct import *import, unsigned index, const struct material *material)
{
    if (material->maps[MAP_DIFFUSE].path)
        return false;
    bool is_black = !material->diffuse[0] && !material->diffuse[1] && !material->diffuse[2];
    bool is_filler = material->physical || (is_black && strcmp(import->format, "mdl") == 0);
    return strcmp(material->name, AI_DEFAULT_MATERIAL_NAME) == 0 ||
           (!*material->name && is_filler && index + 1 == import->scene->mNumMaterials);
}

static void give_material(struct flattening *job, unsigned index, struct mesh *part)
{
    struct material *material = &job->materials[index];
    if (!material->name)
        *material = import_material(&job->import, index, job->embedded);
    if (is_made_up(&job->import, index, material))
        return;
    mesh_set_material(part, material_copy(material));
}

static void add_lines(struct mesh_lines *lines, const struct aiMesh *from, size_t first_vertex)
{
    for (unsigned f = 0; f < from->mNumFaces; f++)
        for (int end = 0; end < 2 && from->mFaces[f].mNumIndices == 2; end++)
            *LIST_ADD(lines->ends) = (uint32_t)first_vertex + from->mFaces[f].mIndices[end];
}

static void add_parts(struct flattening *job, bool has_faces)
{
    size_t vertices = 0;
    for (const struct placed_node *at = job->nodes.items; at < job->nodes.items + job->nodes.count;
         at++) {
        for (unsigned m = 0; m < at->node->mNumMeshes; m++) {
            const struct aiMesh *from = job->import.scene->mMeshes[at->node->mMeshes[m]];
            add_lines(job->lines, from, vertices);
            if (has_faces && !count_triangles(from))
                continue;
            struct mesh part = copy_part(&job->import, from);
            if (from->mNumBones)
                pose_skin(job, from, &at->to_world, &part);
            mesh_find_bounds(&part);
            if (!job->import.is_gltf && has_faces) /* Assimp gives each corner a vertex */
                mesh_weld(&part, 0, NULL);
            if (!part.vertex_count) {
                mesh_free(&part);
                continue;
            }
            mesh_transform(&part, at->to_world.m);
            if (has_faces)
                give_material(job, from->mMaterialIndex, &part);
            vertices += part.vertex_count;
            *LIST_ADD(job->parts) = part;
        }
    }
}

/* Returns how many triangles there are, with instances counted before any is copied. */
static size_t check_size(const struct flattening *job)
{
    const struct aiScene *scene = job->import.scene;
    size_t *counts = xcalloc(scene->mNumMeshes, sizeof *counts), triangles = 0, vertices = 0;
    for (unsigned m = 0; m < scene->mNumMeshes; m++)
        counts[m] = count_triangles(scene->mMeshes[m]);
    for (size_t n = 0; n < job->nodes.count; n++) {
        const struct aiNode *node = job->nodes.items[n].node;
        for (unsigned m = 0; m < node->mNumMeshes; m++) {
            triangles += counts[node->mMeshes[m]];
            vertices += scene->mMeshes[node->mMeshes[m]]->mNumVertices;
        }
    }
    free(counts);
    if (MAX(triangles, vertices) > MAX_MESH_ELEMENTS)
        fail_at(job->import.file->name, 0,
                "the mesh is past the limit of 2^28 triangles or points");
    return triangles;
}

/* Assimp stands COLLADA, 3DS and DXF upright with its root node, but not these. */
static bool has_z_up(const struct import *import)
{
    const struct aiMetadata *data = import->scene->mMetaData;
    const struct aiNode *root = import->scene->mRootNode;
    for (unsigned i = 0; data && i < data->mNumProperties; i++)
        if (strcmp(data->mKeys[i].data, "UpAxis") == 0 && data->mValues[i].mType == AI_INT32)
            return *(const int32_t *)data->mValues[i].mData == 2 && root->mTransformation.b3 == 0;
    static const char *const formats[] = { "3mf", "amf", "blend", "hmp", "smd", "ter", NULL };
    return name_index(formats, import->format) >= 0;
}

struct mesh assimp_read(const struct document *file, const char *format, struct mesh_lines *lines)
{
    const struct aiScene *scene = assimp_load(file, format);
    struct flattening job = { .import = { file, format, strncmp(format, "gl", 2) == 0, scene },
                              .lines = lines,
                              .materials = xcalloc(scene->mNumMaterials, sizeof *job.materials),
                              .embedded = xcalloc(scene->mNumTextures, sizeof *job.embedded) };
    for (unsigned i = 0; i < scene->mNumTextures; i++)
        job.embedded[i] = default_material().maps[0];
    place_nodes(&job);
    add_parts(&job, check_size(&job) > 0);
    if (!job.parts.count)
        fail_at(file->name, 0, "the file holds no mesh: it has no vertices and no triangles");
    bool z_up = has_z_up(&job.import);
    for (unsigned i = 0; i < scene->mNumMaterials; i++)
        material_free(&job.materials[i]);
    for (unsigned i = 0; i < scene->mNumTextures; i++)
        map_clear(&job.embedded[i]);
    assimp_release(scene);
    struct mesh mesh = mesh_merge(job.parts.items, job.parts.count);
    mesh.z_up = z_up;
    free(job.materials);
    free(job.embedded);
    free(job.nodes.items);
    free(job.parts.items);
    return mesh;
}
