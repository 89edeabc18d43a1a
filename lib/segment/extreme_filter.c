/* Shapes are built from lines. Down a column or at a slant a line costs three comparisons at any
 * length, by van Herk's method; along a row, windows double, which is quicker in vectors. */
#include "filter/crop.h"
#include "segment/morphology.h"

#include <math.h>

struct line {
    bool greatest;
    int down;   /* radius in steps */
    int slant;  /* columns moved for each step */
    int across; /* radius of a further line along the row */
    int period; /* rows moved for each step */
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
static void line_block(const struct source *self, int top, int end, uint8_t *padded,
                       uint8_t *const *buffers)
{
    const struct line *line = self->state;
    int radius = line->down, slant = line->slant, period = line->period;
    int reach = radius * period, pivot = top + reach;
    const uint8_t *run = source_edge_row(self->input, pivot, EDGE_CLAMP);
    for (int y = pivot, i = 0; y >= top - reach; y -= period, i++) {
        const uint8_t *row = source_edge_row(self->input, y, EDGE_CLAMP);
        uint8_t *out = y + reach < end ? self->row[y + reach] : buffers[i & 1];
        combine_shifted(self, out, row, run, i ? slant : 0);
        run = out;
    }
    run = source_edge_row(self->input, pivot, EDGE_CLAMP);
    for (int y = top, i = 0; y < end; y += period, i++) {
        const uint8_t *row = source_edge_row(self->input, y + reach, EDGE_CLAMP);
        combine_shifted(self, buffers[i & 1], row, run, i ? -slant : 0);
        run = buffers[i & 1];
        uint8_t *out = self->row[y];
        if (slant)
            edge_copy(padded, out, -slant * radius, self->info.width - slant * radius,
                      self->info.width, pixel_bytes(self), EDGE_CLAMP);
        combine_shifted(self, out, slant ? padded : out, run, slant * radius);
        if (line->across)
            sweep_row(self, out, padded, line->across);
    }
}

static void line_band(const struct source *self, struct span rows)
{
    const struct line *line = self->state;
    int block = (2 * line->down + 1) * line->period;
    size_t bytes = row_bytes(&self->info);
    uint8_t *padded = scratch_alloc(bytes + 2 * line->across * pixel_bytes(self));
    uint8_t *buffers[] = { scratch_alloc(bytes), scratch_alloc(bytes) };
    for (int top = rows.begin; top < rows.end; top += block)
        for (int y = top; y < MIN(top + line->period, rows.end); y++)
            line_block(self, y, MIN(top + block, rows.end), padded, buffers);
}

static struct source *line_filter(struct source *in, struct line line)
{
    line.down = MIN(line.down, in->info.height);
    line.across = MIN(line.across, in->info.width);
    int block = (2 * line.down + 1) * line.period,
        least = (int)MAX((256 << 10) / row_bytes(&in->info), 1);
    return source_new(&(struct stage){ .info = in->info,
                                       .input = in,
                                       .run = line_band,
                                       .state = FRAME_COPY(line),
                                       .margin = line.down * line.period,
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

/* A square of radius `square`, swept along each of the lines and their mirror images. */
static struct source *polygon_filter(struct source *in, bool greatest, int square,
                                     const struct line *lines, int count)
{
    int width = in->info.width, height = in->info.height, rim = 0;
    for (int i = 0; i < count; i++)
        rim += 2 * lines[i].down * lines[i].period;
    in = crop(in, -rim, -rim, width + 2 * rim, height + 2 * rim, EDGE_CLAMP, NULL);
    in = line_filter(in, (struct line){ greatest, square, 0, square, 1 });
    for (int i = 0; i < 2 * count; i++) {
        struct line line = lines[i / 2];
        line.slant *= i % 2 ? 1 : -1;
        in = line.down ? line_filter(in, line) : in;
    }
    return crop(in, rim, rim, width, height, EDGE_CLAMP, NULL);
}

/* 24 sides, whose middles lie as far inside the circle as their corners lie outside. Each length
 * makes up for the rounding of those before it. */
static struct source *near_disc_filter(struct source *in, bool greatest, int radius)
{
    double inner = 0.9935 * radius;
    int thirds = (int)lrint(0.0369 * inner), halves = (int)lrint(0.0891 * inner) - thirds;
    int diagonal = (int)lrint((1 - M_SQRT1_2) * inner) - 2 * (thirds + halves);
    struct line lines[] = { { greatest, diagonal, 1, 0, 1 },
                            { greatest, halves, 2, 0, 1 },
                            { greatest, halves, 1, 0, 2 },
                            { greatest, thirds, 3, 0, 1 },
                            { greatest, thirds, 1, 0, 3 } };
    int square = (int)lrint(inner) - 2 * diagonal - 6 * halves - 8 * thirds;
    return polygon_filter(in, greatest, square, lines, sizeof lines / sizeof *lines);
}

struct source *extreme_filter(struct source *in, bool greatest, enum morph_shape shape, int radius)
{
    int width = in->info.width, height = in->info.height;
    if (shape == MORPH_DISC && radius >= hypot(width, height))
        shape = MORPH_SQUARE; /* either covers the image */
    if (shape == MORPH_DISC && MIN(radius, height) > LARGEST_EXACT_DISC)
        return near_disc_filter(in, greatest, radius);
    if (shape == MORPH_DISC) {
        struct line disc = { .greatest = greatest, .down = radius };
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
    return polygon_filter(in, greatest, radius - 2 * diagonal,
                          &(struct line){ greatest, diagonal, 1, 0, 1 }, 1);
}
