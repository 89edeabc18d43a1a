#include "io/raster.h"

#include "base/fail.h"
#include "image/samples.h"

#include <float.h>
#include <math.h>

struct raster {
    struct raster_layout layout;
    struct input *in;
    int64_t start;   /* of the samples in a regular file */
    int64_t stride;  /* between the rows of a mapped file */
    uint8_t **early; /* by y: rows that a pipe delivered bottom first */
    struct arena early_memory;
};

static void decode_in_place(const struct source *self, void *bytes, int rows)
{
    const struct raster *raster = self->state;
    const struct image_info *info = &self->info;
    size_t count = row_samples(info) * (size_t)rows;
    if (info->type != SAMPLE_U8 && needs_swap(raster->layout.big_endian))
        samples()->swap_bytes(bytes, bytes, count, info->type);
    if (info->type == SAMPLE_FLOAT) {
        float limit = raster->layout.largest_known ? raster->layout.largest_known : FLT_MAX;
        samples()->mark_unknown(bytes, bytes, count, limit, NAN);
    } else if (info->maxval != UINT8_MAX && info->maxval != UINT16_MAX) {
        int largest = samples()->largest(bytes, count, info->type);
        if (largest > info->maxval)
            fail_at(raster->in->name, 0, "sample %d is above maxval %d", largest, info->maxval);
    }
}

static void reverse_rows(uint8_t **row, struct span rows)
{
    for (int top = rows.begin, bottom = rows.end - 1; top < bottom; top++, bottom--) {
        uint8_t *kept = row[top];
        row[top] = row[bottom];
        row[bottom] = kept;
    }
}

static void point_into_map(const struct source *self, struct span rows)
{
    const struct raster *raster = self->state;
    int64_t stride = raster->stride;
    for (int y = rows.begin; y < rows.end; y++)
        self->row[y] = raster->in->map + raster->start + y * stride;
    input_populate(raster->in, raster->start + rows.begin * stride,
                   raster->start + (rows.end - 1) * stride + (int64_t)row_bytes(&self->info));
    input_forget(raster->in, raster->start + source_rows_released(self) * stride);
}

static void read_band(const struct source *self, struct span rows)
{
    const struct raster *raster = self->state;
    size_t stride = row_bytes(&self->info), bytes = stride * (size_t)(rows.end - rows.begin);
    int first = raster->layout.bottom_up ? self->info.height - rows.end : rows.begin;
    if (raster->in->size < 0)
        input_read(raster->in, self->row[rows.begin], bytes);
    else
        input_read_at(raster->in, self->row[rows.begin], bytes,
                      raster->start + first * (int64_t)stride);
    decode_in_place(self, self->row[rows.begin], rows.end - rows.begin);
    if (raster->layout.bottom_up)
        reverse_rows(self->row, rows);
}

static void decode_early_rows(const struct source *self, struct span rows)
{
    const struct raster *raster = self->state;
    for (int y = rows.begin; y < rows.end; y++)
        decode_in_place(self, self->row[y] = raster->early[y], 1);
}

static void free_early_rows(void *raster)
{
    arena_free(&((struct raster *)raster)->early_memory);
}

/* Blocks double in size, so that memory follows the bytes that arrive. */
static void read_early_rows(struct raster *raster, const struct image_info *info)
{
    size_t stride = row_bytes(info);
    check_holdable(raster->in->name, info);
    raster->early = frame_alloc((size_t)info->height * sizeof(uint8_t *));
    frame_defer(free_early_rows, raster);
    for (int y = info->height, rows = (int)((4 << 20) / stride) + 1; y > 0; rows *= 2) {
        rows = MIN(rows, y);
        uint8_t *block = arena_alloc(&raster->early_memory, stride * (size_t)rows);
        input_read(raster->in, block, stride * (size_t)rows);
        for (int i = 0; i < rows; i++)
            raster->early[--y] = block + stride * (size_t)i;
    }
}

static struct source *map_rows(const struct image_info *info, struct raster *raster)
{
    struct stage stage = { .info = *info, .state = raster, .run = point_into_map, .borrows = true };
    return source_new(&stage);
}

bool raster_is_worth_rereading(const struct source *frame)
{
    enum { CACHED_BYTES = 8 << 20 };
    bool in_file =
        source_is_made_by(frame, read_band) && ((struct raster *)frame->state)->in->size >= 0;
    return in_file && row_bytes(&frame->info) * frame->info.height > CACHED_BYTES;
}

struct source *raster_first_pass(struct source *frame)
{
    if (raster_is_worth_rereading(frame))
        return source_new(
            &(struct stage){ .info = frame->info, .state = frame->state, .run = read_band });
    source_keep(frame);
    return frame;
}

struct source *raster_window(const struct source *frame, int x, int y, int width, int height)
{
    if (!source_is_made_by(frame, point_into_map))
        return NULL;
    struct raster window = *(const struct raster *)frame->state;
    struct image_info info = frame->info;
    window.start += y * window.stride + (int64_t)x * info.channels;
    info.width = width;
    info.height = height;
    return map_rows(&info, FRAME_COPY(window));
}

struct source *raster_read(struct input *in, const struct image_info *info,
                           struct raster_layout layout)
{
    struct raster *raster = frame_alloc(sizeof *raster);
    *raster = (struct raster){ .layout = layout, .in = in };
    struct stage stage = { .info = *info, .state = raster, .run = read_band };
    if (in->size >= 0) {
        raster->start = input_claim(in, (int64_t)row_bytes(info) * info->height);
        raster->stride = (int64_t)row_bytes(info);
        if (info->maxval == UINT8_MAX && !layout.bottom_up && input_map(in))
            return map_rows(info, raster);
    } else if (layout.bottom_up) {
        read_early_rows(raster, info);
        stage.run = decode_early_rows;
        stage.borrows = true;
    } else {
        stage.sequential = true;
    }
    return source_new(&stage);
}

void raster_write_rows(void *output, const struct source *source, struct span rows)
{
    enum { MOST_RUNS = 256 };
    struct iovec runs[MOST_RUNS];
    size_t stride = row_bytes(&source->info);
    for (int y = rows.begin; y < rows.end;) {
        int count = 0;
        for (; y < rows.end && count < MOST_RUNS; y++) {
            if (count && source->row[y] == source->row[y - 1] + stride)
                runs[count - 1].iov_len += stride;
            else
                runs[count++] = (struct iovec){ source->row[y], stride };
        }
        output_write_runs(output, runs, count, source_is_made_by(source, point_into_map));
    }
}

/* For a bottom-up file, each band comes out with its rows reversed. */
static void encode_band(const struct source *self, struct span rows)
{
    const struct raster_layout *layout = self->state;
    size_t count = row_samples(&self->info);
    for (int y = rows.begin; y < rows.end; y++) {
        const void *from = self->input->row[layout->bottom_up ? rows.begin + rows.end - 1 - y : y];
        if (self->info.type == SAMPLE_FLOAT) {
            samples()->mark_unknown((float *)self->row[y], from, count, FLT_MAX, layout->unknown);
            from = self->row[y];
        }
        if (needs_swap(layout->big_endian))
            samples()->swap_bytes(self->row[y], from, count, self->info.type);
    }
}

struct placement {
    struct output *out;
    int64_t end;
};

static void place_band(void *context, const struct source *source, struct span rows)
{
    const struct placement *placement = context;
    output_seek(placement->out, placement->end - rows.end * (int64_t)row_bytes(&source->info));
    raster_write_rows(placement->out, source, rows);
}

void raster_write(struct output *out, struct source *source, struct raster_layout layout)
{
    const struct image_info *info = &source->info;
    int band_rows = round_up((int)((128 << 10) / row_bytes(info)) + 1, 4);
    if (info->type == SAMPLE_FLOAT || (info->type == SAMPLE_U16 && needs_swap(layout.big_endian)))
        source = source_new(&(struct stage){ .info = *info,
                                             .input = source,
                                             .run = encode_band,
                                             .state = FRAME_COPY(layout),
                                             .band_rows = band_rows });
    if (!layout.bottom_up) {
        source_drain(source, raster_write_rows, out);
    } else if (out->is_seekable) {
        int64_t end = output_position(out) + (int64_t)row_bytes(info) * info->height;
        source_drain(source, place_band, &(struct placement){ out, end });
        output_seek(out, end);
    } else {
        source_load(source);
        for (int y = round_up(info->height, band_rows) - band_rows; y >= 0; y -= band_rows)
            raster_write_rows(out, source, (struct span){ y, MIN(y + band_rows, info->height) });
    }
}
