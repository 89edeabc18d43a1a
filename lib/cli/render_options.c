/* The options that renderers share, from the command line or from a scene. */
#include "base/random.h"
#include "cli/render_parts.h"
#include "cli/values.h"
#include "color/srgb.h"

enum { MAX_RENDER_OPTIONS = 80 };

struct render_options render_options = {
    .size = { 800, 600 },
    .view = { 35, 20 },
    .fov = 30,
    .crease = 40,
    .background = { 0.16, 0.17, 0.2, 1 },
    .gamma = NAN,
    .baseline = NAN,
    .up = UP_BY_FORMAT,
    .depth = -1,
    .shading = -1,
    .texture_filter = -1,
    .frames = ALL_FRAMES,
};

static const struct render_tool *tool;
static struct cli cli;
static struct cli_option table[MAX_RENDER_OPTIONS + 1];

/* What each option held before a scene set it. */
static struct {
    bool is_set;
    double before[4];
} settings[MAX_RENDER_OPTIONS];

static void parse_frames(const char *text)
{
    render_options.frames = frame_range_parse(text);
    render_options.picks_frames = true;
}

static void parse_aov(const char *text)
{
    size_t length = strcspn(text, "=");
    if (!text[length] || !text[length + 1])
        fail_usage("--aov takes NAME=FILE, as in depth=depth.pfm, not '%s'", text);
    char *name = xstrndup(text, length);
    int aov;
    value_parse(&(struct cli_option){ 0, "aov", "NAME", "", CLI_CHOICE(&aov, aov_names) }, name);
    if (render_options.aov_paths[aov])
        fail_usage("--aov %s is given twice", name);
    free(name);
    render_options.aov_paths[aov] = text + length + 1;
    enum format format = format_by_suffix(render_options.aov_paths[aov]);
    bool is_whole = aov == AOV_ID || aov == AOV_TRIANGLE || aov == AOV_OCCLUSION;
    bool is_exact = format == FORMAT_DEFAULT || format == FORMAT_NPY ||
                    format == (aov == AOV_FLOW ? FORMAT_FLO : FORMAT_PFM);
    if (!is_exact &&
        !((is_whole || aov == AOV_ALBEDO) && format <= FORMAT_PNG && format != FORMAT_PBM))
        fail_usage("%s cannot hold exact %s; use %s or .npy, and imgvis to look at it",
                   format_names[format], aov_names[aov],
                   is_whole          ? ".pgm, .png"
                   : aov == AOV_FLOW ? ".flo"
                                     : ".pfm");
}

static bool is_offered(const char *name)
{
    if (strcmp(name, "aov") == 0 || strcmp(name, "baseline") == 0)
        return !tool->lacks_truth;
    return strcmp(name, "pattern") != 0 || !(tool->traces_rays || tool->has_own_pattern);
}

static void build_table(void)
{
    const struct cli_option shared[] = {
        { 's', "size", "WxH", "the picture's size; with --camera, rescales each camera",
          CLI_SIZE(&render_options.size, tool->max_side) },
        { 'c', "camera", "FILE", "render a frame for each camera in FILE",
          CLI_FILE(&render_options.camera_path) },
        { 0, "save-camera", "FILE", "also write the cameras that were used",
          CLI_FILE(&render_options.camera_out_path) },
        { 0, "view", "AZ,EL",
          "frame it all from these degrees round from the front, and above the horizon",
          CLI_VECTOR(render_options.view) },
        { 0, "fov", "DEGREES", "vertical field of view", CLI_REAL(&render_options.fov, 0.1, 170) },
        { 0, "up", "AXIS", "which way is up (z for STL, else y)",
          CLI_CHOICE(&render_options.up, up_axis_names) },
        { 0, "projection", "KIND", "the camera's projection",
          CLI_CHOICE(&render_options.projection, projection_kind_names) },
        { 0, "frames", "A:B:STEP",
          "render frame A alone, or frames A to B inclusive, counting from 0",
          CLI_CALL(parse_frames) },
        { 0, "region", "WxH+X+Y", "render only this part of the picture",
          CLI_REGION(&render_options.region) },
        { 0, "aov", "NAME=FILE",
          "also write ground truth: depth, range, position, normal, albedo, uv, id, "
          "triangle, barycentric, flow, occlusion or disparity",
          CLI_CALL(parse_aov) },
        { 0, "baseline", "LENGTH",
          "disparity is towards a camera this far to the right (default: cameras come in pairs)",
          CLI_REAL(&render_options.baseline, -INFINITY, INFINITY) },
        { 0, "samples", "N", "samples in a pixel",
          CLI_INTEGER(&render_options.samples, 1, tool->max_samples) },
        { 0, "pattern", "KIND", "where the samples lie",
          CLI_CHOICE(&render_options.pattern, sample_pattern_names) },
        { 0, "filter", "KIND", "how samples become pixels",
          CLI_CHOICE(&render_options.filter, film_filter_names) },
        { 'b', "background", "COLOR",
          "an sRGB colour, or 'none' for an alpha channel; it hides an environment",
          CLI_COLOR(render_options.background) },
        { 'd', "depth", "BITS",
          "sRGB integers, or linear light (default 8, or float for a float format)",
          CLI_CHOICE(&render_options.depth, depth_names) },
        { 0, "exposure", "STOPS", "double the light this many times",
          CLI_REAL(&render_options.exposure, -100, 100) },
        { 0, "gamma", "G", "encode integers by the power 1/G instead of the sRGB curve",
          CLI_REAL(&render_options.gamma, 0.1, 10) },
        { 0, "dither", NULL, "hide the steps between integers with noise",
          CLI_FLAG(&render_options.dither) },
        { 0, "crease", "DEGREES", "where a file has no normals, folds sharper than this stay sharp",
          CLI_REAL(&render_options.crease, 0, 90) },
        { 0, "shading", "KIND", "shade every material so",
          CLI_CHOICE(&render_options.shading, shading_names) },
        { 0, "texture-filter", "KIND", "filter every texture so",
          CLI_CHOICE(&render_options.texture_filter, texture_filter_names) },
        { 0, "unlit", NULL, "show surface colours without lighting",
          CLI_FLAG(&render_options.unlit) },
    };
    int count = 0;
    for (int i = 0; i < COUNT(shared); i++)
        if (is_offered(shared[i].name))
            table[count++] = shared[i];
    for (const struct cli_option *own = tool->cli.options;
         own && own->name && count < MAX_RENDER_OPTIONS; own++)
        table[count++] = *own;
}

static bool wants_floats(enum format format)
{
    return render_options.depth >= 0 ? depth_values[render_options.depth] == DEPTH_FLOAT
                                     : is_float_format(format) || format == FORMAT_HDR;
}

struct cli render_parse(const struct render_tool *render_tool, int argc, char **argv)
{
    static struct cli_tool whole;
    tool = render_tool;
    render_options.samples = tool->default_samples;
    render_options.filter = tool->default_filter;
    build_table();
    whole = tool->cli;
    whole.options = table;
    cli = cli_parse(&whole, argc, argv);
    const void *const framing[] = { render_options.view, &render_options.fov, &render_options.up,
                                    &render_options.projection };
    for (int i = 0; i < COUNT(framing); i++)
        cli_only_with(framing[i], !render_options.camera_path, "without --camera");
    cli_only_with(&render_options.camera_path, cli.operand_count <= 1, "to one mesh or scene");
    cli_only_with(&render_options.baseline, render_options.aov_paths[AOV_DISPARITY] != NULL,
                  "with --aov disparity=FILE");
    cli_only_with(&render_options.baseline, render_options.baseline != 0, "if it is not 0");
    cli_only_with(&render_options.gamma, !wants_floats(cli.format), "to integer pictures");
    cli_only_with(&render_options.dither, !wants_floats(cli.format), "to integer pictures");
    cli_only_with(&render_options.shading,
                  !tool->traces_rays || render_options.shading != SHADING_GOURAUD,
                  "as phong or flat to a ray tracer");
    if (render_options.picks_frames && cli.operand_count > 1)
        fail_usage("--frames applies only to one mesh or scene");
    cli_check_depth(&cli, render_options.depth);
    return cli;
}

const struct cli *render_cli(void)
{
    return &cli;
}

bool render_given(const void *target)
{
    for (int i = 0; table[i].name; i++)
        if (settings[i].is_set && table[i].value.target == target)
            return true;
    return cli_given(target);
}

bool render_samples_given(void)
{
    return render_given(&render_options.samples);
}

/* 0 for what a scene may not set: it must not name files to write, or choose what is run. */
static size_t setting_bytes(const struct cli_value *value)
{
    static const size_t bytes[CLI_TYPE_CALL + 1] = {
        [CLI_TYPE_FLAG] = sizeof(bool),       [CLI_TYPE_INTEGER] = sizeof(int),
        [CLI_TYPE_REAL] = sizeof(double),     [CLI_TYPE_LEVEL] = sizeof(double),
        [CLI_TYPE_CHOICE] = sizeof(int),      [CLI_TYPE_SIZE] = sizeof(struct size),
        [CLI_TYPE_COLOR] = sizeof(double[4]),
    };
    if (value->target == &render_options.crease) /* meshes are read by then */
        return 0;
    return value->type == CLI_TYPE_VECTOR && value->high <= 4 ? (size_t)value->high * sizeof(double)
                                                              : bytes[value->type];
}

/* As it would be typed after the option. */
static void setting_text(const struct field *field, const struct cli_value *value, char *text,
                         size_t room)
{
    size_t count = json_is_array(field->value) ? field_length(field) : 1;
    text[0] = 0;
    for (size_t i = 0; i < count; i++) {
        struct field item = json_is_array(field->value) ? field_item(field, i) : *field;
        const char *separator = !i ? "" : value->type == CLI_TYPE_SIZE ? "x" : ",";
        size_t used = strlen(text);
        if (json_is_number(item.value))
            snprintf(text + used, room - used, "%s%.15g", separator, json_number_value(item.value));
        else
            snprintf(text + used, room - used, "%s%s", separator,
                     item.value ? field_string(&item) : "");
    }
}

static void apply_setting(const struct field *object, int index)
{
    const struct cli_option *option = &table[index];
    struct field field = field_at(object, option->name);
    if (!field.value || cli_given(option->value.target))
        return;
    if (!settings[index].is_set)
        memcpy(settings[index].before, option->value.target, setting_bytes(&option->value));
    settings[index].is_set = true;
    if (option->value.type == CLI_TYPE_FLAG) {
        *(bool *)option->value.target = field_flag(object, option->name, false);
        return;
    }
    char text[256];
    setting_text(&field, &option->value, text, sizeof text);
    field_blame(&field);
    value_parse(option, text);
    field_blame(NULL);
}

static int add_setting_names(const char **keys, const struct cli_option *options)
{
    int count = 0;
    for (; options && options->name; options++)
        if (setting_bytes(&options->value))
            keys[count++] = options->name;
    return count;
}

/* The shared options may stand at the top; a tool's own belong in its section. */
void render_apply_settings(const struct scene *scene)
{
    static const char *const others[] = { "pattern",  "baseline", "objrender",
                                          "raytrace", "glrender", NULL };
    const char *keys[MAX_RENDER_OPTIONS + COUNT(others)] = { 0 },
                                          *own_keys[MAX_RENDER_OPTIONS + 1] = { 0 };
    int shared = add_setting_names(keys, table) - add_setting_names(own_keys, tool->cli.options);
    add_setting_names(own_keys, table);
    memcpy(keys + shared, others, sizeof others);
    struct field top = scene_settings(scene), section = field_at(&top, tool->cli.name);
    for (int pass = 0; pass < 2; pass++) {
        const struct field *object = pass ? &section : &top;
        if (object->value)
            field_check_keys(object, pass ? own_keys : keys);
        for (int i = 0; table[i].name; i++)
            apply_setting(object, i);
    }
    if (!cli_given(&render_options.depth) && render_options.depth >= 0 &&
        !format_holds_depth(cli.format, depth_values[render_options.depth]))
        render_options.depth = -1;
}

void render_undo_settings(void)
{
    for (int i = 0; table[i].name; i++) {
        if (settings[i].is_set)
            memcpy(table[i].value.target, settings[i].before, setting_bytes(&table[i].value));
        settings[i].is_set = false;
    }
}

static struct window region_of(const struct camera *camera)
{
    struct region region = render_options.region;
    if (!cli_given(&render_options.region))
        return (struct window){ 0, 0, camera->width, camera->height };
    if (region.x < 0 || region.y < 0 || region.x + region.width > camera->width ||
        region.y + region.height > camera->height)
        fail_usage("--region %dx%d%+d%+d is not inside the picture, which is %dx%d", region.width,
                   region.height, region.x, region.y, camera->width, camera->height);
    return (struct window){ region.x, region.y, region.width, region.height };
}

/* The background is a colour of the finished picture, so exposure and gamma are undone on it. */
struct film render_film(const struct camera *camera, long frame, enum format format)
{
    struct film film = {
        .width = camera->width,
        .height = camera->height,
        .region = region_of(camera),
        .samples = render_options.samples,
        .pattern = render_options.pattern,
        .filter = render_options.filter,
        .key = random_key(cli.seed, frame),
        .exposure = (float)exp2(render_options.exposure),
        .gamma =
            isnan(render_options.gamma) || wants_floats(format) ? 0 : (float)render_options.gamma,
        .dither = render_options.dither,
        .depth = wants_floats(format)        ? DEPTH_FLOAT
                 : render_options.depth >= 0 ? depth_values[render_options.depth]
                                             : UINT8_MAX,
        .background[3] = (float)CLAMP(render_options.background[3], 0, 1),
    };
    for (int c = 0; c < 3; c++) {
        float coded = (float)fmax(render_options.background[c], 0);
        film.background[c] =
            (film.gamma > 0 ? powf(coded, film.gamma) : srgb_decode(coded)) / film.exposure;
    }
    return film;
}
