#include "cli/render.h"
#include "color/srgb.h"
#include "raster/render.h"

static struct render_settings chosen = USUAL_RENDER_SETTINGS;
static int draw = -1;
static double point_size, line_width, line_color[4] = { 0, 0, 0, 1 };

static const struct cli_option options[] = {
    { 0, "supersample", NULL, "shade every sample, not each face once in a pixel",
      CLI_FLAG(&chosen.supersamples) },
    { 0, "draw", "MODE", "how every object is drawn", CLI_CHOICE(&draw, draw_mode_names) },
    { 0, "point-size", "PIXELS", "width of points (default: about a cloud's spacing)",
      CLI_REAL(&point_size, 1, MAX_MARK_WIDTH) },
    { 0, "line-width", "PIXELS", "width of lines (default 1)",
      CLI_REAL(&line_width, 0.1, MAX_MARK_WIDTH) },
    { 0, "line-color", "COLOR", "of a wireframe over its solid", CLI_COLOR(line_color) },
    { 0, "cull", "FACES", "leave out these faces; fronts run anticlockwise",
      CLI_CHOICE(&chosen.cull, cull_names) },
    { 0, "visibility", "METHOD", "how the nearest surface is found",
      CLI_CHOICE(&chosen.visibility, visibility_names) },
    { 0, "depth-bits", "N", "a fixed-point z-buffer or w-buffer (default: floats; 24 for w)",
      CLI_INTEGER(&chosen.depth_bits, 2, 24) },
    { 0, "shadows", "METHOD", "how lights cast shadows (default none)",
      CLI_CHOICE(&chosen.shadows, shadow_names) },
    { 0, "shadow-size", "TEXELS", "a shadow map's side (default 2048, or less for many maps)",
      CLI_INTEGER(&chosen.shadow_size, 32, MAX_SHADOW_SIDE) },
    { 0, "shadow-bias", "TEXELS", "how far a surface is lifted out of its own shadow",
      CLI_REAL(&chosen.shadow_bias, 0, 1000) },
    { 0, "shadow-softness", "TEXELS", "radius of the percentage-closer filter; 0 turns it off",
      CLI_REAL(&chosen.shadow_softness, 0, MAX_SHADOW_SOFTNESS) },
    { 0, "shadow-warp", NULL, "give more of a shadow map to what is near the camera",
      CLI_FLAG(&chosen.shadow_warp) },
    { 0, "transparency", "METHOD", "how clear surfaces are combined",
      CLI_CHOICE(&chosen.transparency, transparency_names) },
    { 0, "mirrors", "N", "depth of mirrors in mirrors; 0 reflects only maps and the environment",
      CLI_INTEGER(&chosen.bounces, 0, 8) },
    { 0 }
};

/* The command line comes before what the scene's objects say. */
static void restyle(struct scene *scene)
{
    bool has[DRAW_POINTS + 1] = { 0 };
    for (size_t i = 0; i < scene->instances.count; i++) {
        struct object_style *style = &scene->instances.items[i].style;
        enum geometry_kind kind = scene->instances.items[i].geometry->kind;
        style->draw = draw >= 0 ? (enum draw_mode)draw : style->draw;
        if (draw < 0 && point_size && scene->is_bare_mesh && kind == GEOMETRY_LINES)
            style->draw = DRAW_POINTS;
        style->point_size = point_size ? (float)point_size : style->point_size;
        style->line_width = line_width ? (float)line_width : style->line_width;
        has[kind == GEOMETRY_POINTS || style->draw == DRAW_POINTS ? DRAW_POINTS
            : kind == GEOMETRY_LINES                              ? DRAW_LINES
                                                                  : style->draw] = true;
    }
    if (render_cli()->operand_count > 1)
        return;
    cli_only_with(&point_size, has[DRAW_POINTS], "to point clouds, and with --draw points");
    cli_only_with(&line_width, has[DRAW_WIREFRAME] || has[DRAW_LINES], "to lines and wireframes");
    cli_only_with(line_color, has[DRAW_WIREFRAME], "with --draw wireframe");
}

static void *begin(struct scene *scene)
{
    struct render_settings settings = chosen;
    const void *map_options[] = { &chosen.shadow_size, &chosen.shadow_bias, &chosen.shadow_softness,
                                  &chosen.shadow_warp };
    for (int i = 0; i < COUNT(map_options); i++)
        cli_only_with(map_options[i], settings.shadows == SHADOWS_MAP, "with --shadows map");
    cli_only_with(&chosen.depth_bits, chosen.visibility != VISIBILITY_BSP,
                  "to a z-buffer or w-buffer");
    for (int c = 0; c < 3; c++)
        settings.line_color[c] = srgb_decode((float)fmax(line_color[c], 0));
    restyle(scene);
    return renderer_new(scene, &settings);
}

static struct source *picture(void *renderer, const struct shot *shot, const struct film *film)
{
    return render_picture(renderer, shot, film);
}

static void find_hits(void *renderer, const struct shot *shot, struct hit_map *map)
{
    render_hits(renderer, shot, map);
}

static bool saw_anything(void *renderer)
{
    return renderer_saw_anything(renderer);
}

static void end(void *renderer)
{
    renderer_free(renderer);
}

static const struct render_tool tool = {
    .cli = { .name = "objrender",
             .summary = "render a 3D scene, mesh or point cloud by rasterising, as for a thumbnail",
             .example = "objrender --size 512x512 model.obj -o model.png",
             .operands = "[SCENE]...",
             .options = options },
    .default_samples = 4,
    .max_samples = MAX_RENDER_SAMPLES,
    .max_side = MAX_RENDER_SIDE,
    .begin = begin,
    .picture = picture,
    .find_hits = find_hits,
    .saw_anything = saw_anything,
    .end = end,
};

int main(int argc, char **argv)
{
    return render_main(&tool, argc, argv);
}
