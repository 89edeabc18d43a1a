#include "scene/camera_rig.h"
#include "scene/graph.h"

const char *const draw_mode_names[] = { "solid", "wireframe", "lines", "points", NULL };

void *scene_alloc(struct scene *scene, size_t bytes)
{
    void *block = xcalloc(1, bytes);
    *LIST_ADD(scene->graph->blocks) = block;
    return block;
}

char *scene_text(struct scene *scene, const char *text)
{
    size_t bytes = text ? strlen(text) + 1 : 0;
    return text ? memcpy(scene_alloc(scene, bytes), text, bytes) : NULL;
}

const struct camera_rig *scene_camera(const struct scene *scene)
{
    return scene->graph->camera;
}

struct field scene_settings(const struct scene *scene)
{
    return field_at(&scene->graph->root, "render");
}

struct affine node_transform(const struct scene_graph *graph, int node, double frame)
{
    struct affine map = affine_identity();
    for (; node != NO_NODE; node = graph->nodes.items[node].parent) {
        const struct node *at = &graph->nodes.items[node];
        struct affine local = at->motion ? motion_transform(at->motion, frame) : at->local;
        map = affine_compose(&local, &map);
    }
    return map;
}

static void free_graph(struct scene_graph *graph)
{
    for (size_t i = 0; i < graph->nodes.count; i++)
        if (graph->nodes.items[i].motion)
            motion_free(graph->nodes.items[i].motion);
    for (size_t i = 0; i < graph->lights.count; i++) {
        free(graph->lights.items[i].color.keys);
        free(graph->lights.items[i].position.keys);
        free(graph->lights.items[i].aim.keys);
    }
    for (size_t i = 0; i < graph->textures.count; i++)
        texture_free(graph->textures.items[i].texture);
    for (size_t i = 0; i < graph->environments.count; i++)
        image_free(&graph->environments.items[i]->map);
    for (size_t i = 0; i < graph->blocks.count; i++)
        free(graph->blocks.items[i]);
    camera_rig_free(graph->camera);
    json_decref(graph->files);
    free(graph->nodes.items);
    free(graph->lights.items);
    free(graph->textures.items);
    free(graph->environments.items);
    free(graph->blocks.items);
    free(graph);
}

void scene_free(struct scene *scene)
{
    for (size_t i = 0; i < scene->geometries.count; i++)
        geometry_free(scene->geometries.items[i]);
    free_graph(scene->graph);
    free(scene->geometries.items);
    free(scene->materials.items);
    free(scene->instances.items);
    free(scene);
}
