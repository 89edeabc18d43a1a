#include "segment/read_labels.h"

#include "base/fail.h"
#include "base/random.h"
#include "image/samples.h"
#include "segment/pair_index.h"

#include <math.h>

enum { OPAQUE_BLACK = MAX_LABEL + 1, FRACTION = MAX_LABEL + 2, FEW_VALUES = 16 };

static float level_of(const struct image_info *info, const uint8_t *pixel, int channel)
{
    return sample_at(pixel, channel, info->type) / (float)info->maxval;
}

static bool is_clear(const struct image_info *info, const uint8_t *pixel)
{
    return info->alpha && !(level_of(info, pixel, info->channels - 1) >= 0.5F);
}

static int32_t exact_value(const void *context, const uint8_t *pixel)
{
    const struct image_info *info = context;
    int32_t value = 0;
    if (is_clear(info, pixel))
        return 0;
    if (color_channels(info) == 3) {
        for (int c = 0; c < 3; c++)
            value = value << 8 | (int)(fminf(fmaxf(level_of(info, pixel, c), 0), 1) * 255 + 0.5F);
    } else {
        float sample = fmaxf(sample_at(pixel, 0, info->type), 0);
        value = sample <= MAX_LABEL && sample == floorf(sample) ? (int32_t)sample : FRACTION;
    }
    return !value && info->alpha ? OPAQUE_BLACK : value;
}

static int32_t is_opaque(const void *info, const uint8_t *pixel)
{
    return !is_clear(info, pixel);
}

/* 0 for nearly black, 1 for nearly white, and between them 2 if dark and 3 if bright. */
static int32_t tone_of(const void *context, const uint8_t *pixel)
{
    const struct image_info *info = context;
    float least = INFINITY, most = 0;
    for (int c = 0; c < color_channels(info); c++) {
        least = fminf(least, level_of(info, pixel, c));
        most = fmaxf(most, level_of(info, pixel, c));
    }
    return most < 0.125F ? 0 : least > 0.875F && most <= 1 ? 1 : 2 + (least + most >= 1);
}

static int64_t covered_area(const struct runs *runs)
{
    int64_t area = 0;
    for (size_t i = 0; i < runs->count; i++)
        area += runs->items[i].end - runs->items[i].begin;
    return area;
}

/* Many values, mostly in short runs that touch others. */
static bool has_continuous_tone(const struct runs *runs)
{
    bool seen[1024] = { 0 };
    size_t values = 0, slivers = 0;
    for (const struct run *run = runs->items; run < runs->items + runs->count; run++) {
        if (run->label == FRACTION)
            return true;
        if (run > runs->items && run[-1].label == run->label)
            continue;
        bool *slot = &seen[scramble(run->label) % COUNT(seen)];
        values += !*slot;
        *slot = true;
        slivers += run->end - run->begin <= 2 &&
                   ((run > runs->items && run[-1].end == run->begin) ||
                    (run + 1 < runs->items + runs->count && run[1].begin == run->end));
    }
    return values > FEW_VALUES && 3 * slivers > runs->count;
}

/* A mask's greys lie in a thin rim between black and white. */
static bool read_soft_mask(struct source *map, struct runs *mask)
{
    struct runs tones = runs_of(map, tone_of, &map->info);
    int32_t *labels = frame_alloc(tones.count * sizeof *labels);
    int64_t area[4] = { 0 }, gray_runs = 0;
    for (size_t i = 0; i < tones.count; i++) {
        area[tones.items[i].label] += tones.items[i].end - tones.items[i].begin;
        gray_runs += tones.items[i].label > 1;
        labels[i] = tones.items[i].label % 2;
    }
    *mask = runs_relabelled(&tones, labels);
    int64_t gray = area[2] + area[3], black = (int64_t)tones.width * tones.height - area[1] - gray;
    return gray < MIN(area[1], black) && gray <= 6 * gray_runs;
}

static int brighter_first(const void *first, const void *second)
{
    int64_t keys[2] = { *(const int32_t *)first, *(const int32_t *)second };
    for (int i = 0; i < 2; i++) {
        int64_t rgb = keys[i] == OPAQUE_BLACK ? 0 : keys[i];
        keys[i] = (299 * (rgb >> 16) + 587 * (rgb >> 8 & 255) + 114 * (rgb & 255)) << 24 | rgb;
    }
    return (keys[0] < keys[1]) - (keys[0] > keys[1]);
}

static void number_colors(struct runs *runs)
{
    struct pair_index index = { 0 }, order = { 0 };
    int32_t *colors = frame_buffer(runs->count * sizeof *colors);
    for (size_t i = 0; i < runs->count; i++)
        colors[pair_number(&index, runs->items[i].label, 0)] = runs->items[i].label;
    qsort(colors, index.count, sizeof *colors, brighter_first);
    for (int i = 0; i < index.count; i++)
        pair_number(&order, colors[i], 0);
    for (size_t i = 0; i < runs->count; i++)
        runs->items[i].label = 1 + pair_number(&order, runs->items[i].label, 0);
    pair_index_free(&index);
    pair_index_free(&order);
}

/* Black is ink on a clear canvas, and background on an opaque one. */
static struct runs without_black(const struct runs *runs)
{
    int32_t *labels = frame_buffer(runs->count * sizeof *labels);
    for (size_t i = 0; i < runs->count; i++)
        labels[i] = runs->items[i].label == OPAQUE_BLACK ? 0 : runs->items[i].label;
    return runs_relabelled(runs, labels);
}

bool try_read_labels(struct source *map, struct labelling *labelling)
{
    const struct image_info *info = &map->info;
    struct runs *runs = &labelling->runs;
    bool tagged = info->channels == 1 && (info->kind == KIND_LABELS || info->kind == KIND_MASK);
    if ((color_channels(info) != 1 && color_channels(info) != 3) || info->kind == KIND_DRAWING)
        return false;
    if (!tagged)
        source_keep(map);
    *runs =
        runs_of(map, info->channels == 1 && info->type != SAMPLE_FLOAT ? NULL : exact_value, info);
    bool cut_out = info->alpha && covered_area(runs) < (int64_t)info->width * info->height;
    if (info->alpha && !cut_out)
        *runs = without_black(runs);
    labelling->is_mask = true;
    if (!tagged && has_continuous_tone(runs)) {
        if (cut_out)
            *runs = runs_of(map, is_opaque, info);
        return cut_out || read_soft_mask(map, runs);
    }
    int32_t largest = runs_largest_label(runs);
    bool painted = color_channels(info) == 3 || largest == OPAQUE_BLACK;
    if (painted) {
        number_colors(runs);
        largest = runs_largest_label(runs);
    }
    if (largest == FRACTION && info->kind == KIND_LABELS)
        fail_at(image_name(info), 0, "labels are whole numbers up to 2^24");
    for (size_t i = 0; i < runs->count; i++)
        labelling->is_mask &= runs->items[i].label == largest;

    if (!labelling->is_mask && info->kind == KIND_MASK)
        *runs = runs_as_mask(runs);
    labelling->is_mask =
        info->kind == KIND_MASK || (labelling->is_mask && info->kind != KIND_LABELS);
    for (size_t i = 0; i < runs->count && labelling->is_mask; i++)
        runs->items[i].label = 1;
    return true;
}

struct labelling read_labels(struct source *map)
{
    struct labelling labelling;
    if (try_read_labels(map, &labelling))
        return labelling;
    if (map->info.kind == KIND_DRAWING)
        fail_at(image_name(&map->info), 0, "this is a drawing of %s, not a mask or label map",
                map->info.subject);
    fail_at(image_name(&map->info), 0,
            "this is no mask or label map; imgseg --method threshold makes one, and "
            "imgconvert --kind labels marks one");
}
