#include "scene/model.h"

#include "base/fail.h"
#include "base/memory.h"
#include "color/srgb.h"
#include "io/mesh_file.h"
#include "stream/image_stream.h"

static bool *find_used_materials(const struct mesh *mesh)
{
    bool *used = xcalloc(mesh->material_count, sizeof *used);
    for (size_t t = 0; mesh->material_of && t < mesh->triangle_count; t++)
        used[mesh->material_of[t]] = true;
    return used;
}

/* The first material with a loaded texture of the same path as this one's, perhaps itself. */
static int texture_owner(const struct model *model, int index)
{
    const struct material *materials = model->mesh.materials;
    for (int i = 0; i < index; i++)
        if (model->textures[i] && strcmp(materials[i].texture, materials[index].texture) == 0)
            return i;
    return index;
}

static void load_textures(struct model *model)
{
    const struct mesh *mesh = &model->mesh;
    bool *used = find_used_materials(mesh);
    model->textures = xcalloc(mesh->material_count, sizeof(struct texture *));
    for (int i = 0; i < mesh->material_count && mesh->uvs.count; i++) {
        if (!used[i] || !mesh->materials[i].texture)
            continue;
        int owner = texture_owner(model, i);
        if (owner == i && !is_readable_image(mesh->materials[i].texture)) {
            warning("the texture %s is in a format that is not read; using the plain colour until "
                    "it is converted to PNG or JPEG",
                    mesh->materials[i].texture);
            continue;
        }
        model->textures[i] =
            owner < i ? model->textures[owner] : texture_load(mesh->materials[i].texture);
        model->has_textures = true;
    }
    free(used);
}

struct model model_load(const char *path, double crease_angle)
{
    struct model model = { .mesh = mesh_read(path) };
    struct mesh *mesh = &model.mesh;
    mesh_complete_normals(mesh, crease_angle);
    if (mesh->colors) {
        ISA_PICK(srgb_decode_run)(mesh->colors[0], 3 * mesh->vertex_count);
        for (int i = 0; i < 3; i++) /* the colours are the albedo, not a tint of the default grey */
            mesh->materials[0].diffuse[i] = 1;
    }
    load_textures(&model);
    return model;
}

void model_free(struct model *model)
{
    for (int i = model->mesh.material_count; i-- > 0;)
        if (model->textures[i] && texture_owner(model, i) == i)
            texture_free(model->textures[i]);
    free(model->textures);
    mesh_free(&model->mesh);
}
