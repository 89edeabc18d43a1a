/* Gaps to the nearest site in each column come first. Along a row, the squared distance is then
 * the lower envelope of a parabola for each column. */
#include "segment/distance.h"

#include "base/threads.h"
#include "segment/distance_rows.h"
#include "segment/runs.h"

#include <math.h>

enum { BAND_ROWS = 32, STRIPE = 1024 };

struct transform {
    const struct source *mask, *values;
    bool to_objects, has_sites;
    int radius; /* for offset_mask, or else -1 */
    size_t stride;
    float *above, *below; /* for each band, the gaps in the row just outside it */
};

/* Even jobs go down a stripe of columns, and odd ones go up. */
static void sweep_stripe(void *context, int job)
{
    const struct transform *transform = context;
    const struct image_info *info = &transform->mask->info;
    int left = job / 2 * STRIPE, width = MIN(STRIPE, info->width - left);
    bool up = job % 2;
    float gaps[STRIPE];
    for (int x = 0; x < STRIPE; x++)
        gaps[x] = NO_SITE;
    for (int i = 0; i < info->height; i++) {
        int y = up ? info->height - 1 - i : i;
        if (i == 0 || (y + up) % BAND_ROWS == 0)
            memcpy((up ? transform->below : transform->above) + y / BAND_ROWS * transform->stride +
                       left,
                   gaps, round_up(width, MAX_LANES) * sizeof *gaps);
        ISA_PICK(distance_kernels)
            ->step(gaps, gaps, transform->mask->row[y] + left, width, transform->to_objects);
    }
}

static struct transform *transform_new(struct source *mask, bool to_objects)
{
    source_load(mask);
    size_t stride = round_up(mask->info.width, MAX_LANES);
    size_t bytes = stride * divide_up(mask->info.height, BAND_ROWS) * sizeof(float);
    struct transform transform = { mask, NULL,   to_objects,          false,
                                   -1,   stride, frame_buffer(bytes), frame_buffer(bytes) };
    parallel_for(2 * divide_up(mask->info.width, STRIPE), sweep_stripe, &transform);
    for (int y = 0; y < mask->info.height && !transform.has_sites; y++)
        for (int x = 0; x < mask->info.width; x++)
            transform.has_sites |= (mask->row[y][x] != 0) == to_objects;
    return FRAME_COPY(transform);
}

/* Doubles hold these squares exactly. */
struct parabola {
    double column, lift; /* lift is gap^2 + column^2 */
};

/* The parabolas that are lowest somewhere are the lower hull of (column, lift). */
static int lower_hull(struct parabola *hull, const float *above, const float *below,
                      struct span columns)
{
    int count = 0;
    for (int x = columns.begin; x < columns.end; x++) {
        double gap = MIN(above[x], below[x]);
        if (gap >= NO_SITE)
            continue;
        struct parabola next = { x, gap * gap + (double)x * x };
        for (; count > 1; count--) {
            struct parabola a = hull[count - 2], b = hull[count - 1];
            if ((b.lift - a.lift) * (next.column - b.column) <
                (next.lift - b.lift) * (b.column - a.column))
                break;
        }
        hull[count++] = next;
    }
    return count;
}

/* Gives each pixel its squared distance, or with `nearest` the column of its site. */
static void walk_hull(float *out, const struct parabola *hull, int count, struct span pixels,
                      bool nearest)
{
    for (int x = pixels.begin, k = 0; x < pixels.end; x++) {
        while (k + 1 < count &&
               hull[k + 1].lift - hull[k].lift <= 2.0 * x * (hull[k + 1].column - hull[k].column))
            k++;
        out[x] = (float)(nearest ? hull[k].column : hull[k].lift + x * (x - 2 * hull[k].column));
    }
}

/* The site of a pixel in a stretch that is still open lies no further out than its ends' sites. */
static void settle_far(float *squares, struct parabola *hull, const float *above,
                       const float *below, int width)
{
    const float settled = NEAR_REACH * NEAR_REACH;
    for (int x = 0; x < width; x++) {
        if (squares[x] <= settled)
            continue;
        struct span open = { x, x };
        for (; x < width && x <= open.end + NEAR_REACH; x++)
            open.end = squares[x] > settled ? x + 1 : open.end;
        struct span columns = { MAX(open.begin - NEAR_REACH - 1, 0),
                                MIN(open.end + NEAR_REACH + 1, width) };
        walk_hull(squares, hull, lower_hull(hull, above, below, columns), open, false);
        x--;
    }
}

static void copy_nearest(const struct source *self, int y, const float *columns, const float *above,
                         const float *below)
{
    const struct transform *transform = self->state;
    size_t size = sample_bytes(self->info.type) * self->info.channels;
    for (int x = 0; x < self->info.width; x++) {
        int at = (int)columns[x];
        int row = above[at] <= below[at] ? y - (int)above[at] : y + (int)below[at];
        memcpy(self->row[y] + x * size, transform->values->row[row] + at * size, size);
    }
}

static void put_offset(const struct source *self, int y, const float *restrict squares)
{
    const struct transform *transform = self->state;
    float reach = (float)transform->radius * (float)transform->radius;
    uint8_t near = transform->to_objects ? self->info.maxval : 0, far = self->info.maxval - near;
    uint8_t *restrict out = self->row[y];
    for (int x = 0, width = self->info.width; x < width; x++)
        out[x] = squares[x] <= reach ? near : far;
}

static void transform_band(const struct source *self, struct span rows)
{
    const struct transform *transform = self->state;
    const struct distance_kernels *kernels = ISA_PICK(distance_kernels);
    int width = self->info.width;
    size_t stride = transform->stride, band = rows.begin / BAND_ROWS * stride;
    float *gaps = scratch_alloc((BAND_ROWS + 3) * stride * sizeof *gaps + 4 * BUFFER_SLACK);
    float *above = gaps + BAND_ROWS * stride, *result = above + stride;
    float *squares = result + stride + NEAR_REACH;
    struct parabola *hull = scratch_alloc(width * sizeof *hull);
    const float *before = transform->below + band;
    for (int y = rows.end - 1; y >= rows.begin; before = gaps + (y-- - rows.begin) * stride)
        kernels->step(gaps + (y - rows.begin) * stride, before, transform->mask->row[y], width,
                      transform->to_objects);
    before = transform->above + band;
    for (int y = rows.begin; y < rows.end; y++, before = above) {
        const float *below = gaps + (y - rows.begin) * stride;
        kernels->step(above, before, transform->mask->row[y], width, transform->to_objects);
        if (transform->values) {
            struct span all = { 0, width };
            walk_hull(result, hull, lower_hull(hull, above, below, all), all, true);
            copy_nearest(self, y, result, above, below);
            continue;
        }
        if (kernels->try_near(result, squares, above, below, width) > NEAR_REACH * NEAR_REACH)
            settle_far(result, hull, above, below, width);
        if (transform->radius >= 0)
            put_offset(self, y, result);
        else
            kernels->roots((float *)self->row[y], result, width);
    }
}

static void unknown_band(const struct source *self, struct span rows)
{
    for (int y = rows.begin; y < rows.end; y++)
        for (int x = 0; x < self->info.width; x++)
            ((float *)self->row[y])[x] = NAN;
}

static struct source *transformed(struct transform *transform, struct image_info info)
{
    return source_new(&(struct stage){ .info = info,
                                       .run = transform->has_sites ? transform_band : unknown_band,
                                       .state = transform,
                                       .band_rows = BAND_ROWS,
                                       .costly = (int64_t)info.width * info.height > 1 << 17 });
}

struct source *distance_map(struct source *mask, bool to_objects)
{
    struct image_info info = with_depth(mask->info, DEPTH_FLOAT);
    info.kind = KIND_DATA;
    return transformed(transform_new(mask, to_objects), info);
}

struct source *offset_mask(struct source *mask, int radius, bool grow)
{
    struct transform *transform = transform_new(mask, grow);
    transform->radius = radius;
    return transform->has_sites ? transformed(transform, mask->info) : mask;
}

struct source *nearest_values(struct source *mask, struct source *values)
{
    source_keep(values);
    struct transform *transform = transform_new(mask, true);
    source_load(values);
    transform->values = values;
    return transform->has_sites ? transformed(transform, values->info) : values;
}
