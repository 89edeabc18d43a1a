/* The box mean at constant cost. Columns keep running sums, exact for integers. Along a line each
 * window is the end of one block of 2r + 1 pixels plus the start of the next (van Herk's scheme
 * for extremes), which subtracts nothing and so cannot drift. */
#include "filter/smooth_bands.h"
#include "image/vector_rows.h"

struct strip {
    const struct source *in;
    const struct window *window;
    const uint8_t *zeros;
    size_t begin, count; /* samples of each row */
    void *sums;          /* vint for integer samples, double for floats */
    float *spare;        /* four rows of `count`, rounded up to vectors */
};

static const uint8_t *strip_row(const struct strip *strip, int y)
{
    const uint8_t *row = source_edge_row(strip->in, y, strip->window->edge);
    return row ? row + strip->begin * sample_bytes(strip->in->info.type) : strip->zeros;
}

ALWAYS_INLINE vint vload_integers(const uint8_t *row, size_t x, enum sample_type type)
{
    return type == SAMPLE_U8 ? vload_u8(row + x) : vload_u16((const uint16_t *)row + x);
}

ALWAYS_INLINE void add_row(const struct strip *strip, const uint8_t *row, enum sample_type type)
{
    vint *integers = strip->sums;
    double *reals = strip->sums;
    size_t count = strip->count;
    if (type == SAMPLE_FLOAT)
        for (size_t x = 0; x < count; x++)
            reals[x] += ((const float *)row)[x];
    else
        for (size_t x = 0; x < count; x += LANES)
            integers[x / LANES] += vload_integers(row, x, type);
}

/* A huge value takes the small ones' digits with it as it leaves, so such a sum is redone. */
static void slide_reals(const struct strip *strip, float *out, int y, const float *entering,
                        const float *leaving)
{
    static const float SWAMPED = 1e-6F;
    double *sums = strip->sums;
    int radius = strip->window->radius, swamped = 0;
    for (size_t x = 0, count = strip->count; x < count; x++) {
        double sum = sums[x] + entering[x];
        out[x] = (float)sum;
        sums[x] = sum - leaving[x];
        swamped |= fabsf((float)sums[x]) < SWAMPED * fabsf(leaving[x]);
    }
    for (size_t x = 0; swamped && x < strip->count; x++) {
        if (fabsf((float)sums[x]) >= SWAMPED * fabsf(leaving[x]))
            continue;
        sums[x] = 0;
        for (int j = y - radius + 1; j <= y + radius; j++)
            sums[x] += ((const float *)strip_row(strip, j))[x];
    }
}

/* Column sums for rows y to y + 3, of which `rows` exist. */
ALWAYS_INLINE void sum_columns(const struct strip *strip, vfloat *line, int lane, int y, int rows,
                               enum sample_type type)
{
    const uint8_t *entering[4], *leaving[4];
    size_t count = strip->count, stride = round_up((int)count, LANES);
    for (int k = 0; k < 4; k++) {
        entering[k] = k < rows ? strip_row(strip, y + k + strip->window->radius) : strip->zeros;
        leaving[k] = k < rows ? strip_row(strip, y + k - strip->window->radius) : strip->zeros;
        if (type == SAMPLE_FLOAT)
            slide_reals(strip, strip->spare + k * stride, y + k, (const float *)entering[k],
                        (const float *)leaving[k]);
    }
    vint *sums = strip->sums;
    for (size_t x = 0; x < count; x += LANES) {
        vfloat v[4];
        if (type == SAMPLE_FLOAT) {
            UNROLLED_FOR (size_t k = 0; k < 4; k++)
                v[k] = vload(strip->spare + k * stride + x);
        } else {
            vint sum = sums[x / LANES];
            UNROLLED_FOR (int k = 0; k < 4; k++) {
                sum += vload_integers(entering[k], x, type);
                v[k] = vto_float(sum);
                sum -= vload_integers(leaving[k], x, type);
            }
            sums[x / LANES] = sum;
        }
        line_put_rows(line + x, lane, v);
    }
}

/* out[x] = scale * (in[x] + ... + in[x + length - 1]), for `vectors` adjacent channels.
 * `out` has room for whole blocks, and `in` for one block more. */
ALWAYS_INLINE void sum_windows_of(vfloat *out, const vfloat *in, int pixels, int length,
                                  size_t step, float scale, int vectors)
{
    for (int block = 0; block < pixels; block += length) {
        vfloat tail[3] = { 0 }, head[3] = { 0 };
        for (size_t x = block + length; x-- > (size_t)block;)
            UNROLLED_FOR (int v = 0; v < vectors; v++)
                out[x * step + v] = tail[v] += in[x * step + v] * scale;
        for (size_t x = block + 1; x < (size_t)MIN(block + length, pixels); x++)
            UNROLLED_FOR (int v = 0; v < vectors; v++)
                out[x * step + v] += head[v] += in[(x + length - 1) * step + v] * scale;
    }
}

static void sum_windows(vfloat *out, const vfloat *in, int pixels, int length, size_t channels,
                        float scale)
{
    size_t c = 0;
    for (; c + 3 <= channels; c += 3)
        sum_windows_of(out + c, in + c, pixels, length, channels, scale, 3);
    if (channels - c == 2)
        sum_windows_of(out + c, in + c, pixels, length, channels, scale, 2);
    else if (channels - c == 1)
        sum_windows_of(out + c, in + c, pixels, length, channels, scale, 1);
}

void PER_ISA(box_band)(const struct source *self, struct span rows)
{
    const struct window *window = self->state;
    const struct image_info *from = &self->input->info;
    int radius = window->radius, length = 2 * radius + 1, width = from->width;
    size_t channels = from->channels;
    int tile = MIN(round_up(MAX(1536 / from->channels, 8 * radius) + 1, 4 * LANES), width);
    size_t room = (tile + 2 * (size_t)length) * channels + 4 * (size_t)LANES;
    float scale = (float)((double)self->info.maxval / from->maxval / length / length);
    vfloat *line = scratch_zeros(room * sizeof(vfloat)),
           *result = scratch_zeros(room * sizeof(vfloat));
    struct strip strip = { .in = self->input,
                           .window = window,
                           .zeros = scratch_zeros(room * sizeof(float)),
                           .sums = scratch_alloc(room * sizeof(double)),
                           .spare = scratch_zeros(4 * room * sizeof(float)) };
    for (int x = 0; x < width; x += tile) {
        int pixels = MIN(tile, width - x), left = MAX(x - radius, 0);
        int right = MIN(x + pixels + radius, width);
        strip.begin = left * channels;
        strip.count = (right - left) * channels;
        vfloat *inside = line + (left - (x - radius)) * channels;
        memset(strip.sums, 0, room * sizeof(double));
        for (int y = rows.begin - radius; y < rows.begin + radius; y++)
            FOR_SAMPLE_TYPE(from->type, add_row, &strip, strip_row(&strip, y));
        for (int y = rows.begin; y < rows.end; y += LANES) {
            int count = MIN(LANES, rows.end - y);
            for (int lane = 0; lane < count; lane += 4)
                FOR_SAMPLE_TYPE(from->type, sum_columns, &strip, inside, lane, y + lane,
                                count - lane);
            line_pad(inside, right - left, left - (x - radius), x + pixels + radius - right,
                     channels, window->edge);
            sum_windows(result, line, pixels, length, channels, scale);
            line_store(self->row + y, count, x * channels, result, pixels * channels, &self->info);
        }
    }
}
