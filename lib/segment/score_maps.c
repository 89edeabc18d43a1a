#include "segment/score_maps.h"

#include "base/fail.h"
#include "image/channels.h"
#include "image/samples.h"

#include <math.h>

static struct image stacked(const struct image *maps, int count)
{
    struct image_info info = with_depth(maps->info, DEPTH_FLOAT);
    info.channels = count;
    check_image_size(image_name(&info), info.width, info.height, count);
    struct image stack = image_alloc(&info);
    float **rows = xmalloc(count * sizeof *rows);
    for (int k = 0; k < count; k++)
        rows[k] = buffer_alloc(info.width * sizeof(float));
    for (int y = 0; y < info.height; y++) {
        for (int k = 0; k < count; k++)
            load_levels(rows[k], image_row(&maps[k], y), info.width, &maps[k].info);
        channel_runs()->join(image_row(&stack, y), (const float *const *)rows, info.width, count,
                             SAMPLE_FLOAT, 1, 1);
    }
    for (int k = 0; k < count; k++)
        buffer_free(rows[k]);
    free(rows);
    return stack;
}

/* An array of (class, height, width) arrives with its classes as rows. Those are then few, or are
 * less alike than neighbours along the other two axes. */
static bool has_classes_first(const struct image *scores)
{
    const struct image_info *info = &scores->info;
    if (info->channels < 8 || MIN(info->width, info->height) < 2)
        return false;
    double down = 0, across = 0, deep = 0;
    size_t channels = info->channels, count = row_samples(info) - channels;
    for (int y = 1; y < info->height; y += divide_up(info->height, 64))
        for (size_t i = 0; i < count; i += 1 + count / 4096 / channels * channels) {
            const uint8_t *row = image_row(scores, y);
            double here = sample_at(row, i, info->type);
            double above = here - sample_at(image_row(scores, y - 1), i, info->type);
            double right = here - sample_at(row, i + channels, info->type);
            double next = here - sample_at(row, i + 1, info->type);
            if (isfinite(above + right + next)) {
                down += above * above;
                across += right * right;
                deep += next * next;
            }
        }
    return down > (info->channels > info->height ? 1.05 : 1.2) * fmax(across, deep) ||
           (info->channels > 2 * info->height && info->width > 2 * info->height);
}

struct image read_score_maps(struct image_stream *stream, int classes)
{
    LIST(struct image) maps = { 0 };
    struct image scores = { 0 };
    for (struct source *frame; (int)maps.count < (classes ? classes : MAX_CHANNELS + 1) &&
                               !scores.pixels && (frame = stream_next(stream));) {
        const struct image_info *info = &frame->info,
                                *first = maps.count ? &maps.items->info : info;
        if (info->kind == KIND_DRAWING || info->kind == KIND_LABELS)
            fail_at(image_name(info), 0, "this is a %s, not scores; -f npy keeps those",
                    info->kind == KIND_LABELS ? "label map" : "drawing");
        if (info->width != first->width || info->height != first->height ||
            info->channels != first->channels)
            fail_at(image_name(info), 0, "the score maps of one picture must be alike in size");
        if (info->channels > 1 && classes && classes != info->channels)
            fail_at(image_name(info), 0,
                    "this has %d classes, not %d; they go last, as (height, width, class)",
                    info->channels, classes);
        *(info->channels > 1 ? &scores : LIST_ADD(maps)) = source_to_image(frame);
        if (scores.pixels && !classes && has_classes_first(&scores))
            fail_at(image_name(info), 0,
                    "these scores seem to be (class, height, width); classes go last, or give "
                    "--classes %d if they do",
                    info->channels);
        frame_end();
    }
    if (maps.count && (int)maps.count < classes)
        fail_at(image_name(&maps.items->info), 0, "the scores end after %zu of %d classes",
                maps.count, classes);
    if (maps.count)
        scores = stacked(maps.items, (int)maps.count);
    for (size_t k = 0; k < maps.count; k++)
        image_free(&maps.items[k]);
    free(maps.items);
    return scores;
}
