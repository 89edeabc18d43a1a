#include "scene/relief.h"
#include "trace/paths.h"

#define LEAST_COSINE 0.004F /* between a shading normal and the view */

/* The footprint is an ellipse on the surface. Index 0 is its centre, and 1 and 2 are its axes. */
struct footprint {
    vfloat u[3], v[3];
    struct v3 axes[2];
    struct place_lanes place;
};

static void lay_footprint(const struct surface *surface, struct v3 direction, vfloat width,
                          struct footprint *print)
{
    struct v3 face = surface->face, across = v3_cross(face, direction), any, other;
    axes_across(face, &any, &other);
    across = v3_select(v3_dot(across, across) > 1e-8F, v3_unit(across), any);
    width = vmax(width, surface->margin);
    print->axes[0] = v3_scale(across, width);
    print->axes[1] =
        v3_scale(v3_cross(across, face), width / vmax(-v3_dot(face, direction), vsplat(1e-3F)));
    struct v3 to_u = v3_cross(surface->edges[1], face), to_v = v3_cross(face, surface->edges[0]);
    vfloat span = v3_dot(to_u, surface->edges[0]),
           share = only_where(vabs(span) > 1e-18F, 1 / span);
    for (int k = 0; k < 3; k++) {
        print->u[k] = k ? v3_dot(print->axes[k - 1], to_u) * share : surface->u;
        print->v[k] = k ? v3_dot(print->axes[k - 1], to_v) * share : surface->v;
        struct v3 at =
            v3_add_scaled(k ? BLACK : surface->own_corner, surface->own_edges[0], print->u[k]);
        at = v3_add_scaled(at, surface->own_edges[1], print->v[k]);
        vstore(print->place.position[k][0], at.x);
        vstore(print->place.position[k][1], at.y);
        vstore(print->place.position[k][2], at.z);
    }
}

static const float nothing[4], white[4] = { 1, 1, 1, 1 };

static void find_uvs(const struct surface *surface, int set, struct footprint *print)
{
    const float *at[3][LANES];
    for (int lane = 0; lane < LANES; lane++) {
        const struct body *body = surface->bodies[lane];
        const struct attribute *uvs = !body->mesh     ? NULL
                                      : body->is_flat ? &body->mesh->uvs
                                                      : geometry_uvs(body->geometry, set);
        const uint32_t *corners =
            uvs && uvs->count ? attribute_corners(body->mesh, uvs, surface->triangles[lane]) : NULL;
        for (int k = 0; k < 3; k++)
            at[k][lane] = !uvs                                ? surface->patches[lane].uvs[k]
                          : corners && corners[k] != NO_INDEX ? uvs->values + 2 * (size_t)corners[k]
                                                              : nothing;
    }
    struct v3 first = v3_gather(at[0]);
    first.z = ZERO;
    struct v3 edges[2] = { v3_gather(at[1]), v3_gather(at[2]) };
    for (int k = 0; k < 3; k++) {
        vfloat u = print->u[k], v = print->v[k];
        vstore(print->place.uv[set][k][0],
               (k ? ZERO : first.x) + (edges[0].x - first.x) * u + (edges[1].x - first.x) * v);
        vstore(print->place.uv[set][k][1],
               (k ? ZERO : first.y) + (edges[0].y - first.y) * u + (edges[1].y - first.y) * v);
    }
}

static struct v3 vertex_colors(const struct surface *surface)
{
    struct v3 sum = BLACK;
    vfloat shares[3] = { 1 - surface->u - surface->v, surface->u, surface->v };
    vint colored = { 0 };
    for (int k = 0; k < 3; k++) {
        const float *at[LANES];
        for (int lane = 0; lane < LANES; lane++) {
            const struct mesh *mesh = surface->bodies[lane]->mesh;
            colored[lane] = -(mesh && mesh->colors);
            at[lane] =
                colored[lane] ? mesh->colors[mesh->triangles[surface->triangles[lane]][k]] : white;
        }
        sum = v3_add_scaled(sum, v3_gather(at), shares[k]);
    }
    return v3_select(colored, sum, gray(vsplat(1)));
}

static struct v3 layer_color(const struct layer *layer, const struct footprint *print,
                             vfloat *alpha)
{
    float value[4][MAX_LANES];
    PER_ISA(layer_kernels).sample(layer, &print->place, value);
    if (alpha)
        *alpha = vload(value[3]);
    return (struct v3){ vload(value[0]), vload(value[1]), vload(value[2]) };
}

static void tint(struct v3 *color, const struct layer *map, const struct footprint *print,
                 vint lanes)
{
    if (map)
        *color = v3_select(lanes, v3_mul(*color, layer_color(map, print, NULL)), *color);
}

static void scale(vfloat *number, const struct layer *map, const struct footprint *print,
                  vint lanes)
{
    if (map)
        *number = vselect(lanes, *number * layer_color(map, print, NULL).x, *number);
}

/* Tangents follow from how the map's coordinates change across the footprint. */
static struct v3 mapped_normal(const struct scene_material *material, const struct surface *surface,
                               const struct footprint *print)
{
    float uv[3][2][MAX_LANES];
    PER_ISA(layer_kernels).coordinates(material->maps[MAP_NORMAL], &print->place, uv);
    vfloat du[2] = { vload(uv[1][0]), vload(uv[2][0]) },
           dv[2] = { vload(uv[1][1]), vload(uv[2][1]) };
    vfloat turn = du[0] * dv[1] - du[1] * dv[0];
    struct v3 normal = surface->normal,
              value = layer_color(material->maps[MAP_NORMAL], print, NULL);
    struct v3 right = v3_scale(
        v3_sub(v3_scale(print->axes[0], dv[1]), v3_scale(print->axes[1], dv[0])), 1 / turn);
    struct v3 rising = v3_scale(
        v3_sub(v3_scale(print->axes[1], du[0]), v3_scale(print->axes[0], du[1])), 1 / turn);
    right = v3_unit(v3_add_scaled(right, normal, -v3_dot(right, normal)));
    struct v3 up = v3_cross(normal, right);
    up = v3_scale(up, vcopysign(vsplat(1), v3_dot(up, rising)));
    vfloat strength = vselect(surface->is_front, vsplat(1), vsplat(-1)) * material->normal_strength;
    struct v3 bent =
        v3_add_scaled(v3_scale(normal, 2 * value.z - 1), right, (2 * value.x - 1) * strength);
    bent = v3_unit(v3_add_scaled(bent, up, (2 * value.y - 1) * strength));
    return v3_select(v3_dot(bent, normal) > 0, bent, normal);
}

/* Moves the place of every layer and map to where the rays meet the height field. */
static void follow_relief(const struct trace_job *job, const struct finish *finish,
                          const struct surface *surface, struct v3 direction, vint lanes,
                          struct footprint *print, struct paint *paint)
{
    const struct scene_material *material = finish->material;
    float uv[3][2][MAX_LANES];
    PER_ISA(layer_kernels).coordinates(material->relief, &print->place, uv);
    vfloat area = vabs(vload(uv[1][0]) * vload(uv[2][1]) - vload(uv[2][0]) * vload(uv[1][1]));
    vfloat length = vsqrt(v3_dot(print->axes[1], print->axes[1]));
    vfloat thickness = material->relief_depth *
                       vsqrt(vsqrt(v3_dot(print->axes[0], print->axes[0])) * length / area);
    /* The footprint's second axis lies along the ray. */
    vfloat way = thickness / vmax(-v3_dot(direction, surface->face), vsplat(0.05F)) *
                 v3_dot(direction, print->axes[1]) / (length * length);
    vfloat steps[2] = { ZERO, only_where(lanes & (vabs(way) < INFINITY), way) };
    steps[1] *= PER_ISA(relief_descend)(material->relief, uv, steps);
    PER_ISA(place_shift)(&print->place, finish->uses, steps);
    FOR_LANES (lane, lanes & ~is_on_card(uv[0]))
        if (job->shot->instances[surface->bodies[lane]->instance].faces_camera)
            paint->opacity[lane] = 0;
}

static void apply_textures(const struct trace_job *job, const struct finish *finish,
                           const struct surface *surface, const struct footprint *print, vint lanes,
                           struct paint *paint)
{
    const struct scene_material *material = finish->material;
    struct bsdf *bsdf = &paint->bsdf;
    struct v3 color = bsdf->diffuse;
    vfloat opacity = paint->opacity, alpha;
    for (int i = 0; i < material->layer_count; i++) {
        const struct layer *layer = &material->layers[i];
        struct v3 value = layer_color(layer, print, &alpha);
        color.x = LAYER_COMBINE(layer, color.x, value.x, alpha, false);
        color.y = LAYER_COMBINE(layer, color.y, value.y, alpha, false);
        color.z = LAYER_COMBINE(layer, color.z, value.z, alpha, false);
        opacity = LAYER_COMBINE(layer, opacity, alpha, alpha, true);
    }
    color = (struct v3){ vmax(color.x, ZERO), vmax(color.y, ZERO), vmax(color.z, ZERO) };
    if (finish->has_base)
        bsdf->diffuse = v3_select(lanes, color, bsdf->diffuse);
    if (finish->features & HAS_ALPHA) {
        paint->opacity = vselect(lanes, opacity, paint->opacity);
        scale(&paint->opacity, material->maps[MAP_ALPHA], print, lanes);
    }
    tint(&paint->emission, material->maps[MAP_EMISSION], print, lanes);
    if (finish->features & (HAS_PHONG | HAS_BLINN))
        tint(&bsdf->gloss, material->maps[MAP_SPECULAR], print, lanes);
    if (finish->features & HAS_GGX) {
        scale(&bsdf->metallic, material->maps[MAP_METALLIC], print, lanes);
        scale(&bsdf->spread, material->maps[MAP_ROUGHNESS], print, lanes);
    }
    if (material->maps[MAP_NORMAL])
        bsdf->normal = v3_select(lanes, mapped_normal(material, surface, print), bsdf->normal);
    if (job->settings->method != TRACE_PATH)
        scale(&paint->openness, material->maps[MAP_OCCLUSION], print, lanes);
    if (material->maps[MAP_LIGHT]) {
        paint->glow = v3_select(lanes, bsdf->diffuse, paint->glow);
        tint(&paint->glow, material->maps[MAP_LIGHT], print, lanes);
        bsdf->diffuse = color_where(~lanes, bsdf->diffuse); /* the map holds all its light */
    }
}

static void paint_textures(const struct trace_job *job, const struct surface *surface,
                           struct v3 direction, vfloat width, struct paint *paint)
{
    struct footprint print;
    lay_footprint(surface, direction, width, &print);
    unsigned uses = 0;
    vint materials = { 0 };
    for (int lane = 0; lane < LANES; lane++) {
        uses |= surface->finishes[lane]->uses;
        materials[lane] = (int32_t)(surface->finishes[lane] - job->finishes->items);
    }
    for (int set = 0; set < MAX_UV_SETS; set++)
        if (uses >> set & 1)
            find_uvs(surface, set, &print);
    vint left = surface->lanes & ((paint->bsdf.lane_features & HAS_TEXTURE) != 0);
    while (any_lane(left)) {
        int material = materials[__builtin_ctz(vmask_bits(left))];
        vint lanes = materials == material;
        const struct finish *finish = &job->finishes->items[material];
        if (finish->material->relief)
            follow_relief(job, finish, surface, direction, lanes, &print, paint);
        apply_textures(job, finish, surface, &print, lanes, paint);
        left &= ~lanes;
    }
}

static void gather_finishes(const struct surface *surface, struct paint *paint)
{
    struct bsdf *bsdf = &paint->bsdf;
    const float *rows[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        bsdf->finishes[lane] = surface->finishes[lane];
        rows[lane] = (const float *)surface->finishes[lane];
    }
    bsdf->features = surface->features;
    bsdf->diffuse = gather_row(rows, 0, &paint->opacity);
    memcpy(&bsdf->lane_features, surface->lane_features, sizeof(vint));
    bsdf->gloss = bsdf->mirror = bsdf->transmit = paint->emission = paint->glow = BLACK;
    bsdf->spread = bsdf->metallic = paint->brightness = ZERO;
    bsdf->ior = paint->openness = vsplat(1);
    if (bsdf->features & HAS_GLOSS)
        bsdf->gloss = gather_row(rows, 4, &bsdf->spread);
    if (bsdf->features & (HAS_MIRROR | HAS_GLASS | HAS_GGX))
        bsdf->mirror = gather_row(rows, 8, &bsdf->ior);
    if (bsdf->features & (HAS_GLASS | HAS_GGX))
        bsdf->transmit = gather_row(rows, 12, &bsdf->metallic);
    if (bsdf->features & HAS_EMISSION)
        paint->emission = color_where(surface->is_front, gather_row(rows, 16, &paint->brightness));
}

void PER_ISA(paint_surface)(const struct trace_job *job, const struct surface *surface,
                            const struct v3 *direction, vfloat width, struct paint *paint)
{
    struct bsdf *bsdf = &paint->bsdf;
    gather_finishes(surface, paint);
    bsdf->normal = surface->normal;
    bsdf->view = v3_scale(*direction, vsplat(-1));
    bsdf->from_outside = surface->is_front;
    if (surface->has_colors)
        bsdf->diffuse = v3_mul(bsdf->diffuse, vertex_colors(surface));
    if (bsdf->features & HAS_TEXTURE)
        paint_textures(job, surface, *direction, width, paint);
    for (int lane = 0; bsdf->features & HAS_ALPHA && lane < LANES; lane++) {
        float cutoff = surface->finishes[lane]->material->alpha_cutoff,
              opacity = paint->opacity[lane];
        paint->opacity[lane] = cutoff > 0 ? (float)(opacity >= cutoff) : CLAMP(opacity, 0, 1);
    }
    if (bsdf->features & HAS_NO_LIGHTING) {
        vint unlit = (bsdf->lane_features & HAS_NO_LIGHTING) != 0;
        paint->glow = v3_select(unlit, bsdf->diffuse, paint->glow);
        bsdf->diffuse = color_where(~unlit, bsdf->diffuse);
    }
    vfloat lack = LEAST_COSINE - v3_dot(bsdf->normal, bsdf->view);
    if (any_lane(surface->lanes & (lack > 0)))
        bsdf->normal = v3_select(lack > 0, v3_unit(v3_add_scaled(bsdf->normal, bsdf->view, lack)),
                                 bsdf->normal);
}
