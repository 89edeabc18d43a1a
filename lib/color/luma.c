#include "color/luma.h"

#include "base/fail.h"
#include "image/samples.h"

static float weight_sets[][3] = {
    [LUMA_OF_CODES] = { LUMA_RED, LUMA_GREEN, LUMA_BLUE },
    [LUMA_OF_LIGHT] = { 0.2126F, 0.7152F, 0.0722F },
};

struct source *luma_of(struct source *in, enum luma_weights weights)
{
    struct image_info info = in->info;
    int colors = color_channels(&info);
    if (colors == 1)
        return in;
    if (colors != 3)
        fail_at(image_name(&info), 0, "data of %d channels has no brightness; give grey or RGB",
                colors);
    info.channels = 1 + info.alpha;
    return source_new(&(struct stage){
        .info = info, .input = in, .run = ISA_PICK(luma_band), .state = weight_sets[weights] });
}

struct source *with_luma(struct source *in, struct source *wanted, enum luma_weights weights,
                         int depth)
{
    return source_new(&(struct stage){ .info = with_depth(in->info, depth),
                                       .inputs = (struct source *[]){ in, wanted },
                                       .input_count = 2,
                                       .run = ISA_PICK(set_luma_band),
                                       .state = weight_sets[weights] });
}
