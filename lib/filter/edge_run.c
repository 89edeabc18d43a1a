#include "filter/edge_run.h"

#include "image/samples.h"

static void load_outside(float *out, const void *row, int from, int to,
                         const struct image_info *info, enum edge edge)
{
    for (int x = from; x < to; x++) {
        ptrdiff_t inside = edge_index(edge, x, info->width);
        for (int c = 0; c < info->channels; c++)
            *out++ = inside < 0 ? 0 : sample_at(row, inside * info->channels + c, info->type);
    }
}

void load_edge_run(float *out, const struct source *in, int y, int from, int to, enum edge edge)
{
    const struct image_info *info = &in->info;
    const uint8_t *row = source_edge_row(in, y, edge);
    size_t channels = info->channels;
    if (!row) {
        memset(out, 0, (to - from) * channels * sizeof(float));
        return;
    }
    int left = CLAMP(0, from, to), right = CLAMP(info->width, left, to);
    load_outside(out, row, from, left, info, edge);
    if (right > left)
        samples()->to_floats(out + (left - from) * channels,
                             row + left * channels * sample_bytes(info->type),
                             (right - left) * channels, info->type, 1);
    load_outside(out + (right - from) * channels, row, right, to, info, edge);
}
