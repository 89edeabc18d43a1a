/* The rasteriser against ray casting in doubles, from inside a closed surface: no sample may see
 * the background, and each must show the colour that its ray meets first. */
#include "check.h"
#include "geometry/mesh_builder.h"
#include "math/vector3.h"
#include "raster/render.h"

enum { RINGS = 9, SEGMENTS = 13, LOOSE_TRIANGLES = 30 };

static struct corner add_vertex(struct mesh_builder *builder, double polar, double turn,
                                double radius)
{
    builder_add_vertex(builder, (double[]){ radius * sin(polar) * cos(turn), radius * cos(polar),
                                            radius * sin(polar) * sin(turn) });
    builder_add_color(builder, (double[]){ next_random(), next_random(), next_random() });
    return (struct corner){ (uint32_t)builder->positions.count - 1, NO_INDEX, NO_INDEX };
}

/* A lumpy shell with loose triangles that cut through each other and past the camera. */
static struct mesh make_mesh(void)
{
    struct mesh_builder builder = { .name = "shell" };
    struct corner grid[RINGS + 1][SEGMENTS];
    for (int j = 0; j <= RINGS; j++)
        for (int i = 0; i < SEGMENTS; i++)
            grid[j][i] = i > 0 && j % RINGS == 0
                             ? grid[j][0]
                             : add_vertex(&builder, M_PI * j / RINGS, 2 * M_PI * i / SEGMENTS,
                                          4 + next_random());
    for (int j = 0; j < RINGS; j++) {
        for (int i = 0; i < SEGMENTS; i++) {
            int next = (i + 1) % SEGMENTS;
            builder_add_face(&builder,
                             (struct corner[]){ grid[j][i], grid[j][next], grid[j + 1][i] }, 3);
            builder_add_face(
                &builder, (struct corner[]){ grid[j][next], grid[j + 1][i], grid[j + 1][next] }, 3);
        }
    }
    for (int t = 0; t < LOOSE_TRIANGLES; t++) {
        struct corner corners[3];
        for (int c = 0; c < 3; c++)
            corners[c] = add_vertex(&builder, t + 1.5 * next_random(), 2 * t + 2 * next_random(),
                                    3.5 * next_random());
        builder_add_face(&builder, corners, 3);
    }
    struct mesh mesh = builder_finish(&builder);
    mesh_complete_normals(&mesh, 0);
    return mesh;
}

/* The red light along a ray: Lambert and Blinn-Phong under one light, on flat faces. */
static double cast(const struct mesh *mesh, const double eye[3], const double ray[3],
                   const struct scene_light *light)
{
    double nearest = INFINITY, red = NAN;
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        double corners[3][3], inverse[3][3], weights[3], albedo = 0, normal[3];
        for (int i = 0; i < 3; i++)
            for (int c = 0; c < 3; c++)
                corners[i][c] = mesh->positions[mesh->triangles[t][c]][i] - eye[i];
        invert3x3(inverse, corners);
        for (int c = 0; c < 3; c++)
            weights[c] = dot3(inverse[c], ray);
        double depth = 1 / (weights[0] + weights[1] + weights[2]);
        if (!(weights[0] >= 0 && weights[1] >= 0 && weights[2] >= 0 && depth < nearest))
            continue;
        nearest = depth;
        for (int c = 0; c < 3; c++)
            albedo += weights[c] * depth * mesh->colors[mesh->triangles[t][c]][0];
        mesh_face_normal(mesh, t, normal);
        normalize3(normal);
        double side = dot3(normal, ray) > 0 ? -1 : 1, to_light[3], halfway[3];
        for (int i = 0; i < 3; i++)
            halfway[i] = (to_light[i] = -light->direction[i]) - ray[i] / sqrt(dot3(ray, ray));
        normalize3(halfway);
        double highlight = 0.5 * pow(fmax(side * dot3(normal, halfway), 0), 12);
        red =
            (albedo + highlight) / M_PI * light->color[0] * fmax(side * dot3(normal, to_light), 0);
    }
    return red;
}

static void check_view(struct scene *scene, int samples, double fov, int visibility)
{
    const struct mesh *mesh = &scene->instances.items->geometry->mesh;
    struct camera camera = camera_with_fov(150, 101, fov);
    double eye[3], forward[3], project[3][3], unproject[3][3];
    for (int i = 0; i < 3; i++) {
        eye[i] = 2 * next_random() - 1;
        forward[i] = next_random() - 0.5;
    }
    camera.K[0][2] += 11.25;
    camera_aim(&camera, forward, (double[]){ 0, 1, 0 });
    camera_move_to(&camera, eye);
    camera_matrices(&camera, project, unproject);
    struct scene_light light = { LIGHT_DIRECTIONAL, { 3, 3, 3 }, .direction = { -0.6F, 0, -0.8F } };
    struct shot shot = { .scene = scene,
                         .camera = camera,
                         .instances = scene->instances.items,
                         .instance_count = 1,
                         .lights = &light,
                         .light_count = 1,
                         .low = { -5, -5, -5 },
                         .high = { 5, 5, 5 } };
    struct film film = { camera.width,
                         camera.height,
                         { 0, 0, camera.width, camera.height },
                         samples,
                         .pattern = samples == 7 ? PATTERN_STOCHASTIC : PATTERN_REGULAR,
                         .exposure = 1,
                         .depth = DEPTH_FLOAT };
    struct renderer *renderer =
        renderer_new(scene, &(struct render_settings){ .visibility = visibility });
    struct image picture = finish(render_picture(renderer, &shot, &film));

    int wrong = 0;
    for (int i = 0; i < camera.width * camera.height; i++) {
        int x = i % camera.width, y = i / camera.width;
        CHECK(level_at(&picture, x, y, 3, EDGE_ZERO) > 0.9999, "a gap at (%d, %d)", x, y);
        if (samples > 1 || i % 31)
            continue;
        double pixel[3] = { x, y, 1 },
               ray[3] = { dot3(unproject[0], pixel), dot3(unproject[1], pixel),
                          dot3(unproject[2], pixel) };
        wrong +=
            !(fabs(level_at(&picture, x, y, 0, EDGE_ZERO) - cast(mesh, eye, ray, &light)) < 2e-3);
    }
    CHECK(wrong <= 1, "%d pixels differ from their rays", wrong); /* snapping may move an edge */
    image_free(&picture);
    renderer_free(renderer);
}

int main(void)
{
    static const double fovs[] = { 0.3, 5, 60, 150 };
    static const int samples[] = { 1, 1, 1, 4, 7 };
    struct geometry geometry = { GEOMETRY_MESH, .mesh = make_mesh() };
    struct instance instance = { &geometry, affine_identity(), .style.material = 0 };
    struct scene_material material = {
        .diffuse = { 1, 1, 1 }, .specular = { 0.5F }, .shininess = 12, .opacity = 1
    };
    struct scene scene = { .materials = { &material, 1, 1 }, .instances = { &instance, 1, 1 } };
    for (int view = 0; view < 60; view++)
        check_view(&scene, samples[view % COUNT(samples)], fovs[view % COUNT(fovs)], view % 3);
    mesh_free(&geometry.mesh);
}
