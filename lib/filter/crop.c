#include "filter/crop.h"

#include "image/background.h"
#include "io/raster.h"

struct cropping {
    int x, y;
    enum edge edge;
    const uint8_t *background;
};

static struct span rows_needed(const struct source *self, int index, struct span rows)
{
    const struct cropping *cropping = self->state;
    int height = self->inputs[index]->info.height, bottom = cropping->y + self->info.height;
    struct span span = { rows.begin + cropping->y, rows.end + cropping->y };
    if (cropping->edge == EDGE_MIRROR)
        span = (struct span){ MIN(span.begin, 2 * height - bottom), MAX(span.end, -span.begin) };
    if (cropping->edge == EDGE_ZERO)
        return span;
    return (struct span){ MIN(span.begin, height - 1), MAX(span.end, 1) };
}

static void crop_band(const struct source *self, struct span rows)
{
    const struct cropping *cropping = self->state;
    const struct source *in = self->input;
    size_t size = self->info.channels * sample_bytes(self->info.type);
    int x = cropping->x, width = self->info.width;
    for (int y = rows.begin; y < rows.end; y++) {
        const uint8_t *row = source_edge_row(in, y + cropping->y, cropping->edge);
        uint8_t *out = self->row[y];
        if (cropping->edge != EDGE_ZERO) {
            edge_copy(out, row, x, x + width, in->info.width, size, cropping->edge);
            continue;
        }
        int left = row ? CLAMP(-x, 0, width) : width,
            right = CLAMP(in->info.width - x, left, width);
        fill_pixels(out, cropping->background, left, size);
        if (row && right > left)
            memcpy(out + left * size, row + (x + left) * size, (right - left) * size);
        fill_pixels(out + right * size, cropping->background, width - right, size);
    }
}

struct source *crop(struct source *in, int x, int y, int width, int height, enum edge edge,
                    const double *background)
{
    if (x == 0 && y == 0 && width == in->info.width && height == in->info.height)
        return in;
    bool inside = x >= 0 && y >= 0 && x + width <= in->info.width && y + height <= in->info.height;
    struct source *window = inside ? raster_window(in, x, y, width, height) : NULL;
    if (window)
        return window;
    struct cropping cropping = { x, y, edge, background_pixel(&in->info, background) };
    struct stage stage = { .info = in->info,
                           .input = in,
                           .run = crop_band,
                           .needs = rows_needed,
                           .state = FRAME_COPY(cropping) };
    stage.info.width = width;
    stage.info.height = height;
    return source_new(&stage);
}
