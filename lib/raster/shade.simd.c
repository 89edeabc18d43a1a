/* Blinn-Phong shading of a vector of fragments, each perhaps from a different triangle.
 *
 * Barycentric coordinates come from the pixel's ray and the triangle in space, so they are
 * perspective-correct, and clipping never has to interpolate an attribute. */
#include "raster/pipeline.h"
#include "scene/texture_simd.h"

struct hit {
    const int32_t *primitives;
    struct v3 ray, face_normal;
    vfloat weight[2]; /* of the second and third corners */
    /* weight[i] = dot(ray, plane[i]) / dot(ray, face_normal) before it is held to the triangle */
    struct v3 plane[2];
    vfloat per_facing;
};

struct surface {
    struct v3 normal, diffuse, specular, emission;
    vfloat shininess;
};

static const float NO_VALUE[4];

ALWAYS_INLINE void gather_corners(struct v3 corners[3], const int32_t *primitives,
                                  uint32_t (*indices)[3], const float *values, size_t width,
                                  bool may_lack)
{
    UNROLLED_FOR (int c = 0; c < 3; c++) {
        const float *at[LANES];
        UNROLLED_FOR (int lane = 0; lane < LANES; lane++) {
            uint32_t index = indices[primitives[lane]][c];
            at[lane] = may_lack && index == NO_INDEX ? NO_VALUE : values + width * index;
        }
        corners[c] = v3_gather(at);
    }
}

ALWAYS_INLINE struct v3 gather_points(const int32_t *primitives, const float *values)
{
    const float *at[LANES];
    UNROLLED_FOR (int lane = 0; lane < LANES; lane++)
        at[lane] = values + 3 * (size_t)primitives[lane];
    return v3_gather(at);
}

ALWAYS_INLINE struct v3 interpolate(const struct hit *hit, const struct v3 corners[3])
{
    struct v3 sum = v3_scale(corners[0], 1 - hit->weight[0] - hit->weight[1]);
    return v3_add_scaled(v3_add_scaled(sum, corners[1], hit->weight[0]), corners[2],
                         hit->weight[1]);
}

ALWAYS_INLINE struct v3 ray_column(const struct projection *view, int column)
{
    return v3_splat(
        (float[]){ view->to_ray[0][column], view->to_ray[1][column], view->to_ray[2][column] });
}

ALWAYS_INLINE void intersect(struct hit *hit, const struct mesh *mesh,
                             const struct projection *view)
{
    struct v3 corners[3];
    gather_corners(corners, hit->primitives, mesh->triangles, mesh->positions[0], 3, false);
    vfloat per_unit = vsplat(view->per_unit);
    struct v3 first = v3_scale(v3_sub(corners[1], corners[0]), per_unit);
    struct v3 second = v3_scale(v3_sub(corners[2], corners[0]), per_unit);
    struct v3 to_eye = v3_scale(v3_sub(v3_splat(view->eye), corners[0]), per_unit);
    hit->face_normal = v3_cross(second, first);
    hit->plane[0] = v3_cross(second, to_eye);
    hit->plane[1] = v3_cross(to_eye, first);
    vfloat facing = v3_dot(hit->ray, hit->face_normal);
    hit->per_facing = 1 / facing;
    /* A sample may be covered while the pixel's centre misses, so the hit is pulled inside. */
    vfloat b = v3_dot(hit->ray, hit->plane[0]) * hit->per_facing,
           c = v3_dot(hit->ray, hit->plane[1]) * hit->per_facing;
    vfloat a = vclamp(1 - b - c, 0, 1e9F);
    b = vclamp(b, 0, 1e9F);
    c = vclamp(c, 0, 1e9F);
    vfloat per_total = 1 / vmax(a + b + c, vsplat(1));
    hit->weight[0] = b * per_total;
    hit->weight[1] = c * per_total;
}

ALWAYS_INLINE struct v3 turned_along(struct v3 v, struct v3 towards)
{
    return v3_scale(v, vselect(v3_dot(v, towards) < 0, vsplat(-1), vsplat(1)));
}

/* On the side that the eye sees, however the file winds its faces and points its normals. */
ALWAYS_INLINE struct v3 shading_normal(const struct hit *hit, const struct mesh *mesh)
{
    struct v3 corners[3], facing = v3_scale(hit->face_normal, -hit->per_facing);
    gather_corners(corners, hit->primitives,
                   mesh->normals.corners ? mesh->normals.corners : mesh->triangles,
                   mesh->normals.values, 3, false);
    UNROLLED_FOR (int c = 0; c < 3; c++)
        corners[c] = turned_along(corners[c], facing);
    struct v3 normal = interpolate(hit, corners);
    return v3_unit(v3_select(v3_dot(normal, normal) > 1e-30F, normal, facing));
}

ALWAYS_INLINE void look_up_materials(struct surface *surface,
                                     const struct material *materials[LANES],
                                     const struct mesh *mesh, const int32_t *primitives)
{
    bool mixed = false;
    for (int lane = 0; lane < LANES; lane++) {
        materials[lane] =
            mesh->materials + (mesh->material_of ? mesh->material_of[primitives[lane]] : 0);
        mixed |= materials[lane] != materials[0];
    }
    surface->diffuse = v3_splat(materials[0]->diffuse);
    surface->specular = v3_splat(materials[0]->specular);
    surface->emission = v3_splat(materials[0]->emission);
    surface->shininess = vsplat(materials[0]->shininess);
    if (!mixed)
        return;
    const float *diffuse[LANES], *specular[LANES], *emission[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        diffuse[lane] = materials[lane]->diffuse;
        specular[lane] = materials[lane]->specular;
        emission[lane] = materials[lane]->emission;
        surface->shininess[lane] = materials[lane]->shininess;
    }
    surface->diffuse = v3_gather(diffuse);
    surface->specular = v3_gather(specular);
    surface->emission = v3_gather(emission);
}

/* The squared length in texels of one pixel's step, by the quotient rule on the weights. */
ALWAYS_INLINE vfloat footprint(const struct hit *hit, const struct v3 uvs[3], struct v3 step,
                               const vfloat texels[2])
{
    vfloat tilt = v3_dot(step, hit->face_normal), du = { 0 }, dv = { 0 };
    UNROLLED_FOR (int i = 0; i < 2; i++) {
        vfloat change = (v3_dot(step, hit->plane[i]) - hit->weight[i] * tilt) * hit->per_facing;
        du += change * (uvs[i + 1].x - uvs[0].x) * texels[0];
        dv += change * (uvs[i + 1].y - uvs[0].y) * texels[1];
    }
    return du * du + dv * dv;
}

static struct v3 texture_color(const struct renderer *renderer, const struct hit *hit,
                               const struct material *const materials[LANES])
{
    static texel white[4] = { { UINT16_MAX, UINT16_MAX, UINT16_MAX, UINT16_MAX } };
    static const struct texture untextured = { 1, { { 1, 1, white } } };
    const struct mesh *mesh = &renderer->model->mesh;
    const struct texture *textures[LANES];
    float scales[2][LANES], offsets[2][LANES], sides[2][LANES];
    vint clamps = { 0 };
    for (int lane = 0; lane < LANES; lane++) {
        const struct texture *texture =
            renderer->model->textures[materials[lane] - mesh->materials];
        bool has_uvs = attribute_corners(mesh, &mesh->uvs, hit->primitives[lane])[0] != NO_INDEX;
        textures[lane] = texture && has_uvs ? texture : &untextured;
        for (int i = 0; i < 2; i++) {
            scales[i][lane] = materials[lane]->texture_scale[i];
            offsets[i][lane] = materials[lane]->texture_offset[i];
        }
        sides[0][lane] = (float)textures[lane]->levels[0].width;
        sides[1][lane] = (float)textures[lane]->levels[0].height;
        clamps[lane] = -materials[lane]->texture_clamps;
    }
    vfloat scale[2] = { vload(scales[0]), vload(scales[1]) };
    vfloat texels[2] = { vload(sides[0]) * scale[0], vload(sides[1]) * scale[1] };
    struct v3 uvs[3];
    gather_corners(uvs, hit->primitives, mesh->uvs.corners ? mesh->uvs.corners : mesh->triangles,
                   mesh->uvs.values, 2, true);
    UNROLLED_FOR (int c = 0; c < 3; c++)
        uvs[c].z = vsplat(0);
    struct v3 uv = interpolate(hit, uvs);
    vfloat span = vmax(footprint(hit, uvs, ray_column(&renderer->projection, 0), texels),
                       footprint(hit, uvs, ray_column(&renderer->projection, 1), texels));
    return sample_trilinear(textures, uv.x * scale[0] + vload(offsets[0]),
                            1 - (uv.y * scale[1] + vload(offsets[1])),
                            0.5F * vlog2(vclamp(span, 1, 1e30F)), clamps);
}

ALWAYS_INLINE struct v3 reflected_light(const struct lighting *lighting,
                                        const struct surface *surface, struct v3 ray)
{
    struct v3 to_eye = v3_scale(v3_unit(ray), vsplat(-1)), highlights = { 0 };
    vfloat skyward = 0.5F + 0.5F * v3_dot(surface->normal, v3_splat(lighting->up));
    struct v3 incoming = v3_add_scaled(v3_scale(v3_splat(lighting->sky), skyward),
                                       v3_splat(lighting->ground), 1 - skyward);
    bool is_glossy =
        vmask_bits(surface->specular.x + surface->specular.y + surface->specular.z > 0);
    for (int i = 0; i < lighting->light_count; i++) {
        struct v3 direction = v3_splat(lighting->lights[i].direction);
        struct v3 radiance =
            v3_scale(v3_splat(lighting->lights[i].irradiance), vsplat((float)M_1_PI));
        vfloat cosine = vclamp(v3_dot(surface->normal, direction), 0, 1);
        incoming = v3_add_scaled(incoming, radiance, cosine);
        if (!is_glossy)
            continue;
        vfloat alignment =
            vclamp(v3_dot(surface->normal, v3_unit(v3_add(direction, to_eye))), 1e-9F, 1);
        vfloat lobe = vexp2(vmax(vlog2(alignment) * surface->shininess, vsplat(-40)));
        highlights = v3_add_scaled(highlights, radiance, lobe * cosine);
    }
    return v3_add(v3_add(v3_mul(surface->diffuse, incoming), v3_mul(surface->specular, highlights)),
                  surface->emission);
}

ALWAYS_INLINE struct v3 shade_triangles(const struct renderer *renderer, struct hit *hit)
{
    const struct mesh *mesh = &renderer->model->mesh;
    const struct material *materials[LANES];
    struct surface surface;
    intersect(hit, mesh, &renderer->projection);
    look_up_materials(&surface, materials, mesh, hit->primitives);
    if (mesh->colors) {
        struct v3 colors[3];
        gather_corners(colors, hit->primitives, mesh->triangles, mesh->colors[0], 3, false);
        surface.diffuse = v3_mul(surface.diffuse, interpolate(hit, colors));
    }
    if (renderer->model->has_textures)
        surface.diffuse = v3_mul(surface.diffuse, texture_color(renderer, hit, materials));
    if (renderer->settings.unlit)
        return v3_add(surface.diffuse, surface.emission);
    surface.normal = shading_normal(hit, mesh);
    return reflected_light(&renderer->lighting, &surface, hit->ray);
}

/* Points with normals are lit. Others keep their colours, or if they have none, fade with depth. */
static struct v3 shade_points(const struct renderer *renderer, const struct hit *hit)
{
    const struct mesh *mesh = &renderer->model->mesh;
    const struct material *materials[LANES];
    struct surface surface;
    look_up_materials(&surface, materials, mesh, hit->primitives);
    if (mesh->colors)
        surface.diffuse = gather_points(hit->primitives, mesh->colors[0]);
    if (renderer->settings.unlit || (mesh->colors && !mesh->normals.count))
        return surface.diffuse;
    if (mesh->normals.count) {
        struct v3 to_eye = v3_scale(hit->ray, vsplat(-1)),
                  normal = gather_points(hit->primitives, mesh->normals.values);
        surface.normal = v3_unit(
            v3_select(v3_dot(normal, normal) > 1e-30F, turned_along(normal, to_eye), to_eye));
        return reflected_light(&renderer->lighting, &surface, hit->ray);
    }
    const float *range = renderer->projection.depth_range;
    vfloat depth = { 0 };
    for (int lane = 0; lane < LANES; lane++)
        depth[lane] = 1 / renderer->vertices[hit->primitives[lane]].nearness;
    vfloat closeness = vclamp((range[1] - depth) / (range[1] - range[0]), 0, 1);
    return v3_scale(surface.diffuse, 0.1F + 1.3F * closeness * closeness);
}

void PER_ISA(shade_fragments)(const struct renderer *renderer, const struct tile *tile,
                              struct fragments *fragments)
{
    const struct projection *view = &renderer->projection;
    for (int i = 0; i < fragments->count; i += LANES) {
        vint pixel;
        memcpy(&pixel, fragments->pixel + i, sizeof pixel);
        struct hit hit = { .primitives = fragments->primitive + i };
        hit.ray = v3_add_scaled(ray_column(view, 2), ray_column(view, 0),
                                vto_float(pixel % TILE_WIDTH + tile->box.left));
        hit.ray = v3_add_scaled(hit.ray, ray_column(view, 1),
                                vto_float(pixel / TILE_WIDTH + tile->box.top));
        struct v3 color = renderer->model->mesh.triangle_count ? shade_triangles(renderer, &hit)
                                                               : shade_points(renderer, &hit);
        vstore(fragments->color[0] + i, color.x);
        vstore(fragments->color[1] + i, color.y);
        vstore(fragments->color[2] + i, color.z);
    }
}
