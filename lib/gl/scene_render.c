/* A box filter with a sample count that the driver has uses multisampling. Anything else draws the
 * scene once for each sample of the film's own pattern. */
#include "gl/scene_render.h"

#include "base/fail.h"
#include "color/convert.h"
#include "gl/pixels.h"

struct target {
    int width, height, samples; /* in the framebuffer: 0 is one, without multisampling */
    bool is_srgb;               /* otherwise floats */
};

struct gl_renderer {
    struct gl_scene gl;
    const char *const *paths;
    char *code[STAGE_COUNT];
    bool shades_itself, saw_anything;
    struct target target;
    GLuint framebuffers[2], buffers[2], resolved, query;
    struct gl_transfer transfer;
};

struct gl_renderer *gl_renderer_new(const char *const paths[STAGE_COUNT])
{
    static struct gl_renderer renderer;
    renderer.paths = paths;
    for (int i = 0; i < STAGE_COUNT; i++)
        renderer.code[i] = paths[i] ? shader_read(paths[i]) : NULL;
    renderer.gl.tessellates = paths[STAGE_EVALUATION] != NULL;
    renderer.shades_itself = paths[STAGE_FRAGMENT] != NULL;
    glCreateFramebuffers(2, renderer.framebuffers);
    glGenQueries(1, &renderer.query);
    glEnable(GL_FRAMEBUFFER_SRGB);
    glDisable(GL_DITHER);
    return &renderer;
}

void gl_renderer_begin(struct gl_renderer *renderer, struct scene *scene)
{
    renderer->gl.program =
        scene_program(scene, (const char *const *)renderer->code, renderer->paths);
    program_apply_settings(renderer->gl.program, true);
    gl_scene_load(&renderer->gl, scene, renderer->shades_itself);
}

void gl_renderer_end(struct gl_renderer *renderer)
{
    gl_scene_free(&renderer->gl);
    glDeleteProgram(renderer->gl.program);
}

bool gl_renderer_saw_anything(const struct gl_renderer *renderer)
{
    return renderer->saw_anything;
}

static bool can_multisample(GLenum format, int samples)
{
    GLint counts[16] = { 0 };
    glGetInternalformativ(GL_RENDERBUFFER, format, GL_SAMPLES, COUNT(counts), counts);
    for (int i = 0; i < COUNT(counts); i++)
        if (counts[i] == samples)
            return true;
    return false;
}

/* Multisampling draws into framebuffers[0], and is resolved into the texture of framebuffers[1]. */
static void use_target(struct gl_renderer *renderer, struct target target)
{
    const struct target *old = &renderer->target;
    if (MAX(target.width, target.height) > gl_largest_side())
        fail("%dx%d is past this OpenGL's limit of %d a side", target.width, target.height,
             gl_largest_side());
    if (old->width == target.width && old->height == target.height &&
        old->samples == target.samples && old->is_srgb == target.is_srgb)
        return;
    const GLenum formats[2] = { GL_DEPTH_COMPONENT24,
                                target.is_srgb ? GL_SRGB8_ALPHA8 : GL_RGBA32F };
    const GLenum attachments[2] = { GL_DEPTH_ATTACHMENT, GL_COLOR_ATTACHMENT0 };
    glDeleteRenderbuffers(2, renderer->buffers);
    glDeleteTextures(1, &renderer->resolved);
    glDeleteFramebuffers(2, renderer->framebuffers);
    glCreateFramebuffers(2, renderer->framebuffers);
    glCreateRenderbuffers(2, renderer->buffers);
    glCreateTextures(GL_TEXTURE_2D, 1, &renderer->resolved);
    glTextureStorage2D(renderer->resolved, 1, formats[1], target.width, target.height);
    glNamedFramebufferTexture(renderer->framebuffers[1], GL_COLOR_ATTACHMENT0, renderer->resolved,
                              0);
    for (int i = 0; i < (target.samples ? 2 : 1); i++) {
        glNamedRenderbufferStorageMultisample(renderer->buffers[i], target.samples, formats[i],
                                              target.width, target.height);
        glNamedFramebufferRenderbuffer(renderer->framebuffers[!target.samples], attachments[i],
                                       GL_RENDERBUFFER, renderer->buffers[i]);
    }
    glBindFramebuffer(GL_FRAMEBUFFER, renderer->framebuffers[!target.samples]);
    glViewport(0, 0, target.width, target.height);
    renderer->target = target;
    gl_check("making room for the picture");
}

/* Leaves the whole picture in the transfer, with its last row first. */
static void draw_pass(struct gl_renderer *renderer, const struct shot *shot, const float clear[4],
                      const double offset[2])
{
    struct target target = renderer->target;
    GLuint passed;
    glClearColor(clear[0], clear[1], clear[2], clear[3]);
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    glBeginQuery(GL_ANY_SAMPLES_PASSED, renderer->query);
    gl_scene_draw(&renderer->gl, shot, offset);
    glEndQuery(GL_ANY_SAMPLES_PASSED);
    if (target.samples)
        glBlitNamedFramebuffer(renderer->framebuffers[0], renderer->framebuffers[1], 0, 0,
                               target.width, target.height, 0, 0, target.width, target.height,
                               GL_COLOR_BUFFER_BIT, GL_NEAREST);
    struct image_info info =
        picture_info(target.width, target.height, 4, target.is_srgb ? UINT8_MAX : DEPTH_FLOAT);
    gl_wait(gl_download(renderer->resolved, &info, &renderer->transfer));
    glGetQueryObjectuiv(renderer->query, GL_QUERY_RESULT, &passed);
    renderer->saw_anything |= passed != 0;
}

/* A window of what was drawn, and where its samples are gathered. */
struct readout {
    const struct shot *shot;
    const struct film *film;
    const uint8_t *drawn;
    struct window window;
    struct image gathered;
    int slot;    /* of the sample in each pixel */
    float share; /* that it adds there */
    double offset[2];
};

static const uint8_t *drawn_row(const struct readout *readout, int y, size_t pixel_bytes)
{
    const struct film *film = readout->film;
    return readout->drawn +
           ((size_t)(film->height - 1 - readout->window.y - y) * film->width + readout->window.x) *
               pixel_bytes;
}

static void point_at_rows(const struct source *self, struct span rows)
{
    for (int y = rows.begin; y < rows.end; y++)
        self->row[y] = (uint8_t *)drawn_row(self->state, y, 4);
}

/* Premultiplied. */
static void background_at(const struct readout *readout, const struct camera_rays *rays, int x,
                          int y, float light[4])
{
    const struct scene *scene = readout->shot->scene;
    const float *background = readout->film->background;
    for (int c = 0; c < 4; c++)
        light[c] = (c < 3 ? background[c] : 1) * background[3];
    if (!scene->shows_environment)
        return;
    double step[3];
    apply3x3(step, rays->step,
             (double[]){ readout->window.x + x + readout->offset[0],
                         readout->window.y + y + readout->offset[1], 1 });
    normalize3(step);
    environment_radiance(scene->environment,
                         (float[]){ (float)step[0], (float)step[1], (float)step[2] }, light);
}

/* Clipped before it is averaged, a highlight cannot make an edge jagged again. */
static void gather_band(const struct source *self, struct span rows)
{
    const struct readout *readout = self->state;
    const struct film *film = readout->film;
    struct camera_rays rays = camera_rays(&readout->shot->camera);
    size_t channels = film_info(film).channels, stride = readout->gathered.info.channels;
    float ceiling = film->depth == DEPTH_FLOAT ? 1e30F : 1 / film->exposure, behind[4] = { 0 };
    for (int y = rows.begin; y < rows.end; y++) {
        const float *in = (const float *)drawn_row(readout, y, sizeof(float[4]));
        float *out = (float *)image_row(&readout->gathered, y) + readout->slot * channels;
        for (int x = 0; x < readout->window.width; x++, in += 4, out += stride) {
            float clearness = in[3] > 0 ? 1 - MIN(in[3], 1) : 1;
            if (clearness > 0)
                background_at(readout, &rays, x, y, behind);
            for (size_t c = 0; c < channels; c++)
                out[c] += readout->share *
                          (c < 3 ? MIN(in[c] == in[c] ? in[c] + clearness * behind[c] : 0, ceiling)
                                 : 1 - clearness + clearness * behind[c]);
        }
    }
}

static struct source *gather_passes(struct gl_renderer *renderer, const struct shot *shot,
                                    const struct film *film)
{
    int passes = renderer->target.samples ? 1 : film->samples;
    bool keeps_apart = film->filter != FILM_BOX;
    struct readout readout = { shot, film, .window = film_sampled_window(film),
                               .share = keeps_apart ? 1 : 1 / (float)passes };
    struct image_info info = with_depth(film_info(film), DEPTH_FLOAT);
    info.width = readout.window.width;
    info.height = readout.window.height;
    info.channels *= keeps_apart ? passes : 1;
    check_holdable("the picture's samples", &info);
    readout.gathered = frame_image(&info);
    memset(readout.gathered.pixels, 0, row_bytes(&info) * info.height);
    float(*places)[2] = frame_alloc(film->samples * sizeof *places);
    film_sample_places(film, 0, 0, places);
    for (int pass = 0; pass < passes; pass++) {
        for (int i = 0; i < 2; i++)
            readout.offset[i] = passes > 1 ? places[pass][i] - 0.5 : 0;
        draw_pass(renderer, shot, (float[4]){ 0 }, readout.offset);
        readout.drawn = renderer->transfer.memory;
        readout.slot = keeps_apart ? pass : 0;
        source_scan((struct stage){
            .input = source_of_image(&readout.gathered), .run = gather_band, .state = &readout });
    }
    struct source *light = source_of_image(FRAME_COPY(readout.gathered));
    return film_developed(film, keeps_apart ? film_reconstruct(film, light) : light);
}

struct source *gl_renderer_picture(struct gl_renderer *renderer, const struct shot *shot,
                                   const struct film *film)
{
    /* OpenGL can develop the usual picture itself. */
    bool is_usual = film->depth == UINT8_MAX && film->exposure == 1 && film->gamma == 0 &&
                    !film->dither && film->background[3] == 1 && !shot->scene->shows_environment &&
                    film->filter == FILM_BOX;
    bool multisamples = film->samples > 1 && film->filter == FILM_BOX &&
                        can_multisample(is_usual ? GL_SRGB8_ALPHA8 : GL_RGBA32F, film->samples);
    use_target(renderer,
               (struct target){ film->width, film->height, multisamples ? film->samples : 0,
                                is_usual && (multisamples || film->samples == 1) });
    renderer->saw_anything = false;
    if (!renderer->target.is_srgb)
        return gather_passes(renderer, shot, film);
    draw_pass(renderer, shot, film->background, (double[2]){ 0 });
    struct readout readout = { shot, film, renderer->transfer.memory, .window = film->region };
    struct source *rgba = source_new(&(struct stage){
        .info = picture_info(film->region.width, film->region.height, 4, UINT8_MAX),
        .run = point_at_rows,
        .state = FRAME_COPY(readout),
        .borrows = true });
    return convert_channels(rgba, 3, false);
}
