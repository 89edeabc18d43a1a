/* The hierarchy: transforms, inherited style, instances of definitions, and CSG. */
#include "scene/loader.h"
#include "scene/pipeline_state.h"

enum { LARGEST_ID = 1 << 24 }; /* a float holds it exactly */

#define CONTENT_KEYS "mesh", "shape", "vertices", "instance", "include", "csg"

static const char *const content_keys[] = { CONTENT_KEYS };
static const char *const shape_keys[] = { SHAPE_KEYS };
static const char *const keyframe_keys[] = { "frame", TRANSFORM_KEYS, NULL };
static const char *const object_keys[] = {
    CONTENT_KEYS, SHAPE_KEYS,   TRANSFORM_KEYS,  "matrix",           "keyframes", "interpolation",
    "name",       "id",         "children",      "lights",           "material",  "draw",
    "line_width", "point_size", "casts_shadows", "receives_shadows", "pipeline",  NULL
};

static int add_node(struct scene *scene, struct node node)
{
    struct scene_graph *graph = scene->graph;
    node.moves = node.motion || node.facing != FACING_FIXED ||
                 (node.parent != NO_NODE && graph->nodes.items[node.parent].moves);
    *LIST_ADD(graph->nodes) = node;
    return (int)graph->nodes.count - 1;
}

void add_instance(struct scene *scene, struct geometry *geometry, struct ancestry parent,
                  const struct affine *local, enum facing facing)
{
    int node =
        add_node(scene, (struct node){ .parent = parent.node, .local = *local, .facing = facing });
    *LIST_ADD(scene->instances) = (struct instance){ .geometry = geometry,
                                                     .moves = scene->graph->nodes.items[node].moves,
                                                     .faces_camera = facing != FACING_FIXED,
                                                     .id = parent.id,
                                                     .style = parent.style,
                                                     .node = node };
}

static void read_style(const struct scene_file *file, const struct field *object,
                       struct object_style *style)
{
    struct field material = field_at(object, "material"), pipeline = field_at(object, "pipeline");
    if (json_is_string(material.value)) {
        struct field table = field_at(&file->root, "materials");
        struct field entry = find_named(&table, &material);
        style->material = read_material(file, &entry);
    } else if (material.value) {
        style->material = read_material(file, &material);
    }
    style->draw = field_choice(object, "draw", draw_mode_names, style->draw);
    style->line_width = (float)field_number(object, "line_width", 0.1, 256, style->line_width);
    style->point_size = (float)field_number(object, "point_size", 1, 256, style->point_size);
    style->casts_shadows = field_flag(object, "casts_shadows", style->casts_shadows);
    style->receives_shadows = field_flag(object, "receives_shadows", style->receives_shadows);
    if (pipeline.value) {
        struct pipeline_state *state = pipeline_state_read(&pipeline, style->pipeline);
        *LIST_ADD(file->loader->scene->graph->blocks) = state;
        style->pipeline = state;
    }
}

static int read_node(struct loader *loader, const struct field *object, int parent)
{
    double last_keyframe = check_keyframes(object, keyframe_keys);
    struct node node = { .parent = parent, .local = transform_read(object) };
    if (field_has(object, "keyframes")) {
        node.motion = scene_alloc(loader->scene, sizeof *node.motion);
        *node.motion = motion_read(object);
        loader->last_keyframe = fmax(loader->last_keyframe, last_keyframe);
    }
    return add_node(loader->scene, node);
}

/* Takes the instances from `first` on out of the scene, as the operands of one geometry. */
static struct geometry *gather_operands(struct scene *scene, const struct field *blame,
                                        size_t first, enum csg_operation operation)
{
    if (first == scene->instances.count)
        field_fail(blame, "has no solid for \"csg\" to work on");
    struct geometry *csg = add_geometry(scene, GEOMETRY_CSG, "a CSG solid");
    csg->operation = operation;
    csg->operands = xcalloc(scene->instances.count - first, sizeof *csg->operands);
    for (size_t i = first; i < scene->instances.count; i++) {
        const struct instance *part = &scene->instances.items[i];
        if (part->moves)
            field_fail(blame, "parts of a CSG solid cannot move; give the keyframes to the whole");
        if (part->geometry->kind == GEOMETRY_POINTS || part->geometry->kind == GEOMETRY_LINES)
            field_fail(blame, "points and lines have no inside, so they cannot be part of CSG");
        csg->operands[csg->operand_count++] =
            (struct csg_operand){ part->geometry, node_transform(scene->graph, part->node, 0),
                                  part->style.material };
    }
    csg->first_material = instance_material(&scene->instances.items[first], 0);
    csg_find_bounds(csg);
    scene->instances.count = first;
    return csg;
}

static void read_object(const struct scene_file *file, const struct field *object,
                        struct ancestry parent);

static void read_csg(const struct scene_file *file, const struct field *object,
                     struct ancestry here)
{
    static const char *const operations[] = { "union", "intersection", "difference", NULL };
    struct scene *scene = file->loader->scene;
    enum csg_operation operation = field_choice(object, "csg", operations, 0);
    struct field children = field_at(object, "children");
    struct affine identity = affine_identity();
    struct ancestry inside = here;
    inside.node = NO_NODE;
    size_t first = scene->instances.count, lights = scene->graph->lights.count;
    for (size_t i = 0; i < field_length(&children); i++) {
        struct field child = field_item(&children, i);
        size_t before = scene->instances.count;
        read_object(file, &child, inside);
        if (scene->instances.count != before + 1) {
            struct ancestry group = { .node = NO_NODE, .style.material = -1 };
            add_instance(scene, gather_operands(scene, &child, before, CSG_UNION), group, &identity,
                         FACING_FIXED);
        }
    }
    if (scene->graph->lights.count != lights)
        field_fail(&children, "parts of a CSG solid cannot carry lights; give them to the whole");
    here.style.material = -1; /* the operands have inherited it */
    add_instance(scene, gather_operands(scene, &children, first, operation), here, &identity,
                 FACING_FIXED);
}

static const char *content_key(const struct field *object)
{
    const char *found = NULL;
    for (int i = 0; i < COUNT(content_keys); i++) {
        if (!field_has(object, content_keys[i]))
            continue;
        if (found)
            field_fail(object, "has both \"%s\" and \"%s\"; make one of them a child", found,
                       content_keys[i]);
        found = content_keys[i];
    }
    if (!found && !field_has(object, "children") && !field_has(object, "lights"))
        field_fail(object,
                   "needs a \"mesh\", \"shape\", \"vertices\", \"instance\", \"include\" or "
                   "\"children\"");
    return found ? found : "children";
}

static void read_object(const struct scene_file *file, const struct field *object,
                        struct ancestry parent)
{
    struct scene *scene = file->loader->scene;
    field_check_keys(object, object_keys);
    struct ancestry here = parent;
    if (++here.depth > MAX_SCENE_NESTING)
        field_fail(object, "objects nest more than %d deep; does a definition use itself?",
                   MAX_SCENE_NESTING);
    if (scene->instances.count >= MAX_INSTANCES ||
        scene->graph->nodes.count >= (size_t)3 * MAX_INSTANCES)
        field_fail(&file->root, "the scene is past the limit of %d objects", MAX_INSTANCES);
    field_text(object, "name");
    here.id = (uint32_t)field_integer(object, "id", 1, LARGEST_ID, (int)parent.id);
    here.node = read_node(file->loader, object, parent.node);
    read_style(file, object, &here.style);

    struct field content = field_at(object, content_key(object));
    struct field children = field_at(object, "children"), lights = field_at(object, "lights");
    bool has_shape = field_has(object, "shape") || field_has(object, "vertices");
    for (int i = 0; !has_shape && i < COUNT(shape_keys); i++)
        field_only_with(object, shape_keys[i], false, "with \"shape\" or \"vertices\"");
    read_lights(file, &lights, here.node);
    if (has_shape || strcmp(content.key, "mesh") == 0) {
        struct affine local = affine_identity();
        enum facing facing = FACING_FIXED;
        struct geometry *geometry = read_geometry(file, object, &local, &facing);
        add_instance(scene, geometry, here, &local, facing);
    } else if (strcmp(content.key, "instance") == 0) {
        struct field table = field_at(&file->root, "definitions");
        struct field definition = find_named(&table, &content);
        read_object(file, &definition, here);
    } else if (strcmp(content.key, "include") == 0) {
        read_include(file, &content, here);
    }
    if (strcmp(content.key, "csg") == 0)
        read_csg(file, object, here);
    else
        read_objects(file, &children, here);
}

void read_objects(const struct scene_file *file, const struct field *list, struct ancestry parent)
{
    for (size_t i = 0; i < field_length(list); i++) {
        struct field object = field_item(list, i);
        read_object(file, &object, parent);
    }
}
