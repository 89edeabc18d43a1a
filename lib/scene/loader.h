/* Private to lib/scene: the parts of the scene reader. */
#pragma once

#include "io/input.h"
#include "scene/graph.h"

#define LIGHT_MAP_FILTER TEXTURE_BILINEAR /* mipmaps would mix the charts of an atlas */

struct loader {
    struct scene *scene;
    struct scene_options options;
    json_t *made; /* indices of what is read once and shared, by a key that says what it is */
    double last_keyframe;
};

/* One file, whose names for materials and definitions are its own. */
struct scene_file {
    struct loader *loader;
    const char *path; /* what its references start from; NULL for the current folder */
    struct field root;
    const struct scene_file *includer;
};

/* Where an object stands in the hierarchy. */
struct ancestry {
    int node, depth;
    uint32_t id; /* or 0 */
    struct object_style style;
};

/* What was noted under this kind and key, or -1. A NULL `text` makes `source` the key. */
long recall(const struct loader *loader, char kind, const char *text, const void *source);
void remember(struct loader *loader, char kind, const char *text, const void *source, long index);

/* The file that the field names, which the caller frees. If it is missing: a failure where it is
 * `required`, and otherwise a warning and NULL. */
char *locate_file(const struct scene_file *file, const struct field *field, bool required);

/* The entry that `name` asks for in one of the file's tables, such as its "materials". */
struct field find_named(const struct field *table, const struct field *name);

/* load.c */
void read_include(const struct scene_file *file, const struct field *field, struct ancestry parent);

/* read_objects.c */
void read_objects(const struct scene_file *file, const struct field *list, struct ancestry parent);
void add_instance(struct scene *scene, struct geometry *geometry, struct ancestry parent,
                  const struct affine *local, enum facing facing);

/* read_shapes.c. `local` comes back as what the geometry needs before the object's transform. */
#define SHAPE_KEYS                                                                               \
    "radius", "height", "size", "tube", "segments", "formula", "bounds", "upright", "triangles", \
        "lines", "uvs", "colors"
struct geometry *read_geometry(const struct scene_file *file, const struct field *object,
                               struct affine *local, enum facing *facing);
struct geometry *add_geometry(struct scene *scene, enum geometry_kind kind, const char *name);
struct geometry *add_mesh(struct loader *loader, struct mesh mesh, const char *name,
                          struct affine *local);
/* The same from a file, which it closes. */
struct geometry *add_mesh_file(struct loader *loader, struct input *in, const char *name,
                               struct affine *local);

/* read_inline_mesh.c */
struct geometry *read_inline_mesh(const struct scene_file *file, const struct field *object);

/* read_materials.c: an index into the scene's, from a name or an object. */
int read_material(const struct scene_file *file, const struct field *field);
struct environment *read_environment(const struct scene_file *file, const struct field *field);

/* read_layers.c. False, with a warning, if the picture is missing. */
bool read_layer(const struct scene_file *file, const struct field *field, enum texture_use use,
                struct layer *layer);

/* The texture, to be filled in once the whole scene is read. NULL, with a warning, if it is in a
 * format that is not read. */
const struct texture *request_texture(struct loader *loader, const char *path,
                                      enum texture_use use);

/* Makes red give this channel. */
void layer_pick_channel(struct layer *layer, enum map_channel channel);

/* mesh_materials.c */
struct scene_material plain_material(const struct material *from);
void add_mesh_materials(struct loader *loader, struct geometry *geometry);
void imitate_physical_model(struct scene_material *material);

/* read_lights.c */
void read_lights(const struct scene_file *file, const struct field *list, int node);
struct fog read_fog(const struct field *field);
