#include "image/image.h"

#include "base/fail.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/utf8.h"

#include <inttypes.h>
#include <stdio.h>

struct image_info with_depth(struct image_info info, int depth)
{
    info.type = depth == DEPTH_FLOAT ? SAMPLE_FLOAT : depth > UINT8_MAX ? SAMPLE_U16 : SAMPLE_U8;
    info.maxval = depth == DEPTH_FLOAT ? 1 : depth;
    info.bitmap &= depth == 1;
    return info;
}

struct image_info picture_info(int width, int height, int channels, int depth)
{
    struct image_info info = { .width = width, .height = height, .channels = channels };
    info.alpha = channels == 2 || channels == 4;
    return with_depth(info, depth);
}

bool is_srgb_picture(const struct image_info *info)
{
    if (info->kind != KIND_PICTURE && info->kind != KIND_DRAWING)
        return false;
    if (color_channels(info) == 1)
        return info->type == SAMPLE_U8;
    return color_channels(info) == 3 && info->type != SAMPLE_FLOAT;
}

void check_image_size(const char *name, int64_t width, int64_t height, int64_t channels)
{
    if (width < 1 || height < 1 || width > MAX_SIDE || height > MAX_SIDE)
        fail_at(name, 0, "size %" PRId64 "x%" PRId64 " is outside the limit of 1 to %d a side",
                width, height, MAX_SIDE);
    if (channels < 1 || channels > MAX_CHANNELS)
        fail_at(name, 0, "depth of %" PRId64 " channels is outside the limit of 1 to %d", channels,
                MAX_CHANNELS);
    if (width * channels > 64 * MAX_SIDE)
        fail_at(name, 0, "a row of %" PRId64 " samples is past the limit of 2^26",
                width * channels);
}

void check_holdable(const char *name, const struct image_info *info)
{
    if ((int64_t)row_samples(info) * info->height > MAX_HELD_SAMPLES)
        fail_at(name, 0, "size %dx%d is too large to hold whole: the limit is 2^31 samples",
                info->width, info->height);
}

static const char TAG_PREFIX[] = "lightpipe ";
static const char *const tag_words[] = {
    [KIND_LABELS] = "labels",
    [KIND_MASK] = "mask",
    [KIND_DATA] = "data",
    [KIND_DRAWING] = "drawing of ",
};

bool kind_to_tag(const struct image_info *info, char tag[KIND_TAG_BYTES])
{
    enum image_kind kind = info->kind == KIND_FLOW ? KIND_DATA : info->kind;
    if (kind == KIND_PICTURE || kind == KIND_RADIANCE)
        return false;
    snprintf(tag, KIND_TAG_BYTES, "%s%s%s", TAG_PREFIX, tag_words[kind],
             kind == KIND_DRAWING ? info->subject : "");
    return true;
}

void kind_from_tag(struct image_info *info, const char *comment)
{
    comment = skip_blanks(comment);
    if (strncmp(comment, TAG_PREFIX, strlen(TAG_PREFIX)) != 0)
        return;
    comment += strlen(TAG_PREFIX);
    for (int kind = KIND_LABELS; kind <= KIND_DRAWING; kind++) {
        size_t length = strlen(tag_words[kind]);
        if (strncmp(comment, tag_words[kind], length) != 0)
            continue;
        const char *rest = skip_blanks(comment + length);
        if (kind == KIND_DRAWING)
            snprintf(info->subject, sizeof info->subject, "%.*s", (int)strcspn(rest, "\r\n"), rest);
        mask_controls(info->subject); /* it is written again */
        if (kind == KIND_DRAWING || is_line_end(*rest))
            info->kind = (enum image_kind)kind;
    }
}

struct image image_alloc(const struct image_info *info)
{
    check_holdable(image_name(info), info);
    return (struct image){ *info, buffer_alloc(row_bytes(info) * (size_t)info->height) };
}

void image_free(struct image *image)
{
    buffer_free(image->pixels);
    image->pixels = NULL;
}
