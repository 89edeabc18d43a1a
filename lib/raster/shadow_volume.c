/* Shadow volumes. Each triangle has its own: itself, a far copy, and three sides. Sides that
 * neighbours share cancel, which leaves the silhouette, so a mesh need not be closed or wound
 * consistently. A volume is a mesh in its instance's space, and is drawn with the same matrix, so
 * its near cap lands exactly on the surface. */
#include "base/threads.h"
#include "geometry/mesh_edges.h"
#include "raster/shadow.h"

/* How far volumes go, in the scene's sizes. No far plane cuts them. */
static const double REACH = 1e4;

struct volume {
    const struct instance *instance;
    const struct lamp *lamp;
    double light[4]; /* in the instance's space */
    struct mesh mesh;
    int32_t *weights;
    size_t near_caps; /* they come first */
};

struct volumes {
    const struct renderer *renderer;
    struct mesh_edges *edges; /* by geometry */
    size_t geometry_count;
    LIST(struct volume) list;
};

/* From a point towards the light; its length means nothing. */
static void towards_light(double out[3], const double light[4], const float point[3])
{
    for (int i = 0; i < 3; i++)
        out[i] = light[i] - light[3] * point[i];
}

/* 1 where the front is lit, -1 where the back is, and 0 for a face that casts nothing. */
static int lit_side(const struct renderer *renderer, const struct volume *volume, size_t triangle)
{
    const struct mesh *mesh = &volume->instance->geometry->mesh;
    if (!blocks_light(renderer, instance_material(volume->instance, triangle)))
        return 0;
    double normal[3], towards[3];
    mesh_face_normal(mesh, triangle, normal);
    towards_light(towards, volume->light, mesh->positions[mesh->triangles[triangle][0]]);
    return dot3(normal, towards) < 0 ? -1 : 1;
}

static void add_face(struct volume *volume, uint32_t a, uint32_t b, uint32_t c, int32_t weight)
{
    size_t at = volume->mesh.triangle_count++;
    memcpy(volume->mesh.triangles[at], (uint32_t[]){ a, b, c }, sizeof *volume->mesh.triangles);
    volume->weights[at] = weight;
}

static void extrude_vertices(struct volume *volume, double reach)
{
    const struct mesh *mesh = &volume->instance->geometry->mesh;
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        double towards[3], in_world[3];
        towards_light(towards, volume->light, mesh->positions[v]);
        affine_vector(in_world, &volume->instance->to_world, towards);
        double length = sqrt(dot3(in_world, in_world)), step = length > 0 ? reach / length : 0;
        for (int i = 0; i < 3; i++) {
            volume->mesh.positions[v][i] = mesh->positions[v][i];
            volume->mesh.positions[mesh->vertex_count + v][i] =
                (float)(mesh->positions[v][i] - step * towards[i]);
        }
    }
}

static void build_volume(void *context, int index)
{
    const struct volumes *volumes = context;
    struct volume *volume = &volumes->list.items[index];
    const struct mesh *mesh = &volume->instance->geometry->mesh;
    const struct mesh_edges *edges = &volumes->edges[volume->instance->geometry->index];
    int32_t *sides = xmalloc(mesh->triangle_count * sizeof *sides),
            *crossings = xcalloc(edges->count, sizeof *crossings);
    size_t faces = 2 * mesh->triangle_count;
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        sides[t] = lit_side(volumes->renderer, volume, t);
        for (int c = 0; c < 3; c++) /* counted from the lesser end */
            crossings[edges->of_side[3 * t + c]] +=
                mesh->triangles[t][c] <= mesh->triangles[t][(c + 1) % 3] ? sides[t] : -sides[t];
    }
    for (size_t e = 0; e < edges->count; e++)
        faces += crossings[e] ? 2 : 0;
    volume->mesh = mesh_alloc(2 * mesh->vertex_count, faces);
    volume->mesh.triangle_count = 0;
    volume->weights = xmalloc(faces * sizeof *volume->weights);
    double center[3];
    extrude_vertices(volume, REACH * bounds_center(center, &volumes->renderer->bounds));
    uint32_t far = (uint32_t)mesh->vertex_count;
    for (uint32_t shift = 0; shift <= far; shift += far) {
        volume->near_caps = volume->mesh.triangle_count;
        for (size_t t = 0; t < mesh->triangle_count; t++)
            if (sides[t])
                add_face(volume, mesh->triangles[t][0] + shift, mesh->triangles[t][1] + shift,
                         mesh->triangles[t][2] + shift, shift ? -sides[t] : sides[t]);
    }
    for (size_t e = 0; e < edges->count; e++) {
        if (crossings[e]) {
            uint32_t side = edges->sides[edges->first_side[e]];
            uint32_t from = side_corner(mesh->triangles, side, 0),
                     to = side_corner(mesh->triangles, side, 1);
            uint32_t a = MIN(from, to), b = MAX(from, to);
            add_face(volume, b, a, a + far, crossings[e]);
            add_face(volume, b, a + far, b + far, crossings[e]);
        }
    }
    mesh_find_bounds(&volume->mesh);
    free(sides);
    free(crossings);
}

struct volumes *volumes_new(const struct renderer *renderer)
{
    struct volumes *volumes = xcalloc(1, sizeof *volumes);
    volumes->renderer = renderer;
    volumes->geometry_count = renderer->scene->geometries.count;
    volumes->edges = xcalloc(volumes->geometry_count, sizeof *volumes->edges);
    return volumes;
}

static void clear_volumes(struct volumes *volumes)
{
    for (size_t i = 0; i < volumes->list.count; i++) {
        mesh_free(&volumes->list.items[i].mesh);
        free(volumes->list.items[i].weights);
    }
    volumes->list.count = 0;
}

/* A homogeneous point of the world in an instance's space. One that flattens space is first given
 * a little thickness. */
static void to_local(double point[4], const struct instance *instance)
{
    struct affine map = instance->to_world;
    double linear[3][3], cofactors[3][3];
    affine_linear(linear, &map);
    affine_normal_matrix(cofactors, &map);
    for (int i = 0; i < 9 && affine_determinant(&instance->to_world) == 0; i++)
        map.m[i / 3][i % 3] += 1e-6 * norm3x3(linear) * cofactors[i / 3][i % 3];
    map = affine_inverse(&map);
    (point[3] ? affine_point : affine_vector)(point, &map, point);
}

void volumes_update(struct volumes *volumes, const struct renderer *renderer)
{
    clear_volumes(volumes);
    for (size_t l = 0; l < renderer->lamps.count; l++) {
        const struct lamp *lamp = &renderer->lamps.items[l];
        for (size_t i = 0; i < renderer->shot->instance_count && lamp->shadow_bit >= 0; i++) {
            struct volume volume = { .instance = &renderer->shot->instances[i], .lamp = lamp };
            light_point(volume.light, &lamp->light);
            to_local(volume.light, volume.instance);
            if (!may_cast(renderer, volume.instance, &lamp->light) ||
                !isfinite(dot3(volume.light, volume.light)))
                continue;
            const struct geometry *geometry = volume.instance->geometry;
            if (!volumes->edges[geometry->index].sides)
                volumes->edges[geometry->index] =
                    mesh_edges_of(geometry->mesh.triangles, geometry->mesh.triangle_count,
                                  geometry->mesh.vertex_count);
            *LIST_ADD(volumes->list) = volume;
        }
    }
    parallel_for((int)volumes->list.count, build_volume, volumes);
}

void volumes_free(struct volumes *volumes)
{
    if (!volumes)
        return;
    clear_volumes(volumes);
    for (size_t i = 0; i < volumes->geometry_count; i++)
        mesh_edges_free(&volumes->edges[i]);
    free(volumes->edges);
    free(volumes->list.items);
    free(volumes);
}

/* The triangles between a point and the light. */
static int count_blockers(const struct volume *volume, const double point[3])
{
    double towards[3];
    for (int i = 0; i < 3; i++)
        towards[i] = volume->light[i] - volume->light[3] * point[i];
    int count = 0;
    for (size_t t = 0; t < volume->near_caps; t++) {
        double corners[3][3], inverse[3][3], weights[3];
        for (int i = 0; i < 9; i++)
            corners[i % 3][i / 3] =
                volume->mesh.positions[volume->mesh.triangles[t][i / 3]][i % 3] - point[i % 3];
        invert3x3(inverse, corners);
        apply3x3(weights, inverse, towards);
        count += weights[0] > 0 && weights[1] > 0 && weights[2] > 0 &&
                 weights[0] + weights[1] + weights[2] > volume->light[3];
    }
    return count;
}

void add_volumes(struct stencil_pass *stencil, const struct view *view, const struct lamp *lamp)
{
    const struct renderer *renderer = view->renderer;
    struct projection *open = &stencil->pass.view;
    /* A volume that is cut open is miscounted. */
    memcpy(open->rows[ROW_SECOND_CLIP], (double[]){ 0, 0, 0, 1 }, sizeof *open->rows);
    if (open->parallel)
        memcpy(open->rows[ROW_CLIP], open->rows[ROW_SECOND_CLIP], sizeof *open->rows);
    stencil->count_at_eye = 0;
    for (size_t i = 0; i < renderer->volumes->list.count; i++) {
        const struct volume *volume = &renderer->volumes->list.items[i];
        if (volume->lamp != lamp)
            continue;
        struct draw *draw = pass_add(&stencil->pass, volume->instance, &volume->mesh, NULL);
        if (draw)
            draw->extra = volume->weights;
        if (renderer->settings.shadows != SHADOWS_Z_PASS || open->parallel)
            continue;
        /* Off the planes of symmetry, where the way to the light would run through edges. */
        double eye[4] = { [3] = 1 };
        for (int k = 0; k < 3; k++)
            eye[k] = open->origin[k] + 1e-9 * sqrt(2 + 3 * k) / open->per_unit;
        to_local(eye, volume->instance);
        stencil->count_at_eye += count_blockers(volume, eye);
    }
}
