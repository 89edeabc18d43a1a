/* A texture as a scene file writes it: a path alone, or an object. */
#include "base/fail.h"
#include "io/texture_formats.h"
#include "scene/loader.h"
#include "stream/image_stream.h"

static const char *const layer_keys[] = { "image",        "perlin",  "projector", "placement",
                                          "uv_set",       "matrix",  "scale",     "rotate",
                                          "offset",       "wrap",    "border",    "filter",
                                          "color_matrix", "channel", "invert",    "stored",
                                          "combine",      "amount",  NULL };

const struct texture *request_texture(struct loader *loader, const char *path, enum texture_use use)
{
    struct scene_graph *graph = loader->scene->graph;
    if (!loader->options.needs_textures || recall(loader, 'u', path, NULL) >= 0)
        return NULL;
    char kind = (char)('0' + use);
    long index = recall(loader, kind, path, NULL);
    if (index >= 0)
        return graph->textures.items[index].texture;
    struct image picture = { 0 };
    if (!is_readable_image(path) && !old_texture_load(path, &picture)) {
        warning(
            "the texture %s is in a format that is not read; using the plain colour until it is "
            "converted to PNG or JPEG",
            path);
        remember(loader, 'u', path, NULL, 0);
        return NULL;
    }
    remember(loader, kind, path, NULL, (long)graph->textures.count);
    struct texture_request request = { scene_text(loader->scene, path), use,
                                       xcalloc(1, sizeof(struct texture)), picture };
    *LIST_ADD(graph->textures) = request;
    return request.texture;
}

void layer_pick_channel(struct layer *layer, enum map_channel channel)
{
    if (channel <= MAP_RED)
        return;
    layer->has_color_matrix = true;
    layer->color_matrix[0][0] = 0;
    layer->color_matrix[0][channel - MAP_RED] = 1;
}

static struct noise_texture *read_noise(struct scene *scene, const struct field *field)
{
    static const char *const keys[] = { "octaves", "lacunarity", "gain", "seed",
                                        "colors",  "contrast",   NULL };
    field_check_keys(field, keys);
    struct noise_texture *noise = scene_alloc(scene, sizeof *noise);
    *noise = (struct noise_texture){
        fractal_new(random_key((uint64_t)field_integer(field, "seed", 0, INT32_MAX, 0), 0), 3,
                    field_integer(field, "octaves", 1, 16, 4),
                    field_number(field, "lacunarity", 1.01, 4, 2),
                    field_number(field, "gain", 0.01, 2, 0.5)),
        { { 0, 0, 0, 1 }, { 1, 1, 1, 1 } },
        (float)field_number(field, "contrast", 0, 1000, 2),
    };
    struct field colors = field_at(field, "colors");
    if (colors.value && field_length(&colors) != 2)
        field_fail(&colors, "must be two colours");
    for (size_t i = 0; i < field_length(&colors); i++) {
        struct field color = field_item(&colors, i);
        field_as_color(&color, noise->colors[i], 4);
    }
    return noise;
}

static void read_projector(const struct field *field, struct layer *layer)
{
    static const char *const names[] = { "uv", "planar", "cylindrical", "spherical", NULL };
    static const char *const placement_keys[] = { TRANSFORM_KEYS, "matrix", NULL };
    layer->projector = field_choice(field, "projector", names, PROJECT_UV);
    bool uses_position = layer_uses_position(layer);
    field_only_with(field, "uv_set", !uses_position, "to the uv projector");
    field_only_with(field, "placement", uses_position, "with a \"projector\" or \"perlin\"");
    layer->uv_set = field_integer(field, "uv_set", 0, MAX_UV_SETS - 1, 0);
    struct field placement = field_at(field, "placement");
    struct affine map = affine_identity();
    if (placement.value) {
        field_check_keys(&placement, placement_keys);
        map = transform_read(&placement);
        map = affine_inverse(&map);
    }
    double frequency[3] = { 1, 1, 1 };
    if (layer->noise)
        field_spread(field, "scale", frequency, 3);
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 4; j++)
            layer->to_projector[i][j] = (float)(frequency[i] * map.m[i][j]);
}

static void read_coordinates(const struct field *field, struct layer *layer)
{
    static const char *const wrap_names[] = { "repeat", "clamp", "mirror", "border", NULL };
    double scale[2] = { 1, 1 }, offset[2] = { 0 }, matrix[6];
    field_spread(field, "scale", scale, 2);
    field_numbers(field, "offset", offset, 2);
    layer_set_matrix(layer, (float[]){ (float)scale[0], (float)scale[1] },
                     (float)(field_number(field, "rotate", -INFINITY, INFINITY, 0) * M_PI / 180),
                     (float[]){ (float)offset[0], (float)offset[1] });
    field_only_with(field, "matrix",
                    !field_has(field, "scale") && !field_has(field, "rotate") &&
                        !field_has(field, "offset"),
                    "without \"scale\", \"rotate\" and \"offset\"");
    if (field_numbers(field, "matrix", matrix, 6))
        for (int i = 0; i < 6; i++)
            layer->matrix[i / 3][i % 3] = (float)matrix[i];
    struct field wrap = field_at(field, "wrap");
    for (size_t i = 0; wrap.value && i < 2; i++) {
        struct field item = json_array_size(wrap.value) == 2 ? field_item(&wrap, i) : wrap;
        layer->wrap[i] = field_name_index(&item, wrap_names);
    }
    field_only_with(field, "border", layer->wrap[0] == MAP_BORDER || layer->wrap[1] == MAP_BORDER,
                    "where \"wrap\" is \"border\"");
    field_color(field, "border", layer->border, 4);
    layer->filter = field_choice(field, "filter", texture_filter_names, TEXTURE_TRILINEAR);
}

static void read_color_matrix(const struct field *field, struct layer *layer)
{
    struct field matrix = field_at(field, "color_matrix");
    size_t rows = json_array_size(matrix.value),
           columns = json_array_size(json_array_get(matrix.value, 0));
    if (rows < 3 || rows > 4 || columns < rows || columns > rows + 1)
        field_fail(&matrix,
                   "must be 3 rows for RGB or 4 for RGBA, each perhaps with a last number to add");
    double values[20];
    field_values(&matrix, values, rows * columns);
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < columns; j++)
            layer->color_matrix[i][j < rows ? j : 4] = (float)values[i * columns + j];
    layer->has_color_matrix = true;
}

static void read_colors(const struct field *field, struct layer *layer)
{
    static const char *const channels[] = { "red", "green", "blue", "alpha", NULL };
    static const char *const combine_names[] = { "multiply", "replace",  "blend",
                                                 "add",      "subtract", NULL };
    bool has_matrix = field_has(field, "color_matrix");
    field_only_with(field, "channel", !has_matrix, "without a \"color_matrix\"");
    if (has_matrix)
        read_color_matrix(field, layer);
    if (field_has(field, "channel")) {
        layer_pick_channel(layer, MAP_RED + field_choice(field, "channel", channels, 0));
        layer->has_color_matrix = true;
        for (int c = 1; c < 3; c++)
            memcpy(layer->color_matrix[c], layer->color_matrix[0], sizeof layer->color_matrix[0]);
    }
    struct field invert = field_at(field, "invert");
    int only = json_is_string(invert.value) ? field_name_index(&invert, channels) : -1;
    for (int c = 0; c < 4; c++) {
        if (only >= 0 ? c != only : c == 3 || !field_flag(field, "invert", false))
            continue;
        layer->has_color_matrix = true;
        for (int j = 0; j < 5; j++)
            layer->color_matrix[c][j] = (float)(j == 4) - layer->color_matrix[c][j];
    }
    layer->combine = field_choice(field, "combine", combine_names, COMBINE_MULTIPLY);
    layer->amount = (float)field_number(field, "amount", 0, 1, 1);
}

bool read_layer(const struct scene_file *file, const struct field *field, enum texture_use use,
                struct layer *layer)
{
    static const char *const image_keys[] = { "projector", "matrix", "rotate", "offset",
                                              "wrap",      "border", "filter", "stored" };
    struct field image = field_at(field, "image"), noise = field_at(field, "perlin");
    if (json_is_string(field->value))
        image = *field;
    else
        field_check_keys(field, layer_keys);
    if (!image.value == !noise.value)
        field_fail(field, "needs either an \"image\" or \"perlin\"");
    *layer = default_layer();
    for (int i = 0; i < COUNT(image_keys); i++)
        field_only_with(field, image_keys[i], !noise.value, "with an \"image\"");
    field_only_with(field, "perlin", use != TEXTURE_BUMP, "to other maps; a bump map is a picture");
    if (noise.value)
        layer->noise = read_noise(file->loader->scene, &noise);
    else
        read_coordinates(field, layer);
    read_projector(field, layer);
    read_colors(field, layer);
    if (noise.value)
        return true;
    if (field_flag(field, "stored", false) ||
        (use == TEXTURE_COVERAGE && field_has(field, "channel")))
        use = use == TEXTURE_BUMP ? use : TEXTURE_DATA;
    char *path = locate_file(file, &image, false);
    layer->image = path ? request_texture(file->loader, path, use) : NULL;
    free(path);
    return layer->image != NULL;
}
