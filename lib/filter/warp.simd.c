#include "base/simd_bytes.h"
#include "filter/kernels_simd.h"
#include "filter/warp_work.h"
#include "image/background.h"

/* The input that a box of the tile reads. */
struct reading {
    float low[2], high[2]; /* the positions' bounds */
    float reach[2];        /* of the widest filter */
    int taps[2];
    struct warp_box box; /* from the tile's origin */
};

static float lanes_max(vfloat v)
{
    float most = v[0];
    for (int i = 1; i < LANES; i++)
        most = MAX(most, v[i]);
    return most;
}

/* How far filters of radius 1 reach along x and y. */
ALWAYS_INLINE void unit_reach(const struct warp_tile *tile, int at, vfloat reach[2])
{
    vfloat xx = vload(tile->xx + at), xy = vabs(vload(tile->xy + at)), yy = vload(tile->yy + at);
    vfloat scale = 1 / vmax(xx * yy - xy * xy, vsplat(1e-13F));
    reach[0] = (yy + xy) * scale;
    reach[1] = (xx + xy) * scale;
}

/* False if only background shows. */
static bool find_reading(const struct work *work, struct warp_box box, struct reading *reading)
{
    const struct warp_tile *tile = work->tile;
    int first[2], size[2];
    vfloat widest[2] = { vsplat(1), vsplat(1) }, reach[2];
    for (int y = box.y; y < box.y + box.height && tile->widened; y++)
        for (int at = grid_index(box.x, y); at < grid_index(box.x + box.width, y); at += LANES) {
            unit_reach(tile, at, reach);
            for (int i = 0; i < 2; i++)
                widest[i] =
                    vmax((vfloat)((vint)reach[i] & (vload(tile->cover + at) > 0)), widest[i]);
        }
    vfloat low[2] = { vsplat(INFINITY), vsplat(INFINITY) }, high[2] = { -low[0], -low[0] };
    for (int y = box.y; y < box.y + box.height; y++)
        for (int at = grid_index(box.x, y); at < grid_index(box.x + box.width, y); at += LANES)
            for (int i = 0; i < 2; i++) {
                vfloat position = vload((i ? tile->v : tile->u) + at);
                low[i] = vmin(position, low[i]);
                high[i] = vmax(position, high[i]);
            }
    for (int i = 0; i < 2; i++) {
        reading->low[i] = -lanes_max(-low[i]);
        reading->high[i] = lanes_max(high[i]);
        if (reading->low[i] > reading->high[i])
            return false;
        reading->reach[i] = fminf(work->radius * lanes_max(widest[i]), MAX_SIDE);
        reading->taps[i] = (int)ceilf(2 * reading->reach[i] - 1e-3F);
        first[i] = (int)floorf(reading->low[i] - reading->reach[i]);
        size[i] =
            (int)floorf(reading->high[i] - reading->reach[i]) + 2 + reading->taps[i] - first[i];
    }
    reading->box = (struct warp_box){ first[0], first[1], size[0], size[1] };
    return true;
}

/* For LANES pixels: each one's first tap, as a pixel of the patch, and that tap's offset. */
ALWAYS_INLINE vint find_taps(const struct warp_tile *tile, const struct reading *reading, int at,
                             vfloat offset[2])
{
    vfloat first[2];
    for (int i = 0; i < 2; i++) {
        vfloat position =
            vclamp(vload((i ? tile->v : tile->u) + at), reading->low[i], reading->high[i]);
        position -= (float)(i ? reading->box.y : reading->box.x);
        first[i] = vto_float(vtruncate(position - (reading->reach[i] - 1)));
        offset[i] = first[i] - position;
    }
    return vtruncate(first[1] * (float)reading->box.width + first[0]);
}

/* Pixels of up to four floats are mixed as quads; the spare lanes land on the next pixel. */
ALWAYS_INLINE void blend_row(const struct work *work, const struct reading *reading,
                             const float *patch, int at, int width, size_t depth)
{
    enum { VECTORS = TILE_WIDTH / LANES };
    union {
        vint vectors[VECTORS];
        int each[TILE_WIDTH];
    } first;
    union {
        vfloat vectors[VECTORS];
        float each[TILE_WIDTH];
    } across, down;
    for (int i = 0; i * LANES < width; i++) {
        vfloat offset[2];
        first.vectors[i] = find_taps(work->tile, reading, at + i * LANES, offset) * (int)depth;
        across.vectors[i] = offset[0];
        down.vectors[i] = offset[1];
    }
    const float *below = patch + reading->box.width * depth;
    float *sums = work->sums;
    _Pragma("GCC unroll 4") for (int x = 0; x < width; x++)
    {
        size_t i = (unsigned)first.each[x];
        vquad left = load_quad(patch + i), right = load_quad(patch + i + depth);
        left += down.each[x] * (left - load_quad(below + i));
        right += down.each[x] * (right - load_quad(below + i + depth));
        left += across.each[x] * (left - right);
        memcpy(sums + x * depth, &left, sizeof left);
    }
}

/* Stored bytes need no floats in between: each load takes a pixel and the one to its right. */
ALWAYS_INLINE void blend_bytes(const struct work *work, const struct reading *reading,
                               struct warp_box box, int channels)
{
    const struct warp_tile *tile = work->tile;
    const uint8_t *above = work->stored, *below = above + (size_t)reading->box.width * channels;
    const struct reading local = *reading;
    for (int y = box.y; y < box.y + box.height; y++) {
        int32_t first[TILE_WIDTH], pixels[TILE_WIDTH];
        vfloat offsets[TILE_WIDTH / LANES][2];
        for (int x = 0; x < box.width; x += LANES) {
            vint taps =
                find_taps(tile, &local, grid_index(box.x + x, y), offsets[x / LANES]) * channels;
            memcpy(first + x, &taps, sizeof taps);
        }
        for (int x = 0; x < box.width; x += LANES) {
            vint top[2], bottom[2], packed = { 0 };
            vfloat across = offsets[x / LANES][0], down = offsets[x / LANES][1];
            vgather_eight_bytes(top, above, first + x);
            vgather_eight_bytes(bottom, below, first + x);
            UNROLLED_FOR (int c = 0; c < channels; c++) {
                vfloat left = vbyte_at(top, c), right = vbyte_at(top, c + channels);
                left += down * (left - vbyte_at(bottom, c));
                right += down * (right - vbyte_at(bottom, c + channels));
                packed |= vtruncate(left + 0.5F + across * (left - right)) << 8 * c;
            }
            memcpy(pixels + x, &packed, sizeof packed);
        }
        uint8_t *out = work->self->row[tile->y + y] + (size_t)(tile->x + box.x) * channels;
        size_t last = box.width - 1;
        for (size_t x = 0; x < last; x++)
            memcpy(out + x * channels, pixels + x, channels == 3 ? 4 : 1);
        memcpy(out + last * channels, pixels + last, channels);
        const float *cover = tile->cover + grid_index(box.x, y);
        if (tile->partial)
            PER_ISA(warp_outline_bytes)(work->plan, out, cover, box.width);
    }
}

/* Fills a weight for each tap, and returns their sum. */
ALWAYS_INLINE vfloat weigh_taps_by(const struct work *work, const struct reading *reading, int at,
                                   const vfloat offset[2], enum filter filter)
{
    const struct warp_tile *tile = work->tile;
    vfloat *weight = work->weights, sum = { 0 }, one = vsplat(1);
    int columns = reading->taps[0], rows = reading->taps[1];
    if (!tile->widened) {
        vfloat across[6];
        for (int i = 0; i < columns; i++)
            across[i] = vfilter_weight(filter, offset[0] + (float)i, one);
        for (int j = 0; j < rows; j++) {
            vfloat down = vfilter_weight(filter, offset[1] + (float)j, one);
            for (int i = 0; i < columns; i++)
                sum += *weight++ = across[i] * down;
        }
        return sum;
    }
    vfloat xx = vload(tile->xx + at), xy = vload(tile->xy + at), yy = vload(tile->yy + at);
    vfloat stretch_x = 1 / vsqrt(xx * xx + xy * xy), stretch_y = 1 / vsqrt(xy * xy + yy * yy);
    for (int j = 0; j < rows; j++) {
        vfloat dy = offset[1] + (float)j;
        vfloat s = xx * offset[0] + xy * dy, t = xy * offset[0] + yy * dy;
        for (int i = 0; i < columns; i++, s += xx, t += xy)
            sum += *weight++ =
                vfilter_weight(filter, s, stretch_x) * vfilter_weight(filter, t, stretch_y);
    }
    return sum;
}

static vfloat weigh_taps(const struct work *work, const struct reading *reading, int at,
                         const vfloat offset[2])
{
    switch (work->plan->filter) {
    case FILTER_BILINEAR:
        return weigh_taps_by(work, reading, at, offset, FILTER_BILINEAR);
    case FILTER_CATMULL_ROM:
        return weigh_taps_by(work, reading, at, offset, FILTER_CATMULL_ROM);
    case FILTER_LANCZOS:
        return weigh_taps_by(work, reading, at, offset, FILTER_LANCZOS);
    default:
        return weigh_taps_by(work, reading, at, offset, work->plan->filter);
    }
}

/* LANES pixels, four channels at a time. The last channels go first, since they spill over. */
static void sum_taps(const struct work *work, const struct reading *reading,
                     struct warp_patch patch, int at, float *out)
{
    enum { GROUP = MIN(LANES, 8) }; /* pixels whose sums and pointers fit the registers */
    vfloat offset[2];
    vint first = find_taps(work->tile, reading, at, offset) * patch.depth;
    vfloat scale = 1 / weigh_taps(work, reading, at, offset);
    size_t depth = patch.depth, skip = (reading->box.width - reading->taps[0]) * depth;
    for (int lane = 0; lane < LANES; lane += GROUP)
        for (int c = (patch.depth - 1) / 4 * 4; c >= 0; c -= 4) {
            const float *weights = (const float *)work->weights + lane, *tap = patch.values + c;
            vquad sums[GROUP] = { 0 };
            for (int j = 0; j < reading->taps[1]; j++, tap += skip)
                for (int i = 0; i < reading->taps[0]; i++, tap += depth, weights += LANES)
                    UNROLLED_FOR (int k = 0; k < GROUP; k++)
                        sums[k] += weights[k] * load_quad(tap + first[lane + k]);
            UNROLLED_FOR (int k = 0; k < GROUP; k++) {
                vquad mean = sums[k] * scale[lane + k];
                memcpy(out + (lane + k) * depth + c, &mean, sizeof mean);
            }
        }
}

static void filter_box(const struct work *work, struct warp_box box, const struct reading *reading)
{
    const struct image_info *info = &work->self->info;
    if (work->radius == 1 && !work->tile->widened && info->type == SAMPLE_U8 &&
        !work->plan->light_table && !info->alpha && (info->channels == 1 || info->channels == 3)) {
        copy_patch(work, reading->box);
        if (info->channels == 1)
            blend_bytes(work, reading, box, 1);
        else
            blend_bytes(work, reading, box, 3);
        return;
    }
    struct warp_patch patch = read_patch(work, reading->box, false);
    bool blends = work->radius == 1 && !work->tile->widened && patch.depth <= 4;
    for (int end = box.y + box.height; box.y < end; box.y++) {
        int at = grid_index(box.x, box.y);
        if (blends && patch.depth == 3)
            blend_row(work, reading, patch.values, at, box.width, 3);
        else if (blends)
            blend_row(work, reading, patch.values, at, box.width, patch.depth);
        else
            for (int x = 0; x < box.width; x += LANES)
                sum_taps(work, reading, patch, at + x, work->sums + (size_t)x * patch.depth);
        PER_ISA(warp_store)
        (work->self, work->tile, box, (struct warp_patch){ work->sums, patch.depth },
         work->background);
    }
}

static void fill_box(const struct work *work, struct warp_box box)
{
    size_t size = work->plan->pixel_bytes, offset = (work->tile->x + box.x) * size;
    uint8_t *const *rows = work->self->row + work->tile->y + box.y;
    fill_pixels(rows[0] + offset, work->plan->background, box.width, size);
    for (int y = 1; y < box.height; y++)
        memcpy(rows[y] + offset, rows[0] + offset, box.width * size);
}

/* Halves the box until what it reads fits a patch. */
static void make_box(const struct work *work, struct warp_box box)
{
    struct reading reading;
    if (!find_reading(work, box, &reading)) {
        fill_box(work, box);
        return;
    }
    double samples = (double)reading.box.width * reading.box.height * work->self->info.channels;
    double taps = (double)reading.taps[0] * reading.taps[1];
    bool sparse =
        (double)reading.box.width * reading.box.height > 64 * taps * box.width * box.height;
    struct warp_box rest = box;
    if (samples <= PATCH_SAMPLES && taps <= MOST_TAPS && !sparse) {
        filter_box(work, box, &reading);
        return;
    }
    if (box.width > MAX(box.height, LANES)) {
        box.width = round_up(box.width / 2, LANES);
        rest.x += box.width;
        rest.width -= box.width;
    } else if (box.height > 1) {
        box.height /= 2;
        rest.y += box.height;
        rest.height -= box.height;
    } else {
        for (int x = box.x; x < box.x + box.width; x++)
            PER_ISA(warp_filter_alone)(work, x, box.y);
        return;
    }
    make_box(work, box);
    make_box(work, rest);
}

void PER_ISA(warp_band)(const struct source *self, struct span rows)
{
    const struct warp_plan *plan = self->state;
    size_t pair_bytes = 2 * sizeof(float) * self->info.channels;
    struct work work = { .self = self,
                         .plan = plan,
                         .tile = scratch_zeros(sizeof(struct warp_tile)),
                         .radius = plan->radius,
                         .stored = scratch_alloc(sizeof(float) * PATCH_SAMPLES),
                         .values = scratch_alloc(2 * sizeof(float) * PATCH_SAMPLES),
                         .sums = scratch_zeros((TILE_WIDTH + 4) * pair_bytes),
                         .background = scratch_alloc(pair_bytes),
                         .weights = scratch_alloc(MOST_TAPS * sizeof(vfloat)) };
    if (plan->soft_outline)
        PER_ISA(warp_decode)(self, plan->background, 1, work.background, false);
    struct warp_tile *tile = work.tile;
    tile->y = rows.begin;
    tile->height = rows.end - rows.begin;
    for (tile->x = 0; tile->x < self->info.width; tile->x += TILE_WIDTH) {
        tile->width = MIN(TILE_WIDTH, self->info.width - tile->x);
        struct warp_box whole = { 0, 0, tile->width, tile->height };
        if (!PER_ISA(warp_place)(self, tile))
            fill_box(&work, whole);
        else if (plan->filter == FILTER_NEAREST)
            PER_ISA(warp_pick_nearest)(&work);
        else
            make_box(&work, whole);
    }
}
