/* What an image is, and an image held whole. Channels are interleaved and alpha is straight. */
#pragma once

#include "base/common.h"

/* Samples are in the machine's byte order. A float that is unknown is NaN, and never infinite. */
enum sample_type { SAMPLE_U8, SAMPLE_U16, SAMPLE_FLOAT };

enum image_kind {
    KIND_PICTURE,
    KIND_LABELS,  /* samples are identifiers, also as floats: never blended or rescaled */
    KIND_MASK,    /* 0 or maxval */
    KIND_DATA,    /* measurements: never put through a curve */
    KIND_DRAWING, /* a picture of some data, named by `subject` */
    KIND_FLOW,    /* two float channels, in pixels */
    KIND_RADIANCE /* floats known to be linear light: encoded as sRGB on the way to integers */
};

struct image_info {
    int width, height, channels; /* channels counts alpha, which comes last */
    enum sample_type type;
    int maxval; /* the sample that stands for level 1; 1 for floats */
    bool alpha;
    bool bitmap; /* came from a PBM, and goes back to one while maxval stays 1 */
    enum image_kind kind;
    char subject[24];
    const char *file; /* that it derives from, or NULL */
};

/* For fail_at. */
static inline const char *image_name(const struct image_info *info)
{
    return info->file ? info->file : "the image";
}

static inline size_t sample_bytes(enum sample_type type)
{
    return (size_t)1 << type;
}

static inline size_t row_samples(const struct image_info *info)
{
    return (size_t)info->width * (size_t)info->channels;
}

static inline size_t row_bytes(const struct image_info *info)
{
    return row_samples(info) * sample_bytes(info->type);
}

static inline int color_channels(const struct image_info *info)
{
    return info->channels - info->alpha;
}

/* Calls function(arguments..., size) with the common pixel sizes as constants, so that an inlined
 * memcpy of one pixel becomes a move. */
#define FOR_PIXEL_BYTES(size, function, ...)    \
    ((size) == 1    ? function(__VA_ARGS__, 1)  \
     : (size) == 2  ? function(__VA_ARGS__, 2)  \
     : (size) == 3  ? function(__VA_ARGS__, 3)  \
     : (size) == 4  ? function(__VA_ARGS__, 4)  \
     : (size) == 6  ? function(__VA_ARGS__, 6)  \
     : (size) == 8  ? function(__VA_ARGS__, 8)  \
     : (size) == 12 ? function(__VA_ARGS__, 12) \
                    : function(__VA_ARGS__, size))

enum { DEPTH_FLOAT = 0 };

/* A depth is a maxval, or DEPTH_FLOAT. */
static inline int image_depth(const struct image_info *info)
{
    return info->type == SAMPLE_FLOAT ? DEPTH_FLOAT : info->maxval;
}

struct image_info with_depth(struct image_info info, int depth);

/* Plain grey, grey and alpha, RGB or RGBA, by the channel count. */
struct image_info picture_info(int width, int height, int channels, int depth);

/* Whether samples are sRGB-coded light. Floats, 16-bit grey and tagged data are measurements. */
bool is_srgb_picture(const struct image_info *info);

/* Each refuses what is past the limits, blaming `name`. */
void check_image_size(const char *name, int64_t width, int64_t height, int64_t channels);
void check_holdable(const char *name, const struct image_info *info);

/* The comment that marks a kind in a file, such as "lightpipe labels". False if none is due. */
enum { KIND_TAG_BYTES = 64 };
bool kind_to_tag(const struct image_info *info, char tag[KIND_TAG_BYTES]);
void kind_from_tag(struct image_info *info, const char *comment);

struct image {
    struct image_info info;
    uint8_t *pixels; /* rows from the top with no gaps, then BUFFER_SLACK */
};

struct image image_alloc(const struct image_info *info);
void image_free(struct image *image);

static inline void *image_row(const struct image *image, int y)
{
    return image->pixels + (size_t)y * row_bytes(&image->info);
}
