#include "gl/pixels.h"

#include "base/fail.h"
#include "color/convert.h"

struct source *to_gl_layout(struct source *image)
{
    const struct image_info *info = &image->info;
    if (MAX(info->width, info->height) > gl_largest_side())
        fail_at(image_name(info), 0, "%dx%d is past this OpenGL's limit of %d a side", info->width,
                info->height, gl_largest_side());
    if (info->channels > 4)
        fail_at(image_name(info), 0, "a shader sees up to 4 channels, not %d", info->channels);
    if (info->type != SAMPLE_FLOAT)
        image = convert_depth(image, info->type == SAMPLE_U8 ? UINT8_MAX : UINT16_MAX);
    return info->channels % 2 || info->alpha ? convert_channels(image, 3, true) : image;
}

struct gl_layout gl_layout_of(const struct image_info *info)
{
    static const GLenum internals[2][3] = { { GL_RGBA8, GL_RGBA16, GL_RGBA32F },
                                            { GL_RG8, GL_RG16, GL_RG32F } };
    static const GLenum types[] = { GL_UNSIGNED_BYTE, GL_UNSIGNED_SHORT, GL_FLOAT };
    bool is_pair = info->channels == 2;
    return (struct gl_layout){ internals[is_pair][info->type], is_pair ? GL_RG : GL_RGBA,
                               types[info->type] };
}

GLuint gl_texture_for(const struct image_info *info, bool has_mipmaps)
{
    int levels = has_mipmaps ? 32 - __builtin_clz(MAX(info->width, info->height)) : 1;
    GLint filter = info->kind == KIND_LABELS ? GL_NEAREST : GL_LINEAR;
    GLuint texture;
    glCreateTextures(GL_TEXTURE_2D, 1, &texture);
    glTextureStorage2D(texture, levels, gl_layout_of(info).internal, info->width, info->height);
    glTextureParameteri(texture, GL_TEXTURE_MAG_FILTER, filter);
    glTextureParameteri(texture, GL_TEXTURE_MIN_FILTER,
                        has_mipmaps && filter == GL_LINEAR ? GL_LINEAR_MIPMAP_LINEAR : filter);
    glTextureParameteri(texture, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
    glTextureParameteri(texture, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
    return texture;
}

void gl_transfer_reserve(struct gl_transfer *transfer, size_t bytes, GLenum access)
{
    if (transfer->bytes >= bytes)
        return;
    GLbitfield flags = access | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT;
    GLsizeiptr room = (GLsizeiptr)bytes + BUFFER_SLACK;
    glDeleteBuffers(1, &transfer->buffer);
    glCreateBuffers(1, &transfer->buffer);
    glNamedBufferStorage(transfer->buffer, room, NULL, flags | GL_CLIENT_STORAGE_BIT);
    gl_check("making room for a picture");
    transfer->memory = glMapNamedBufferRange(transfer->buffer, 0, room, flags);
    transfer->bytes = bytes;
    gl_check("making room for a picture");
}

/* Software drivers move a buffer's pixels with a shader, where plain memory takes one copy. */
void *gl_transfer_bind(const struct gl_transfer *transfer, GLenum target)
{
    glBindBuffer(target, gl_is_software() ? 0 : transfer->buffer);
    return gl_is_software() ? transfer->memory : NULL;
}

GLsync gl_download(GLuint texture, const struct image_info *info, struct gl_transfer *transfer)
{
    struct gl_layout layout = gl_layout_of(info);
    gl_transfer_reserve(transfer, row_bytes(info) * info->height, GL_MAP_READ_BIT);
    glBindTextureUnit(0, texture);
    glGetTexImage(GL_TEXTURE_2D, 0, layout.format, layout.type,
                  gl_transfer_bind(transfer, GL_PIXEL_PACK_BUFFER));
    glBindTextureUnit(0, 0);
    GLsync fence = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    glFlush();
    return fence;
}

void gl_wait(GLsync fence)
{
    enum { SECOND = 1000000000 };
    while (glClientWaitSync(fence, GL_SYNC_FLUSH_COMMANDS_BIT, SECOND) == GL_TIMEOUT_EXPIRED)
        continue;
    glDeleteSync(fence);
    gl_check("running the shaders");
}
