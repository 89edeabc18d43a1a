#include "scene/layer.h"

#include <string.h>

const char *const texture_filter_names[] = { "trilinear", "nearest", "bilinear", "anisotropic",
                                             NULL };

struct layer default_layer(void)
{
    struct layer layer = { .amount = 1 };
    for (int i = 0; i < 4; i++)
        layer.color_matrix[i][i] = layer.to_projector[i % 3][i % 3] = layer.matrix[i % 2][i % 2] =
            1;
    return layer;
}

void layer_set_matrix(struct layer *layer, const float scale[2], float radians,
                      const float offset[2])
{
    float cosine = cosf(radians), sine = sinf(radians);
    const float matrix[2][3] = { { cosine * scale[0], -sine * scale[1], offset[0] },
                                 { sine * scale[0], cosine * scale[1], offset[1] } };
    memcpy(layer->matrix, matrix, sizeof matrix);
}

static void fill_lanes(float lanes[MAX_LANES], float value)
{
    for (int lane = 0; lane < MAX_LANES; lane++)
        lanes[lane] = value;
}

void layer_sample(const struct layer *layer, const struct texture_place *place, float value[4])
{
    struct place_lanes lanes;
    float values[4][MAX_LANES];
    for (int k = 0; k < 3; k++) {
        if (layer_uses_position(layer))
            for (int i = 0; i < 3; i++)
                fill_lanes(lanes.position[k][i], place->position[k][i]);
        else
            for (int i = 0; i < 2; i++)
                fill_lanes(lanes.uv[layer->uv_set][k][i], place->uv[layer->uv_set][k][i]);
    }
    ISA_PICK(layer_kernels)->sample(layer, &lanes, values);
    for (int c = 0; c < 4; c++)
        value[c] = values[c][0];
}
