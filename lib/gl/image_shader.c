#include "gl/image_shader.h"

#include "base/fail.h"
#include "color/convert.h"
#include "gl/pixels.h"
#include "gl/program.h"
#include "image/samples.h"

#include <float.h>
#include <math.h>

static const char COMMON[] = "uniform sampler2D image;\n"
                             "uniform vec2 resolution;\n"
                             "uniform int frame;\n";

static const char COVERING_TRIANGLE[] = "out vec2 uv;\n"
                                        "void main() {\n"
                                        "    uv = 2 * vec2(gl_VertexID & 1, gl_VertexID >> 1);\n"
                                        "    gl_Position = vec4(2 * uv - 1, 0, 1);\n"
                                        "}\n";

static struct {
    GLuint program, framebuffer;
    GLint group[3]; /* of a compute shader; else zeros */
    struct shader_result result;
} shader;

/* Each thread's own. */
static _Thread_local struct slot {
    struct image_info infos[2]; /* of the input, and the output */
    GLuint textures[2];
    struct gl_transfer transfers[2];
} slot;

void image_shader_begin(const char *path, struct shader_result result)
{
    char *code = shader_read(path);
    bool computes =
        shader_mentions(code, "local_size_x") || shader_mentions(code, "gl_GlobalInvocationID");
    const struct shader_text texts[] = {
        { computes ? GL_COMPUTE_SHADER : GL_FRAGMENT_SHADER,
          path,
          code,
          { COMMON,
            computes ? "writeonly uniform image2D result;\n" : "in vec2 uv;\nout vec4 color;\n" } },
        { GL_VERTEX_SHADER,
          "the built-in vertex shader",
          computes ? NULL : COVERING_TRIANGLE,
          { NULL } },
    };
    shader.program = program_build(texts, COUNT(texts));
    shader.result = result;
    free(code);
    if (computes)
        glGetProgramiv(shader.program, GL_COMPUTE_WORK_GROUP_SIZE, shader.group);
    GLuint no_vertices;
    glCreateVertexArrays(1, &no_vertices);
    glBindVertexArray(no_vertices);
    glCreateFramebuffers(1, &shader.framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, shader.framebuffer);
    glDisable(GL_DITHER);
    program_set(shader.program, "resolution", (double[]){ 1, 1 },
                2); /* to refuse wrong types now */
    program_set(shader.program, "frame", (double[]){ 0 }, 1);
    program_apply_settings(shader.program, false);
    gl_release();
}

static bool is_same_layout(const struct image_info *a, const struct image_info *b)
{
    return a->width == b->width && a->height == b->height && a->type == b->type &&
           a->channels == b->channels && a->kind == b->kind;
}

static void prepare_slot(const struct image_info infos[2])
{
    if (is_same_layout(&slot.infos[0], &infos[0]) && is_same_layout(&slot.infos[1], &infos[1]))
        return;
    gl_acquire();
    glDeleteTextures(2, slot.textures);
    for (int i = 0; i < 2; i++) {
        slot.infos[i] = infos[i];
        slot.textures[i] = gl_texture_for(&infos[i], false);
    }
    gl_transfer_reserve(&slot.transfers[0], row_bytes(infos) * infos->height, GL_MAP_WRITE_BIT);
    gl_check("making room for a picture");
    gl_release();
}

static void copy_in(const struct source *self, struct span rows)
{
    size_t bytes = row_bytes(&self->input->info);
    for (int y = rows.begin; y < rows.end; y++)
        memcpy((uint8_t *)self->state + y * bytes, self->input->row[y], bytes);
}

/* What the shader leaves unwritten is zero. */
static GLsync submit(long number)
{
    const struct image_info *in = &slot.infos[0], *out = &slot.infos[1];
    struct gl_layout layout = gl_layout_of(in);
    glTextureSubImage2D(slot.textures[0], 0, 0, 0, in->width, in->height, layout.format,
                        layout.type, gl_transfer_bind(&slot.transfers[0], GL_PIXEL_UNPACK_BUFFER));
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, 0);
    glBindTextureUnit(0, slot.textures[0]);
    program_set(shader.program, "resolution", (double[]){ out->width, out->height }, 2);
    program_set(shader.program, "frame", (double[]){ (double)number }, 1);
    glNamedFramebufferTexture(shader.framebuffer, GL_COLOR_ATTACHMENT0, slot.textures[1], 0);
    glClear(GL_COLOR_BUFFER_BIT);
    if (shader.group[0]) {
        glBindImageTexture(0, slot.textures[1], 0, false, 0, GL_WRITE_ONLY,
                           gl_layout_of(out).internal);
        glDispatchCompute(divide_up(out->width, shader.group[0]),
                          divide_up(out->height, shader.group[1]), 1);
        glMemoryBarrier(GL_ALL_BARRIER_BITS);
    } else {
        glViewport(0, 0, out->width, out->height);
        glDrawArrays(GL_TRIANGLES, 0, 3);
    }
    return gl_download(slot.textures[1], out, &slot.transfers[1]);
}

static void point_at_result(const struct source *self, struct span rows)
{
    for (int y = rows.begin; y < rows.end; y++)
        self->row[y] = (uint8_t *)self->state + y * row_bytes(&self->info);
}

static void copy_floats_out(const struct source *self, struct span rows)
{
    size_t count = row_samples(&self->info);
    for (int y = rows.begin; y < rows.end; y++)
        samples()->mark_unknown((float *)self->row[y], (const float *)self->state + y * count,
                                count, FLT_MAX, NAN);
}

/* A shader may make anything of a mask or of labels. */
static struct image_info result_info(struct image_info info, int depth)
{
    if (shader.result.width) {
        info.width = shader.result.width;
        info.height = shader.result.height;
    }
    if (info.kind == KIND_MASK || info.kind == KIND_LABELS ||
        (shader.result.channels && info.kind == KIND_FLOW))
        info.kind = KIND_DATA;
    if (shader.result.channels) {
        info.channels = 4;
        info.alpha = true;
    }
    info.bitmap = false;
    if (info.kind == KIND_RADIANCE && depth != DEPTH_FLOAT)
        return info;
    return with_depth(info, depth == DEPTH_FLOAT ? depth
                            : depth <= UINT8_MAX ? UINT8_MAX
                                                 : UINT16_MAX);
}

struct source *image_shader_run(struct source *frame, long number)
{
    struct source *input = to_gl_layout(frame);
    int own_depth = frame->info.maxval == 1 ? image_depth(&input->info) : frame->info.maxval;
    int depth = shader.result.depth >= 0 ? shader.result.depth : own_depth,
        channels = shader.result.channels;
    const struct image_info infos[2] = { input->info, result_info(input->info, depth) };
    if (MAX(infos[1].width, infos[1].height) > gl_largest_side())
        fail_usage("--size is past this OpenGL's limit of %d a side", gl_largest_side());
    prepare_slot(infos);
    source_scan(
        (struct stage){ .input = input, .run = copy_in, .state = slot.transfers[0].memory });
    gl_acquire();
    GLsync fence = submit(number);
    gl_release(); /* another thread may queue its frame behind this one */
    gl_acquire();
    gl_wait(fence);
    gl_release();
    bool is_float = infos[1].type == SAMPLE_FLOAT;
    struct source *result =
        source_new(&(struct stage){ .info = infos[1],
                                    .run = is_float ? copy_floats_out : point_at_result,
                                    .state = slot.transfers[1].memory,
                                    .borrows = !is_float });
    if (result->info.alpha)
        result = channels
                     ? convert_channels(result, MIN(channels, 3), channels == 4)
                     : convert_channels(result, color_channels(&frame->info), frame->info.alpha);
    return convert_depth(result, depth);
}
