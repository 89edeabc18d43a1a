#include "feature/gray_levels.h"

#include "feature/gray.h"
#include "filter/mixing.h"

static void gray_band(const struct source *self, struct span rows)
{
    for (int y = rows.begin; y < rows.end; y++)
        load_gray_run((float *)self->row[y], self->input, y, 0, self->info.width);
}

struct image_info gray_info(const struct source *picture)
{
    struct image_info info = with_depth(mixed_info(picture), DEPTH_FLOAT);
    info.channels = 1;
    info.alpha = false;
    info.kind = KIND_DATA;
    return info;
}

struct source *gray_levels(struct source *picture)
{
    struct image_info info = gray_info(picture);
    if (picture->info.channels == 1)
        return picture;
    return source_new(&(struct stage){ .info = info, .input = picture, .run = gray_band });
}
