/* A scene file as a whole: its version, its includes, and what is settled once all is read. */
#include "base/fail.h"
#include "base/text.h"
#include "io/json.h"
#include "io/mesh_file.h"
#include "io/references.h"
#include "scene/camera_rig.h"
#include "scene/loader.h"

enum { SCENE_VERSION = 1 };

static const char *const scene_keys[] = { "version",   "camera",  "environment", "lights",
                                          "materials", "objects", "definitions", "fog",
                                          "frames",    "render",  NULL };

static char *memory_key(char kind, const char *text, const void *source)
{
    return text ? xprintf("%c:%s", kind, text) : xprintf("%c%p", kind, source);
}

long recall(const struct loader *loader, char kind, const char *text, const void *source)
{
    char *key = memory_key(kind, text, source);
    const json_t *index = json_object_get(loader->made, key);
    free(key);
    return index ? (long)json_integer_value(index) : -1;
}

void remember(struct loader *loader, char kind, const char *text, const void *source, long index)
{
    char *key = memory_key(kind, text, source);
    json_object_set_new_nocheck(loader->made, key, json_integer(index));
    free(key);
}

char *locate_file(const struct scene_file *file, const struct field *field, bool required)
{
    const char *name = field_string(field);
    if (!name)
        field_fail(field, "must name a file");
    char *path = find_referenced_file(file->path, name);
    if (!path && strpbrk(name, "\b\f\n\r\t"))
        field_fail(field, "there is no file %s; JSON takes a lone \\ as an escape, so write /",
                   name);
    if (!path && required)
        field_fail(field, "there is no file %s; paths start from the scene's folder", name);
    if (!path)
        warning("%s: the texture %s is missing; using the plain colour", field->file, name);
    return path;
}

struct field find_named(const struct field *table, const struct field *name)
{
    struct field entry = field_at(table, field_string(name));
    if (entry.value)
        return entry;
    const char **names = xcalloc(json_object_size(table->value) + 1, sizeof *names), **next = names;
    for (void *at = json_object_iter(table->value); at;
         at = json_object_iter_next(table->value, at))
        *next++ = json_object_iter_key(at);
    field_fail(name, "\"%s\" is not among the %s%s", entry.key, table->key,
               suggest_name(names, entry.key));
}

static json_t *parse_json(struct input *in)
{
    input_decode_text(in);
    size_t length = input_peek(in, SIZE_MAX);
    const char *text = (const char *)input_bytes(in);
    json_error_t error;
    json_t *root = json_loadb(text, length, JSON_REJECT_DUPLICATES, &error);
    if (!root)
        json_refuse(in->name, line_number(text, text + MAX(error.position - 1, 0)), &error);
    return root;
}

/* The version comes first: a later one's keys would only be reported as unknown. */
static void check_file(const struct field *root)
{
    int version = field_integer(root, "version", 1, INT32_MAX, SCENE_VERSION);
    if (version > SCENE_VERSION)
        field_fail(root,
                   "this scene is version %d, and lightpipe %s reads up to version %d; upgrade it",
                   version, LIGHTPIPE_VERSION, SCENE_VERSION);
    if (field_has(root, "K") && field_has(root, "R"))
        field_fail(root, "this is a camera, not a scene; give it with --camera");
    field_check_keys(root, scene_keys);
    for (int i = 0; i < 2; i++) {
        struct field table = field_at(root, i ? "materials" : "definitions");
        if (table.value && !json_is_object(table.value))
            field_fail(&table, "must be an object, in { }, with an entry for each name");
    }
}

static void read_contents(const struct scene_file *file, struct ancestry parent)
{
    struct field objects = field_at(&file->root, "objects"),
                 lights = field_at(&file->root, "lights");
    struct field materials = field_at(&file->root, "materials");
    for (void *at = json_object_iter(materials.value); at;
         at = json_object_iter_next(materials.value, at)) {
        struct field material = field_at(&materials, json_object_iter_key(at));
        if (strcmp(material.key, "comment") != 0 || !json_is_string(material.value))
            read_material(file, &material);
    }
    read_lights(file, &lights, parent.node);
    read_objects(file, &objects, parent);
}

void read_include(const struct scene_file *file, const struct field *field, struct ancestry parent)
{
    json_t *files = file->loader->scene->graph->files;
    char *path = locate_file(file, field, true), *real = realpath(path, NULL);
    const char *key = real ? real : path;
    if (!json_object_get(files, key)) {
        struct input *in = input_open(path);
        json_object_set_new_nocheck(files, key, parse_json(in));
        input_close(in);
    }
    struct scene_file included = {
        file->loader, path, { .value = json_object_get(files, key), .file = path }, file
    };
    for (const struct scene_file *open = file; open; open = open->includer)
        if (open->root.value == included.root.value)
            field_fail(field, "%s includes itself; the includes form a cycle", path);
    check_file(&included.root);
    read_contents(&included, parent);
    free(real);
    free(path);
}

static const struct ancestry TOP = {
    .node = NO_NODE,
    .style = { .material = -1, .line_width = 1, .casts_shadows = true, .receives_shadows = true },
};

static void read_scene(struct loader *loader, json_t *root, const char *path)
{
    struct scene *scene = loader->scene;
    struct scene_graph *graph = scene->graph;
    char *real = path ? realpath(path, NULL) : NULL;
    json_object_set_new_nocheck(graph->files, real ? real : "", root);
    free(real);
    graph->root = (struct field){ .value = root, .file = scene->name };
    const struct scene_file file = { loader, path, graph->root, NULL };
    check_file(&file.root);
    struct field camera = field_at(&file.root, "camera"), fog = field_at(&file.root, "fog");
    struct field environment = field_at(&file.root, "environment");
    if (camera.value)
        graph->camera = camera_rig_read(&camera, &loader->last_keyframe);
    if (fog.value)
        scene->fog = read_fog(&fog);
    if (environment.value) {
        scene->environment = read_environment(&file, &environment);
        scene->shows_environment = scene->environment && field_flag(&environment, "visible", true);
    }
    read_contents(&file, TOP);
    if (!scene->instances.count && !scene->environment)
        field_fail(&file.root, "the scene has no objects");
    scene->frame_count =
        field_integer(&file.root, "frames", 1, INT32_MAX, (int)ceil(loader->last_keyframe) + 1);
}

/* glTF is JSON too, and a binary STL may begin with anything. */
static bool holds_scene(struct input *in)
{
    size_t length = input_peek(in, 512);
    const char *text = (const char *)input_bytes(in);
    size_t at = input_is_utf16(in) ? 2 : 0;
    while (at && at < length && (!text[at] || is_space(text[at])))
        at++;
    if (at || memchr(text, 0, MIN(length, 512)))
        return at && text[at] == '{';
    text += strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    text += strspn(text, " \t\r\n");
    bool has_comment = *text == '/' && (text[1] == '/' || text[1] == '*') && strstr(text, "\n{");
    return (*text == '{' || has_comment) && !input_is_gltf(in);
}

/* Objects without an id take the lowest that no other has claimed. */
static void number_instances(struct scene *scene)
{
    size_t count = scene->instances.count;
    bool *claimed = xcalloc(count + 2, sizeof *claimed);
    for (size_t i = 0; i < count; i++)
        if (scene->instances.items[i].id <= count)
            claimed[scene->instances.items[i].id] = true;
    for (uint32_t i = 0, next = 0; i < count; i++) {
        while (!scene->instances.items[i].id)
            scene->instances.items[i].id = claimed[++next] ? 0 : next;
    }
    free(claimed);
}

static bool gives_light(const struct scene_material *material, bool ignores_emitters)
{
    bool glows = material->emission[0] + material->emission[1] + material->emission[2] > 0;
    return material->maps[MAP_LIGHT] ||
           (glows && !ignores_emitters && !material->maps[MAP_EMISSION]);
}

/* A plane's mesh must pass for endless from anywhere near the rest of the scene. */
static void place_instances(struct scene *scene)
{
    for (size_t i = 0; i < scene->instances.count; i++) {
        struct instance *instance = &scene->instances.items[i];
        instance->to_world = instance->next_to_world =
            node_transform(scene->graph, instance->node, 0);
        instance->mirrored = affine_determinant(&instance->to_world) < 0;
    }
    double low[3], high[3], span = 0;
    instances_bounds(scene->instances.items, scene->instances.count, low, high);
    for (size_t i = 0; i < scene->instances.count; i++) {
        const struct instance *instance = &scene->instances.items[i];
        if (instance->geometry->kind != GEOMETRY_PLANE)
            continue;
        struct affine inverse = affine_inverse(&instance->to_world);
        for (int end = 0; end < 2; end++) {
            double corner[3];
            affine_point(corner, &inverse, end ? high : low);
            span = fmax(span, sqrt(dot3(corner, corner)));
        }
        instance->geometry->reach = 4096 * (span > 0 ? fmin(span, 1e12) : 1);
    }
}

static void finish(struct loader *loader)
{
    struct scene *scene = loader->scene;
    struct scene_graph *graph = scene->graph;
    textures_load(graph->textures.items, graph->textures.count);
    number_instances(scene);
    place_instances(scene);
    graph->is_lit |= scene->environment != NULL;
    for (size_t i = 0; i < scene->materials.count; i++)
        graph->is_lit |= gives_light(&scene->materials.items[i], loader->options.ignores_emitters);
    if (scene->environment)
        graph->environment_ambient = environment_ambient(scene->environment);
    json_decref(loader->made);
}

struct scene *scene_load(const char *path, const struct scene_options *options)
{
    struct input *in = input_open(path);
    struct scene *scene = xcalloc(1, sizeof *scene);
    struct loader loader = { .scene = scene, .options = *options, .made = json_object() };
    scene->graph = xcalloc(1, sizeof *scene->graph);
    scene->graph->files = json_object();
    scene->name = scene_text(scene, in->name);
    scene->frame_count = 1;
    if (holds_scene(in)) {
        json_t *root = parse_json(in);
        bool is_file = in->size >= 0 && in->path;
        input_close(in);
        read_scene(&loader, root, is_file ? path : NULL);
    } else {
        struct affine local;
        struct geometry *geometry = add_mesh_file(&loader, in, scene->name, &local);
        add_instance(scene, geometry, TOP, &local, FACING_FIXED);
        scene->is_bare_mesh = true;
        scene->z_up = geometry->mesh.z_up;
    }
    finish(&loader);
    return scene;
}
