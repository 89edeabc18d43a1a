#include "feature/gray_levels.h"

#include "feature/gray.h"
#include "filter/mixing.h"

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
