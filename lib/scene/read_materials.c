/* Materials and environments as a scene file writes them. */
#include "scene/loader.h"

static const char *const model_names[] = { "blinn-phong", "lambert",  "phong", "normalized",
                                           "unlit",       "mirror",   "glass", "metal",
                                           "plastic",     "measured", NULL };

#define MAP_KEYS                                                                        \
    "texture", "specular_map", "emission_map", "opacity_map", "normal_map", "bump_map", \
        "metallic_map", "roughness_map", "occlusion_map", "light_map"
static const char *const map_keys[MAP_SLOTS] = { MAP_KEYS };

static const char *const material_keys[] = {
    MAP_KEYS,     "model",        "shading",        "diffuse",
    "specular",   "emission",     "shininess",      "reflect",
    "transmit",   "ior",          "roughness",      "metallic",
    "opacity",    "alpha_cutoff", "brdf",           "normal_strength",
    "relief_map", "relief_depth", "reflection_map", "planar_mirror",
    NULL
};

struct environment *read_environment(const struct scene_file *file, const struct field *field)
{
    static const char *const keys[] = { "image", "color", "layout", "rotate", "visible", NULL };
    bool is_object = json_is_object(field->value);
    const char *text = json_string_value(field->value);
    struct field image = field_at(field, "image");
    if (is_object)
        field_check_keys(field, keys);
    else if (text && strpbrk(text, "./") && !strchr(text, ','))
        image = *field;
    field_only_with(field, "layout", image.value != NULL, "with an \"image\"");
    field_only_with(field, "rotate", image.value != NULL, "with an \"image\"");

    struct scene *scene = file->loader->scene;
    struct environment *environment = scene_alloc(scene, sizeof *environment);
    *environment = (struct environment){ .color = { 1, 1, 1 } };
    if (image.value) {
        char *path = locate_file(file, &image, true);
        *environment = environment_load(path, field_choice(field, "layout", map_layout_names, -1));
        *LIST_ADD(scene->graph->environments) = environment;
        free(path);
    } else if (!is_object) {
        field_as_color(field, environment->color, 3);
    }
    field_color(field, "color", environment->color, 3);
    double angles[3] = { 0 }, turn[3][3];
    field_numbers(field, "rotate", angles, 3);
    rotation_by_angles(turn, angles);
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            environment->to_map[i][j] = (float)turn[j][i];
    return environment;
}

static enum reflectance implied_model(const struct field *field)
{
    if (field_has(field, "brdf"))
        return MODEL_MEASURED;
    if (field_has(field, "transmit"))
        return MODEL_GLASS;
    if (field_has(field, "roughness") || field_has(field, "metallic"))
        return MODEL_PLASTIC;
    return MODEL_BLINN_PHONG;
}

static void check_model_keys(const struct field *field, enum reflectance model)
{
    bool has_lobe = model == MODEL_BLINN_PHONG || model == MODEL_PHONG || model == MODEL_NORMALIZED;
    bool is_rough = model == MODEL_METAL || model == MODEL_PLASTIC;
    field_only_with(field, "specular", has_lobe, "to blinn-phong, phong and normalized");
    field_only_with(field, "shininess", has_lobe, "to blinn-phong, phong and normalized");
    field_only_with(field, "roughness", is_rough, "to metal and plastic");
    field_only_with(field, "metallic", model == MODEL_PLASTIC, "to plastic");
    field_only_with(field, "transmit", model == MODEL_GLASS, "to glass");
    field_only_with(field, "ior", model == MODEL_GLASS || model == MODEL_PLASTIC,
                    "to glass and plastic");
    field_only_with(field, "brdf", model == MODEL_MEASURED, "to the measured model");
    field_only_with(field, "diffuse", model != MODEL_MIRROR && model != MODEL_GLASS,
                    "to other models; a mirror has \"reflect\", and glass \"transmit\"");
    field_only_with(field, "relief_depth", field_has(field, "relief_map"), "with a \"relief_map\"");
    field_only_with(field, "bump_map", !field_has(field, "normal_map"), "without a \"normal_map\"");
    if (model == MODEL_MEASURED && !field_has(field, "brdf"))
        field_fail(field, "the measured model needs a \"brdf\" file");
}

static void set_grey(float color[3], float level)
{
    color[0] = color[1] = color[2] = level;
}

static void read_numbers(const struct field *field, struct scene_material *material)
{
    enum reflectance model = material->model;
    bool is_reflector = model == MODEL_MIRROR || field_has(field, "reflection_map") ||
                        field_flag(field, "planar_mirror", false);
    bool is_lamp = field_has(field, "emission") || field_has(field, "emission_map");
    if (model == MODEL_MIRROR || model == MODEL_GLASS || (is_lamp && model != MODEL_UNLIT))
        set_grey(material->diffuse, 0);
    if (material->layer_count && model != MODEL_MIRROR && model != MODEL_GLASS)
        set_grey(material->diffuse, 1);
    set_grey(material->specular, field_has(field, "specular_map") ? 1
                                 : field_has(field, "shininess")  ? 0.5F
                                                                  : 0);
    set_grey(material->emission, material->maps[MAP_EMISSION] != NULL);
    set_grey(material->reflect, model == MODEL_MIRROR ? 1 : is_reflector ? 0.5F : 0);
    set_grey(material->transmit, model == MODEL_GLASS);
    field_color(field, "diffuse", material->diffuse, 3);
    field_color(field, "specular", material->specular, 3);
    field_color(field, "emission", material->emission, 3);
    field_color(field, "reflect", material->reflect, 3);
    field_color(field, "transmit", material->transmit, 3);
    material->shininess = (float)field_number(field, "shininess", 0, 1e6, material->shininess);
    material->ior = (float)field_number(field, "ior", 0.1, 10, material->ior);
    material->roughness =
        (float)field_number(field, "roughness", 0, 1, material->maps[MAP_ROUGHNESS] ? 1 : 0.3);
    material->metallic = (float)field_number(field, "metallic", 0, 1,
                                             model == MODEL_METAL || material->maps[MAP_METALLIC]);
    material->opacity = (float)field_number(field, "opacity", 0, 1, 1);
    material->alpha_cutoff = (float)field_number(field, "alpha_cutoff", 0, 1, 0);
    material->normal_strength = (float)field_number(field, "normal_strength", -100, 100, 1);
    material->relief_depth = (float)field_number(field, "relief_depth", 0, 10, 0.05);
    material->planar_mirror = field_flag(field, "planar_mirror", false);
}

static struct layer *read_map(const struct scene_file *file, const struct field *material,
                              const char *key, enum texture_use use)
{
    struct field field = field_at(material, key);
    struct layer layer;
    if (!field.value || !read_layer(file, &field, use, &layer))
        return NULL;
    field_only_with(&field, "combine", false, "to the layers of \"texture\"");
    field_only_with(&field, "amount", false, "to the layers of \"texture\"");
    return memcpy(scene_alloc(file->loader->scene, sizeof layer), &layer, sizeof layer);
}

static void read_maps(const struct scene_file *file, const struct field *field,
                      struct scene_material *material)
{
    struct field list = field_at(field, "texture");
    bool is_list = json_is_array(list.value);
    size_t count = is_list ? field_length(&list) : list.value != NULL;
    if (count > MAX_LAYERS)
        field_fail(&list, "has more than %d layers", MAX_LAYERS);
    if (count)
        material->layers = scene_alloc(file->loader->scene, count * sizeof *material->layers);
    for (size_t i = 0; i < count; i++) {
        struct field item = is_list ? field_item(&list, i) : list;
        material->layer_count +=
            read_layer(file, &item, TEXTURE_CUTOUT, &material->layers[material->layer_count]);
    }
    for (int slot = MAP_DIFFUSE + 1; slot < MAP_SLOTS; slot++) {
        struct layer *map = read_map(file, field, map_keys[slot], texture_use_of(slot));
        struct field own = field_at(field, map_keys[slot]);
        if (map && slot == MAP_LIGHT && !field_has(&own, "filter"))
            map->filter = LIGHT_MAP_FILTER;
        if (map)
            material->maps[slot == MAP_BUMP ? MAP_NORMAL : slot] = map;
    }
    material->relief = read_map(file, field, "relief_map", TEXTURE_DATA);
}

int read_material(const struct scene_file *file, const struct field *field)
{
    struct scene *scene = file->loader->scene;
    long index = recall(file->loader, 'm', NULL, field->value);
    if (index >= 0)
        return (int)index;
    field_check_keys(field, material_keys);
    struct material grey = default_material();
    struct scene_material material = plain_material(&grey);
    material.name = scene_text(scene, field->key);
    material.model = field_choice(field, "model", model_names, implied_model(field));
    material.shading = field_choice(field, "shading", shading_names, SHADING_PHONG);
    check_model_keys(field, material.model);
    read_maps(file, field, &material);
    read_numbers(field, &material);
    imitate_physical_model(&material);
    struct field table = field_at(field, "brdf"), surroundings = field_at(field, "reflection_map");
    if (table.value) {
        char *path = locate_file(file, &table, true);
        material.brdf_path = scene_text(scene, path);
        free(path);
    }
    if (surroundings.value)
        material.reflection_map = read_environment(file, &surroundings);
    remember(file->loader, 'm', NULL, field->value, (long)scene->materials.count);
    *LIST_ADD(scene->materials) = material;
    return (int)scene->materials.count - 1;
}
