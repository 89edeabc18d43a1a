#include "image/orient.h"

#include "base/text.h"

/* Three bytes move faster as four, and the next pixel covers the spare one. */
ALWAYS_INLINE void copy_column(uint8_t *restrict out, uint8_t *const *row, ptrdiff_t step,
                               size_t offset, int count, size_t size)
{
    _Pragma("GCC unroll 4") for (int i = 1; i < count; i++, row += step, out += size)
        memcpy(out, *row + offset, size == 3 ? 4 : size);
    memcpy(out, *row + offset, size);
}

ALWAYS_INLINE void prefetch_run(const uint8_t *bytes, size_t count)
{
    for (size_t i = 0; i < count; i += 64)
        __builtin_prefetch(bytes + i);
    __builtin_prefetch(bytes + count - 1);
}

/* When transposing, each output row of a tile fetches one input row of the next tile. */
ALWAYS_INLINE void move_pixels(const struct source *self, struct span rows, size_t size)
{
    enum { TILE = 64 }; /* columns at a time, so that transposed reads stay in the cache */
    enum orientation how = *(const enum orientation *)self->state;
    uint8_t *const *in = self->input->row;
    int width = self->info.width, step = how & ORIENT_FLIP_X ? -1 : 1;
    int tile = how & ORIENT_TRANSPOSE ? TILE : width;
    size_t lowest_y = how & ORIENT_FLIP_Y ? self->info.height - rows.end : rows.begin;
    for (int left = 0; left < width; left += tile) {
        int count = MIN(tile, width - left), first = step < 0 ? width - 1 - left : left;
        for (int y = rows.begin; y < rows.end; y++) {
            size_t from_y = how & ORIENT_FLIP_Y ? self->info.height - 1 - y : y;
            uint8_t *restrict out = self->row[y] + left * size;
            if (how & ORIENT_TRANSPOSE && left + TILE + y % TILE < width)
                prefetch_run(in[first + step * (TILE + y % TILE)] + lowest_y * size,
                             (rows.end - rows.begin) * size);
            if (how & ORIENT_TRANSPOSE)
                copy_column(out, in + first, step, from_y * size, count, size);
            else if (step > 0)
                memcpy(out, in[from_y], count * size);
            else
                for (const uint8_t *from = in[from_y] + count * size; from > in[from_y];
                     out += size)
                    memcpy(out, from -= size, size);
        }
    }
}

static void turn_vectors(float *flow, int width, enum orientation how)
{
    int swap = how & ORIENT_TRANSPOSE ? 1 : 0;
    for (int x = 0; x < width; x++, flow += 2) {
        float u = flow[swap], v = flow[1 - swap];
        flow[0] = how & ORIENT_FLIP_X ? -u : u;
        flow[1] = how & ORIENT_FLIP_Y ? -v : v;
    }
}

static void orient_band(const struct source *self, struct span rows)
{
    size_t size = self->info.channels * sample_bytes(self->info.type);
    FOR_PIXEL_BYTES(size, move_pixels, self, rows);
    for (int y = rows.begin; y < rows.end && self->info.kind == KIND_FLOW; y++)
        turn_vectors((float *)self->row[y], self->info.width, *(enum orientation *)self->state);
}

enum orientation orientation_then(enum orientation first, enum orientation second)
{
    bool one_flip = !(first & ORIENT_FLIP_X) != !(first & ORIENT_FLIP_Y);
    bool flips_swap = second & ORIENT_TRANSPOSE && one_flip;
    return (enum orientation)(first ^ second ^ (flips_swap ? ORIENT_HALF_TURN : 0));
}

enum orientation flip_by_name(const char *name)
{
    static const char *const names[] = { "horizontal", "vertical", "x", "y", "lr", "tb", NULL };
    int index = name_index(names, name);
    return index < 0 ? ORIENT_SAME : index % 2 ? ORIENT_FLIP_Y : ORIENT_FLIP_X;
}

struct source *orient(struct source *in, enum orientation orientation)
{
    if (orientation == ORIENT_SAME)
        return in;
    struct stage stage = {
        .info = in->info, .input = in, .run = orient_band, .state = FRAME_COPY(orientation)
    };
    if (orientation & ORIENT_TRANSPOSE) {
        stage.info.width = in->info.height;
        stage.info.height = in->info.width;
        stage.band_rows = 64; /* so that whole cache lines of each input row are used */
    }
    if (orientation != ORIENT_FLIP_X) {
        check_holdable(image_name(&in->info), &in->info);
        stage.needs = all_input_rows;
    }
    return source_new(&stage);
}
