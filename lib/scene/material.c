#include "scene/material.h"

const char *const shading_names[] = { "phong", "gouraud", "flat", NULL };

static bool layer_has_alpha(const struct layer *layer)
{
    if (layer->combine != COMBINE_MULTIPLY && layer->combine != COMBINE_REPLACE)
        return false;
    const float *row = layer->color_matrix[3];
    if (layer->has_color_matrix &&
        (row[0] != 0 || row[1] != 0 || row[2] != 0 || row[3] + row[4] < 1))
        return true;
    if (layer->noise)
        return layer->noise->colors[0][3] < 1 || layer->noise->colors[1][3] < 1;
    bool has_border = layer->wrap[0] == MAP_BORDER || layer->wrap[1] == MAP_BORDER;
    return layer->image->has_alpha || (has_border && layer->border[3] < 1);
}

bool material_has_alpha(const struct scene_material *material)
{
    bool has_alpha = material->opacity < 1 || material->maps[MAP_ALPHA];
    for (int i = 0; i < material->layer_count; i++)
        has_alpha |= layer_has_alpha(&material->layers[i]);
    return has_alpha;
}

static unsigned layer_uses(const struct layer *layer)
{
    if (!layer)
        return 0;
    return layer_uses_position(layer) ? USES_POSITION : 1U << layer->uv_set;
}

unsigned material_uses(const struct scene_material *material)
{
    unsigned uses = layer_uses(material->relief);
    for (int i = 0; i < material->layer_count; i++)
        uses |= layer_uses(&material->layers[i]);
    for (int slot = 0; slot < MAP_SLOTS; slot++)
        uses |= layer_uses(material->maps[slot]);
    return uses;
}

void material_color(const struct scene_material *material, const struct texture_place *place,
                    const float *vertex_color, float color[4])
{
    float value[4];
    for (int c = 0; c < 3; c++)
        color[c] = material->diffuse[c] * (vertex_color ? vertex_color[c] : 1);
    color[3] = material->opacity;
    for (int i = 0; i < material->layer_count; i++) {
        const struct layer *layer = &material->layers[i];
        layer_sample(layer, place, value);
        for (int c = 0; c < 4; c++)
            color[c] = LAYER_COMBINE(layer, color[c], value[c], value[3], c == 3);
    }
    if (material->maps[MAP_ALPHA]) {
        layer_sample(material->maps[MAP_ALPHA], place, value);
        color[3] *= value[0];
    }
    for (int c = 0; c < 3; c++)
        color[c] = MAX(color[c], 0);
    color[3] = material->alpha_cutoff > 0 ? (float)(color[3] >= material->alpha_cutoff)
                                          : CLAMP(color[3], 0, 1);
}
