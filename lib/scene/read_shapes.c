/* What an object draws: a mesh file, a named shape, or vertices written in place. */
#include "color/srgb.h"
#include "geometry/isosurface.h"
#include "geometry/mesh_shapes.h"
#include "io/mesh_file.h"
#include "scene/loader.h"

enum { SHAPE_IMPLICIT = PRIMITIVE_ICOSPHERE + 1, SHAPE_IMPOSTOR };
static const char *const shape_names[] = { PRIMITIVE_NAMES, "implicit", "impostor", NULL };
static const char *const inline_keys[] = { "triangles", "lines", "uvs", "colors" };

enum { MAX_SEGMENTS = 1024 };

struct geometry *add_geometry(struct scene *scene, enum geometry_kind kind, const char *name)
{
    struct geometry *geometry = xcalloc(1, sizeof *geometry);
    *geometry = (struct geometry){ .kind = kind,
                                   .index = (int)scene->geometries.count,
                                   .name = scene_text(scene, name),
                                   .low = { -1, -1, -1 },
                                   .high = { 1, 1, 1 } };
    return *LIST_ADD(scene->geometries) = geometry;
}

static void set_origin(struct affine *local, const double origin[3])
{
    *local = affine_identity();
    for (int i = 0; i < 3; i++)
        local->m[i][3] = origin[i];
}

struct geometry *add_mesh(struct loader *loader, struct mesh mesh, const char *name,
                          struct affine *local)
{
    struct geometry *geometry =
        add_geometry(loader->scene, mesh.triangle_count ? GEOMETRY_MESH : GEOMETRY_POINTS, name);
    mesh_complete_normals(&mesh, loader->options.crease_angle);
    if (mesh.colors) {
        ISA_PICK(srgb_decode_run)(mesh.colors[0], 3 * mesh.vertex_count);
        for (int i = 0; i < 3; i++) /* the colours are the albedo, not a tint of the default grey */
            mesh.materials[0].diffuse[i] = 1;
    }
    set_origin(local, mesh.origin);
    memcpy(geometry->file_origin, mesh.origin, sizeof mesh.origin);
    memset(mesh.origin, 0, sizeof mesh.origin);
    memcpy(geometry->low, mesh.low, sizeof mesh.low);
    memcpy(geometry->high, mesh.high, sizeof mesh.high);
    geometry->mesh = mesh;
    add_mesh_materials(loader, geometry);
    return geometry;
}

struct geometry *add_mesh_file(struct loader *loader, struct input *in, const char *name,
                               struct affine *local)
{
    struct mesh_lines lines = { 0 };
    struct geometry *geometry = add_mesh(loader, mesh_read_input(in, &lines), name, local);
    if (lines.ends.count) {
        geometry->kind = GEOMETRY_LINES;
        geometry->segments = (uint32_t(*)[2])lines.ends.items;
        geometry->segment_count = lines.ends.count / 2;
    }
    return geometry;
}

static struct geometry *recall_geometry(const struct loader *loader, char kind, const char *text,
                                        const void *source)
{
    long index = recall(loader, kind, text, source);
    return index < 0 ? NULL : loader->scene->geometries.items[index];
}

static struct geometry *read_mesh_file(const struct scene_file *file, const struct field *field,
                                       struct affine *local)
{
    struct loader *loader = file->loader;
    struct geometry *geometry = recall_geometry(loader, 'g', NULL, field->value);
    if (!geometry) {
        char *path = locate_file(file, field, true);
        geometry = recall_geometry(loader, 'g', path, NULL);
        if (!geometry)
            geometry = add_mesh_file(loader, input_open(path), path, local);
        remember(loader, 'g', path, NULL, geometry->index);
        remember(loader, 'g', NULL, field->value, geometry->index);
        free(path);
    }
    set_origin(local, geometry->file_origin);
    return geometry;
}

static struct geometry *add_exact(struct loader *loader, enum geometry_kind kind, const char *name,
                                  int resolution)
{
    struct scene *scene = loader->scene;
    struct geometry *geometry = add_geometry(scene, kind, name);
    struct material grey = default_material();
    geometry->resolution = resolution;
    geometry->first_material = (int)scene->materials.count;
    *LIST_ADD(scene->materials) = plain_material(&grey);
    for (int i = 0; kind == GEOMETRY_PLANE && i < 3; i++) {
        geometry->high[i] = i == 1 ? 0 : INFINITY;
        geometry->low[i] = -geometry->high[i];
    }
    return geometry;
}

static struct geometry *read_implicit(struct loader *loader, const struct field *object,
                                      int segments)
{
    struct field text = field_at(object, "formula"), box = field_at(object, "bounds");
    if (!field_string(&text))
        field_fail(object, "needs a \"formula\" in x, y and z that is negative inside");
    struct geometry *geometry =
        add_exact(loader, GEOMETRY_IMPLICIT, "an implicit surface", segments);
    field_blame(&text);
    char *difference = equation_as_difference(field_string(&text));
    *LIST_ADD(loader->scene->graph->blocks) = difference;
    geometry->formula = formula_parse(difference);
    field_blame(NULL);
    if (geometry->formula->results.count != 1)
        field_fail(&text, "must give one value");
    for (size_t i = 0; i < geometry->formula->variables.count; i++) {
        const char *name = geometry->formula->variables.items[i].name;
        if (name[1] || !strchr("xyz", name[0]))
            field_fail(&text, "'%s' is unknown; the variables are x, y and z", name);
    }
    double bounds[6] = { -1, -1, -1, 1, 1, 1 };
    field_numbers(object, "bounds", bounds, 6);
    for (int i = 0; i < 3; i++) {
        geometry->low[i] = (float)bounds[i];
        geometry->high[i] = (float)bounds[3 + i];
        if (!(geometry->low[i] < geometry->high[i]))
            field_fail(&box, "must be the low corner and then the high one");
    }
    return geometry;
}

/* The plane stood on its edge, so that it faces +z. */
static struct mesh impostor_mesh(void)
{
    struct mesh mesh = primitive_mesh(PRIMITIVE_PLANE, (struct primitive_settings){ 0 });
    for (size_t v = 0; v < mesh.vertex_count; v++) {
        mesh.positions[v][1] = -mesh.positions[v][2];
        mesh.positions[v][2] = 0;
    }
    for (size_t n = 0; n < mesh.normals.count; n++)
        memcpy(mesh.normals.values + 3 * n, (float[]){ 0, 0, 1 }, sizeof(float[3]));
    mesh_find_bounds(&mesh);
    return mesh;
}

static struct geometry *make_shape(struct loader *loader, const struct field *object, int shape,
                                   struct primitive_settings settings)
{
    static const enum geometry_kind exact[] = { GEOMETRY_PLANE, GEOMETRY_SPHERE, GEOMETRY_BOX,
                                                GEOMETRY_CYLINDER, GEOMETRY_CONE };
    struct affine unused;
    if (shape == SHAPE_IMPLICIT)
        return read_implicit(loader, object, settings.segments);
    if (shape < COUNT(exact) && !(shape == PRIMITIVE_PLANE && field_has(object, "size")))
        return add_exact(loader, exact[shape], shape_names[shape], settings.segments);
    struct mesh mesh = shape == SHAPE_IMPOSTOR ? impostor_mesh() : primitive_mesh(shape, settings);
    return add_mesh(loader, mesh, shape_names[shape], &unused);
}

static struct affine read_extent(const struct field *object, int shape)
{
    bool is_flat = shape == PRIMITIVE_PLANE || shape == SHAPE_IMPOSTOR;
    bool has_sides = is_flat || shape == PRIMITIVE_BOX;
    bool has_height = shape == PRIMITIVE_CYLINDER || shape == PRIMITIVE_CONE;
    field_only_with(object, "size", has_sides, "to a plane, box or impostor");
    field_only_with(object, "radius", !has_sides && shape != SHAPE_IMPLICIT, "to round shapes");
    field_only_with(object, "height", has_height, "to a cylinder or cone");
    double width = 2 * field_number(object, "radius", 1e-30, INFINITY, 1);
    double size[3] = { width, width, width };
    if (has_height)
        size[1] = field_number(object, "height", 1e-30, INFINITY, 2);
    field_spread(object, "size", size, is_flat ? 2 : 3);
    if (is_flat)
        size[2] = size[1];
    struct affine extent = affine_identity();
    struct field field = field_at(object, "size");
    for (int i = 0; i < 3; i++) {
        if (!(size[i] > 0))
            field_fail(&field, "must be above 0");
        extent.m[i][i] = size[i] / 2;
    }
    return extent;
}

static struct geometry *read_shape(struct loader *loader, const struct field *object,
                                   struct affine *local, enum facing *facing)
{
    int shape = field_choice(object, "shape", shape_names, 0);
    bool is_sheet = shape == PRIMITIVE_PLANE && field_has(object, "size");
    for (int i = 0; i < COUNT(inline_keys); i++)
        field_only_with(object, inline_keys[i], false, "with \"vertices\"");
    field_only_with(object, "formula", shape == SHAPE_IMPLICIT, "to an implicit shape");
    field_only_with(object, "bounds", shape == SHAPE_IMPLICIT, "to an implicit shape");
    field_only_with(object, "tube", shape == PRIMITIVE_TORUS, "to a torus");
    field_only_with(object, "upright", shape == SHAPE_IMPOSTOR, "to an impostor");
    field_only_with(object, "segments",
                    is_sheet || (shape != PRIMITIVE_PLANE && shape != SHAPE_IMPOSTOR),
                    "to shapes that can be divided");
    *local = read_extent(object, shape);
    if (shape == SHAPE_IMPOSTOR)
        *facing = field_flag(object, "upright", false) ? FACING_EYE_UPRIGHT : FACING_EYE;
    double radius = local->m[0][0];
    struct primitive_settings settings = {
        field_integer(object, "segments", is_sheet || shape == PRIMITIVE_BOX ? 1 : 3, MAX_SEGMENTS,
                      0),
        field_number(object, "tube", 1e-6 * radius, radius, 0) / radius,
    };
    char key[128];
    snprintf(key, sizeof key, "%d %d %d %a %p", shape, is_sheet, settings.segments, settings.tube,
             shape == SHAPE_IMPLICIT ? (void *)object->value : NULL);
    struct geometry *geometry = recall_geometry(loader, 's', key, NULL);
    if (!geometry) {
        geometry = make_shape(loader, object, shape, settings);
        remember(loader, 's', key, NULL, geometry->index);
    }
    return geometry;
}

struct geometry *read_geometry(const struct scene_file *file, const struct field *object,
                               struct affine *local, enum facing *facing)
{
    static const char *const shape_keys[] = { SHAPE_KEYS };
    struct field path = field_at(object, "mesh");
    if (path.value)
        return read_mesh_file(file, &path, local);
    if (field_has(object, "shape"))
        return read_shape(file->loader, object, local, facing);
    for (int i = 0; i < COUNT(shape_keys) - COUNT(inline_keys); i++)
        field_only_with(object, shape_keys[i], false, "with \"shape\"");
    struct geometry *geometry = recall_geometry(file->loader, 'g', NULL, object->value);
    if (!geometry) {
        geometry = read_inline_mesh(file, object);
        remember(file->loader, 'g', NULL, object->value, geometry->index);
    }
    return geometry;
}
