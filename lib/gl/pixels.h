/* Images as OpenGL holds them. */
#pragma once

#include "gl/context.h"
#include "image/source.h"

struct gl_layout {
    GLenum internal, format, type;
};

/* Four channels of the full range of their type, which drivers move without conversion; flow keeps
 * its two. Refuses what is too large. */
struct source *to_gl_layout(struct source *image);
struct gl_layout gl_layout_of(const struct image_info *info);

/* Empty, clamped at its edges, and filtered unless it holds labels. */
GLuint gl_texture_for(const struct image_info *info, bool has_mipmaps);

/* Memory that both the processor and the driver see, so that transfers run in the background. */
struct gl_transfer {
    GLuint buffer;
    size_t bytes;
    uint8_t *memory; /* followed by BUFFER_SLACK */
};

/* Makes sure of room. `access` is GL_MAP_READ_BIT or GL_MAP_WRITE_BIT. */
void gl_transfer_reserve(struct gl_transfer *transfer, size_t bytes, GLenum access);

/* Returns the pointer to give a call that packs or unpacks pixels. */
void *gl_transfer_bind(const struct gl_transfer *transfer, GLenum target);

/* Starts copying a texture into the transfer. Wait for the result before reading. */
GLsync gl_download(GLuint texture, const struct image_info *info, struct gl_transfer *transfer);
void gl_wait(GLsync fence);
