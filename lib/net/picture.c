#include "net/picture.h"

#include "base/fail.h"
#include "color/convert.h"
#include "filter/kernels.h"
#include "filter/mixing.h"
#include "filter/resample.h"
#include "image/samples.h"

#include <math.h>

void net_normalize(const struct net *net, float *pixels, size_t count)
{
    enum { RUN = 48 }; /* a whole number of pixels, and of vectors */
    float means[RUN], gains[RUN];
    int channels = net->layers[0].channels;
    for (int i = 0; i < RUN; i++) {
        means[i] = net->mean[i % channels];
        gains[i] = 1 / net->std[i % channels];
    }
    for (size_t left = count * channels; left; left -= MIN(left, RUN), pixels += RUN)
        for (size_t i = 0; i < MIN(left, RUN); i++)
            pixels[i] = isnan(pixels[i]) ? 0 : (pixels[i] - means[i]) * gains[i];
}

static double widened_cubic(const struct axis *axis, double distance)
{
    return filter_weight(FILTER_CATMULL_ROM, distance / fmax(axis->step, 1));
}

/* The middle `kept` pixels of a side that is resized to `resized`. */
static struct axis cropped_axis(int side, double resized, int kept)
{
    double step = side / resized, first = nearbyint((resized - kept) / 2);
    return (struct axis){ .size = kept,
                          .origin = (first + 0.5) * step - 0.5,
                          .step = step,
                          .radius = filter_radius(FILTER_CATMULL_ROM) * fmax(step, 1),
                          .kernel = widened_cubic,
                          .edge = EDGE_MIRROR };
}

/* Pillow rounds between its two passes, and published scores shift by a percent without that. */
static struct source *resample_in_turn(struct source *in, int depth, const void *context)
{
    const struct axis *axes = context;
    if (depth != UINT8_MAX)
        return resample_by(in, depth, axes);
    struct source *narrow = resample(in, axes[0], identity_axis(in->info.height), depth);
    return resample(narrow, identity_axis(axes[0].size), axes[1], depth);
}

struct destination {
    const struct net *net;
    float *values;
};

static void take_rows(void *context, const struct source *picture, struct span rows)
{
    const struct destination *to = context;
    const struct image_info *info = &picture->info;
    int channels = to->net->layers[0].channels;
    float *levels = info->channels > channels ? xmalloc(row_samples(info) * sizeof(float)) : NULL;
    for (int y = rows.begin; y < rows.end; y++) {
        float *out = to->values + (size_t)y * info->width * channels;
        load_levels(levels ? levels : out, picture->row[y], row_samples(info), info);
        for (int x = 0; levels && x < info->width; x++) {
            const float *pixel = levels + (size_t)x * info->channels, *mean = to->net->mean;
            for (int c = 0; c < channels; c++)
                out[x * channels + c] = mean[c] + (pixel[c] - mean[c]) * pixel[channels];
        }
        net_normalize(to->net, out, (size_t)info->width);
    }
    free(levels);
}

static void take_picture(const struct net *net, struct source *picture, const struct axis axes[2],
                         float *out)
{
    const struct image_info *info = &picture->info;
    int channels = net->layers[0].channels, colors = color_channels(info);
    bool converts = (channels == 1 || channels == 3) && (colors == 1 || colors == 3);
    if (!converts && colors != channels && info->channels != channels)
        fail_at(image_name(info), 0, "this has %d channels, and the network of %s takes %d",
                info->channels, net->name, channels);
    if (info->kind == KIND_RADIANCE)
        picture = convert_depth(picture, UINT16_MAX);
    if (axes[0].size != info->width || axes[1].size != info->height || axes[0].step != 1 ||
        axes[1].step != 1)
        picture = mix(picture, MIX_MOVES | MIX_STORED, resample_in_turn, axes);
    if (converts)
        picture = convert_channels(picture, channels, info->alpha);
    source_drain(picture, take_rows, &(struct destination){ net, out });
}

void net_fit_picture(const struct net *net, struct source *picture, float *out)
{
    const struct net_layer *input = &net->layers[0];
    double from[2] = { picture->info.width, picture->info.height };
    double to[2] = { input->width, input->height };
    if (net->crop && (from[0] != to[0] || from[1] != to[1])) {
        /* Rounded as timm and torchvision do. */
        int tight = from[0] * to[1] > from[1] * to[0];
        to[tight] = floor(to[tight] / net->crop + 1e-4);
        to[!tight] = floor(to[tight] * from[!tight] / from[tight]);
    }
    struct axis axes[] = { cropped_axis(picture->info.width, to[0], input->width),
                           cropped_axis(picture->info.height, to[1], input->height) };
    take_picture(net, picture, axes, out);
}
