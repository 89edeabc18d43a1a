#include "feature/gray.h"

#include "filter/mixing.h"
#include "image/samples.h"

void load_gray_run(float *out, const struct source *picture, int y, int from, int to)
{
    const struct image_info *info = &picture->info;
    int left = MAX(from, 0), count = MIN(to, info->width) - left;
    float per_level = 1.0F / (float)info->maxval, *inside = out + (left - from);
    const uint8_t *pixels = source_edge_row(picture, y, EDGE_MIRROR) +
                            (size_t)left * info->channels * sample_bytes(info->type);
    if (count <= 0)
        return;
    samples()->to_gray(inside, pixels, count, info, per_level);
    for (size_t x = 0; info->alpha && x < (size_t)count; x++)
        inside[x] *= sample_at(pixels, (x + 1) * info->channels - 1, info->type) * per_level;
    for (int x = from - left; x < 0; x++)
        inside[x] = inside[edge_index(EDGE_MIRROR, x, count)];
    for (int x = count; x < to - left; x++)
        inside[x] = inside[edge_index(EDGE_MIRROR, x, count)];
}

static void gray_band(const struct source *self, struct span rows)
{
    for (int y = rows.begin; y < rows.end; y++)
        load_gray_run((float *)self->row[y], self->input, y, 0, self->info.width);
}

struct source *gray_levels(struct source *picture)
{
    struct image_info info =
        picture_info(picture->info.width, picture->info.height, 1, DEPTH_FLOAT);
    info.file = picture->info.file;
    return source_new(&(struct stage){ .info = info, .input = picture, .run = gray_band });
}

struct image_info gray_info(const struct source *picture)
{
    struct image_info info = with_depth(mixed_info(picture), DEPTH_FLOAT);
    info.channels = 1;
    info.alpha = false;
    info.kind = KIND_DATA;
    return info;
}

struct source *one_channel(struct source *picture)
{
    struct image_info info = gray_info(picture);
    if (picture->info.channels == 1)
        return picture;
    struct source *gray = gray_levels(picture);
    gray->info = info;
    return gray;
}
