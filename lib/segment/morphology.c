#include "segment/morphology.h"

#include "filter/mixing.h"
#include "image/samples.h"
#include "segment/distance.h"
#include "segment/runs.h"

#include <math.h>

enum { LARGEST_CHORD_DISC = 48 }; /* for a wider disc, a mask's distance transform is quicker */

struct request {
    enum morph_op op;
    enum morph_shape shape;
    int radius;
    bool by_distance; /* chosen once, so that both steps use the same shape */
};

static void restore_unknowns(const struct source *self, struct span rows)
{
    for (int y = rows.begin; y < rows.end; y++) {
        const float *before = (const float *)self->inputs[0]->row[y];
        const float *after = (const float *)self->inputs[1]->row[y];
        float *restrict out = (float *)self->row[y];
        for (size_t i = 0, count = row_samples(&self->info); i < count; i++)
            out[i] = isnan(before[i]) ? NAN : after[i];
    }
}

static struct source *of_both(band_fn *run, struct source *first, struct source *second)
{
    return source_new(&(struct stage){ .info = first->info,
                                       .inputs = (struct source *[]){ first, second },
                                       .input_count = 2,
                                       .run = run });
}

static bool is_black_and_white(struct source *in)
{
    if (in->info.channels > 1 || in->info.type != SAMPLE_U8 || in->info.kind == KIND_LABELS)
        return false;
    if (in->info.kind == KIND_MASK)
        return true;
    source_load(in);
    uint8_t gray = 0, white = (uint8_t)in->info.maxval;
    for (int y = 0; y < in->info.height && !gray; y++)
        for (int x = 0; x < in->info.width; x++)
            gray |= (in->row[y][x] != 0) & (in->row[y][x] != white);
    return !gray;
}

static struct source *one_step(struct source *in, bool grow, const struct request *request)
{
    if (request->by_distance)
        return offset_mask(in, request->radius, grow);
    struct source *out = extreme_filter(in, grow, request->shape, request->radius);
    return in->info.type == SAMPLE_FLOAT ? of_both(restore_unknowns, in, out) : out;
}

static struct source *morph_values(struct source *in, int depth, const void *context)
{
    (void)depth;
    struct request request = *(const struct request *)context;
    request.by_distance = request.shape == MORPH_DISC && request.radius > LARGEST_CHORD_DISC &&
                          is_black_and_white(in);
    bool grow = request.op == MORPH_DILATE || request.op == MORPH_CLOSE;
    in = one_step(in, grow, &request);
    return request.op >= MORPH_OPEN ? one_step(in, !grow, &request) : in;
}

ALWAYS_INLINE void select_row(const struct source *self, int y, bool equal, enum sample_type type)
{
    const void *labels = self->inputs[0]->row[y], *other = self->inputs[1]->row[y];
    void *restrict out = self->row[y];
    for (size_t i = 0, count = row_samples(&self->info); i < count; i++) {
        float label = sample_at(labels, i, type), test = sample_at(other, i, type);
        put_label(out, (int)i, (equal ? test == label : test > 0) && label > 0 ? (int32_t)label : 0,
                  type);
    }
}

static void keep_where_equal(const struct source *self, struct span rows)
{
    for (int y = rows.begin; y < rows.end; y++)
        FOR_SAMPLE_TYPE(self->info.type, select_row, self, y, true);
}

static void keep_where_set(const struct source *self, struct span rows)
{
    for (int y = rows.begin; y < rows.end; y++)
        FOR_SAMPLE_TYPE(self->info.type, select_row, self, y, false);
}

static struct source *morph_labels(struct source *in, const struct request *request)
{
    if (request->op == MORPH_ERODE || request->op == MORPH_OPEN) {
        struct source *cores =
            of_both(keep_where_equal, one_step(in, false, request), one_step(in, true, request));
        return request->op == MORPH_ERODE
                   ? cores
                   : of_both(keep_where_set, in, one_step(cores, true, request));
    }
    source_keep(in);
    struct runs runs = runs_of(in, NULL, NULL);
    struct source *nearest = nearest_values(runs_image(&runs, KIND_MASK), in);
    return of_both(keep_where_set, nearest, morph_values(in, 0, request));
}

struct source *morph(struct source *in, enum morph_op op, enum morph_shape shape, int radius)
{
    struct request request = { op, shape, radius, false };
    if (radius == 0)
        return in;
    if (in->info.kind == KIND_LABELS && in->info.channels == 1)
        return morph_labels(in, &request);
    return in->info.alpha ? mix(in, MIX_KEEPS_NAN, morph_values, &request)
                          : morph_values(in, 0, &request);
}
