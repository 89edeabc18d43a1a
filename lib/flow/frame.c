#include "flow/frame.h"

#include "base/fail.h"
#include "feature/gray.h"
#include "filter/smooth.h"
#include "image/channels.h"

static void load_color_band(const struct source *self, struct span rows)
{
    const struct padded_plane *planes = self->state;
    const struct image_info *info = &self->input->info;
    size_t stride = round_up(info->width, MAX_LANES);
    float *red = scratch_alloc(info->channels * stride * sizeof(float));
    for (int y = rows.begin; y < rows.end; y++) {
        channel_runs()->split(red, stride, self->input->row[y], info->width, info->channels,
                              info->type, info->maxval);
        const float *green = red + stride, *blue = green + stride, *alpha = blue + stride;
        for (int c = 0; info->alpha && c < FLOW_COLORS; c++)
            for (int x = 0; x < info->width; x++)
                red[c * stride + x] *= alpha[x];
        float *restrict luma = plane_row(&planes[0], y), *restrict warm = plane_row(&planes[1], y);
        float *restrict purple = plane_row(&planes[2], y);
        for (int x = 0; x < info->width; x++) { /* orthogonal axes of equal length */
            luma[x] = (red[x] + green[x] + blue[x]) / 3;
            warm[x] = (red[x] - blue[x]) * 0.408248F;
            purple[x] = (red[x] + blue[x] - 2 * green[x]) * 0.235702F;
        }
    }
    for (int c = 0; c < FLOW_COLORS; c++)
        fill_plane_border(&planes[c], rows);
}

enum { LEAST_SIDE = 8 };

static struct flow_frame begin_frame(const struct source *picture)
{
    struct image_info info = gray_info(picture);
    if ((int64_t)info.width * info.height > MAX_FLOW_PIXELS)
        fail_at(image_name(&info), 0, "%dx%d is past flow's limit of 2^28 pixels", info.width,
                info.height);
    struct flow_frame frame = { .channels = 1 };
    if (picture->info.type != SAMPLE_FLOAT)
        frame.least_contrast = 12.0F / (float)MAX(picture->info.maxval, UINT8_MAX);
    return frame;
}

static void load_halved_band(const struct source *self, struct span rows)
{
    enum { REACH = 2 };
    const struct padded_plane *half = self->state;
    struct padded_plane band = { .width = self->info.width,
                                 .stride = self->info.width + 2 * PLANE_BORDER };
    int count = rows.end - rows.begin + 2 * REACH;
    band.origin = (float *)scratch_alloc(count * band.stride * sizeof(float)) +
                  REACH * band.stride + PLANE_BORDER;
    for (int j = -REACH; j < count - REACH; j++) {
        float *row = plane_row(&band, j);
        load_gray_run(row, self->input, CLAMP(rows.begin + j, 0, self->info.height - 1), 0,
                      band.width);
        for (int i = 1; i <= 2 * REACH; i++) {
            row[-i] = row[0];
            row[band.width - 1 + i] = row[band.width - 1];
        }
    }
    struct span halved = { rows.begin / 2, divide_up(rows.end, 2) };
    struct padded_plane part = *half;
    part.origin = plane_row(half, halved.begin);
    ISA_PICK(halve_plane_rows)(&part, (struct span){ 0, halved.end - halved.begin }, &band);
    fill_plane_border(half, halved);
}

struct flow_frame flow_frame_load_halved(struct source *picture)
{
    int width = picture->info.width, height = picture->info.height;
    if (divide_up(MIN(width, height), 2) < LEAST_SIDE)
        return flow_frame_load(picture, false, 0);
    struct flow_frame frame = begin_frame(picture);
    struct padded_plane half = padded_plane_alloc(divide_up(width, 2), divide_up(height, 2));
    source_scan((struct stage){
        .input = picture, .run = load_halved_band, .state = &half, .margin = 2, .band_rows = 48 });
    struct plane_pyramid rest = plane_pyramid_build(half, MAX_PYRAMID_LEVELS - 1, LEAST_SIDE);
    frame.pyramids[0] =
        (struct plane_pyramid){ rest.count + 1, { { .width = width, .height = height } } };
    memcpy(frame.pyramids[0].levels + 1, rest.levels, rest.count * sizeof *rest.levels);
    return frame;
}

struct flow_frame flow_frame_load(struct source *picture, bool in_color, double blur)
{
    struct flow_frame frame = begin_frame(picture);
    struct padded_plane planes[FLOW_COLORS];
    if (in_color && color_channels(&picture->info) == FLOW_COLORS) {
        frame.channels = FLOW_COLORS;
        for (int c = 0; c < FLOW_COLORS; c++) {
            planes[c] = padded_plane_alloc(picture->info.width, picture->info.height);
            planes[c].may_be_unknown = picture->info.type == SAMPLE_FLOAT;
        }
        source_scan((struct stage){ .input = picture, .run = load_color_band, .state = planes });
    } else {
        planes[0] = padded_plane_load(picture);
    }
    for (int c = 0; c < frame.channels; c++)
        frame.pyramids[c] = plane_pyramid_build(planes[c], MAX_PYRAMID_LEVELS, LEAST_SIDE);
    for (int c = 0; blur > 0 && c < frame.channels; c++) {
        struct padded_plane *finest = frame.pyramids[c].levels;
        struct source *sharp = plane_source(finest);
        plane_replace(finest, finest->may_be_unknown
                                  ? smooth_gaussian(sharp, blur, EDGE_CLAMP)
                                  : gaussian_filter(sharp, blur, EDGE_CLAMP, DEPTH_FLOAT));
    }
    return frame;
}

void flow_frame_free(struct flow_frame *frame)
{
    for (int c = 0; c < frame->channels; c++)
        plane_pyramid_free(&frame->pyramids[c]);
}
