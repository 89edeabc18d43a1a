#include "segment/features.h"

#include "base/fail.h"
#include "base/random.h"
#include "color/convert.h"
#include "color/models.h"
#include "feature/gabor.h"
#include "feature/gray.h"
#include "filter/smooth.h"
#include "image/channels.h"
#include "image/statistics.h"

#include <math.h>

#define LEAST_FLOW_RANGE 4.0 /* pixels; or the noise of a still scene would fill the range */

size_t spread_pixel(size_t pixels, size_t count, size_t index)
{
    size_t first = pixels * index / count, length = pixels * (index + 1) / count - first;
    return first + random_bits(0, (uint32_t)index) % MAX(length, 1);
}

/* Float files carry no tag, so their values tell a picture from normals, Lab or levels to 255. */
static bool is_color_picture(struct source *picture)
{
    const struct image_info *info = &picture->info;
    if (color_channels(info) != 3 || info->kind == KIND_DATA || info->kind == KIND_MASK)
        return false;
    if (info->type != SAMPLE_FLOAT || info->kind == KIND_RADIANCE)
        return true;
    source_keep(picture);
    struct moments all = measure_moments(picture, (struct selection){ ALL_COLORS, true });
    return all.min > -0.25 && all.mean < 1;
}

/* All channels share one scale, that of the widest. A few outliers do not count. */
static void fit_range(struct feature_image *image)
{
    static const double ENDS[] = { 0.001, 0.999 };
    double widest = image->source->info.kind == KIND_FLOW ? LEAST_FLOW_RANGE : 0, extreme = 0;
    double maxval = image->source->info.maxval;
    source_keep(image->source);
    for (int c = 0; c < image->channels; c++) {
        double ends[2];
        struct moments all =
            measure_quantiles(image->source, (struct selection){ c, true }, ENDS, 2, ends);
        image->offset[c] = all.count ? (float)(ends[0] / maxval) : 0;
        widest = fmax(widest, (ends[1] - ends[0]) / maxval);
        extreme = fmax(extreme, (all.max - all.min) / maxval);
    }
    widest = widest > 0 ? fmax(widest, 1e-6 * extreme) : extreme;
    image->scale = image->per_unit = widest > 1e-30 ? (float)(1 / widest) : 1;
}

static struct feature_image values_of(struct source *in)
{
    struct feature_image image = { in, color_channels(&in->info), 1, { 0 }, 1 };
    if (image.channels > MAX_FEATURES)
        fail_at(image_name(&in->info), 0, "%d channels are past the limit of %d for segmentation",
                image.channels, MAX_FEATURES);
    if (is_srgb_picture(&in->info) || in->info.kind == KIND_MASK)
        image.scale = 1 / sqrtf((float)image.channels);
    else
        fit_range(&image);
    return image;
}

static struct feature_image lab_of(struct source *picture)
{
    enum color_model from = picture->info.kind == KIND_RADIANCE ? COLOR_LINEAR : COLOR_SRGB;
    struct source *lab =
        convert_color(picture, color_space_of(from), color_space_of(COLOR_LAB), NULL, DEPTH_FLOAT);
    return (struct feature_image){ lab, 3, 0.01F, { 0 }, 1 };
}

struct stack {
    struct feature_image parts[MAX_FEATURES];
    int count;
};

static void stack_band(const struct source *self, struct span rows)
{
    const struct stack *stack = self->state;
    int width = self->info.width, stride = round_up(width, MAX_LANES);
    float *values = scratch_alloc((size_t)stride * (self->info.channels + 1) * sizeof *values);
    const float *planes[MAX_FEATURES];
    for (int c = 0; c < self->info.channels; c++)
        planes[c] = values + (size_t)c * stride;
    for (int y = rows.begin; y < rows.end; y++) {
        for (size_t i = 0, c = 0; i < (size_t)stack->count; c += stack->parts[i++].channels)
            feature_row(values + c * stride, stride, &stack->parts[i], 0, y, width);
        channel_runs()->join(self->row[y], planes, width, self->info.channels, SAMPLE_FLOAT, 1, 1);
    }
}

static struct source *gray_of(struct source *picture)
{
    int colors = color_channels(&picture->info);
    return colors == 1 || colors == 3 ? convert_channels(picture, 1, picture->info.alpha)
                                      : one_channel(picture);
}

/* Energies are averaged over a wavelength or so, which makes a texture into a plain area. */
static struct feature_image texture_of(struct source *picture)
{
    enum { ANGLES = 4, OCTAVES = 3 };
    source_load(picture);
    struct feature_image gray = values_of(gray_of(picture));
    struct source *blurred = smooth_gaussian(picture, 5, EDGE_MIRROR), *inputs[MAX_FEATURES];
    bool colored = is_color_picture(picture);
    struct stack stack = { { colored ? lab_of(blurred) : gray }, 1 };
    if (!colored)
        stack.parts[0].source = gray_of(blurred);
    struct image_info info =
        picture_info(picture->info.width, picture->info.height, 1, DEPTH_FLOAT);
    info.file = picture->info.file;
    info.channels = stack.parts[0].channels + ANGLES * OCTAVES;
    for (int i = 0; i < ANGLES * OCTAVES; i++) {
        double wavelength = 4 << i / ANGLES;
        struct gabor gabor = { wavelength, i % ANGLES * 45, 0.5 * wavelength, 1, NAN, EDGE_MIRROR };
        struct source *energy = gabor_filter(gray.source, &gabor, false);
        stack.parts[stack.count++] = (struct feature_image){
            smooth_gaussian(energy, 2 + 0.6 * wavelength, EDGE_MIRROR), 1, 2 * gray.scale, { 0 }, 1
        };
    }
    for (int i = 0; i < stack.count; i++)
        inputs[i] = stack.parts[i].source;
    struct source *stacked = source_new(&(struct stage){ .info = info,
                                                         .inputs = inputs,
                                                         .input_count = stack.count,
                                                         .run = stack_band,
                                                         .state = FRAME_COPY(stack) });
    return (struct feature_image){ stacked, info.channels, 1, { 0 }, 1 };
}

struct feature_image feature_image_of(struct source *picture, enum feature_kind kind, double sigma)
{
    if (sigma > 0)
        picture = smooth_gaussian(picture, sigma, EDGE_MIRROR);

    if (kind == FEATURES_TEXTURE)
        return texture_of(picture);
    if (kind == FEATURES_LAB || (kind == FEATURES_AUTO && is_color_picture(picture)))
        return lab_of(picture);
    return values_of(kind == FEATURES_GRAY ? gray_of(picture) : picture);
}

/* Levels, with NaN in the first channel of a clear pixel. */
static void split_row(float *out, size_t stride, const struct source *source, int x, int y,
                      int count)
{
    const struct image_info *info = &source->info;
    const uint8_t *pixels = source->row[y] + (size_t)x * info->channels * sample_bytes(info->type);
    channel_runs()->split(out, stride, pixels, count, info->channels, info->type, info->maxval);
    for (int i = 0; info->alpha && i < count; i++)
        out[i] = out[(info->channels - 1) * stride + i] > 0 ? out[i] : NAN;
}

void feature_row(float *out, size_t stride, const struct feature_image *image, int x, int y,
                 int count)
{
    split_row(out, stride, image->source, x, y, count);
    for (int c = 0; c < image->channels && (image->scale != 1 || image->offset[c] != 0); c++)
        ISA_PICK(rescale_run)
    (out + c * stride, out + c * stride, count, image->offset[c], image->scale);
}

struct loading {
    const struct feature_image *image;
    struct features features;
    bool *is_blank; /* by row */
};

/* Each gap takes the nearer of its two ends. False if the row has nothing known. */
static bool bridge_gaps(const struct features *features, size_t first)
{
    for (int x = 0, begin = 0; x <= features->width; x++) {
        float sum = 0;
        for (int c = 0; c < features->channels && x < features->width; c++)
            sum += features->plane[c][first + x];
        if (isnan(sum))
            continue;
        if (begin == 0 && x == features->width)
            return false;
        for (int gap = begin; gap < x; gap++) {
            int from = x == features->width || (begin > 0 && 2 * gap < begin + x) ? begin - 1 : x;
            for (int c = 0; c < features->channels; c++)
                features->plane[c][first + gap] = features->plane[c][first + from];
        }
        begin = x + 1;
    }
    return true;
}

static void load_band(const struct source *self, struct span rows)
{
    const struct loading *loading = self->state;
    const struct feature_image *image = loading->image;
    size_t width = self->info.width, stride = round_up((int)width, MAX_LANES);
    float *levels = scratch_alloc(stride * self->info.channels * sizeof *levels);
    for (int y = rows.begin; y < rows.end; y++) {
        bool has_gaps = false;
        split_row(levels, stride, self->input, 0, y, (int)width);
        for (int c = 0; c < image->channels; c++)
            has_gaps |=
                ISA_PICK(rescale_run)(loading->features.plane[c] + y * width, levels + c * stride,
                                      (int)width, image->offset[c], image->scale);
        loading->is_blank[y] = has_gaps && !bridge_gaps(&loading->features, y * width);
    }
}

struct features features_load(const struct feature_image *image)
{
    const struct image_info *info = &image->source->info;
    check_holdable(image_name(info), info);
    size_t width = info->width;
    struct loading loading = {
        image,
        { info->width, info->height, image->channels, { 0 }, image->per_unit },
        frame_alloc(info->height)
    };
    for (int c = 0; c < image->channels; c++)
        loading.features.plane[c] = plane_new(info->width, info->height);
    source_scan((struct stage){ .input = image->source,
                                .run = load_band,
                                .state = &loading,
                                .band_rows = source_band_rows(image->source) });
    int known = 0;
    while (known < info->height && loading.is_blank[known])
        known++;
    if (known == info->height)
        fail_no_answer("%s: every pixel is clear or unknown", image_name(info));
    for (int y = 0; y < info->height; known = loading.is_blank[y] ? known : y, y++)
        for (int c = 0; c < image->channels && loading.is_blank[y]; c++)
            memcpy(loading.features.plane[c] + y * width, loading.features.plane[c] + known * width,
                   width * sizeof(float));
    return loading.features;
}

static void hide_band(const struct source *self, struct span rows)
{
    const struct source *picture = self->inputs[1];
    size_t width = self->info.width, stride = round_up((int)width, MAX_LANES);
    float *levels = scratch_alloc(stride * picture->info.channels * sizeof *levels);
    for (int y = rows.begin; y < rows.end; y++) {
        memcpy(self->row[y], self->input->row[y], row_bytes(&self->info));
        split_row(levels, stride, picture, 0, y, (int)width);
        for (int c = 0; c < picture->info.channels; c++)
            for (size_t x = 0; x < width; x++)
                if (isnan(levels[c * stride + x]))
                    put_label(self->row[y], (int)x, 0, self->info.type);
    }
}

struct source *without_hidden(struct source *labels, struct source *picture)
{
    if (!may_hide_pixels(&picture->info))
        return labels;
    return source_new(&(struct stage){ .info = labels->info,
                                       .inputs = (struct source *[]){ labels, picture },
                                       .input_count = 2,
                                       .run = hide_band });
}
