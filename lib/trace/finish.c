#include "trace/finish.h"

static void set_color(float to[3], const float from[3], float gain, float most)
{
    for (int c = 0; c < 3; c++)
        to[c] = CLAMP(from[c] * gain, 0, most);
}

static void add_highlight(struct finish *finish, const struct scene_material *material,
                          enum reflectance model)
{
    finish->spread = CLAMP(material->shininess, 0, 1e5F);
    set_color(finish->gloss, material->specular,
              model == MODEL_NORMALIZED ? (finish->spread + 8) / 8 : 1, INFINITY);
    if (mean_of(finish->gloss) > 0)
        finish->features |= model == MODEL_PHONG ? HAS_PHONG : HAS_BLINN;
}

static void add_table(struct finish *finish, const struct scene_material *material)
{
    finish->table = measured_brdf_load(material->brdf_path);
    finish->features |= HAS_TABLE;
    finish->spread = sqrtf(finish->table->alpha);
    set_color(finish->diffuse, finish->table->diffuse, 1, INFINITY);
    set_color(finish->gloss, finish->table->gloss, 1, INFINITY);
}

static void add_lobes(struct finish *finish, const struct scene_material *material,
                      enum reflectance model)
{
    if (model == MODEL_BLINN_PHONG || model == MODEL_PHONG || model == MODEL_NORMALIZED) {
        add_highlight(finish, material, model);
    } else if (model == MODEL_UNLIT) {
        finish->features |= HAS_NO_LIGHTING;
    } else if (model == MODEL_MIRROR) {
        memset(finish->diffuse, 0, sizeof finish->diffuse);
    } else if (model == MODEL_GLASS) {
        memset(finish->diffuse, 0, sizeof finish->diffuse);
        set_color(finish->transmit, material->transmit, 1, 1);
        finish->features |= HAS_GLASS;
    } else if (model == MODEL_METAL || model == MODEL_PLASTIC) {
        finish->features |= HAS_GGX;
        finish->spread = material->roughness;
        finish->metallic = model == MODEL_METAL ? 1 : material->metallic;
    } else if (model == MODEL_MEASURED) {
        add_table(finish, material);
    }
}

static struct finish finish_of(const struct scene_material *material, bool local)
{
    struct finish finish = { .ior = material->ior > 0 ? material->ior : 1,
                             .uses = material_uses(material),
                             .material = material };
    set_color(finish.diffuse, material->diffuse, 1, INFINITY);
    set_color(finish.emission, material->emission, 1, INFINITY);
    set_color(finish.mirror, material->reflect, !local, 1);
    bool stands_in = local && (material->model == MODEL_GLASS || material->model == MODEL_MIRROR);
    add_lobes(&finish, material, stands_in ? MODEL_NORMALIZED : material->model);
    finish.has_base = local || (material->model != MODEL_GLASS && material->model != MODEL_MIRROR);
    finish.has_base &= !finish.table;
    finish.brightness = mean_of(finish.emission);
    bool textured = material->layer_count > 0;
    for (int slot = 0; slot < MAP_SLOTS; slot++)
        textured |= material->maps[slot] != NULL;
    bool has_alpha = material_has_alpha(material) && !(finish.features & HAS_GLASS);
    finish.features |= (mean_of(finish.mirror) > 0 ? HAS_MIRROR : 0) |
                       (finish.brightness > 0 ? HAS_EMISSION : 0) | (textured ? HAS_TEXTURE : 0) |
                       (has_alpha ? HAS_ALPHA : 0) |
                       (material->shading == SHADING_FLAT ? HAS_FACETS : 0);
    finish.opacity = has_alpha ? material->opacity : 1;
    return finish;
}

struct finishes *finishes_new(const struct scene *scene, bool local)
{
    struct finishes *finishes = xcalloc(1, sizeof *finishes);
    finishes->count = scene->materials.count;
    finishes->items = xcalloc(finishes->count + 1, sizeof *finishes->items);
    for (size_t i = 0; i < finishes->count; i++) {
        finishes->items[i] = finish_of(&scene->materials.items[i], local);
        finishes->features |= finishes->items[i].features;
    }
    if (finishes->features & HAS_GGX)
        ISA_PICK(ggx_tabulate)(finishes->ggx_albedo);
    return finishes;
}

void finishes_free(struct finishes *finishes)
{
    for (size_t i = 0; i < finishes->count; i++)
        measured_brdf_free(finishes->items[i].table);
    free(finishes->items);
    free(finishes);
}
