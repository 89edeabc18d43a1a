/* Layers at one place. layer.simd.c does the same at a vector of them. */
#include "scene/layer.h"

#include <string.h>

typedef float rgba __attribute__((vector_size(16)));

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

static void to_projector(const struct layer *layer, const struct texture_place *place,
                         float p[3][3])
{
    for (int k = 0; k < 3; k++) {
        for (int i = 0; i < 3; i++) {
            const float *row = layer->to_projector[i], *at = place->position[k];
            p[k][i] = row[0] * at[0] + row[1] * at[1] + row[2] * at[2] + (k ? 0 : row[3]);
        }
    }
}

/* The changes come from derivatives, which know nothing of the seam. */
static void project(const struct layer *layer, const struct texture_place *place, float uv[3][2])
{
    float p[3][3];
    to_projector(layer, place, p);
    for (int k = 0; k < 3; k++)
        memcpy(uv[k], p[k], sizeof uv[k]);
    if (layer->projector == PROJECT_PLANAR)
        return;
    bool is_sphere = layer->projector == PROJECT_SPHERICAL;
    float x = p[0][0], y = p[0][1], z = p[0][2], square = x * x + z * z + 1e-30F,
          ring = sqrtf(square);
    uv[0][0] = 0.5F + atan2f(x, z) * (float)(M_1_PI / 2);
    uv[0][1] = 0.5F + (is_sphere ? atan2f(y, ring) * (float)M_1_PI : y / 2);
    for (int k = 1; k < 3; k++) {
        float outward = (x * p[k][0] + z * p[k][2]) / ring;
        uv[k][0] = (z * p[k][0] - x * p[k][2]) / square * (float)(M_1_PI / 2);
        uv[k][1] = is_sphere ? (ring * p[k][1] - y * outward) / (square + y * y) * (float)M_1_PI
                             : p[k][1] / 2;
    }
}

void layer_coordinates(const struct layer *layer, const struct texture_place *place, float uv[3][2])
{
    float projected[3][2];
    const float(*from)[2] = place->uv[layer->uv_set];
    if (layer->projector != PROJECT_UV) {
        project(layer, place, projected);
        from = projected;
    }
    for (int k = 0; k < 3; k++)
        for (int i = 0; i < 2; i++)
            uv[k][i] = layer->matrix[i][0] * from[k][0] + layer->matrix[i][1] * from[k][1] +
                       (k ? 0 : layer->matrix[i][2]);
}

/* NaN becomes `low`. */
static float held(float value, float low, float high)
{
    return value > low ? MIN(value, high) : low;
}

static int floor_of(float value)
{
    return (int)value - ((float)(int)value > value);
}

/* Into [0, 1], or for a border into [-1, 2]. */
static float wrapped(float at, enum map_wrap wrap)
{
    at = held(at, -1e9F, 1e9F);
    if (wrap == MAP_REPEAT)
        return at - (float)floor_of(at);
    if (wrap == MAP_MIRROR)
        return fabsf(at - 2 * (float)floor_of(at / 2 + 0.5F));
    return wrap == MAP_CLAMP ? held(at, 0, 1) : held(at, -1, 2);
}

/* -1 is the border. */
static int texel_index(int index, int size, enum map_wrap wrap)
{
    if ((unsigned)index < (unsigned)size)
        return index;
    return wrap == MAP_BORDER ? -1 : (index < 0) == (wrap == MAP_REPEAT) ? size - 1 : 0;
}

static rgba sample_level(const struct layer *layer, int index, const float at[2], rgba border)
{
    const struct texture_level *level = &layer->image->levels[index];
    const int sizes[2] = { level->width, level->height };
    int pairs[2][2];
    float shares[2];
    bool is_nearest = layer->filter == TEXTURE_NEAREST;
    for (int i = 0; i < 2; i++) {
        float place = wrapped(at[i], layer->wrap[i]) * (float)sizes[i] - (is_nearest ? 0 : 0.5F);
        int whole = floor_of(place);
        shares[i] = is_nearest ? 0 : place - (float)whole;
        for (int k = 0; k < 2; k++)
            pairs[i][k] = texel_index(whole + k, sizes[i], layer->wrap[i]);
    }
    rgba corners[4];
    UNROLLED_FOR (int k = 0; k < 4; k++) {
        int x = pairs[0][k % 2], y = pairs[1][k / 2];
        const uint16_t *t = level->texels[(x | y) < 0 ? 0 : (size_t)y * level->width + x];
        typedef int32_t whole_rgba __attribute__((vector_size(16)));
        corners[k] = (x | y) < 0
                         ? border
                         : __builtin_convertvector((whole_rgba){ t[0], t[1], t[2], t[3] }, rgba);
    }
    rgba upper = corners[0] + shares[0] * (corners[1] - corners[0]);
    return upper + shares[1] * (corners[2] + shares[0] * (corners[3] - corners[2]) - upper);
}

static void store_value(const struct layer *layer, rgba color, float value[4])
{
    for (int c = 0; c < 4; c++) {
        const float *row = layer->color_matrix[c];
        value[c] = !layer->has_color_matrix ? color[c]
                                            : row[0] * color[0] + row[1] * color[1] +
                                                  row[2] * color[2] + row[3] * color[3] + row[4];
    }
}

/* Anisotropic filtering takes several trilinear samples along the footprint's longer step. */
void layer_look_up(const struct layer *layer, const float uv[3][2], float value[4])
{
    const struct texture *image = layer->image;
    float squares[2], gain = image->gain;
    for (int k = 0; k < 2; k++) {
        float du = uv[k + 1][0] * (float)image->levels[0].width,
              dv = uv[k + 1][1] * (float)image->levels[0].height;
        squares[k] = held(du * du + dv * dv, 1, 1e30F);
    }
    int longer = squares[1] > squares[0], taps = 1;
    if (layer->filter == TEXTURE_ANISOTROPIC)
        taps = (int)MIN(sqrtf(squares[longer] / squares[!longer]) + ANISOTROPY_ROUNDING,
                        MAX_ANISOTROPY);
    float square = squares[longer] / (float)(taps * taps);
    bool uses_mipmaps = layer->filter == TEXTURE_TRILINEAR || layer->filter == TEXTURE_ANISOTROPIC;
    float level =
        uses_mipmaps && square > 1 ? MIN(0.5F * log2f(square), (float)(image->level_count - 1)) : 0;
    float coarser = level - (float)(int)level;
    rgba unit = (rgba){ gain, gain, gain, 1 } / UINT16_MAX, sum = { 0 };
    rgba border =
        (rgba){ layer->border[0], layer->border[1], layer->border[2], layer->border[3] } / unit;
    for (int tap = 0; tap < taps; tap++) {
        float along = ((float)tap + 0.5F) / (float)taps - 0.5F, at[2] = { uv[0][0], 1 - uv[0][1] };
        for (int i = 0; taps > 1 && i < 2; i++)
            at[i] += (i ? -along : along) * uv[longer + 1][i];
        sum += (1 - coarser) * sample_level(layer, (int)level, at, border);
        if (coarser > 0)
            sum += coarser * sample_level(layer, (int)level + 1, at, border);
    }
    store_value(layer, sum * unit / (float)taps, value);
}

static void sample_noise(const struct layer *layer, const struct texture_place *place,
                         float value[4])
{
    float p[3][3], squares[3];
    to_projector(layer, place, p);
    for (int k = 0; k < 3; k++)
        squares[k] = held(p[k][0] * p[k][0] + p[k][1] * p[k][1] + p[k][2] * p[k][2], 0, 1e30F);
    const double at[3] = { held(p[0][0], -1e9F, 1e9F), held(p[0][1], -1e9F, 1e9F),
                           held(p[0][2], -1e9F, 1e9F) };
    float noise = fractal_at(&layer->noise->fractal, at, sqrtf(MAX(squares[1], squares[2])));
    float share = held(0.5F + 0.5F * layer->noise->contrast * noise, 0, 1);
    rgba ends[2];
    memcpy(ends, layer->noise->colors, sizeof ends);
    store_value(layer, ends[0] + share * (ends[1] - ends[0]), value);
}

void layer_sample(const struct layer *layer, const struct texture_place *place, float value[4])
{
    if (layer->noise) {
        sample_noise(layer, place, value);
        return;
    }
    float uv[3][2];
    layer_coordinates(layer, place, uv);
    layer_look_up(layer, uv, value);
}
