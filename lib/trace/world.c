#include "trace/world.h"

#include "base/fail.h"

enum { MAX_SOLID_NODES = 1 << 23, FLATTENED_TRIANGLES = 1 << 18, THOROUGH_RAYS = 200 };

/* How an instance, or an operand within it, is placed. */
struct placing {
    const struct instance *instance;
    int index, material;
    struct affine to_world[MOTION_STEPS], to_solid;
    bool moves, is_carved;
};

static struct mesh plane_triangle(void)
{
    static float positions[4][3] = { { 0, 0, 0 }, { 0, 0, 1 }, { 1, 0, 0 } }, uvs[4][2];
    static float normals[4][3] = { { 0, 1, 0 }, { 0, 1, 0 }, { 0, 1, 0 } };
    static uint32_t triangles[1][3] = { { 0, 1, 2 } };
    for (int i = 0; i < 3; i++)
        shape_uv(GEOMETRY_PLANE, positions[i], uvs[i]);
    return (struct mesh){ .vertex_count = 3,
                          .triangle_count = 1,
                          .positions = positions,
                          .triangles = triangles,
                          .normals = { .values = (float *)normals, .count = 3 },
                          .uvs = { .values = (float *)uvs, .count = 3 } };
}

struct world *world_new(const struct scene *scene)
{
    for (size_t i = 0; i < scene->instances.count; i++) {
        const struct instance *instance = &scene->instances.items[i];
        enum geometry_kind kind = instance->geometry->kind;
        if (kind == GEOMETRY_POINTS || kind == GEOMETRY_LINES || instance->style.draw != DRAW_SOLID)
            fail_at(scene->name, 0, "rays need surfaces; objrender draws points and lines");
    }
    for (size_t i = 0; i < scene->geometries.count; i++)
        if (scene->geometries.items[i]->kind == GEOMETRY_CSG)
            check_operands(scene, scene->geometries.items[i]);
    struct world *world = xcalloc(1, sizeof *world);
    world->scene = scene;
    world->models = xcalloc(scene->geometries.count + 1, sizeof *world->models);
    world->plane = plane_triangle();
    return world;
}

static void world_clear(struct world *world)
{
    ray_scene_free(world->tree);
    arena_free(&world->memory);
    world->memory = (struct arena){ 0 };
    world->bodies.count = world->solids.count = world->nodes.count = world->flats.count = 0;
    world->bounded.count = world->boundless.count = world->part_bodies.count = 0;
    world->has_motion = world->has_ghosts = false;
}

void world_free(struct world *world)
{
    world_clear(world);
    for (size_t i = 0; i < world->scene->geometries.count; i++)
        ray_scene_free(world->models[i]);
    void *blocks[] = { world->models,          world->bodies.items,      world->solids.items,
                       world->nodes.items,     world->flats.items,       world->bounded.items,
                       world->boundless.items, world->part_bodies.items, world };
    for (int i = 0; i < COUNT(blocks); i++)
        free(blocks[i]);
}

void world_point(const struct world *world, const double in_scene[3], float point[3])
{
    for (int i = 0; i < 3; i++)
        point[i] = (float)((in_scene[i] - world->origin[i]) * world->scale);
}

static void choose_space(struct world *world, const struct shot *shot)
{
    double centre[3], sides[3];
    for (int i = 0; i < 3; i++) {
        centre[i] = (shot->low[i] + shot->high[i]) / 2;
        sides[i] = shot->high[i] - shot->low[i];
    }
    double size = sqrt(dot3(sides, sides));
    bool known = size > 0 && size < INFINITY && sides[0] >= 0;
    for (int i = 0; i < 3; i++)
        world->origin[i] = known && fabs(centre[i]) > 4 * size ? centre[i] : 0;
    world->scale = known && (size < 0x1p-6 || size > 0x1p14) ? ldexp(1, -ilogb(size)) : 1;
    world_point(world, known ? shot->low : (double[]){ -1, -1, -1 }, world->low);
    world_point(world, known ? shot->high : (double[]){ 1, 1, 1 }, world->high);
}

static const struct ray_scene *model_of(struct world *world, const struct geometry *geometry)
{
    struct ray_scene **model = &world->models[geometry->index];
    if (!*model) {
        const struct mesh *mesh = &geometry->mesh;
        *model = ray_scene_new(false);
        ray_scene_add_triangles(*model, mesh->positions, mesh->vertex_count, mesh->triangles,
                                mesh->triangle_count);
        ray_scene_finish(*model);
    }
    return *model;
}

static void to_floats(float matrix[3][4], const struct affine *map)
{
    for (int i = 0; i < 12; i++)
        matrix[i / 4][i % 4] = (float)map->m[i / 4][i % 4];
}

static float (*motion_of(struct world *world, const struct placing *placing,
                         const struct affine *inner))[3][4]
{
    if (!placing->moves)
        return NULL;
    float(*motion)[3][4] = arena_alloc(&world->memory, MOTION_STEPS * sizeof *motion);
    for (int step = 0; step < MOTION_STEPS; step++) {
        struct affine map = affine_compose(&placing->to_world[step], inner);
        to_floats(motion[step], &map);
    }
    world->has_motion = true;
    return motion;
}

static struct body *add_body(struct world *world, const struct geometry *geometry,
                             const struct placing *placing)
{
    struct affine map = affine_compose(placing->to_world, &placing->to_solid);
    const struct object_style *style = &placing->instance->style;
    bool is_mesh = geometry->kind == GEOMETRY_MESH;
    struct body *body = LIST_ADD(world->bodies);
    *body = (struct body){ .motion = motion_of(world, placing, &placing->to_solid),
                           .mesh = is_mesh ? &geometry->mesh : NULL,
                           .geometry = geometry,
                           .material_of =
                               is_mesh && placing->material < 0 ? geometry->mesh.material_of : NULL,
                           .material =
                               placing->material < 0 ? geometry->first_material : placing->material,
                           .instance = placing->index,
                           .solid = -1,
                           .side = (affine_determinant(&map) < 0) != placing->is_carved ? -1 : 1,
                           .is_placed = placing->moves,
                           .casts_shadows = style->casts_shadows,
                           .receives_shadows = style->receives_shadows };
    to_floats(body->to_world, &map);
    for (int i = 0; i < 12; i++)
        body->is_placed |= body->to_world[i / 4][i % 4] != (float)(i % 5 == 0);
    world->has_ghosts |= !style->casts_shadows || !style->receives_shadows;
    return body;
}

/* Widens `low` and `high` to hold a box after a map, with a margin for rounding. */
static void bound_mapped(float low[3], float high[3], const struct affine *map,
                         const float from_low[3], const float from_high[3])
{
    for (int i = 0; i < 3; i++) {
        double least = map->m[i][3], most = least, size = fabs(least);
        for (int j = 0; j < 3; j++) {
            double a = map->m[i][j] * from_low[j], b = map->m[i][j] * from_high[j];
            if (map->m[i][j] == 0)
                continue;
            least += MIN(a, b);
            most += MAX(a, b);
            size += (isinf(a) ? 0 : fabs(a)) + (isinf(b) ? 0 : fabs(b));
        }
        low[i] = fminf(low[i], (float)(least - 1e-5 * size));
        high[i] = fmaxf(high[i], (float)(most + 1e-5 * size));
    }
}

static int add_node(struct world *world, const struct solid_node *node)
{
    if (world->nodes.count == MAX_SOLID_NODES)
        fail_at(world->scene->name, 0, "more than %d exact shapes", MAX_SOLID_NODES / 2);
    *LIST_ADD(world->nodes) = *node;
    return (int)world->nodes.count - 1;
}

#define NO_BOUNDS \
    .low = { INFINITY, INFINITY, INFINITY }, .high = { -INFINITY, -INFINITY, -INFINITY }

static int add_leaf(struct world *world, const struct geometry *geometry,
                    const struct placing *placing)
{
    struct solid_node leaf = { NO_BOUNDS, .body = (int)world->bodies.count,
                               .to_leaf = affine_inverse(&placing->to_solid) };
    struct body *body = add_body(world, geometry, placing);
    body->solid = (int)world->solids.count;
    if (body->mesh) {
        double area, volume;
        mesh_measure(body->mesh, &area, &volume);
        leaf.is_inside_out = volume < 0;
        body->side *= leaf.is_inside_out ? -1 : 1;
        model_of(world, geometry);
    }
    if (geometry->kind == GEOMETRY_PLANE)
        bound_mapped(leaf.low, leaf.high, &placing->to_solid,
                     (float[]){ -INFINITY, -INFINITY, -INFINITY },
                     (float[]){ INFINITY, 1e-5F, INFINITY });
    else
        bound_mapped(leaf.low, leaf.high, &placing->to_solid, geometry->low, geometry->high);
    return add_node(world, &leaf);
}

/* -1 is the empty solid. */
static int join(struct world *world, enum csg_operation operation, int first, int second)
{
    if (first < 0 || second < 0)
        return operation == CSG_UNION        ? MAX(first, second)
               : operation == CSG_DIFFERENCE ? first
                                             : -1;
    struct solid_node node = world->nodes.items[first];
    const struct solid_node *other = &world->nodes.items[second];
    for (int i = 0; i < 3 && operation != CSG_DIFFERENCE; i++) {
        node.low[i] = (operation == CSG_UNION ? fminf : fmaxf)(node.low[i], other->low[i]);
        node.high[i] = (operation == CSG_UNION ? fmaxf : fminf)(node.high[i], other->high[i]);
        if (node.low[i] > node.high[i])
            return -1;
    }
    node.operation = operation;
    node.children[0] = first;
    node.children[1] = second;
    node.body = -1;
    return add_node(world, &node);
}

static int add_tree(struct world *world, const struct geometry *geometry,
                    const struct placing *placing);

static int add_operands(struct world *world, const struct csg_operand *operands, int count,
                        enum csg_operation operation, struct placing placing)
{
    if (count > 1) {
        bool carves = operation == CSG_DIFFERENCE;
        int split = carves ? 1 : count / 2;
        int first = add_operands(world, operands, split, operation, placing);
        placing.is_carved ^= carves;
        return join(world, operation, first,
                    add_operands(world, operands + split, count - split,
                                 carves ? CSG_UNION : operation, placing));
    }
    if (count == 0 || affine_determinant(&operands->to_parent) == 0)
        return -1;
    placing.to_solid = affine_compose(&placing.to_solid, &operands->to_parent);
    if (placing.instance->style.material < 0 && operands->material >= 0)
        placing.material = operands->material;
    return add_tree(world, operands->geometry, &placing);
}

static int add_tree(struct world *world, const struct geometry *geometry,
                    const struct placing *placing)
{
    if (geometry->kind != GEOMETRY_CSG)
        return add_leaf(world, geometry, placing);
    return add_operands(world, geometry->operands, geometry->operand_count, geometry->operation,
                        *placing);
}

static void add_solid(struct world *world, const struct placing *placing)
{
    size_t first_body = world->bodies.count;
    struct solid solid = { NO_BOUNDS, .root = add_tree(world, placing->instance->geometry, placing),
                           .to_own = affine_inverse(placing->to_world),
                           .motion = motion_of(world, placing, &placing->to_solid) };
    if (solid.root < 0) {
        world->bodies.count = first_body;
        return;
    }
    const struct solid_node *root = &world->nodes.items[solid.root];
    for (int step = 0; step < (placing->moves ? MOTION_STEPS : 1); step++)
        bound_mapped(solid.low, solid.high, &placing->to_world[step], root->low, root->high);
    bool bounded = true;
    for (int i = 0; i < 3; i++)
        bounded &= solid.low[i] > -1e17F && solid.high[i] < 1e17F;
    *(bounded ? LIST_ADD(world->bounded) : LIST_ADD(world->boundless)) = (int)world->solids.count;
    *LIST_ADD(world->solids) = solid;
}

static void add_flat(struct world *world, const struct placing *placing)
{
    struct flat *flat = LIST_ADD(world->flats);
    struct affine inverse = affine_inverse(placing->to_world);
    to_floats(flat->to_own, &inverse);
    flat->body = (int)world->bodies.count;
    struct body *body = add_body(world, placing->instance->geometry, placing);
    body->mesh = &world->plane;
    body->is_flat = true;
}

/* One tree over a copy in the world is quicker to search than a tree of instances. */
static void add_mesh(struct world *world, const struct placing *placing, bool flattens)
{
    *LIST_ADD(world->part_bodies) = (uint32_t)world->bodies.count;
    const struct body *body = add_body(world, placing->instance->geometry, placing);
    const struct mesh *mesh = body->mesh;
    if (!flattens && (placing->moves || affine_determinant(placing->to_world) != 0)) {
        world->is_small = false;
        ray_scene_add_instance(world->tree, model_of(world, body->geometry),
                               body->motion ? (const float(*)[3][4])body->motion : &body->to_world,
                               body->motion ? MOTION_STEPS : 1);
        return;
    }
    float(*positions)[3] = mesh->positions;
    if (body->is_placed)
        positions = arena_alloc(&world->memory, mesh->vertex_count * sizeof *positions);
    for (size_t v = 0; body->is_placed && v < mesh->vertex_count; v++)
        for (int i = 0; i < 3; i++) {
            const float *row = body->to_world[i], *p = mesh->positions[v];
            positions[v][i] = row[0] * p[0] + row[1] * p[1] + row[2] * p[2] + row[3];
        }
    if (world->is_small)
        few_triangles_add(&world->few, positions, mesh->triangles, mesh->triangle_count,
                          (int)world->bodies.count - 1);
    ray_scene_add_triangles(world->tree, positions, mesh->vertex_count, mesh->triangles,
                            mesh->triangle_count);
}

static struct placing placing_of(const struct world *world, const struct shot *shot, size_t index)
{
    const struct instance *instance = &shot->instances[index];
    struct placing placing = { instance, (int)index, instance->style.material,
                               .to_solid = affine_identity(),
                               .moves = instance->moves && shot->camera.shutter > 0 };
    for (int step = 0; step < (placing.moves ? MOTION_STEPS : 1); step++) {
        struct affine *map = &placing.to_world[step];
        *map = step ? shot_transform_at(shot, index,
                                        shutter_delay(&shot->camera) * step / (MOTION_STEPS - 1))
                    : instance->to_world;
        for (int i = 0; i < 3; i++)
            for (int j = 0; j < 4; j++)
                map->m[i][j] = (map->m[i][j] - (j == 3 ? world->origin[i] : 0)) * world->scale;
    }
    return placing;
}

static void bound_solid(const void *context, uint32_t shape, float low[3], float high[3])
{
    const struct world *world = context;
    const struct solid *solid = &world->solids.items[world->bounded.items[shape]];
    memcpy(low, solid->low, sizeof solid->low);
    memcpy(high, solid->high, sizeof solid->high);
}

static bool intersect_solid(const void *context, uint32_t shape, const struct ray *ray,
                            struct ray_hit *hit)
{
    const struct world *world = context;
    return solid_intersect(world, world->bounded.items[shape], ray, hit);
}

void world_arrange(struct world *world, const struct shot *shot, double rays)
{
    bool follows_camera = false;
    size_t triangles = 0, *uses = xcalloc(shot->scene->geometries.count + 1, sizeof *uses);
    for (size_t i = 0; i < shot->instance_count; i++) {
        follows_camera |= shot->instances[i].faces_camera;
        if (shot->instances[i].geometry->kind == GEOMETRY_MESH)
            triangles += shot->instances[i].geometry->mesh.triangle_count;
        uses[shot->instances[i].geometry->index]++;
    }
    bool same_time = world->frame == shot->frame && world->shutter == shot->camera.shutter;
    if (world->tree && !follows_camera && (!shot->moves || same_time)) {
        free(uses);
        return;
    }
    world_clear(world);
    choose_space(world, shot);
    world->few.count = world->few.face_count = 0;
    world->is_small = triangles <= FEW_TRIANGLES;
    world->frame = shot->frame;
    world->shutter = shot->camera.shutter;
    world->tree = ray_scene_new(rays > THOROUGH_RAYS * (double)triangles);
    for (size_t i = 0; i < shot->instance_count; i++) {
        struct placing placing = placing_of(world, shot, i);
        const struct geometry *geometry = placing.instance->geometry;
        bool is_lone = uses[geometry->index] == 1 && !shot->moves && !follows_camera;
        if (geometry->kind == GEOMETRY_MESH)
            add_mesh(world, &placing,
                     !placing.moves && (is_lone || triangles < FLATTENED_TRIANGLES));
        else if (!placing.moves && affine_determinant(placing.to_world) == 0)
            continue;
        else if (geometry->kind == GEOMETRY_PLANE && !placing.moves)
            add_flat(world, &placing);
        else
            add_solid(world, &placing);
    }
    free(uses);
    if (world->bounded.count) {
        world->is_small = false;
        *LIST_ADD(world->part_bodies) = NO_HIT;
        ray_scene_add_shapes(world->tree,
                             &(struct ray_shapes){ world, (uint32_t)world->bounded.count,
                                                   bound_solid, intersect_solid });
    }
    ray_scene_finish(world->tree);
}
