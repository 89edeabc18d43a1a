/* Texture lookup. Anisotropic filtering takes several trilinear samples along the footprint's
 * longer step. */
#include "scene/layer.h"
#include "base/simd_math.h"

/* Added to the ratio of a footprint's sides, to count its taps. */
#define ANISOTROPY_ROUNDING 0.75F

typedef uint32_t vuint __attribute__((vector_size(VECTOR_BYTES)));

struct colors {
    vfloat c[4];
};

ALWAYS_INLINE void to_projector(const struct layer *layer, const struct place_lanes *place,
                                vfloat p[3][3])
{
    for (int k = 0; k < 3; k++) {
        for (int i = 0; i < 3; i++) {
            p[k][i] = vsplat(k ? 0 : layer->to_projector[i][3]);
            for (int j = 0; j < 3; j++)
                p[k][i] += layer->to_projector[i][j] * vload(place->position[k][j]);
        }
    }
}

/* The changes come from derivatives, which know nothing of the seam. */
static void project(const struct layer *layer, const struct place_lanes *place, vfloat uv[3][2])
{
    vfloat p[3][3];
    to_projector(layer, place, p);
    for (int k = 0; k < 3; k++) {
        uv[k][0] = p[k][0];
        uv[k][1] = p[k][1];
    }
    if (layer->projector == PROJECT_PLANAR)
        return;
    bool is_sphere = layer->projector == PROJECT_SPHERICAL;
    vfloat x = p[0][0], y = p[0][1], z = p[0][2], square = x * x + z * z + 1e-30F,
           ring = vsqrt(square);
    uv[0][0] = 0.5F + vatan2(x, z) * (float)(M_1_PI / 2);
    uv[0][1] = 0.5F + (is_sphere ? vatan2(y, ring) * (float)M_1_PI : y / 2);
    for (int k = 1; k < 3; k++) {
        vfloat outward = (x * p[k][0] + z * p[k][2]) / ring;
        uv[k][0] = (z * p[k][0] - x * p[k][2]) / square * (float)(M_1_PI / 2);
        uv[k][1] = is_sphere ? (ring * p[k][1] - y * outward) / (square + y * y) * (float)M_1_PI
                             : p[k][1] / 2;
    }
}

static void coordinates(const struct layer *layer, const struct place_lanes *place,
                        float uv[3][2][MAX_LANES])
{
    vfloat from[3][2];
    if (layer->projector != PROJECT_UV)
        project(layer, place, from);
    else
        UNROLLED_FOR (int k = 0; k < 6; k++)
            from[k / 2][k % 2] = vload(place->uv[layer->uv_set][k / 2][k % 2]);
    UNROLLED_FOR (int k = 0; k < 3; k++)
        UNROLLED_FOR (int i = 0; i < 2; i++)
            vstore(uv[k][i], layer->matrix[i][0] * from[k][0] + layer->matrix[i][1] * from[k][1] +
                                 (k ? 0 : layer->matrix[i][2]));
}

/* Into [0, 1], or for a border into [-1, 2]. */
ALWAYS_INLINE vfloat wrapped(vfloat at, enum map_wrap wrap)
{
    at = vclamp(at, -1e9F, 1e9F);
    if (wrap == MAP_REPEAT)
        return at - vfloor(at);
    if (wrap == MAP_MIRROR)
        return vabs(at - 2 * vfloor(at / 2 + 0.5F));
    return wrap == MAP_CLAMP ? vclamp(at, 0, 1) : vclamp(at, -1, 2);
}

/* Two texels along one axis, and their weights, which leave out any that is border. */
struct pair {
    vint index[2];
    vfloat weight[2];
};

ALWAYS_INLINE struct pair texel_pair(vfloat at, vint size, enum map_wrap wrap, bool is_nearest)
{
    vfloat place = at * vto_float(size) - (is_nearest ? 0 : 0.5F), whole = vfloor(place);
    vfloat share = is_nearest ? (vfloat){ 0 } : place - whole;
    vint first = vtruncate(whole);
    struct pair pair = { .weight = { 1 - share, share } };
    UNROLLED_FOR (int k = 0; k < 2; k++) {
        vint index = first + k, before = index < 0, after = index >= size;
        vint to_last = wrap == MAP_REPEAT ? before : after;
        pair.index[k] = (index & ~(before | after)) | ((size - 1) & to_last);
        if (wrap == MAP_BORDER)
            pair.weight[k] = (vfloat)((vint)pair.weight[k] & ~(before | after));
    }
    return pair;
}

/* One load fetches a texel and the next. Lanes whose second lies elsewhere fetch it again. */
ALWAYS_INLINE void add_row(struct colors *sum, texel *const texels[LANES], vint row,
                           const struct pair *columns, unsigned apart, vfloat weight, int channels)
{
    int32_t index[LANES];
    const float *at[LANES];
    vint first = row + columns->index[0];
    memcpy(index, &first, sizeof index);
    UNROLLED_FOR (int lane = 0; lane < LANES; lane++)
        at[lane] = (const void *)texels[lane][(uint32_t)index[lane]];
    vfloat words[4], again[4];
    vgather_transposed(words, at);
    if (__builtin_expect(apart, 0)) {
        for (int lane = 0; lane < LANES; lane++)
            at[lane] = (const void *)texels[lane][row[lane] + columns->index[1][lane]];
        vgather_transposed(again, at);
        words[2] = again[0];
        words[3] = again[1];
    }
    UNROLLED_FOR (int k = 0; k < 2; k++) {
        vfloat share = weight * columns->weight[k];
        UNROLLED_FOR (int c = 0; c < channels; c++) {
            vuint word = (vuint)words[2 * k + c / 2];
            sum->c[c] += share * vto_float((vint)(c % 2 ? word >> 16 : word & 0xffff));
        }
    }
}

/* Adds one level of each lane's choice, and returns how much of the weight fell on texels. */
ALWAYS_INLINE vfloat add_level(struct colors *sum, const struct texture *image, vint level,
                               const vfloat at[2], vfloat weight, const enum map_wrap wrap[2],
                               bool is_nearest, int channels)
{
    texel *texels[LANES];
    int32_t levels[LANES];
    memcpy(levels, &level, sizeof levels);
    UNROLLED_FOR (int lane = 0; lane < LANES; lane++)
        texels[lane] = image->levels[levels[lane]].texels;
    vint width = image->levels[0].width >> level, height = image->levels[0].height >> level;
    width -= width == 0;
    height -= height == 0;
    struct pair columns = texel_pair(at[0], width, wrap[0], is_nearest);
    struct pair rows = texel_pair(at[1], height, wrap[1], is_nearest);
    unsigned apart = vmask_bits(columns.index[1] != columns.index[0] + 1);
    UNROLLED_FOR (int k = 0; k < 2; k++)
        add_row(sum, texels, rows.index[k] * width, &columns, apart, weight * rows.weight[k],
                channels);
    return weight * (columns.weight[0] + columns.weight[1]) * (rows.weight[0] + rows.weight[1]);
}

/* To within 0.008, which no blend of two levels shows. */
ALWAYS_INLINE vfloat rough_log2(vfloat x)
{
    vfloat rest = (vfloat)(((vint)x & 0x7fffff) | 127 << 23) - 1;
    return vto_float(((vint)x >> 23) - 127) + rest * (1.3466F - 0.3466F * rest);
}

ALWAYS_INLINE vfloat add_trilinear(struct colors *sum, const struct texture *image, vfloat level,
                                   const vfloat uv[2], vfloat weight, const enum map_wrap wrap[2],
                                   bool is_nearest, int channels)
{
    const vfloat at[2] = { wrapped(uv[0], wrap[0]), wrapped(1 - uv[1], wrap[1]) };
    vint index = vtruncate(level);
    vfloat coarser = level - vto_float(index), share = 1 - coarser, inside = { 0 };
    for (int steps = vmask_bits(coarser > 0) ? 2 : 1; steps > 0; steps--) {
        inside += add_level(sum, image, index, at, weight * share, wrap, is_nearest, channels);
        index -= coarser > 0;
        share = coarser;
    }
    return inside;
}

ALWAYS_INLINE vfloat step_square(const struct texture *image, const float step[2][MAX_LANES])
{
    vfloat du = vload(step[0]) * (float)image->levels[0].width,
           dv = vload(step[1]) * (float)image->levels[0].height;
    return vclamp(du * du + dv * dv, 1, 1e30F);
}

ALWAYS_INLINE vfloat level_for(const struct texture *image, vfloat square)
{
    return vclamp(0.5F * rough_log2(square), 0, (float)(image->level_count - 1));
}

static void look_up_any(const struct layer *layer, const float uv[3][2][MAX_LANES],
                        struct colors *out)
{
    const struct texture *image = layer->image;
    vfloat squares[2] = { step_square(image, uv[1]), step_square(image, uv[2]) };
    vfloat longest = vmax(squares[0], squares[1]), taps = vsplat(1), level = { 0 }, step[2];
    if (layer->filter == TEXTURE_ANISOTROPIC)
        taps = vfloor(vclamp(vsqrt(longest / vmin(squares[0], squares[1])) + ANISOTROPY_ROUNDING, 1,
                             MAX_ANISOTROPY));
    vfloat per_tap = 1 / taps, inside = { 0 };
    if (layer->filter == TEXTURE_TRILINEAR || layer->filter == TEXTURE_ANISOTROPIC)
        level = level_for(image, longest * per_tap * per_tap);
    for (int i = 0; i < 2; i++)
        step[i] =
            vselect(taps > 1, vselect(squares[1] > squares[0], vload(uv[2][i]), vload(uv[1][i])),
                    vsplat(0));
    struct colors sum = { 0 };
    for (int tap = 0; vmask_bits(taps > (float)tap); tap++) {
        vfloat along = ((float)tap + 0.5F) * per_tap - 0.5F;
        const vfloat at[2] = { vload(uv[0][0]) + along * step[0],
                               vload(uv[0][1]) + along * step[1] };
        inside +=
            add_trilinear(&sum, image, level, at, vselect(taps > (float)tap, per_tap, vsplat(0)),
                          layer->wrap, layer->filter == TEXTURE_NEAREST, 4);
    }
    for (int c = 0; c < 4; c++)
        out->c[c] =
            sum.c[c] * ((c < 3 ? image->gain : 1) / UINT16_MAX) + (1 - inside) * layer->border[c];
}

/* Most textures are opaque, trilinear and repeating, which as constants save half the work. */
static void look_up_usual(const struct texture *image, const float uv[3][2][MAX_LANES],
                          float value[4][MAX_LANES])
{
    struct colors sum = { 0 };
    vfloat level = level_for(image, vmax(step_square(image, uv[1]), step_square(image, uv[2])));
    add_trilinear(&sum, image, level, (vfloat[]){ vload(uv[0][0]), vload(uv[0][1]) },
                  vsplat(image->gain / UINT16_MAX), (enum map_wrap[]){ MAP_REPEAT, MAP_REPEAT },
                  false, 3);
    UNROLLED_FOR (int c = 0; c < 4; c++)
        vstore(value[c], c < 3 ? sum.c[c] : vsplat(1));
}

static void store_value(const struct layer *layer, const struct colors *color,
                        float value[4][MAX_LANES])
{
    for (int c = 0; c < 4; c++) {
        const float *row = layer->color_matrix[c];
        vstore(value[c], !layer->has_color_matrix
                             ? color->c[c]
                             : row[0] * color->c[0] + row[1] * color->c[1] + row[2] * color->c[2] +
                                   row[3] * color->c[3] + row[4]);
    }
}

static void look_up(const struct layer *layer, const float uv[3][2][MAX_LANES],
                    float value[4][MAX_LANES])
{
    if (layer->filter == TEXTURE_TRILINEAR && layer->wrap[0] == MAP_REPEAT &&
        layer->wrap[1] == MAP_REPEAT && !layer->image->has_alpha && !layer->has_color_matrix) {
        look_up_usual(layer->image, uv, value);
        return;
    }
    struct colors color;
    look_up_any(layer, uv, &color);
    store_value(layer, &color, value);
}

static void sample_noise(const struct layer *layer, const struct place_lanes *place,
                         float value[4][MAX_LANES])
{
    vfloat p[3][3], squares[3];
    to_projector(layer, place, p);
    float points[3][MAX_LANES], footprints[MAX_LANES], noise[MAX_LANES];
    for (int k = 0; k < 3; k++) {
        squares[k] = vclamp(p[k][0] * p[k][0] + p[k][1] * p[k][1] + p[k][2] * p[k][2], 0, 1e30F);
        vstore(points[k], vclamp(p[0][k], -1e9F, 1e9F));
    }
    vstore(footprints, vsqrt(vmax(squares[1], squares[2])));
    PER_ISA(fractal_lanes)(noise, &layer->noise->fractal, points, footprints);
    vfloat share = vclamp(0.5F + 0.5F * layer->noise->contrast * vload(noise), 0, 1);
    const float(*ends)[4] = layer->noise->colors;
    struct colors color;
    for (int c = 0; c < 4; c++)
        color.c[c] = ends[0][c] + share * (ends[1][c] - ends[0][c]);
    store_value(layer, &color, value);
}

static void sample(const struct layer *layer, const struct place_lanes *place,
                   float value[4][MAX_LANES])
{
    if (layer->noise) {
        sample_noise(layer, place, value);
        return;
    }
    float uv[3][2][MAX_LANES];
    coordinates(layer, place, uv);
    look_up(layer, uv, value);
}

const struct layer_kernels PER_ISA(layer_kernels) = { coordinates, look_up, sample };
