/* The solution as a lit mesh. A surface that is lit on both sides becomes two sheets. */
#include "color/srgb.h"
#include "trace/radiosity_model.h"
#include "trace/radiosity_solution.h"

static uint32_t leader_of(uint32_t *leaders, uint32_t node)
{
    while (leaders[node] != node)
        node = leaders[node] = leaders[leaders[node]];
    return node;
}

/* All the nodes of one smooth surface get the same answer. */
uint8_t *find_shown_sides(const struct radiosity *model)
{
    size_t count = model->nodes.count;
    uint32_t *leaders = xcalloc(count, sizeof *leaders);
    uint8_t *sides = xcalloc(count, sizeof *sides);
    for (uint32_t n = 0; n < count; n++)
        leaders[n] = n;
    for (size_t e = 0; e < model->elements.count; e++) {
        for (int k = 1; k < 3; k++) {
            uint32_t a = leader_of(leaders, model->elements.nodes[e][0]);
            uint32_t b = leader_of(leaders, model->elements.nodes[e][k]);
            leaders[MAX(a, b)] = MIN(a, b);
        }
    }
    for (uint32_t n = 0; n < count; n++) {
        const struct node *node = &model->nodes.items[n];
        const struct scene_material *material = root_material(model, node->root);
        uint8_t *shown = &sides[leader_of(leaders, n)];
        for (int side = FRONT; side < SIDES && material->model != MODEL_UNLIT; side++)
            *shown |= (glms_vec3_max(node_irradiance(node, side)) > 1e-4F * model->level) << side;
        *shown |= (glms_vec3_max(vec3_of(material->emission)) > 0) << FRONT;
    }
    for (uint32_t n = 0; n < count; n++)
        sides[n] = MAX(sides[leader_of(leaders, n)], 1 << FRONT);
    free(leaders);
    return sides;
}

vec3s white_radiance(const struct radiosity *model, const struct node *node, int side)
{
    return root_material(model, node->root)->model == MODEL_UNLIT
               ? glms_vec3_one()
               : glms_vec3_divs(node_irradiance(node, side), (float)M_PI);
}

void lift_back(const struct radiosity *model, float point[3], vec3s normal)
{
    float lift = (float)BACK_LIFT * model->size * sqrtf(coarseness_at(model, vec3_of(point)));
    for (int i = 0; i < 3; i++)
        point[i] -= lift * normal.raw[i];
}

/* The side of a square with the mean area of the elements at each node. */
static float *find_widths(const struct radiosity *model)
{
    float *widths = xcalloc(model->nodes.count, sizeof *widths);
    for (size_t e = 0; e < model->elements.count; e++) {
        vec3s corners[3];
        element_corners(model, e, corners);
        for (int k = 0; k < 3; k++)
            widths[model->elements.nodes[e][k]] += triangle_area(corners) / 3;
    }
    for (size_t n = 0; n < model->nodes.count; n++)
        widths[n] = sqrtf(widths[n]);
    return widths;
}

static void fill_vertex(const struct radiosity *model, const struct node *node, int side,
                        float width, struct mesh *mesh, size_t v)
{
    vec3s radiance = glms_vec3_mul(albedo_at(model, node->root, node->place, width, NULL),
                                   white_radiance(model, node, side));
    if (side == FRONT)
        radiance = glms_vec3_add(radiance, emission_at(model, node->root, node->place, width));
    for (int i = 0; i < 3; i++) {
        mesh->positions[v][i] = model->points.items[node->point].raw[i];
        mesh->normals.values[3 * v + i] = node->normal.raw[i] * side_sign(side) + 0.0F;
        mesh->colors[v][i] = srgb_encode(radiance.raw[i]);
        mesh->irradiance[v][i] = node_irradiance(node, side).raw[i];
    }
}

struct mesh radiosity_lit_mesh(const struct radiosity *model)
{
    uint8_t *sides = find_shown_sides(model);
    uint32_t(*vertex_of)[SIDES] = xcalloc(model->nodes.count, sizeof *vertex_of), vertices = 0;
    size_t triangles = 0;
    for (int side = FRONT; side < SIDES; side++) {
        for (size_t n = 0; n < model->nodes.count; n++)
            vertex_of[n][side] = sides[n] >> side & 1 ? vertices++ : NO_INDEX;
        for (size_t e = 0; e < model->elements.count; e++)
            triangles += sides[model->elements.nodes[e][0]] >> side & 1;
    }
    struct mesh mesh = mesh_alloc(vertices, triangles);
    memcpy(mesh.origin, model->mesh.origin, sizeof mesh.origin);
    mesh.materials[0].unlit = true;
    mesh_alloc_colors(&mesh);
    mesh_alloc_normals(&mesh);
    mesh.irradiance = xmalloc(vertices * sizeof *mesh.irradiance + BUFFER_SLACK);
    float *widths = find_widths(model);
    triangles = 0;
    for (int side = FRONT; side < SIDES; side++) {
        for (size_t n = 0; n < model->nodes.count; n++) {
            if (vertex_of[n][side] == NO_INDEX)
                continue;
            fill_vertex(model, &model->nodes.items[n], side, widths[n], &mesh, vertex_of[n][side]);
            if (side == BACK && vertex_of[n][FRONT] != NO_INDEX)
                lift_back(model, mesh.positions[vertex_of[n][side]], model->nodes.items[n].normal);
        }
        for (size_t e = 0; e < model->elements.count; e++) {
            const uint32_t *nodes = model->elements.nodes[e];
            if (vertex_of[nodes[0]][side] == NO_INDEX)
                continue;
            for (int k = 0; k < 3; k++)
                mesh.triangles[triangles][k] = vertex_of[nodes[side == FRONT ? k : 2 - k]][side];
            triangles++;
        }
    }
    mesh_find_bounds(&mesh);
    free(widths);
    free(vertex_of);
    free(sides);
    return mesh;
}
