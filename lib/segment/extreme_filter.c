/* Shapes are built from lines. Down a column or a diagonal a line costs three comparisons at any
 * length, by van Herk's method; along a row, windows double, which is quicker in vectors. */
#include "filter/crop.h"
#include "segment/morphology.h"

#include <math.h>

struct line {
    bool greatest;
    int down;   /* radius in rows */
    int slant;  /* columns moved for each row: -1, 0 or 1 */
    int across; /* radius of a further line along the row */
};

static void combine(const struct source *self, uint8_t *out, const uint8_t *a, const uint8_t *b,
                    size_t bytes)
{
    const struct line *line = self->state;
    ISA_PICK(extreme_run)(out, a, b, bytes, self->info.type, line->greatest);
}

static size_t pixel_bytes(const struct source *self)
{
    return self->info.channels * sample_bytes(self->info.type);
}

/* Turns extremes over `had` pixels from each of `count` places into those over `wanted`. */
static void widen(const struct source *self, uint8_t *row, int count, int had, int wanted)
{
    size_t size = pixel_bytes(self);
    for (int step; (step = MIN(had, wanted - had)) > 0; had += step)
        combine(self, row, row, row + step * size, (count - had - step + 1) * size);
}

static void sweep_row(const struct source *self, uint8_t *row, uint8_t *padded, int radius)
{
    int width = self->info.width;
    size_t size = pixel_bytes(self);
    edge_copy(padded, row, -radius, width + radius, width, size, EDGE_CLAMP);
    widen(self, padded, width + 2 * radius, 1, radius + 1);
    combine(self, row, padded, padded + radius * size, width * size);
}

/* out = the extreme of `row` and of `other` read `shift` pixels further on, where that exists. */
static void combine_shifted(const struct source *self, uint8_t *out, const uint8_t *row,
                            const uint8_t *other, int shift)
{
    size_t all = row_bytes(&self->info), lost = MIN(abs(shift) * pixel_bytes(self), all);
    size_t first = shift < 0 ? lost : 0, rest = shift < 0 ? 0 : all - lost;
    if (out != row)
        memcpy(out + rest, row + rest, lost);
    combine(self, out + first, row + first, other + lost - first, all - lost);
}

/* Each window of a block holds its pivot row, so it is a run up to the pivot and a run on from it.
 * Slanted lines are right only away from the border. */
static void line_band(const struct source *self, struct span rows)
{
    const struct line *line = self->state;
    int radius = line->down, slant = line->slant;
    size_t bytes = row_bytes(&self->info);
    uint8_t *padded = scratch_alloc(bytes + 2 * line->across * pixel_bytes(self));
    uint8_t *buffers[] = { scratch_alloc(bytes), scratch_alloc(bytes) };
    for (int top = rows.begin; top < rows.end; top += 2 * radius + 1) {
        int pivot = top + radius, end = MIN(top + 2 * radius + 1, rows.end);
        const uint8_t *run = source_edge_row(self->input, pivot, EDGE_CLAMP);
        for (int y = pivot; y >= top - radius; y--) {
            const uint8_t *row = source_edge_row(self->input, y, EDGE_CLAMP);
            uint8_t *out = y + radius < end ? self->row[y + radius] : buffers[y & 1];
            combine_shifted(self, out, row, run, y == pivot ? 0 : slant);
            run = out;
        }
        run = source_edge_row(self->input, pivot, EDGE_CLAMP);
        for (int y = top; y < end; y++) {
            const uint8_t *row = source_edge_row(self->input, y + radius, EDGE_CLAMP);
            combine_shifted(self, buffers[y & 1], row, run, y == top ? 0 : -slant);
            run = buffers[y & 1];
            uint8_t *out = self->row[y];
            if (slant)
                edge_copy(padded, out, -slant * radius, self->info.width - slant * radius,
                          self->info.width, pixel_bytes(self), EDGE_CLAMP);
            combine_shifted(self, out, slant ? padded : out, run, slant * radius);
            if (line->across)
                sweep_row(self, out, padded, line->across);
        }
    }
}

static struct source *line_filter(struct source *in, struct line line)
{
    line.down = MIN(line.down, in->info.height);
    line.across = MIN(line.across, in->info.width);
    int block = 2 * line.down + 1, least = (int)MAX((256 << 10) / row_bytes(&in->info), 1);
    return source_new(&(struct stage){ .info = in->info,
                                       .input = in,
                                       .run = line_band,
                                       .state = FRAME_COPY(line),
                                       .margin = line.down,
                                       .band_rows = round_up(least, block) });
}

/* Each row of the input is widened chord by chord, and lent to the rows at that chord's height. */
static void disc_band(const struct source *self, struct span rows)
{
    int radius = ((const struct line *)self->state)->down, width = self->info.width;
    int reach = MIN(radius, width);
    size_t size = pixel_bytes(self), bytes = width * size;
    uint8_t *padded = scratch_alloc((width + 2 * reach) * size);
    for (int y = rows.begin; y < rows.end; y++)
        memcpy(self->row[y], self->input->row[y], bytes);
    for (int y = MAX(rows.begin - radius, 0); y < MIN(rows.end + radius, self->info.height); y++) {
        edge_copy(padded, self->input->row[y], -reach, width + reach, width, size, EDGE_CLAMP);
        int nearest = MAX(MAX(rows.begin - y, y + 1 - rows.end), 0), had = 1;
        for (int away = MIN(MAX(y - rows.begin, rows.end - 1 - y), radius); away >= nearest;
             away--) {
            int half = MIN((int)sqrt(radius * radius - away * away), reach);
            widen(self, padded, width + 2 * reach, had, 2 * half + 1);
            had = 2 * half + 1;
            for (int to = y - away; to <= y + away; to += MAX(2 * away, 1))
                if (to >= rows.begin && to < rows.end)
                    combine(self, self->row[to], self->row[to], padded + (reach - half) * size,
                            bytes);
        }
    }
}

struct source *extreme_filter(struct source *in, bool greatest, enum morph_shape shape, int radius)
{
    int width = in->info.width, height = in->info.height;
    if (shape == MORPH_DISC) {
        struct line disc = { greatest, radius, 0, 0 };
        return source_new(&(struct stage){ .info = in->info,
                                           .input = in,
                                           .run = disc_band,
                                           .state = FRAME_COPY(disc),
                                           .margin = radius,
                                           .band_rows = 32 });
    }
    /* Diagonals alone would reach only every other pixel, so some square is always left. */
    radius = MIN(radius, width + height);
    int diagonal = shape == MORPH_OCTAGON ? MIN((int)(0.293 * radius + 0.5), (radius - 1) / 2) : 0;
    if (!diagonal)
        return line_filter(in, (struct line){ greatest, radius, 0, radius });
    int rim = 2 * diagonal;
    in = crop(in, -rim, -rim, width + 2 * rim, height + 2 * rim, EDGE_CLAMP, NULL);
    in = line_filter(in, (struct line){ greatest, radius - rim, 0, radius - rim });
    for (int slant = -1; slant <= 1; slant += 2)
        in = line_filter(in, (struct line){ greatest, diagonal, slant, 0 });
    return crop(in, rim, rim, width, height, EDGE_CLAMP, NULL);
}
