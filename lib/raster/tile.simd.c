/* One band of the picture, a tile at a time. */
#include "raster/blocks.h"
#include "raster/film.h"

struct tile_lists {
    size_t *start; /* by tile, and one more */
    uint32_t *primitives;
};

struct workspace {
    const struct source *picture;
    const struct renderer *renderer;
    struct tile tile;
    struct fragments fragments;
    float background[4]; /* premultiplied */
    float *light;        /* by pixel, interleaved */
    float *blank_row;
};

/* A counting sort, which keeps each tile's primitives in the mesh's order. */
static struct tile_lists sort_into_tiles(const struct renderer *renderer, int band, int tiles)
{
    size_t *start = scratch_zeros((tiles + 2) * sizeof *start);
    uint32_t *primitives = NULL;
    for (int pass = 0; pass < 2; pass++) {
        for (int chunk = 0; chunk < renderer->chunk_count; chunk++) {
            const struct bin bin = renderer->bins[chunk * renderer->band_count + band];
            for (size_t i = 0; i < bin.entries.count; i++) {
                struct bin_entry entry = bin.entries.items[i];
                for (int tile = entry.first_tile; tile <= entry.last_tile; tile++) {
                    if (primitives)
                        primitives[start[tile + 1]++] = entry.primitive;
                    else
                        start[tile + 2]++;
                }
            }
        }
        for (int tile = 0; tile < tiles && !primitives; tile++)
            start[tile + 2] += start[tile + 1];
        if (!primitives)
            primitives = scratch_alloc(start[tiles + 1] * sizeof *primitives);
    }
    return (struct tile_lists){ start, primitives };
}

static void flush_fragments(struct workspace *work)
{
    struct fragments *fragments = &work->fragments;
    int count = fragments->count, channels = work->picture->info.channels;
    for (int i = count; i % LANES; i++) {
        fragments->primitive[i] = fragments->primitive[0];
        fragments->pixel[i] = fragments->pixel[0];
    }
    PER_ISA(shade_fragments)(work->renderer, &work->tile, fragments);
    /* Clipped before it is averaged, a highlight cannot make an edge jagged again. */
    float ceiling = work->picture->info.type == SAMPLE_FLOAT ? 1e30F : 1;
    for (int c = 0; c < 3; c++)
        for (int i = 0; i < count; i += LANES)
            vstore(fragments->color[c] + i,
                   (vclamp(vload(fragments->color[c] + i), 0, ceiling) - work->background[c]) *
                       vload(fragments->coverage + i));
    for (int i = 0; i < count; i++) {
        float *pixel = work->light + (size_t)fragments->pixel[i] * channels;
        UNROLLED_FOR (int c = 0; c < 3; c++)
            pixel[c] += fragments->color[c][i];
        if (channels == 4)
            pixel[3] += (1 - work->background[3]) * fragments->coverage[i];
    }
    fragments->count = 0;
}

ALWAYS_INLINE void add_fragments(struct workspace *work, unsigned lanes, vint primitive, vint pixel,
                                 vfloat coverage)
{
    struct fragments *fragments = &work->fragments;
    int count = fragments->count;
    if (lanes == (1U << LANES) - 1) {
        memcpy(fragments->primitive + count, &primitive, sizeof primitive);
        memcpy(fragments->pixel + count, &pixel, sizeof pixel);
        vstore(fragments->coverage + count, coverage);
        count += LANES;
        lanes = 0;
    }
    for (; lanes; lanes &= lanes - 1, count++) {
        int lane = __builtin_ctz(lanes);
        fragments->primitive[count] = primitive[lane];
        fragments->pixel[count] = pixel[lane];
        fragments->coverage[count] = coverage[lane];
    }
    fragments->count = count;
    if (count > MAX_FRAGMENTS - LANES)
        flush_fragments(work);
}

/* Each primitive in a pixel is shaded once, and weighted by the samples that it holds. */
static void shade_tile(struct workspace *work)
{
    int samples = work->renderer->pattern.count;
    vint *owners = (vint *)work->tile.primitives;
    for (int block = 0; block < TILE_BLOCKS; block++) {
        vint pixel = (BLOCK_Y + block / BLOCKS_ACROSS * BLOCK_HEIGHT) * TILE_WIDTH + BLOCK_X +
                     block % BLOCKS_ACROSS * BLOCK_WIDTH;
        for (int s = 0; s < samples; s++) {
            vint owner = owners[s * TILE_BLOCKS + block], held = (vint){ 0 } + 1;
            unsigned lanes = vmask_bits(owner != NOTHING);
            if (!lanes)
                continue;
            for (int later = s + 1; later < samples; later++) {
                vint same = owners[later * TILE_BLOCKS + block] == owner;
                held -= same;
                owners[later * TILE_BLOCKS + block] |= same; /* becomes NOTHING */
            }
            add_fragments(work, lanes, owner, pixel, vto_float(held) * (1.0F / (float)samples));
        }
    }
    flush_fragments(work);
}

static void render_tile(struct workspace *work, const uint32_t *primitives, size_t count)
{
    const struct image_info *info = &work->picture->info;
    struct pixel_box box = work->tile.box;
    size_t pixel_bytes = info->channels * sample_bytes(info->type),
           width = box.right - box.left + 1;
    size_t stride = (size_t)TILE_WIDTH * info->channels,
           samples = (size_t)TILE_PIXELS * work->renderer->pattern.count;
    if (count) {
        memset(work->tile.nearness, 0, samples * sizeof(float));
        memset(work->tile.primitives, NOTHING, samples * sizeof(int32_t));
        for (size_t y = 0; y < TILE_HEIGHT; y++)
            memcpy(work->light + y * stride, work->blank_row, stride * sizeof(float));
        PER_ISA(cover_tile)(work->renderer, &work->tile, primitives, count);
        shade_tile(work);
    }
    for (int y = box.top; y <= box.bottom; y++) {
        uint8_t *out = work->picture->row[y] + box.left * pixel_bytes;
        if (count)
            develop_pixels(out, work->light + (y - box.top) * stride, width, info);
        else
            memcpy(out, work->renderer->background_row, width * pixel_bytes);
    }
}

void PER_ISA(render_band)(const struct source *self, struct span rows)
{
    const struct renderer *renderer = self->state;
    size_t channels = self->info.channels, samples = (size_t)TILE_PIXELS * renderer->pattern.count;
    struct workspace work = {
        .picture = self,
        .renderer = renderer,
        .tile = { .nearness = scratch_alloc(samples * sizeof(float)),
                  .primitives = scratch_alloc(samples * sizeof(int32_t)) },
        .light = scratch_alloc(TILE_PIXELS * channels * sizeof(float)),
        .blank_row = scratch_alloc(TILE_WIDTH * channels * sizeof(float)),
    };
    fill_with_background(work.blank_row, &renderer->settings, channels);
    memcpy(work.background, work.blank_row, channels * sizeof(float));
    int tiles = divide_up(self->info.width, TILE_WIDTH);
    struct tile_lists lists = sort_into_tiles(renderer, rows.begin / TILE_HEIGHT, tiles);
    for (int t = 0; t < tiles; t++) {
        work.tile.box =
            (struct pixel_box){ t * TILE_WIDTH, rows.begin,
                                MIN((t + 1) * TILE_WIDTH, self->info.width) - 1, rows.end - 1 };
        render_tile(&work, lists.primitives + lists.start[t], lists.start[t + 1] - lists.start[t]);
    }
}
