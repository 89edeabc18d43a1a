#include "filter/noise.h"

#include "base/fail.h"
#include "color/convert.h"

struct source *add_noise(struct source *in, const struct noise *noise, int depth)
{
    struct image_info info = with_depth(in->info, depth);
    if (info.kind == KIND_LABELS)
        fail_at(image_name(&info), 0, "noise would turn labels into others; it needs a picture");
    bool stays_binary = noise->method == NOISE_SALT_PEPPER;
    if (info.kind == KIND_MASK && !stays_binary)
        info.kind = KIND_DATA;
    if (depth == 1 && !stays_binary)
        info = with_depth(info, depth = UINT8_MAX);
    /* Light stays in floats until it gets its curve. */
    bool is_light = info.kind == KIND_RADIANCE;
    return convert_depth(source_new(&(struct stage){ .info = is_light ? in->info : info,
                                                     .input = in,
                                                     .run = ISA_PICK(noise_band),
                                                     .state = FRAME_COPY(*noise),
                                                     .costly = true }),
                         depth);
}
