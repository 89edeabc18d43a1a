/* Where a pixel's ray meets its triangle, and the colour there.
 *
 * Barycentric coordinates come from the ray and the triangle in space, so they are
 * perspective-correct, and clipping never has to interpolate an attribute. */
#include "raster/surface.h"

static const float NO_VALUE[4];

ALWAYS_INLINE void gather_corners(struct v3 corners[3], const struct surface *surface,
                                  uint32_t (*indices)[3], const float *values, size_t width,
                                  bool may_lack)
{
    const uint32_t *rows[LANES];
    UNROLLED_FOR (int lane = 0; lane < LANES; lane++)
        rows[lane] = indices[(uint32_t)surface->index[lane]];
    if (surface->is_one_primitive) {
        UNROLLED_FOR (int c = 0; c < 3; c++)
            v3_set(&corners[c],
                   v3_splat(may_lack && rows[0][c] == NO_INDEX ? NO_VALUE
                                                               : values + width * rows[0][c]));
        return;
    }
    UNROLLED_FOR (int c = 0; c < 3; c++) {
        const float *at[LANES];
        UNROLLED_FOR (int lane = 0; lane < LANES; lane++)
            at[lane] =
                may_lack && rows[lane][c] == NO_INDEX ? NO_VALUE : values + width * rows[lane][c];
        v3_set(&corners[c], v3_gather(at));
    }
}

ALWAYS_INLINE struct v3 interpolate(const struct surface *surface, const struct v3 corners[3])
{
    return v3_add_scaled(
        v3_add_scaled(corners[0], v3_sub(corners[1], corners[0]), surface->weight[0]),
        v3_sub(corners[2], corners[0]), surface->weight[1]);
}

/* Leaves the ray's origin in `position`, and returns its homogeneous scale. */
ALWAYS_INLINE vfloat start_ray(struct surface *surface)
{
    const struct projection *view = &surface->view->pass.view;
    const float(*unproject)[4] = view->unproject;
    struct v3 pixel = { surface->x - (float)(view->width - 1) / 2,
                        surface->y - (float)(view->height - 1) / 2, vsplat(1) };
    surface->ray = v3_transform(unproject, pixel, 0);
    v3_set(&surface->position, V3_ZERO);
    if (!view->parallel)
        return vsplat(1);
    vfloat scale = 1 / (unproject[3][0] * pixel.x + unproject[3][1] * pixel.y + unproject[3][2]);
    surface->position = v3_scale(surface->ray, scale);
    surface->ray = v3_scale(v3_column(unproject, 3), vsplat(-1));
    return scale;
}

void PER_ISA(find_ray)(struct surface *surface)
{
    start_ray(surface);
}

ALWAYS_INLINE struct v3 vector_in_view(const struct draw *draw, struct v3 v)
{
    return draw->is_turned ? v3_transform(draw->to_view, v, 0)
                           : v3_scale(v, vsplat(draw->to_view[0][0]));
}

void PER_ISA(locate)(struct surface *surface)
{
    const struct draw *draw = surface->draw;
    const struct projection *view = &surface->view->pass.view;
    vfloat scale = start_ray(surface);
    struct v3 corners[3], ray = surface->ray, origin = surface->position;
    gather_corners(corners, surface, draw->mesh->triangles, draw->mesh->positions[0], 3, false);
    struct v3 first = vector_in_view(draw, v3_sub(corners[1], corners[0]));
    struct v3 second = vector_in_view(draw, v3_sub(corners[2], corners[0]));
    v3_set(&surface->edges[0], first);
    v3_set(&surface->edges[1], second);
    surface->corner = v3_add(vector_in_view(draw, v3_sub(corners[0], v3_splat(draw->anchor))),
                             v3_column(draw->to_view, 3));
    struct v3 to_origin = v3_sub(origin, surface->corner), normal = v3_cross(first, second);
    vfloat per_facing = -1 / v3_dot(ray, normal);
    /* Each weight's change as the ray is moved sideways. */
    struct v3 gradients[2] = { v3_scale(v3_cross(ray, second), per_facing),
                               v3_scale(v3_cross(first, ray), per_facing) };
    vfloat distance = v3_dot(to_origin, normal) * per_facing;
    surface->face_normal = v3_scale(normal, per_facing);
    /* A sample may be covered while the pixel's centre misses, so the hit is pulled inside. */
    vfloat b = v3_dot(to_origin, gradients[0]), c = v3_dot(to_origin, gradients[1]), a = 1 - b - c;
    vint inside = (a >= 0) & (b >= 0) & (c >= 0);
    a = vclamp(a, 0, 1e9F);
    b = vclamp(b, 0, 1e9F);
    c = vclamp(c, 0, 1e9F);
    vfloat per_total = 1 / vmax(a + b + c, vsplat(1));
    surface->weight[0] = b * per_total;
    surface->weight[1] = c * per_total;
    surface->position =
        v3_select(inside, v3_add_scaled(origin, ray, distance),
                  v3_add_scaled(v3_add_scaled(surface->corner, first, surface->weight[0]), second,
                                surface->weight[1]));
    if (!surface->facts->uses && draw->instance->style.draw != DRAW_WIREFRAME)
        return;
    UNROLLED_FOR (int axis = 0; axis < 2; axis++) {
        struct v3 step =
            v3_scale(v3_column(view->unproject, axis), view->parallel ? scale : distance);
        UNROLLED_FOR (int i = 0; i < 2; i++)
            surface->change[axis][i] = vclamp(v3_dot(step, gradients[i]), -1e9F, 1e9F);
    }
}

/* On the side that the eye sees, however the file winds its faces and points its normals. */
void PER_ISA(find_normal)(struct surface *surface)
{
    const struct mesh *mesh = surface->draw->mesh;
    struct v3 normal = surface->face_normal, *corners = surface->corner_normals;
    if (surface->material->shading != SHADING_FLAT) {
        gather_corners(corners, surface,
                       mesh->normals.corners ? mesh->normals.corners : mesh->triangles,
                       mesh->normals.values, 3, false);
        UNROLLED_FOR (int c = 0; c < 3; c++)
            corners[c] = turned_along(turn_normal(surface->draw, corners[c]), normal);
        struct v3 smooth = interpolate(surface, corners);
        normal = v3_select(v3_dot(smooth, smooth) > 1e-30F, smooth, normal);
    }
    normal = v3_unit(normal);
    v3_set(&surface->normal, normal);
    v3_set(&surface->lift, normal);
}

/* A value at the hit, and its changes across the footprint. */
ALWAYS_INLINE void spread(const struct surface *surface, const vfloat corners[3], vfloat footprint,
                          float *value, size_t stride)
{
    vfloat first = corners[1] - corners[0], second = corners[2] - corners[0];
    vstore(value, corners[0] + first * surface->weight[0] + second * surface->weight[1]);
    UNROLLED_FOR (int axis = 0; axis < 2; axis++)
        vstore(value + (axis + 1) * stride,
               (first * surface->change[axis][0] + second * surface->change[axis][1]) * footprint);
}

static void find_place(struct surface *surface)
{
    const struct mesh *mesh = surface->draw->mesh;
    vfloat footprint = vsplat(footprint_of(surface->view));
    struct v3 at[3];
    for (int set = 0; set < MAX_UV_SETS; set++) {
        surface->has_uvs[set] = (vint){ 0 };
        if (!(surface->facts->uses >> set & 1))
            continue;
        const struct attribute *uvs = geometry_uvs(surface->draw->instance->geometry, set);
        if (!uvs->count)
            continue;
        uint32_t(*corners)[3] = uvs->corners ? uvs->corners : mesh->triangles;
        gather_corners(at, surface, corners, uvs->values, 2, true);
        int32_t firsts[LANES];
        UNROLLED_FOR (int lane = 0; lane < LANES; lane++)
            firsts[lane] = (int32_t)corners[(uint32_t)surface->index[lane]][0];
        surface->has_uvs[set] = (vint)vload((const float *)firsts) != (int32_t)NO_INDEX;
        spread(surface, (vfloat[]){ at[0].x, at[1].x, at[2].x }, footprint,
               surface->place.uv[set][0][0], 2 * MAX_LANES);
        spread(surface, (vfloat[]){ at[0].y, at[1].y, at[2].y }, footprint,
               surface->place.uv[set][0][1], 2 * MAX_LANES);
    }
    if (!(surface->facts->uses & USES_POSITION))
        return;
    gather_corners(at, surface, mesh->triangles, mesh->positions[0], 3, false);
    const vfloat parts[3][3] = { { at[0].x, at[1].x, at[2].x },
                                 { at[0].y, at[1].y, at[2].y },
                                 { at[0].z, at[1].z, at[2].z } };
    for (int i = 0; i < 3; i++)
        spread(surface, parts[i], footprint, surface->place.position[0][i], 3 * MAX_LANES);
}

bool PER_ISA(sample_map)(const struct surface *surface, const struct layer *map, float fallback,
                         struct v3 *value)
{
    if (!has_place_for(surface, map))
        return false;
    float found[4][MAX_LANES];
    PER_ISA(layer_kernels).sample(map, &surface->place, found);
    *value = v3_select(lanes_with(surface, map),
                       (struct v3){ vload(found[0]), vload(found[1]), vload(found[2]) },
                       v3_splat((float[]){ fallback, fallback, fallback }));
    return true;
}

static void apply_layers(struct surface *surface)
{
    const struct scene_material *material = surface->material;
    vfloat *color[4] = { &surface->diffuse.x, &surface->diffuse.y, &surface->diffuse.z,
                         &surface->alpha };
    for (int i = 0; i < material->layer_count; i++) {
        const struct layer *layer = &material->layers[i];
        if (!has_place_for(surface, layer))
            continue;
        float value[4][MAX_LANES];
        PER_ISA(layer_kernels).sample(layer, &surface->place, value);
        vint applies = lanes_with(surface, layer);
        UNROLLED_FOR (int c = 0; c < 4; c++)
            *color[c] = vselect(
                applies, LAYER_COMBINE(layer, *color[c], vload(value[c]), vload(value[3]), c == 3),
                *color[c]);
    }
    struct v3 opacity;
    if (material->maps[MAP_ALPHA] &&
        PER_ISA(sample_map)(surface, material->maps[MAP_ALPHA], 1, &opacity))
        surface->alpha *= opacity.x;
}

void PER_ISA(find_color)(struct surface *surface)
{
    const struct scene_material *material = surface->material;
    const struct mesh *mesh = surface->draw->mesh;
    surface->diffuse = v3_splat(material->diffuse);
    surface->alpha = vsplat(material->opacity);
    if (mesh->colors) {
        struct v3 colors[3];
        gather_corners(colors, surface, mesh->triangles, mesh->colors[0], 3, false);
        surface->diffuse = v3_mul(surface->diffuse, interpolate(surface, colors));
    }
    if (surface->facts->uses) {
        find_place(surface);
        if (has_place_for(surface, material->relief))
            PER_ISA(follow_relief)(surface);
        apply_layers(surface);
    }
    if (material->alpha_cutoff > 0)
        surface->alpha = vto_float(-(surface->alpha >= material->alpha_cutoff));
}

void PER_ISA(probe_alpha)(vfloat *alpha, const struct tile *tile, struct patch *patch, int sample)
{
    struct surface surface;
    const struct draw *draw = patch->draw;
    surface_begin(&surface, tile->view, draw, material_at(draw, patch->primitive));
    bool has_depth = draw->instance->faces_camera && surface.material->relief;
    *alpha = vsplat(surface.material->opacity);
    if (draw->kind > OUTLINES || !(surface.facts->alpha_varies || has_depth))
        return;
    const vint *place = tile->places[patch->block * tile->place_step + sample];
    surface.index = (vint){ 0 } + (int32_t)(patch->primitive - draw->first);
    surface.is_one_primitive = true;
    surface.x = vto_float(BLOCK_X + patch->x) + vto_float(place[0]) / (float)SUBPIXEL;
    surface.y = vto_float(BLOCK_Y + patch->y) + vto_float(place[1]) / (float)SUBPIXEL;
    PER_ISA(locate)(&surface);
    PER_ISA(find_color)(&surface);
    *alpha = surface.alpha;
    if (!has_depth)
        return;
    const double(*rows)[4] = tile->view->pass.view.rows;
    patch->nearness[sample] =
        (v3_dot(v3_of_doubles(rows[ROW_N]), surface.position) + (float)rows[ROW_N][3]) /
        (v3_dot(v3_of_doubles(rows[ROW_W]), surface.position) + (float)rows[ROW_W][3]);
}
