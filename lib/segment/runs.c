#include "segment/runs.h"

#include "base/fail.h"
#include "image/samples.h"
#include "segment/runs_scan.h"

#include <math.h>

void *frame_buffer(size_t bytes)
{
    void *buffer = buffer_alloc(bytes);
    frame_defer(buffer_free, buffer);
    return buffer;
}

static uint64_t differing_bits(const uint8_t *a, const uint8_t *b)
{
    uint64_t first, second;
    memcpy(&first, a, sizeof first);
    memcpy(&second, b, sizeof second);
    return first ^ second;
}

/* The first pixel after x that differs from it. */
ALWAYS_INLINE int end_of_run(const uint8_t *row, int x, int width, size_t size)
{
    size_t at = x * size, last = (width - 1) * size;
    for (; at < last; at += 8) {
        uint64_t bits = differing_bits(row + at, row + at + size);
        if (bits)
            return (int)MIN((at + __builtin_ctzll(bits) / 8) / size + 1, (size_t)width);
        while (at + 40 < last && !(differing_bits(row + at + 8, row + at + 8 + size) |
                                   differing_bits(row + at + 16, row + at + 16 + size) |
                                   differing_bits(row + at + 24, row + at + 24 + size) |
                                   differing_bits(row + at + 32, row + at + 32 + size)))
            at += 32;
    }
    return width;
}

/* Adds to a row that has `count` runs, and returns the new count. */
ALWAYS_INLINE size_t append(struct run *row, size_t count, struct run run)
{
    if (count && row[count - 1].end == run.begin && row[count - 1].label == run.label) {
        row[count - 1].end = run.end;
        return count;
    }
    row[count] = run;
    return count + (run.label != 0);
}

struct scan {
    pixel_label_fn *label_of;
    const void *context;
    int band_rows;
    size_t *counts; /* by row */
    struct run_list {
        struct run *items;
        size_t count, capacity;
    } * bands;
};

ALWAYS_INLINE size_t scan_row(struct run *out, const uint8_t *row, const struct image_info *info,
                              const struct scan *scan, size_t size)
{
    size_t count = 0;
    for (int x = 0, end, width = info->width; x < width; x = end) {
        end = end_of_run(row, x, width, size);
        int32_t label = scan->label_of ? scan->label_of(scan->context, row + x * size)
                                       : (int32_t)fmaxf(sample_at(row, x, info->type), 0);
        count = append(out, count, (struct run){ x, end, label });
    }
    return count;
}

static size_t scan_bytes(struct run *out, const uint8_t *row, int width, int32_t *ends)
{
    size_t count = 0, steps = ISA_PICK(find_byte_steps)(ends, row, width);
    int32_t x = 0;
    for (size_t i = 0; i < steps; x = ends[i++]) {
        out[count] = (struct run){ x, ends[i], row[x] };
        count += row[x] != 0;
    }
    return count;
}

static void scan_band(const struct source *self, struct span rows)
{
    const struct scan *scan = self->state;
    const struct image_info *info = &self->info;
    size_t size = info->channels * sample_bytes(info->type);
    struct run *found = scratch_alloc(info->width * sizeof *found);
    int32_t *ends = size == 1 && !scan->label_of ? scratch_alloc(info->width * sizeof *ends) : NULL;
    struct run_list list = { 0 };
    for (int y = rows.begin; y < rows.end; y++) {
        size_t count = scan->counts[y] =
            ends ? scan_bytes(found, self->input->row[y], info->width, ends)
                 : FOR_PIXEL_BYTES(size, scan_row, found, self->input->row[y], info, scan);
        if (!count)
            continue;
        LIST_RESERVE(list, list.count + count * MIN(rows.end - y, 8));
        memcpy(list.items + list.count, found, count * sizeof *found);
        list.count += count;
    }
    scan->bands[rows.begin / scan->band_rows] = list;
}

static struct runs runs_new(int width, int height, size_t room)
{
    return (struct runs){ width, height, 0, frame_buffer((room + 1) * sizeof(struct run)),
                          frame_alloc((height + 1) * sizeof(size_t)) };
}

struct runs runs_of(struct source *map, pixel_label_fn *label_of, const void *context)
{
    int width = map->info.width, height = map->info.height;
    check_holdable(image_name(&map->info), &map->info);
    int band_rows = round_up(divide_up(1 << 17, width), 16), bands = divide_up(height, band_rows);
    struct scan scan = { label_of, context, band_rows, frame_alloc(height * sizeof(size_t)),
                         frame_alloc(bands * sizeof *scan.bands) };
    source_scan(
        (struct stage){ .input = map, .run = scan_band, .state = &scan, .band_rows = band_rows });
    size_t total = 0;
    for (int i = 0; i < bands; i++)
        total += scan.bands[i].count;
    struct runs runs = runs_new(width, height, total);
    for (int y = 0; y < height; y++)
        runs.start[y + 1] = runs.start[y] + scan.counts[y];
    for (const struct run_list *list = scan.bands; list < scan.bands + bands; list++) {
        if (list->count)
            memcpy(runs.items + runs.count, list->items, list->count * sizeof *list->items);
        runs.count += list->count;
        free(list->items);
    }
    return runs;
}

struct runs runs_relabelled(const struct runs *runs, const int32_t *labels)
{
    struct runs out = runs_new(runs->width, runs->height, runs->count);
    for (int y = 0; y < runs->height; y++) {
        size_t count = 0;
        for (size_t i = runs->start[y]; i < runs->start[y + 1]; i++) {
            struct run run = runs->items[i];
            run.label = labels ? labels[i] : 1;
            count = append(out.items + out.count, count, run);
        }
        out.start[y + 1] = out.count += count;
    }
    return out;
}

struct runs runs_as_mask(const struct runs *runs)
{
    return runs_relabelled(runs, NULL);
}

ALWAYS_INLINE struct runs list_gaps(const struct runs *runs, bool alone)
{
    struct runs out = runs_new(runs->width, runs->height, (2 - alone) * runs->count + runs->height);
    for (int y = 0; y < runs->height; y++) {
        int x = 0;
        for (size_t i = runs->start[y]; i < runs->start[y + 1]; x = runs->items[i++].end) {
            if (x < runs->items[i].begin)
                out.items[out.count++] = (struct run){ x, runs->items[i].begin, alone };
            if (!alone)
                out.items[out.count++] = runs->items[i];
        }
        if (x < runs->width)
            out.items[out.count++] = (struct run){ x, runs->width, alone };
        out.start[y + 1] = out.count;
    }
    return out;
}

struct runs runs_with_background(const struct runs *runs)
{
    return list_gaps(runs, false);
}

struct runs runs_inverted(const struct runs *runs)
{
    return list_gaps(runs, true);
}

int32_t runs_largest_label(const struct runs *runs)
{
    int32_t largest = 0;
    for (size_t i = 0; i < runs->count; i++)
        largest = MAX(largest, runs->items[i].label);
    return largest;
}

const struct run *run_at(const struct runs *runs, int x, int y)
{
    if (y < 0 || y >= runs->height)
        return NULL;
    for (size_t low = runs->start[y], high = runs->start[y + 1]; low < high;) {
        size_t middle = (low + high) / 2;
        if (x < runs->items[middle].begin)
            high = middle;
        else if (x >= runs->items[middle].end)
            low = middle + 1;
        else
            return &runs->items[middle];
    }
    return NULL;
}

struct image_info mask_info(int width, int height)
{
    struct image_info info = picture_info(width, height, 1, UINT8_MAX);
    info.kind = KIND_MASK;
    return info;
}

struct image_info labels_info(int width, int height, int64_t largest)
{
    if (largest > MAX_LABEL)
        fail("label %lld is past the limit of 2^24", (long long)largest);
    int depth = largest <= UINT8_MAX ? UINT8_MAX : largest <= UINT16_MAX ? UINT16_MAX : DEPTH_FLOAT;
    struct image_info info = picture_info(width, height, 1, depth);
    info.kind = KIND_LABELS;
    return info;
}

ALWAYS_INLINE void fill_run(void *row, struct run run, enum sample_type type)
{
    for (int x = run.begin; x < run.end; x++)
        put_label(row, x, run.label, type);
}

static void paint_runs(const struct source *self, struct span rows)
{
    const struct runs *runs = self->state;
    for (int y = rows.begin; y < rows.end; y++) {
        memset(self->row[y], 0, row_bytes(&self->info));
        for (size_t i = runs->start[y]; i < runs->start[y + 1]; i++) {
            struct run run = runs->items[i];
            run.label = self->info.kind == KIND_MASK && run.label ? UINT8_MAX : run.label;
            FOR_SAMPLE_TYPE(self->info.type, fill_run, self->row[y], run);
        }
    }
}

struct source *runs_image(const struct runs *runs, enum image_kind kind)
{
    struct image_info info = kind == KIND_MASK
                                 ? mask_info(runs->width, runs->height)
                                 : labels_info(runs->width, runs->height, runs_largest_label(runs));
    return source_new(
        &(struct stage){ .info = info, .run = paint_runs, .state = FRAME_COPY(*runs) });
}
