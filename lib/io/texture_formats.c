#include "io/texture_formats.h"

#include "base/memory.h"
#include "io/binary.h"
#include "io/input.h"

/* Both formats store blue first, and as a rule the bottom row first. */
struct layout {
    int64_t width, height;
    size_t pixel_bytes, row_padding, entry_bytes, entries, palette_at, pixels_at;
    bool top_first, has_runs, has_alpha;
};

static size_t field(const uint8_t *bytes, size_t offset, size_t size)
{
    return load_unsigned(bytes + offset, size, false);
}

static bool read_targa_header(const uint8_t *bytes, size_t size, struct layout *layout)
{
    enum { HEADER = 18, MAPPED = 1, COLOR, GRAY, RUNS = 8 };
    if (size < HEADER || bytes[1] > 1)
        return false;
    int type = bytes[2] & ~RUNS, bits = bytes[16];
    *layout = (struct layout){ .width = (int64_t)field(bytes, 12, 2),
                               .height = (int64_t)field(bytes, 14, 2),
                               .pixel_bytes = bits / 8,
                               .entry_bytes = bytes[7] / 8,
                               .entries = type == MAPPED ? field(bytes, 5, 2) : 0,
                               .palette_at = HEADER + bytes[0],
                               .top_first = bytes[17] & 0x20,
                               .has_runs = bytes[2] & RUNS,
                               .has_alpha = bits == 32 && (bytes[17] & 15) };
    layout->pixels_at = layout->palette_at + bytes[1] * field(bytes, 5, 2) * ((bytes[7] + 7) / 8);
    if (type == MAPPED)
        return bits == 8 && bytes[1] && bytes[7] >= 24 && !field(bytes, 3, 2);
    return type == COLOR ? bits == 24 || bits == 32 : type == GRAY && bits == 8;
}

static bool read_bmp_header(const uint8_t *bytes, size_t size, struct layout *layout)
{
    if (size < 66 || field(bytes, 14, 4) < 40)
        return false;
    size_t bits = field(bytes, 28, 2), packing = field(bytes, 30, 4), listed = field(bytes, 46, 4);
    int64_t height = (int32_t)field(bytes, 22, 4);
    *layout = (struct layout){ .width = (int32_t)field(bytes, 18, 4),
                               .height = llabs(height),
                               .pixel_bytes = bits / 8,
                               .row_padding = -(field(bytes, 18, 4) * bits / 8) % 4,
                               .entry_bytes = 4,
                               .entries = bits > 8 ? 0
                                          : listed ? listed
                                                   : 256,
                               .palette_at = 14 + field(bytes, 14, 4),
                               .pixels_at = field(bytes, 10, 4),
                               .top_first = height < 0 };
    bool usual_masks = packing == 3 && bits == 32 && field(bytes, 54, 4) == 0xFF0000;
    return (bits == 8 || bits == 24 || bits == 32) && (packing == 0 || usual_masks);
}

static void put_pixel(uint8_t *to, const uint8_t *from, const uint8_t *bytes,
                      const struct layout *layout)
{
    bool is_gray = layout->pixel_bytes == 1 && !layout->entries;
    if (layout->entries)
        from = bytes + layout->palette_at + MIN(*from, layout->entries - 1) * layout->entry_bytes;
    for (int c = 0; c < 3; c++)
        to[c] = from[is_gray ? 0 : 2 - c];
    if (layout->has_alpha)
        to[3] = from[3];
}

static bool read_pixels(const uint8_t *bytes, size_t size, const struct layout *layout,
                        const struct image *image)
{
    size_t at = layout->pixels_at, left_in_run = 0;
    bool repeats = false;
    for (int y = 0; y < image->info.height; y++, at += layout->row_padding) {
        uint8_t *to = image_row(image, layout->top_first ? y : image->info.height - 1 - y);
        for (int x = 0; x < image->info.width; x++, to += image->info.channels) {
            if (layout->has_runs && !left_in_run && at < size) {
                repeats = bytes[at] & 0x80;
                left_in_run = (bytes[at++] & 0x7f) + 1;
            }
            if (at + layout->pixel_bytes > size)
                return false;
            put_pixel(to, bytes + at, bytes, layout);
            left_in_run -= layout->has_runs;
            at += repeats && left_in_run ? 0 : layout->pixel_bytes;
        }
    }
    return true;
}

bool old_texture_load(const char *path, struct image *image)
{
    enum { LONGEST_RUN = 128 };
    struct input *in = input_open(path);
    size_t size;
    const uint8_t *bytes = (const uint8_t *)input_rest(in, &size);
    struct layout layout;
    bool valid = (bytes[0] == 'B' && bytes[1] == 'M' ? read_bmp_header
                                                     : read_targa_header)(bytes, size, &layout);
    valid = valid && MIN(layout.width, layout.height) > 0 &&
            MAX(layout.width, layout.height) <= 1 << 14 &&
            (size_t)(layout.width * layout.height) <= LONGEST_RUN * size &&
            layout.palette_at + layout.entries * layout.entry_bytes <= size;
    if (valid) {
        struct image_info info =
            picture_info((int)layout.width, (int)layout.height, 3 + layout.has_alpha, UINT8_MAX);
        *image = image_alloc(&info);
        if (!(valid = read_pixels(bytes, size, &layout, image)))
            image_free(image);
    }
    input_close(in);
    return valid;
}
