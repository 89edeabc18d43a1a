/* Lights and fog as a scene file writes them. */
#include "scene/loader.h"

#define MOVING_KEYS "intensity", "position", "direction", "target"
static const char *const keyframe_keys[] = { "frame", MOVING_KEYS, NULL };
static const char *const light_keys[] = { "type",        MOVING_KEYS, "color",         "name",
                                          "attenuation", "angle",     "inner_angle",   "exponent",
                                          "size",        "edges",     "points",        "ground",
                                          "shadow",      "keyframes", "interpolation", NULL };
static const char *const type_names[] = { "point", "directional", "spot", "area", "ambient", NULL };

static void check_type_keys(const struct field *field, enum light_type type)
{
    bool is_ambient = type == LIGHT_AMBIENT, is_distant = type == LIGHT_DIRECTIONAL;
    bool has_target = has_anywhere(field, "target"),
         has_direction = has_anywhere(field, "direction");
    bool has_position = has_anywhere(field, "position"), has_edges = field_has(field, "edges");
    if (has_target + has_direction + has_edges > (type != LIGHT_POINT && !is_ambient))
        field_fail(field, type == LIGHT_POINT || is_ambient
                              ? "this type of light has no direction"
                              : "takes only one of \"direction\", \"target\" and \"edges\"");
    if (has_position && (is_ambient || (is_distant && has_direction)))
        field_fail(field, "this light has no use for a \"position\"");
    if (!has_position && !is_ambient && !(is_distant && has_direction))
        field_fail(field, "needs a \"%s\"", is_distant ? "direction" : "position");
    field_only_with(field, "attenuation", !is_ambient && !is_distant, "to lights with a position");
    field_only_with(field, "angle", type == LIGHT_SPOT, "to a spot");
    field_only_with(field, "inner_angle", type == LIGHT_SPOT, "to a spot");
    field_only_with(field, "exponent", type == LIGHT_SPOT, "to a spot");
    field_only_with(field, "size", type == LIGHT_AREA && !has_edges,
                    "to an area without \"edges\"");
    field_only_with(field, "edges", type == LIGHT_AREA, "to an area");
    field_only_with(field, "points", type == LIGHT_AREA, "to an area");
    field_only_with(field, "ground", is_ambient, "to ambient light");
    field_only_with(field, "shadow", !is_ambient, "to other lights than ambient");
}

static struct shadow_settings read_shadow(const struct field *light)
{
    static const char *const keys[] = { "map_size", "bias", "softness", NULL };
    struct field field = field_at(light, "shadow");
    if (json_is_object(field.value))
        field_check_keys(&field, keys);
    return (struct shadow_settings){
        .casts = json_is_object(field.value) || field_flag(light, "shadow", true),
        .map_size = field_integer(&field, "map_size", 1, 16384, -1),
        .bias = (float)field_number(&field, "bias", 0, 1000, -1),
        .softness = (float)field_number(&field, "softness", 0, 16, -1),
    };
}

static void read_falloff(const struct field *field, struct scene_light *light)
{
    double terms[3] = { 0, 0, 1 };
    struct field attenuation = field_at(field, "attenuation");
    field_numbers(field, "attenuation", terms, 3);
    for (int i = 0; i < 3; i++) {
        light->attenuation[i] = (float)terms[i];
        if (terms[i] < 0 || !(terms[0] + terms[1] + terms[2] > 1e-30))
            field_fail(&attenuation, "none may be below 0, and one must be above");
    }
    double outer = field_number(field, "angle", 0.01, 180, 30);
    light->cos_outer = (float)cos(outer * M_PI / 180);
    light->cos_inner =
        (float)cos(field_number(field, "inner_angle", 0, outer, 0.8 * outer) * M_PI / 180);
    light->exponent = (float)field_number(field, "exponent", 0, 1e4, 0);
}

static void read_area(const struct field *field, struct light_rig *rig)
{
    double edges[2][3], normal[3];
    struct field blame = field_at(field, field_has(field, "edges") ? "edges" : "size");
    rig->light.points = field_integer(field, "points", 1, 16, 4);
    if (field_numbers(field, "edges", (double *)edges, 6)) {
        cross3(normal, edges[0], edges[1]);
        if (!(normalize3(normal) > 0))
            field_fail(&blame, "must span an area");
        for (int i = 0; i < 6; i++)
            rig->light.edges[i / 3][i % 3] = (float)edges[i / 3][i % 3];
        return;
    }
    rig->size[0] = rig->size[1] = 1;
    field_spread(field, "size", rig->size, 2);
    if (!(rig->size[0] > 0 && rig->size[1] > 0))
        field_fail(&blame, "must be above 0");
}

static void read_light(struct loader *loader, const struct field *field, int node)
{
    field_check_keys(field, light_keys);
    field_text(field, "name");
    loader->last_keyframe = fmax(loader->last_keyframe, check_keyframes(field, keyframe_keys));
    struct light_rig rig = {
        .light = { .type = field_choice(field, "type", type_names, LIGHT_POINT),
                   .color = { 1, 1, 1 } },
        .node = node,
        .aims_at_target = !has_anywhere(field, "direction"),
    };
    check_type_keys(field, rig.light.type);
    field_color(field, "color", rig.light.color, 3);
    rig.has_ground = field_color(field, "ground", rig.ground, 3);
    rig.light.shadow = read_shadow(field);
    read_falloff(field, &rig.light);
    if (rig.light.type == LIGHT_AREA)
        read_area(field, &rig);
    rig.color = track_read(field, "intensity", read_color, (struct track_key){ 0, { 1, 1, 1 } });
    rig.position = track_read(field, "position", read_vector, (struct track_key){ 0 });
    rig.aim = track_read(field, rig.aims_at_target ? "target" : "direction", read_vector,
                         (struct track_key){ 0 });
    for (size_t i = 0; !rig.aims_at_target && i < rig.aim.count; i++)
        if (!(normalize3(rig.aim.keys[i].values) > 0))
            field_fail(field, "its \"direction\" cannot be all zeros");
    *LIST_ADD(loader->scene->graph->lights) = rig;
}

void read_lights(const struct scene_file *file, const struct field *list, int node)
{
    enum { MAX_SCENE_LIGHTS = 1 << 16 };
    struct scene_graph *graph = file->loader->scene->graph;
    graph->is_lit |= list->value != NULL;
    for (size_t i = 0; i < field_length(list); i++) {
        struct field light = field_item(list, i);
        if (graph->lights.count == MAX_SCENE_LIGHTS)
            field_fail(&light, "the scene is past the limit of %d lights", MAX_SCENE_LIGHTS);
        read_light(file->loader, &light, node);
    }
}

struct fog read_fog(const struct field *field)
{
    static const char *const keys[] = { "type", "color", "start", "end", "density", NULL };
    static const char *const names[] = { "linear", "exp", "exp2", NULL };
    field_check_keys(field, keys);
    struct fog fog = { .type = FOG_LINEAR +
                               field_choice(field, "type", names, field_has(field, "density")),
                       .color = { 0.5F, 0.5F, 0.5F } };
    bool is_linear = fog.type == FOG_LINEAR;
    field_only_with(field, "start", is_linear, "to linear fog");
    field_only_with(field, "end", is_linear, "to linear fog");
    field_only_with(field, "density", !is_linear, "to exp and exp2 fog");
    field_color(field, "color", fog.color, 3);
    fog.start = (float)field_number(field, "start", 0, INFINITY, 0);
    fog.end = (float)field_number(field, "end", 0, INFINITY, 0);
    fog.density = (float)field_number(field, "density", 0, INFINITY, -1);
    if (is_linear ? fog.end <= fog.start : fog.density < 0)
        field_fail(field, "needs %s",
                   is_linear ? "an \"end\" beyond its \"start\"" : "a \"density\"");
    return fog;
}
