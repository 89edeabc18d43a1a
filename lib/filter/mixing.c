#include "filter/mixing.h"

#include "base/fail.h"
#include "color/srgb.h"
#include "filter/mixing_bands.h"

static struct source *enter(struct source *in, struct mixing mixing)
{
    if (!mixing.light_table && !mixing.paired && !in->info.alpha)
        return in;
    struct image_info info = with_depth(in->info, DEPTH_FLOAT);
    info.channels *= 1 + mixing.paired;
    info.alpha = in->info.alpha && !mixing.paired;
    /* Short bands keep these wide rows in the cache until they are read. */
    return source_new(&(struct stage){ .info = info,
                                       .input = in,
                                       .run = ISA_PICK(mixing_enter_band),
                                       .state = FRAME_COPY(mixing),
                                       .band_rows = (int)((256 << 10) / row_bytes(&info)) + 1 });
}

struct image_info mixed_info(const struct source *in)
{
    if (in->info.kind == KIND_LABELS)
        fail_at(image_name(&in->info), 0, "this is a label map, and labels cannot be blended");
    struct image_info info =
        image_depth(&in->info) == 1 ? with_depth(in->info, UINT8_MAX) : in->info;
    info.kind = info.kind == KIND_MASK ? KIND_DATA : info.kind;
    return info;
}

struct source *mix(struct source *in, int flags, mix_fn *filter, const void *context)
{
    struct image_info info = mixed_info(in);
    struct mixing mixing = { 0 };
    if ((flags & MIX_LIGHT) && is_srgb_picture(&in->info))
        mixing.light_table = srgb_light_table(in->info.maxval);

    struct source *entered = enter(in, mixing), *inputs[] = { NULL, NULL, in };
    inputs[FROM_FILTER] =
        filter(entered, entered == in ? image_depth(&info) : DEPTH_FLOAT, context);
    info.width = inputs[FROM_FILTER]->info.width;
    info.height = inputs[FROM_FILTER]->info.height;
    mixing.paired = in->info.type == SAMPLE_FLOAT && !(flags & MIX_KEEPS_NAN);
    if (entered == in && !mixing.paired) {
        inputs[FROM_FILTER]->info = info;
        return inputs[FROM_FILTER];
    }
    if (mixing.paired)
        inputs[FROM_PAIRS] = filter(enter(in, mixing), DEPTH_FLOAT, context);
    int count = !mixing.paired ? 1 : flags & MIX_MOVES ? 2 : 3;
    return source_new(&(struct stage){ .info = info,
                                       .inputs = inputs,
                                       .input_count = count,
                                       .optional_inputs = count - 1,
                                       .run = ISA_PICK(mixing_leave_band),
                                       .state = FRAME_COPY(mixing),
                                       .band_rows = source_band_rows(inputs[FROM_FILTER]) });
}
