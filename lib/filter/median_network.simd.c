/* 3x3 and 5x5 medians by comparison networks, in the samples' own type.
 *
 * Columns are sorted once and shared by the windows that hold them. With its rows then sorted
 * too, a window's median is the median of three values: the largest on the diagonal before the
 * middle one, the median of the middle one, and the smallest on the one after. The networks are
 * written as full sorts, and the compiler drops the comparisons whose results go unused. */
#include "base/simd.h"
#include "filter/smooth_bands.h"
#include "image/samples.h"

enum { MAX_SIDE_LENGTH = 5, TILE_BYTES = 2048 };

ALWAYS_INLINE void order(vint *low, vint *high, enum sample_type type)
{
    vfloat a = (vfloat)*low, b = (vfloat)*high;
    if (type == SAMPLE_U8) {
        vorder_u8(low, high);
    } else if (type == SAMPLE_U16) {
        vorder_u16(low, high);
    } else {
        *low = (vint)vmin(a, b);
        *high = (vint)vmax(a, b);
    }
}

ALWAYS_INLINE void sort(vint *v, int count, enum sample_type type)
{
    static const int of_three[][2] = { { 0, 1 }, { 1, 2 }, { 0, 1 } };
    static const int of_five[][2] = { { 0, 1 }, { 3, 4 }, { 2, 4 }, { 2, 3 }, { 1, 4 },
                                      { 0, 3 }, { 0, 2 }, { 1, 3 }, { 1, 2 } };
    const int(*pairs)[2] = count == 3 ? of_three : of_five;
    int comparisons = count == 3 ? COUNT(of_three) : COUNT(of_five);
    UNROLLED_FOR (int i = 0; i < comparisons; i++)
        order(&v[pairs[i][0]], &v[pairs[i][1]], type);
}

ALWAYS_INLINE vint load_bytes(const uint8_t *from)
{
    vint v;
    memcpy(&v, from, sizeof v);
    return v;
}

/* ranks + k * stride holds the k-th smallest of each column. */
ALWAYS_INLINE vint median_of_window(const uint8_t *ranks, size_t stride, size_t pixel_bytes,
                                    int side, enum sample_type type)
{
    vint middle[MAX_SIDE_LENGTH], before = { 0 }, after = { 0 };
    UNROLLED_FOR (int k = 0; k < side; k++) {
        vint row[MAX_SIDE_LENGTH];
        UNROLLED_FOR (int j = 0; j < side; j++)
            row[j] = load_bytes(ranks + k * stride + j * pixel_bytes);
        sort(row, side, type);
        middle[k] = row[side - 1 - k];
        if (k == 0)
            before = row[side - 2];
        else if (k < side - 1)
            order(&row[side - 2 - k], &before, type);
        if (k == 1)
            after = row[side - 1];
        else if (k > 1)
            order(&after, &row[side - k], type);
    }
    sort(middle, side, type);
    if (side == 3)
        return middle[1];
    vint last[3] = { before, middle[2], after };
    sort(last, 3, type);
    return last[1];
}

/* Pixels [x, x + pixels) of one row. `rows` are the window's, with zeros for a missing one. */
ALWAYS_INLINE void filter_tile(const struct source *self, uint8_t *out, const uint8_t *const *rows,
                               int x, int pixels, uint8_t *ranks, size_t stride, int side,
                               enum sample_type type)
{
    enum edge edge = ((const struct window *)self->state)->edge;
    size_t pixel_bytes = self->info.channels * sample_bytes(type);
    int radius = side / 2, left = MAX(x - radius, 0), end = x + pixels + radius;
    int inside = MIN(end, self->info.width) - left, before = left - (x - radius);
    uint8_t *first = ranks + before * pixel_bytes;
    const uint8_t *from[MAX_SIDE_LENGTH];
    UNROLLED_FOR (int k = 0; k < side; k++)
        from[k] = rows[k] + left * pixel_bytes;
    for (size_t i = 0; i < inside * pixel_bytes; i += VECTOR_BYTES) {
        vint column[MAX_SIDE_LENGTH];
        UNROLLED_FOR (int k = 0; k < side; k++)
            column[k] = load_bytes(from[k] + i);
        sort(column, side, type);
        UNROLLED_FOR (int k = 0; k < side; k++)
            memcpy(first + k * stride + i, &column[k], VECTOR_BYTES);
    }
    for (int k = 0; k < side && inside < pixels + 2 * radius; k++) {
        uint8_t *rank = first + k * stride;
        edge_copy(ranks + k * stride, rank, -before, 0, inside, pixel_bytes, edge);
        edge_copy(rank + inside * pixel_bytes, rank, inside, end - left, inside, pixel_bytes, edge);
    }
    for (size_t i = 0, bytes = pixels * pixel_bytes; i < bytes; i += VECTOR_BYTES) {
        vint median = median_of_window(ranks + i, stride, pixel_bytes, side, type);
        if (i + VECTOR_BYTES <= bytes)
            memcpy(out + i, &median, VECTOR_BYTES);
        else
            memcpy(out + i, (vint[]){ median }, bytes - i);
    }
}

static float median_of_known(const struct source *self, const uint8_t *const *rows, int x, size_t c)
{
    const struct window *window = self->state;
    float known[MAX_SIDE_LENGTH * MAX_SIDE_LENGTH] = { 0 };
    int count = 0;
    for (int dx = -window->radius; dx <= window->radius; dx++) {
        int column = edge_index(window->edge, x + dx, self->info.width);
        for (int k = 0; k <= 2 * window->radius; k++) {
            float value =
                column < 0 ? 0 : ((const float *)rows[k])[(size_t)column * self->info.channels + c];
            if (isnan(value))
                continue;
            int at = count++;
            for (; at > 0 && known[at - 1] > value; at--)
                known[at] = known[at - 1];
            known[at] = value;
        }
    }
    return known[(count - 1) / 2];
}

/* The networks cannot skip NaN, so each window that holds one is done again. */
static void redo_near_unknowns(const struct source *self, float *out, const uint8_t *const *rows,
                               float *column_sums)
{
    int radius = ((const struct window *)self->state)->radius, width = self->info.width;
    size_t channels = self->info.channels, count = row_samples(&self->info);
    const float *center = (const float *)rows[radius];
    memset(column_sums, 0, count * sizeof(float));
    for (int k = 0; k <= 2 * radius; k++)
        for (size_t i = 0; i < count; i++)
            column_sums[i] += 0 * ((const float *)rows[k])[i];
    for (size_t c = 0; c < channels; c++) {
        for (int x = 0, done = 0; x < width; x++) {
            if (!isnan(column_sums[x * channels + c]))
                continue;
            for (done = MAX(done, x - radius); done < MIN(x + radius + 1, width); done++) {
                size_t i = done * channels + c;
                out[i] = isnan(center[i]) ? NAN : median_of_known(self, rows, done, c);
            }
        }
    }
}

void PER_ISA(median_network_band)(const struct source *self, struct span rows)
{
    const struct window *window = self->state;
    const struct image_info *info = &self->info;
    size_t pixel_bytes = info->channels * sample_bytes(info->type);
    int radius = window->radius, tile = round_up(TILE_BYTES / (int)pixel_bytes + 1, VECTOR_BYTES);
    size_t stride = (tile + 2 * radius) * pixel_bytes + 2 * (size_t)VECTOR_BYTES;
    stride -= stride % VECTOR_BYTES;
    uint8_t *ranks = scratch_zeros(MAX_SIDE_LENGTH * stride + VECTOR_BYTES);
    const uint8_t *zeros = scratch_zeros(row_bytes(info));
    float *column_sums = info->type == SAMPLE_FLOAT ? scratch_alloc(row_bytes(info)) : NULL;
    int last_unknown_row = INT32_MIN;
    for (int y = rows.begin, checked = MAX(y - radius, 0); y < rows.end; y++) {
        const uint8_t *window_rows[MAX_SIDE_LENGTH];
        for (int k = 0; k < MAX_SIDE_LENGTH; k++) {
            const uint8_t *row =
                k > 2 * radius ? NULL : source_edge_row(self->input, y - radius + k, window->edge);
            window_rows[k] = row ? row : zeros;
        }
        for (int x = 0; x < info->width; x += tile) {
            uint8_t *out = self->row[y] + x * pixel_bytes;
            int pixels = MIN(tile, info->width - x);
            if (radius == 1)
                FOR_SAMPLE_TYPE(info->type, filter_tile, self, out, window_rows, x, pixels, ranks,
                                stride, 3);
            else
                FOR_SAMPLE_TYPE(info->type, filter_tile, self, out, window_rows, x, pixels, ranks,
                                stride, 5);
        }
        for (; column_sums && checked < MIN(y + radius + 1, info->height); checked++)
            if (samples()->count_outside((const float *)self->input->row[checked],
                                         row_samples(info), -INFINITY, INFINITY))
                last_unknown_row = checked;
        if (column_sums && last_unknown_row >= y - radius)
            redo_near_unknowns(self, (float *)self->row[y], window_rows, column_sums);
    }
}
