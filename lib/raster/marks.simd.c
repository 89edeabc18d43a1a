/* The colours of points, of segments, and of a wireframe over its solid. */
#include "raster/surface.h"

ALWAYS_INLINE struct v3 gather_vertices(vint indices, const float *values)
{
    const float *at[LANES];
    UNROLLED_FOR (int lane = 0; lane < LANES; lane++)
        at[lane] = values + 3 * (size_t)indices[lane];
    return v3_gather(at);
}

ALWAYS_INLINE struct v3 vertex_in_view(const struct draw *draw, vint indices)
{
    struct v3 position = gather_vertices(indices, draw->mesh->positions[0]);
    return v3_transform(draw->to_view, v3_sub(position, v3_splat(draw->anchor)), 1);
}

/* Points with normals are lit. Others keep their colours, or if they have none, fade with depth. */
static void shade_points(struct surface *surface, struct v3 *color)
{
    const struct mesh *mesh = surface->draw->mesh;
    const struct projection *view = &surface->view->pass.view;
    bool has_normals = mesh->normals.count && !mesh->normals.corners;
    if (has_normals || view->parallel)
        PER_ISA(find_ray)(surface);
    v3_set(&surface->position, vertex_in_view(surface->draw, surface->index));
    if (mesh->colors)
        surface->diffuse =
            v3_mul(surface->diffuse, gather_vertices(surface->index, mesh->colors[0]));
    v3_set(color, surface->diffuse);
    if (surface->material->model == MODEL_UNLIT || (mesh->colors && !has_normals))
        return;
    if (has_normals) {
        struct v3 to_eye = v3_scale(surface->ray, vsplat(-1));
        struct v3 normal =
            turn_normal(surface->draw, gather_vertices(surface->index, mesh->normals.values));
        surface->normal = v3_unit(
            v3_select(v3_dot(normal, normal) > 1e-30F, turned_along(normal, to_eye), to_eye));
        PER_ISA(light_surfaces)(&surface, &color, 1);
        return;
    }
    vfloat depth = v3_dot(surface->position, v3_of_doubles(view->forward));
    vfloat closeness =
        vclamp(((float)view->depths[1] - depth) / (float)(view->depths[1] - view->depths[0]), 0, 1);
    *color = v3_scale(*color, 0.1F + 1.3F * closeness * closeness);
}

/* Unlit, at the point of the segment that is nearest the ray. */
static void shade_segments(struct surface *surface, struct v3 *color)
{
    const struct draw *draw = surface->draw;
    PER_ISA(find_ray)(surface);
    vint ends[2] = { 0 };
    for (int lane = 0; lane < LANES; lane++)
        for (int i = 0; i < 2; i++)
            ends[i][lane] = (int32_t)draw->instance->geometry->segments[surface->index[lane]][i];
    struct v3 start = vertex_in_view(draw, ends[0]);
    struct v3 along = v3_sub(vertex_in_view(draw, ends[1]), start);
    struct v3 across = v3_cross(along, surface->ray);
    vfloat share = vclamp(v3_dot(v3_cross(v3_sub(surface->position, start), surface->ray), across) /
                              v3_dot(across, across),
                          0, 1);
    surface->position = v3_add_scaled(start, along, share);
    v3_set(color, surface->diffuse);
    if (draw->mesh->colors)
        *color = v3_mul(
            *color,
            v3_add_scaled(v3_scale(gather_vertices(ends[0], draw->mesh->colors[0]), 1 - share),
                          gather_vertices(ends[1], draw->mesh->colors[0]), share));
    *color = v3_add(*color, v3_splat(surface->material->emission));
}

void PER_ISA(shade_marks)(struct surface *surface, struct v3 *color)
{
    surface->diffuse = v3_splat(surface->material->diffuse);
    surface->alpha = vsplat(surface->material->opacity);
    (surface->draw->kind == POINTS ? shade_points : shade_segments)(surface, color);
}

/* A weight over its gradient is the distance in pixels to an edge, so the lines need no depth test
 * of their own. */
void PER_ISA(draw_wires)(const struct surface *surface, struct v3 *color)
{
    vfloat distance = vsplat(INFINITY);
    for (int c = 0; c < 3; c++) {
        vfloat weight = c < 2 ? surface->weight[c] : 1 - surface->weight[0] - surface->weight[1];
        vfloat change[2];
        for (int axis = 0; axis < 2; axis++)
            change[axis] = c < 2 ? surface->change[axis][c]
                                 : surface->change[axis][0] + surface->change[axis][1];
        distance = vmin(weight / vsqrt(change[0] * change[0] + change[1] * change[1]), distance);
    }
    vfloat ink = vclamp(surface->draw->radius / SUBPIXEL + 0.5F - distance, 0, 1);
    *color = v3_add_scaled(v3_scale(*color, 1 - ink),
                           v3_splat(surface->view->renderer->settings.line_color), ink);
}
