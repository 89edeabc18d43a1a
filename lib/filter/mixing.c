#include "filter/mixing.h"

#include "base/fail.h"
#include "color/srgb.h"
#include "filter/mixing_bands.h"

/* Floats are four times the bytes, so short bands keep them in the cache until they are read. */
static int short_band(const struct image_info *info)
{
    return (int)((64 << 10) / row_bytes(info)) + 1;
}

struct mixing mix_begin(struct source *in, int flags)
{
    if (in->info.kind == KIND_LABELS)
        fail("the input is a label map, and labels cannot be blended");
    struct mixing mixing = {
        .input = in,
        .original = in,
        .result = image_depth(&in->info) == 1 ? with_depth(in->info, UINT8_MAX) : in->info,
        .light = (flags & MIX_LIGHT) && is_srgb_picture(&in->info),
        .paired = in->info.type == SAMPLE_FLOAT && !(flags & MIX_KEEPS_NAN),
        .moves = flags & MIX_MOVES,
    };
    if (in->info.kind == KIND_MASK)
        mixing.result.kind = KIND_DATA;
    if (!mixing.light && !mixing.paired && !in->info.alpha) {
        mixing.depth = image_depth(&mixing.result);
        return mixing;
    }
    if (mixing.light)
        mixing.light_table = srgb_light_table(in->info.maxval);
    struct image_info info = with_depth(in->info, DEPTH_FLOAT);
    info.channels *= 1 + mixing.paired;
    mixing.depth = DEPTH_FLOAT;
    mixing.input = source_new(&(struct stage){ .info = info,
                                               .input = in,
                                               .run = ISA_PICK(mixing_enter_band),
                                               .state = FRAME_COPY(mixing),
                                               .band_rows = short_band(&info) });
    return mixing;
}

struct source *mix_end(const struct mixing *mixing, struct source *filtered)
{
    struct image_info info = mixing->result;
    info.width = filtered->info.width;
    info.height = filtered->info.height;
    if (mixing->input == mixing->original) {
        filtered->info = info;
        return filtered;
    }
    return source_new(&(struct stage){ .info = info,
                                       .inputs = (struct source *[]){ filtered, mixing->original },
                                       .input_count = mixing->paired && !mixing->moves ? 2 : 1,
                                       .run = ISA_PICK(mixing_leave_band),
                                       .state = FRAME_COPY(*mixing),
                                       .band_rows = source_band_rows(filtered) });
}
