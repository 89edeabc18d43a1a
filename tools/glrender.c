#include "cli/gl_options.h"
#include "cli/render.h"
#include "gl/scene_render.h"

static const char *shaders[STAGE_COUNT];

static const struct cli_option options[] = {
    { 0, "vertex", "FILE", "a vertex shader, instead of the default",
      CLI_FILE(&shaders[STAGE_VERTEX]) },
    { 0, "tess-control", "FILE", "a tessellation control shader",
      CLI_FILE(&shaders[STAGE_CONTROL]) },
    { 0, "tess-evaluation", "FILE", "a tessellation evaluation shader; each triangle is a patch",
      CLI_FILE(&shaders[STAGE_EVALUATION]) },
    { 0, "geometry", "FILE", "a geometry shader", CLI_FILE(&shaders[STAGE_GEOMETRY]) },
    { 0, "fragment", "FILE", "a fragment shader, instead of the lit and textured default",
      CLI_FILE(&shaders[STAGE_FRAGMENT]) },
    GL_OPTIONS,
    { 0 }
};

static void *begin(struct scene *scene)
{
    static struct gl_renderer *renderer;
    cli_only_with(&shaders[STAGE_CONTROL], shaders[STAGE_EVALUATION] != NULL,
                  "with --tess-evaluation");
    if (!renderer) {
        gl_open(gl_device);
        renderer = gl_renderer_new(shaders);
    }
    gl_renderer_begin(renderer, scene);
    return renderer;
}

static struct source *picture(void *renderer, const struct shot *shot, const struct film *film)
{
    return gl_renderer_picture(renderer, shot, film);
}

static bool saw_anything(void *renderer)
{
    return gl_renderer_saw_anything(renderer);
}

static void end(void *renderer)
{
    gl_renderer_end(renderer);
}

static const struct render_tool tool = {
    .cli = { .name = "glrender",
             .summary = "draw a scene with OpenGL and your own GLSL shaders, without a display",
             .example = "glrender --size 512x512 model.obj -o model.png",
             .operands = "[SCENE]...",
             .options = options },
    .default_samples = 4,
    .max_samples = 64,
    .max_side = 32768,
    .has_own_pattern = true,
    .lacks_truth = true,
    .begin = begin,
    .picture = picture,
    .saw_anything = saw_anything,
    .end = end,
};

int main(int argc, char **argv)
{
    return render_main(&tool, argc, argv);
}
