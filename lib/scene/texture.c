#include "scene/texture.h"

#include "base/threads.h"
#include "color/convert.h"
#include "color/srgb.h"
#include "image/samples.h"
#include "stream/image_stream.h"

#include <math.h>

/* A bump map's full range of heights, as a share of its width. */
static const float BUMP_HEIGHT = 0.02F;

enum texture_use texture_use_of(enum map_slot slot)
{
    if (slot <= MAP_EMISSION || slot == MAP_LIGHT)
        return TEXTURE_COLOR;
    return slot == MAP_ALPHA ? TEXTURE_COVERAGE : slot == MAP_BUMP ? TEXTURE_BUMP : TEXTURE_DATA;
}

static size_t texel_count(const struct texture_level *level)
{
    return (size_t)level->width * (size_t)level->height;
}

static struct texture_level *add_level(struct texture *texture, int width, int height)
{
    struct texture_level *level = &texture->levels[texture->level_count++];
    *level = (struct texture_level){ width, height, NULL };
    level->texels = buffer_alloc(texel_count(level) * sizeof(texel));
    return level;
}

static uint16_t to_sample(float level)
{
    return (uint16_t)((level > 0 ? MIN(level, 1) : 0) * UINT16_MAX + 0.5F);
}

struct conversion {
    struct texture *texture;
    uint16_t *tables[2]; /* for colour and alpha, by an integer sample */
};

ALWAYS_INLINE void convert_row(texel *out, const void *in, const struct image_info *info,
                               const struct conversion *conversion, enum sample_type type)
{
    size_t channels = info->channels, step = color_channels(info) > 1;
    const uint16_t *tables[2] = { conversion->tables[0], conversion->tables[1] };
    float per_gain = 1 / conversion->texture->gain;
    for (size_t x = 0, width = info->width, alpha = info->alpha; x < width; x++) {
        UNROLLED_FOR (size_t c = 0; c < 4; c++) {
            size_t at = x * channels + (c < 3 ? c * step : channels - 1);
            if (c == 3 && !alpha)
                out[x][c] = UINT16_MAX;
            else if (type == SAMPLE_FLOAT)
                out[x][c] = to_sample(sample_at(in, at, type) * (c < 3 ? per_gain : 1));
            else
                out[x][c] = tables[c == 3][type == SAMPLE_U8 ? ((const uint8_t *)in)[at]
                                                             : ((const uint16_t *)in)[at]];
        }
    }
}

static void convert_band(const struct source *self, struct span rows)
{
    const struct conversion *conversion = self->state;
    const struct image_info *info = &self->input->info;
    for (int y = rows.begin; y < rows.end; y++)
        FOR_SAMPLE_TYPE(info->type, convert_row,
                        conversion->texture->levels[0].texels + (size_t)y * info->width,
                        self->input->row[y], info, conversion);
}

static float brightest(struct source *picture)
{
    float most = 1;
    source_load(picture);
    for (int y = 0; y < picture->info.height; y++)
        for (size_t i = 0; i < row_samples(&picture->info); i++)
            most = fmaxf(most, sample_at(picture->row[y], i, SAMPLE_FLOAT));
    return most;
}

static void read_first_level(struct texture_request *request)
{
    struct texture *texture = request->texture;
    struct image_stream stream = stream_begin(&request->path, 1);
    struct source *picture =
        request->picture.pixels ? source_of_image(&request->picture) : stream_next(&stream);
    if (color_channels(&picture->info) != 1)
        picture = convert_channels(picture, 3, picture->info.alpha);
    const struct image_info *info = &picture->info;
    struct image_info held = picture_info(info->width, info->height, 4, UINT16_MAX);
    check_holdable(request->path, &held);
    texture->gain = info->type == SAMPLE_FLOAT ? brightest(picture) : 1;
    texture->has_alpha = info->alpha;
    add_level(texture, info->width, info->height);
    struct conversion conversion = { .texture = texture };
    for (int t = 0; t < 2 && info->type != SAMPLE_FLOAT; t++) {
        bool decodes = t == 0 && request->use <= TEXTURE_CUTOUT && is_srgb_picture(info);
        const float *light = decodes ? srgb_light_table(info->maxval) : NULL;
        conversion.tables[t] = frame_alloc((size_t)(info->maxval + 1) * sizeof(uint16_t));
        for (int i = 0; i <= info->maxval; i++)
            conversion.tables[t][i] = to_sample(light ? light[i] : (float)i / (float)info->maxval);
    }
    source_scan((struct stage){ .input = picture, .run = convert_band, .state = &conversion });
    frame_end();
    stream_close(&stream);
    if (request->picture.pixels)
        image_free(&request->picture);
}

static void settle_alpha(struct texture *texture, enum texture_use use)
{
    texel *texels = texture->levels[0].texels;
    size_t count = texture->has_alpha ? texel_count(texture->levels) : 0;
    texture->has_alpha = false;
    for (size_t i = 0; i < count && use != TEXTURE_COLOR; i++)
        texture->has_alpha |= texels[i][3] < UINT16_MAX;
    for (size_t i = 0; i < count && use == TEXTURE_COLOR; i++)
        texels[i][3] = UINT16_MAX;
    for (size_t i = 0; i < count && use == TEXTURE_COVERAGE && texture->has_alpha; i++)
        texels[i][0] = texels[i][3];
}

static bool looks_like_normals(const struct texture_level *level)
{
    size_t count = texel_count(level), bluish = 0;
    for (size_t i = 0; i < count; i++)
        bluish +=
            level->texels[i][2] > (level->texels[i][0] + level->texels[i][1]) / 2 + UINT16_MAX / 8;
    return 2 * bluish > count;
}

static void heights_to_normals(struct texture *texture)
{
    struct texture_level heights = texture->levels[--texture->level_count];
    int width = heights.width, height = heights.height;
    texel *out = add_level(texture, width, height)->texels;
    float scale = BUMP_HEIGHT * (float)width / (2 * UINT16_MAX);
    for (int y = 0; y < height; y++) {
        texel *row = heights.texels + (size_t)y * width;
        texel *above = heights.texels + (size_t)modulo(y - 1, height) * width;
        texel *below = heights.texels + (size_t)modulo(y + 1, height) * width;
        for (int x = 0; x < width; x++, out++) {
            float n[3] = { scale * (float)(row[x ? x - 1 : width - 1][0] -
                                           row[x + 1 < width ? x + 1 : 0][0]),
                           scale * (float)(below[x][0] - above[x][0]), 1 };
            float half = 0.5F / sqrtf(n[0] * n[0] + n[1] * n[1] + 1);
            for (int c = 0; c < 4; c++)
                (*out)[c] = to_sample(c < 3 ? 0.5F + half * n[c] : 1);
        }
    }
    texture->gain = 1;
    buffer_free(heights.texels);
}

/* The shares of the three texels from 2 * index on that the smaller one covers. */
static void cover(float shares[3], int index, int larger)
{
    int half = larger / 2;
    bool is_odd = larger % 2 && half;
    shares[0] = is_odd ? (float)(half - index) / (float)larger : half ? 0.5F : 1;
    shares[2] = is_odd ? (float)(index + 1) / (float)larger : 0;
    shares[1] = half ? 1 - shares[0] - shares[2] : 0;
}

static void shrink_row(texel *out, const struct texture_level *in, int y, bool weighs_alpha)
{
    typedef float color __attribute__((vector_size(16)));
    float down[3], across[3];
    cover(down, y, in->height);
    for (int x = 0; x < MAX(in->width / 2, 1); x++) {
        color sum = { 0 };
        float total = 0, alpha = 0;
        cover(across, x, in->width);
        for (int j = 0; j < 3 && down[j] > 0; j++) {
            for (int i = 0; i < 3 && across[i] > 0; i++) {
                const uint16_t *t = in->texels[(size_t)(2 * y + j) * in->width + 2 * (size_t)x + i];
                float share = down[j] * across[i],
                      weight = weighs_alpha ? share * ((float)t[3] + 1e-6F) : share;
                sum += weight * (color){ t[0], t[1], t[2], 0 };
                alpha += share * (float)t[3];
                total += weight;
            }
        }
        sum = sum / total + 0.5F;
        sum[3] = alpha + 0.5F;
        for (int c = 0; c < 4; c++)
            out[x][c] = (uint16_t)sum[c];
    }
}

static void halve_row(uint16_t *restrict out, const uint16_t *upper, const uint16_t *lower,
                      size_t width)
{
    for (size_t x = 0; x < width; x++)
        UNROLLED_FOR (size_t c = 0; c < 4; c++)
            out[4 * x + c] = (uint16_t)((upper[8 * x + c] + upper[8 * x + 4 + c] +
                                         lower[8 * x + c] + lower[8 * x + 4 + c] + 2) /
                                        4);
}

/* So that filtering at a cut edge brings in no colour from behind it. */
static void fill_hidden(struct texture_level *level, const struct texture_level *coarser)
{
    for (int y = 0; y < level->height; y++) {
        texel *row = level->texels + (size_t)y * level->width;
        texel *from = coarser->texels + (size_t)MIN(y / 2, coarser->height - 1) * coarser->width;
        for (int x = 0; x < level->width; x++)
            if (row[x][3] == 0)
                memcpy(row[x], from[MIN(x / 2, coarser->width - 1)], sizeof(uint16_t[3]));
    }
}

static void add_mipmaps(struct texture *texture, bool weighs_alpha)
{
    for (const struct texture_level *in = texture->levels; texel_count(in) > 1; in++) {
        struct texture_level *out =
            add_level(texture, MAX(in->width / 2, 1), MAX(in->height / 2, 1));
        for (int y = 0; y < out->height; y++) {
            texel *row = out->texels + (size_t)y * out->width,
                  *upper = in->texels + 2 * (size_t)y * in->width;
            if (weighs_alpha || in->width % 2 || in->height % 2)
                shrink_row(row, in, y, weighs_alpha);
            else
                halve_row(*row, *upper, upper[in->width], out->width);
        }
    }
    for (int i = texture->level_count - 2; weighs_alpha && i >= 0; i--)
        fill_hidden(&texture->levels[i], &texture->levels[i + 1]);
}

/* Each thread has a frame of its own, and a job's stages run on the job's thread. */
static void load_one(void *requests, int index)
{
    struct texture_request *request = (struct texture_request *)requests + index;
    struct texture *texture = request->texture;
    read_first_level(request);
    settle_alpha(texture, request->use);
    if (request->use == TEXTURE_BUMP && !looks_like_normals(texture->levels))
        heights_to_normals(texture);
    add_mipmaps(texture, request->use == TEXTURE_CUTOUT && texture->has_alpha);
}

void textures_load(struct texture_request *requests, size_t count)
{
    frame_end();
    parallel_for((int)count, load_one, requests);
}

void texture_free(struct texture *texture)
{
    for (int i = 0; i < texture->level_count; i++)
        buffer_free(texture->levels[i].texels);
    free(texture);
}
