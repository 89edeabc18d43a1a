/* The materials of mesh files as the renderers' own. */
#include "scene/loader.h"

static bool is_black(const float color[3])
{
    return color[0] + color[1] + color[2] <= 0;
}

void imitate_physical_model(struct scene_material *material)
{
    if (material->model < MODEL_GLASS)
        return;
    struct material like = { .metallic = material->model == MODEL_METAL ? 1 : material->metallic,
                             .roughness =
                                 material->model == MODEL_GLASS ? 0.2F : material->roughness,
                             .ior = material->ior };
    memcpy(like.diffuse, material->diffuse, sizeof like.diffuse);
    material_make_physical(&like);
    memcpy(material->specular, like.specular, sizeof like.specular);
    material->shininess = like.shininess;
}

struct scene_material plain_material(const struct material *from)
{
    struct scene_material material = {
        .name = from->name,
        .model = from->unlit                 ? MODEL_UNLIT
                 : !is_black(from->transmit) ? MODEL_GLASS
                 : from->physical            ? MODEL_PLASTIC
                                             : MODEL_BLINN_PHONG,
        .shininess = from->shininess,
        .ior = from->ior,
        .roughness = from->roughness,
        .metallic = from->metallic,
        .opacity = from->opacity,
        .alpha_cutoff = from->alpha_cutoff,
        .normal_strength = 1,
    };
    for (int c = 0; c < 3; c++) {
        material.diffuse[c] = from->diffuse[c];
        material.specular[c] = from->specular[c];
        material.emission[c] = from->emission[c];
        material.reflect[c] = from->reflect[c];
        material.transmit[c] = from->transmit[c];
    }
    return material;
}

static struct layer *layer_of(struct loader *loader, const struct mesh *mesh,
                              const struct material_map *map, enum texture_use use)
{
    const struct texture *image =
        map->path && mesh->uvs.count ? request_texture(loader, map->path, use) : NULL;
    if (!image)
        return NULL;
    struct layer *layer = scene_alloc(loader->scene, sizeof *layer);
    *layer = default_layer();
    layer->image = image;
    layer->uv_set = mesh->uv_sets[map->uv_set].count ? map->uv_set : 0;
    layer_set_matrix(layer, map->scale, map->rotation, map->offset);
    for (int i = 0; i < 2; i++)
        layer->wrap[i] = map->wrap[i];
    if (use == TEXTURE_DATA)
        layer_pick_channel(layer, map->channel);
    return layer;
}

static bool is_alpha_of_diffuse(const struct material *material)
{
    const struct material_map *alpha = &material->maps[MAP_ALPHA];
    const char *diffuse = material->maps[MAP_DIFFUSE].path;
    return diffuse && alpha->path && strcmp(diffuse, alpha->path) == 0 &&
           (alpha->channel == MAP_NATURAL || alpha->channel == MAP_ONLY_ALPHA);
}

static void add_maps(struct loader *loader, const struct mesh *mesh, const struct material *from,
                     struct scene_material *material)
{
    bool cuts_out = is_alpha_of_diffuse(from);
    material->layers =
        layer_of(loader, mesh, &from->maps[MAP_DIFFUSE], cuts_out ? TEXTURE_CUTOUT : TEXTURE_COLOR);
    material->layer_count = material->layers != NULL;
    for (int slot = MAP_DIFFUSE + 1; slot < MAP_SLOTS; slot++) {
        const struct material_map *map = &from->maps[slot];
        enum texture_use use = texture_use_of(slot);
        if (slot == MAP_ALPHA && map->channel != MAP_NATURAL)
            use = TEXTURE_DATA;
        if ((slot == MAP_ALPHA && cuts_out) || (slot == MAP_BUMP && material->maps[MAP_NORMAL]))
            continue;
        struct layer *layer = layer_of(loader, mesh, map, use);
        material->maps[slot == MAP_BUMP ? MAP_NORMAL : slot] = layer;
        if (layer && slot == MAP_LIGHT)
            layer->filter = LIGHT_MAP_FILTER;
        if (layer && (slot == MAP_NORMAL || slot == MAP_BUMP))
            material->normal_strength = map->strength;
        for (int c = 0; layer && slot == MAP_LIGHT && map->strength != 1 && c < 3; c++) {
            layer->has_color_matrix = true;
            layer->color_matrix[c][c] = map->strength;
        }
    }
}

void add_mesh_materials(struct loader *loader, struct geometry *geometry)
{
    const struct mesh *mesh = &geometry->mesh;
    bool *used = xcalloc(mesh->material_count, sizeof *used);
    used[0] = !mesh->material_of;
    for (size_t t = 0; mesh->material_of && t < mesh->triangle_count; t++)
        used[mesh->material_of[t]] = true;
    geometry->first_material = (int)loader->scene->materials.count;
    for (int i = 0; i < mesh->material_count; i++) {
        struct material grey = default_material();
        struct scene_material material = plain_material(used[i] ? &mesh->materials[i] : &grey);
        if (used[i])
            add_maps(loader, mesh, &mesh->materials[i], &material);
        *LIST_ADD(loader->scene->materials) = material;
    }
    free(used);
}
