#include "learn/class_maps.h"

#include "base/fail.h"
#include "image/samples.h"
#include "learn/pairing.h"
#include "learn/picture_batches.h"
#include "segment/read_labels.h"
#include "stream/image_stream.h"

#include <math.h>

enum { COLORED = 1 << 25, WHITE = UINT8_MAX, FEW = 64, MOST_CLASSES = 256 };

struct reading {
    const struct learn_options *options;
    double area;
    LIST(struct image) pictures;
    LIST(struct class_map) maps; /* first of values, then of classes */
    struct map_size {
        int width, height;
    } * sizes;
    int32_t values[MOST_CLASSES]; /* in rising order */
    int value_count;
    bool white_is_mixed;  /* some map has white beside another value above 0 */
    int counting_maps;    /* that hold just the numbers from 0 to some N */
    uint64_t counts_seen; /* a bit for each such N */
};

void working_size(int *width, int *height, double area)
{
    double scale = sqrt(area / *width / *height);
    if (scale < 1) {
        *width = (int)fmax(round(*width * scale), 1);
        *height = (int)fmax(round(*height * scale), 1);
    }
}

static void collect(void *context, struct batch_picture *pictures, int count)
{
    struct reading *all = context;
    all->sizes = xrealloc(all->sizes, (all->pictures.count + count) * sizeof *all->sizes);
    for (int i = 0; i < count; i++) {
        all->sizes[all->pictures.count] =
            (struct map_size){ pictures[i].width, pictures[i].height };
        *LIST_ADD(all->pictures) = pictures[i].image;
        pictures[i].image.pixels = NULL;
    }
}

/* Unlike read_labels, this does not number what it finds, since another map may hold others. */
static int32_t stored_value(const void *context, const uint8_t *pixel)
{
    const struct image_info *info = context;
    float maxval = (float)info->maxval, first = sample_at(pixel, 0, info->type);
    if (info->alpha && !(sample_at(pixel, info->channels - 1, info->type) >= maxval / 2))
        return 0;
    if (color_channels(info) == 1)
        return first == UINT16_MAX || (info->bitmap && first > 0)
                   ? WHITE
                   : (int32_t)CLAMP(first, 0, MAX_LABEL);
    int32_t rgb = 0;
    for (int c = 0; c < 3; c++)
        rgb =
            rgb << 8 | (int)(CLAMP(sample_at(pixel, c, info->type) / maxval, 0, 1) * WHITE + 0.5F);
    return rgb == (rgb & WHITE) * 0x010101 ? rgb & WHITE : rgb | COLORED;
}

/* The place of a colour in PASCAL VOC's palette, which deals the bits of that number out to the
 * channels from the top; or -1. WHITE is its border, to be left out. */
static int voc_number(int32_t value)
{
    int32_t rgb = value & COLORED ? value & ~COLORED : value <= WHITE ? value * 0x010101 : 1;
    int number = 0;
    for (int bit = 0; bit < 8; bit++)
        number |= (rgb >> (23 - bit % 3 * 8 - bit / 3) & 1) << bit;
    return rgb & ~0xE0E0C0 || (number >= FEW && number != WHITE) ? -1 : number;
}

static int value_place(const struct reading *all, int32_t value)
{
    int place = 0;
    while (place < all->value_count && all->values[place] < value)
        place++;
    return place;
}

static void note_value(struct reading *all, int32_t value, const char *name)
{
    int place = value_place(all, value);
    if (place < all->value_count && all->values[place] == value)
        return;
    if (all->value_count == MOST_CLASSES)
        fail_at(name, 0, "the maps hold more than %d classes; --foreground makes one of all but 0",
                MOST_CLASSES);
    memmove(all->values + place + 1, all->values + place,
            (all->value_count++ - place) * sizeof *all->values);
    all->values[place] = value;
}

static struct runs read_values(struct source *map, bool foreground)
{
    source_keep(map);
    struct labelling read = read_labels(map);
    struct runs runs = runs_of(map, stored_value, &map->info);
    bool plain = runs.count == read.runs.count;
    for (size_t i = 1; i < runs.count; i++)
        plain &= runs.items[i].label == runs.items[0].label;
    if (!foreground && (!read.is_mask || plain))
        return runs;
    runs = runs_as_mask(&read.runs); /* a soft mask, or a cut-out */
    for (size_t i = 0; i < runs.count; i++)
        runs.items[i].label = WHITE;
    return runs;
}

static void add_map(struct reading *all, struct source *source)
{
    size_t index = all->maps.count;
    const char *name = image_name(&source->info);
    if (index == all->pictures.count)
        fail_at(name, 0, "there are more label maps than the %zu images", index);
    struct map_size size = all->sizes[index];
    if (source->info.width != size.width || source->info.height != size.height)
        fail_at(name, 0, "this label map is %dx%d, but its picture, %s, is %dx%d",
                source->info.width, source->info.height,
                image_name(&all->pictures.items[index].info), size.width, size.height);
    struct runs runs = read_values(source, all->options->foreground);
    struct class_map map = { size.width, size.height, NULL };
    working_size(&map.width, &map.height, all->area);
    int32_t *value = map.classes = xcalloc((size_t)map.width * map.height, sizeof *value),
            last = -1;
    uint64_t small = 0;
    bool white = false, other = false;
    for (int y = 0; y < map.height; y++)
        for (int x = 0; x < map.width; x++, last = *value++) {
            const struct run *run = run_at(&runs, (int)((x + 0.5) * size.width / map.width),
                                           (int)((y + 0.5) * size.height / map.height));
            if ((*value = run ? run->label : 0) == last)
                continue;
            note_value(all, *value, name);
            int number = *value < FEW ? *value : voc_number(*value);
            small |= number >= 0 && number < FEW ? (uint64_t)1 << number : 0;
            white |= *value == WHITE;
            other |= *value && *value != WHITE;
        }
    all->white_is_mixed |= white && other;
    all->counting_maps += !(small & (small + 1));
    all->counts_seen |= small + 1;
    *LIST_ADD(all->maps) = map;
}

/* Colours stand for their numbers if all are VOC's, and either its border is among them or no
 * number is skipped. */
static void decode_voc_palette(struct reading *all)
{
    bool seen[WHITE + 1] = { false };
    int largest = 0;
    for (int i = 0; i < all->value_count; i++) {
        int number = voc_number(all->values[i]);
        if (number < 0)
            return;
        seen[number] = true;
        largest = MAX(largest, number);
    }
    if (!seen[WHITE] && largest >= all->value_count)
        return;
    for (int number = 0, i = 0; number <= WHITE; number++)
        if (seen[number])
            all->values[i++] = number;
    all->white_is_mixed = true;
    for (struct class_map *map = all->maps.items; map < all->maps.items + all->maps.count; map++)
        for (size_t i = 0; i < (size_t)map->width * map->height; i++)
            map->classes[i] = voc_number(map->classes[i]);
}

static void name_classes(struct label_set *labels, const int32_t *values, int count,
                         const char *path)
{
    struct label_lines read = path ? label_lines_read(path) : (struct label_lines){ 0 };
    if (path && read.lines.count != (size_t)count)
        fail_at(path, 0, "there are %zu names, but the maps have %d classes, counting 0",
                read.lines.count, count);
    for (int k = 0; k < count; k++) {
        char name[16];
        int32_t value = values ? values[k] : k;
        snprintf(name, sizeof name, value & COLORED ? "#%06x" : "%d", value & ~COLORED);
        if (label_class(labels, path ? read.lines.items[k] : name) != k)
            fail_at(path, k + 1, "this name is there twice");
    }
    label_lines_free(&read);
}

static int number_classes(struct reading *all, struct label_set *labels)
{
    bool has_white = all->values[all->value_count - 1] == WHITE;
    int others = all->value_count - has_white, largest = others ? all->values[others - 1] : 0;
    bool direct = largest < FEW, white_is_one = largest < 2 && !all->white_is_mixed;
    int count = !direct ? all->value_count : MAX(largest + 1, 2);
    if (all->value_count < 2)
        fail_at(all->options->mask_paths[0], 0, "every pixel of every map has the same class");
    for (struct class_map *map = all->maps.items; map < all->maps.items + all->maps.count; map++)
        for (size_t i = 0; i < (size_t)map->width * map->height; i++) {
            int32_t value = map->classes[i];
            map->classes[i] = !direct          ? value_place(all, value)
                              : value != WHITE ? value
                              : white_is_one   ? 1
                                               : -1;
        }
    name_classes(labels, direct ? NULL : all->values, count, all->options->labels_path);
    if (count > 3 && all->maps.count >= 10 && (size_t)all->counting_maps == all->maps.count &&
        __builtin_popcountll(all->counts_seen) > 2 && !all->options->labels_path)
        warning("each number in the maps is learned as a class; if they number objects, add "
                "--foreground");
    return count;
}

struct mapped_examples mapped_examples_read(const struct learn_options *options, double area)
{
    struct reading all = { options, .area = area };
    read_picture_batches(&(struct batch_plan){ options->paths, options->path_count,
                                               (int)ceil(sqrt(area)), 64, collect, &all });
    const char **masks = masks_in_order(options->paths, options->path_count, options->mask_paths,
                                        options->mask_count);
    struct image_stream stream = stream_begin(masks, options->mask_count);
    for (struct source *map; (map = stream_next(&stream)); frame_end())
        add_map(&all, map);
    if (all.maps.count < all.pictures.count)
        fail_at(options->mask_paths[options->mask_count - 1], 0,
                "there are %zu label maps for %zu images", all.maps.count, all.pictures.count);
    struct mapped_examples read = { { (int)all.pictures.count, .pictures = all.pictures.items },
                                    .maps = all.maps.items };
    decode_voc_palette(&all);
    read.class_count = number_classes(&all, &read.examples.labels);
    free(all.sizes);
    free(masks);
    return read;
}

void mapped_examples_free(struct mapped_examples *all)
{
    for (int i = 0; i < all->examples.count; i++)
        free(all->maps[i].classes);
    free(all->maps);
    examples_free(&all->examples);
}
