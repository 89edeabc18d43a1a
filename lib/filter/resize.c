#include "filter/resize.h"

#include "filter/mixing.h"
#include "filter/resample.h"

#include <math.h>

static double stretched_filter(const struct axis *axis, double distance)
{
    return filter_weight((enum filter)axis->parameters[0], distance / fmax(axis->step, 1));
}

static double overlap(const struct axis *axis, double distance)
{
    double half = axis->step / 2;
    return fmax(fmin(distance + 0.5, half) - fmax(distance - 0.5, -half), 0);
}

static struct axis scaled_axis(int from, int to, enum filter filter)
{
    double step = (double)from / to;
    return (struct axis){ .size = to,
                          .origin = (step - 1) / 2,
                          .step = step,
                          .radius = filter == FILTER_AREA ? (step + 1) / 2
                                                          : filter_radius(filter) * fmax(step, 1),
                          .kernel = filter == FILTER_AREA ? overlap : stretched_filter,
                          .parameters = { filter },
                          .edge = EDGE_MIRROR };
}

/* The input pixel under an output pixel's centre. */
static int nearest(int index, int from, int to)
{
    return (int)((2 * (int64_t)index + 1) * from / (2 * (int64_t)to));
}

static struct span nearest_rows(const struct source *self, int index, struct span rows)
{
    int from = self->inputs[index]->info.height, to = self->info.height;
    return (struct span){ nearest(rows.begin, from, to), nearest(rows.end - 1, from, to) + 1 };
}

ALWAYS_INLINE void pick_pixels(uint8_t *out, const uint8_t *in, const int *columns, int width,
                               size_t size)
{
    for (int x = 0; x < width; x++)
        memcpy(out + x * size, in + columns[x] * size, size);
}

static void nearest_band(const struct source *self, struct span rows)
{
    size_t size = self->info.channels * sample_bytes(self->info.type);
    const uint8_t *previous = NULL;
    for (int y = rows.begin; y < rows.end; y++) {
        const uint8_t *in =
            self->input->row[nearest(y, self->input->info.height, self->info.height)];
        if (in == previous)
            memcpy(self->row[y], self->row[y - 1], row_bytes(&self->info));
        else
            FOR_PIXEL_BYTES(size, pick_pixels, self->row[y], in, self->state, self->info.width);
        previous = in;
    }
}

static struct source *resize_nearest(struct source *in, int width, int height)
{
    int *columns = frame_alloc((size_t)width * sizeof(int));
    for (int x = 0; x < width; x++)
        columns[x] = nearest(x, in->info.width, width);
    struct stage stage = {
        .info = in->info, .input = in, .run = nearest_band, .needs = nearest_rows, .state = columns
    };
    stage.info.width = width;
    stage.info.height = height;
    if (height < in->info.height / 4)
        stage.band_rows = 1; /* or the rows in between would all be held */
    return source_new(&stage);
}

static void scale_vectors(const struct source *self, struct span rows)
{
    const float *scale = self->state;
    for (int y = rows.begin; y < rows.end; y++)
        for (size_t i = 0; i < row_samples(&self->info); i++)
            ((float *)self->row[y])[i] = ((const float *)self->input->row[y])[i] * scale[i % 2];
}

struct source *resize(struct source *in, int width, int height, enum filter filter, bool stored)
{
    const struct image_info *from = &in->info;
    struct source *out;
    if (filter == FILTER_NEAREST || from->kind == KIND_LABELS || from->kind == KIND_MASK) {
        out = resize_nearest(in, width, height);
    } else {
        struct axis axes[] = { scaled_axis(from->width, width, filter),
                               scaled_axis(from->height, height, filter) };
        out = mix(in, MIX_MOVES | (stored ? MIX_STORED : MIX_LIGHT), resample_by, axes);
    }
    if (from->kind != KIND_FLOW)
        return out;
    float scale[2] = { (float)width / (float)from->width, (float)height / (float)from->height };
    return source_new(&(struct stage){
        .info = out->info, .input = out, .run = scale_vectors, .state = FRAME_COPY(scale) });
}
