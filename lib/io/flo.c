/* Middlebury optical flow: "PIEH", width, height, then little-endian (u, v) pairs. */
#include "io/image_formats.h"
#include "io/raster.h"

#include <endian.h>

static const struct raster_layout layout = { .largest_known = 1e9F, .unknown = 1e10F };

struct source *flo_read(struct input *in)
{
    uint32_t header[3];
    input_read(in, header, sizeof header);
    int width = (int32_t)le32toh(header[1]), height = (int32_t)le32toh(header[2]);
    check_image_size(in->name, width, height, 2);
    struct image_info info = { .width = width, .height = height, .channels = 2, .kind = KIND_FLOW };
    info = with_depth(info, DEPTH_FLOAT);
    return raster_read(in, &info, layout);
}

void flo_write(struct output *out, struct source *source)
{
    uint32_t size[2] = { htole32(source->info.width), htole32(source->info.height) };
    output_printf(out, "PIEH");
    output_write(out, size, sizeof size);
    raster_write(out, source, layout);
}
