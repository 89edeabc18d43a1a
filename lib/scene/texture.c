#include "scene/texture.h"

#include "color/convert.h"
#include "filter/resize.h"
#include "image/samples.h"
#include "stream/image_stream.h"

static void store_texels(const struct source *self, struct span rows)
{
    const struct texture_level *level = self->state;
    for (int y = rows.begin; y < rows.end; y++)
        samples()->from_floats(level->texels + (size_t)y * level->width,
                               (const float *)self->input->row[y], 4 * (size_t)level->width,
                               SAMPLE_U16, UINT16_MAX, UINT16_MAX);
}

static void add_smaller_level(struct texture *texture)
{
    const struct texture_level *last = &texture->levels[texture->level_count - 1];
    struct image larger = { picture_info(last->width, last->height, 4, UINT16_MAX),
                            (uint8_t *)last->texels };
    larger.info.alpha = false; /* surfaces are opaque, so colour under alpha 0 still shows */
    int width = MAX(last->width / 2, 1), height = MAX(last->height / 2, 1);
    struct image smaller =
        source_to_image(resize(source_of_image(&larger), width, height, FILTER_AREA, true));
    frame_end();
    texture->levels[texture->level_count++] =
        (struct texture_level){ width, height, (texel *)smaller.pixels };
}

struct texture *texture_load(const char *path)
{
    struct image_stream stream = stream_begin(&path, 1);
    struct source *picture = convert_channels(stream_next(&stream), 3, true);
    int width = picture->info.width, height = picture->info.height;
    struct texture *texture = xcalloc(1, sizeof *texture);
    struct image_info info = picture_info(width, height, 4, UINT16_MAX);
    texture->levels[texture->level_count++] =
        (struct texture_level){ width, height, (texel *)image_alloc(&info).pixels };
    source_scan((struct stage){
        .input = convert_to_light(picture), .run = store_texels, .state = texture->levels });
    frame_end();
    stream_close(&stream);
    for (int side = MAX(width, height); side > 1; side /= 2)
        add_smaller_level(texture);
    return texture;
}

void texture_free(struct texture *texture)
{
    for (int i = 0; i < texture->level_count; i++)
        buffer_free(texture->levels[i].texels);
    free(texture);
}
