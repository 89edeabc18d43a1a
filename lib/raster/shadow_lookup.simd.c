/* Reading a shadow map with a percentage-closer filter. Two biases keep a surface from shadowing
 * itself: it is lifted along its normal, and each texel is compared with the surface's own plane
 * where that texel's ray meets it. */
#include "raster/shadow.h"
#include "raster/surface.h"

/* In texels of depth for each texel sideways. */
static const float STEEPEST = 10;

struct cube_side {
    vint is_x, is_y;
    vfloat sign;
};

/* As shadow_map.c turns the faces. */
ALWAYS_INLINE struct v3 as_front_face(struct v3 v, struct cube_side side)
{
    struct v3 cycled = v3_select(side.is_x, (struct v3){ v.y, v.z, v.x },
                                 v3_select(side.is_y, (struct v3){ v.z, v.x, v.y }, v));
    return (struct v3){ cycled.x * side.sign, cycled.y, cycled.z * side.sign };
}

ALWAYS_INLINE vint turn_to_face(struct v3 *point, struct v3 normals[2])
{
    vfloat x = vabs(point->x), y = vabs(point->y), z = vabs(point->z);
    struct cube_side side = { (x >= y) & (x >= z), (y > x) & (y >= z), vsplat(1) };
    vint is_negative = as_front_face(*point, side).z < 0;
    side.sign = vselect(is_negative, vsplat(-1), side.sign);
    *point = as_front_face(*point, side);
    for (int i = 0; i < 2; i++)
        normals[i] = as_front_face(normals[i], side);
    return 4 + 4 * side.is_x + 2 * side.is_y - is_negative;
}

ALWAYS_INLINE vfloat row_at(const float row[4], struct v3 point)
{
    return v3_dot(v3_splat(row), point) + row[3];
}

/* The point's motion, over its w, for a unit step in one of the map's coordinates. */
ALWAYS_INLINE struct v3 motion(const struct shadow_map *map, struct v3 point, int column)
{
    return v3_add_scaled(v3_column(map->view.unproject, column), point,
                         vsplat(-map->view.unproject[3][column]));
}

struct receiver {
    vfloat at[2], nearness, slope[2]; /* `at` is in texels from the map's corner */
    vint face;
};

/* The share of a square round the receiver where the map holds nothing nearer. */
static vfloat filter_texels(const struct shadow_map *map, const struct receiver *receiver)
{
    float radius = MAX(map->softness, 0.01F);
    int taps = (int)ceilf(2 * radius) + 1;
    vfloat first[2], low[2], sum = { 0 };
    for (int i = 0; i < 2; i++) {
        low[i] = vclamp(receiver->at[i] - radius, 0, (float)(map->size - taps));
        first[i] = vto_float(vtruncate(low[i]));
        low[i] -= first[i];
    }
    vint index =
        (receiver->face * map->size + vtruncate(first[1])) * map->size + vtruncate(first[0]);
    vfloat corner = receiver->nearness + (first[0] + 0.5F - receiver->at[0]) * receiver->slope[0] +
                    (first[1] + 0.5F - receiver->at[1]) * receiver->slope[1];
    for (int x = 0; x < taps; x += 4) {
        vfloat across[4];
        UNROLLED_FOR (int k = 0; k < 4; k++)
            across[k] = vclamp(low[0] + (2 * radius - (float)(x + k)), 0, 1) -
                        vclamp(low[0] - (float)(x + k), 0, 1);
        for (int y = 0; y < taps; y++) {
            const float *at[LANES], *row = map->nearness + (size_t)y * map->size + x;
            UNROLLED_FOR (int lane = 0; lane < LANES; lane++)
                at[lane] = row + (uint32_t)index[lane];
            vfloat held[4], lit = { 0 };
            vgather_transposed(held, at);
            vfloat own = corner + (float)x * receiver->slope[0] + (float)y * receiver->slope[1];
            UNROLLED_FOR (int k = 0; k < 4; k++)
                lit += (vfloat)((vint)across[k] & (own + (float)k * receiver->slope[0] >= held[k]));
            sum += lit * (vclamp(low[1] + (2 * radius - (float)y), 0, 1) -
                          vclamp(low[1] - (float)y, 0, 1));
        }
    }
    return sum * (1 / (4 * radius * radius));
}

void PER_ISA(look_up_shadow)(const struct surface *surface, const struct shadow_map *map,
                             vfloat *lit)
{
    const struct projection *view = &surface->view->pass.view;
    double origin[4];
    point_in_view(origin, &map->view, view->origin);
    struct v3 point = v3_add_scaled(v3_of_doubles(origin), surface->position,
                                    vsplat((float)(map->view.per_unit / view->per_unit)));
    struct v3 normals[2];
    v3_set(&normals[0], surface->face_normal);
    v3_set(&normals[1], surface->lift);
    struct receiver receiver;
    receiver.face = (vint){ 0 };
    if (map->face_count > 1)
        receiver.face = turn_to_face(&point, normals);
    struct v3 steps[2] = { motion(map, point, 0), motion(map, point, 1) },
              along = motion(map, point, 3);
    vfloat per_along = 1 / (v3_dot(along, along) + 1e-37F), width = { 0 };
    UNROLLED_FOR (int i = 0; i < 2; i++) {
        struct v3 sideways = v3_add_scaled(steps[i], along, -v3_dot(steps[i], along) * per_along);
        width = vmax(v3_dot(sideways, sideways), width);
    }
    width = vsqrt(width);
    vfloat texel_deep = width * vsqrt(per_along), per_facing = -1 / v3_dot(normals[0], along);
    UNROLLED_FOR (int i = 0; i < 2; i++) {
        vfloat level = -v3_dot(steps[i], along) * per_along; /* keeps the distance to the light */
        vfloat tilt = v3_dot(normals[0], steps[i]) * per_facing - level;
        receiver.slope[i] = level + vmin(vmax(tilt, -STEEPEST * texel_deep), STEEPEST * texel_deep);
    }
    float bias = map->bias * (0.5F + map->softness / 3);
    point = v3_add_scaled(point, normals[1], bias * width * row_at(map->rows[ROW_W], point));
    vfloat w = row_at(map->rows[ROW_W], point), per_w = 1 / w;
    vint outside = ~(w > 0);
    UNROLLED_FOR (int i = 0; i < 2; i++) {
        receiver.at[i] = row_at(map->rows[i], point) * per_w + (float)map->size / 2;
        outside |= ~((receiver.at[i] >= 0) & (receiver.at[i] <= (float)map->size));
    }
    receiver.nearness = row_at(map->rows[ROW_N], point) * per_w + bias * texel_deep;
    if (vmask_bits(~outside))
        *lit *= vselect(outside, vsplat(1), filter_texels(map, &receiver));
}
