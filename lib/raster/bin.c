/* Sorting primitives into bands. One that holds no sample, as most of a dense mesh do not, ends
 * here, and so does one that faces the wrong way. */
#include "base/threads.h"
#include "raster/pass.h"

enum { LEAST_CHUNK = 1 << 13, MOST_CHUNKS = 64 };

struct outline {
    int count, radius;
    struct screen_vertex corners[MAX_CLIPPED_CORNERS];
};

static bool is_culled(const struct draw *draw, const struct outline *outline)
{
    int64_t area = 0;
    for (int i = 2; i < outline->count; i++)
        area += screen_area(outline->corners, &outline->corners[i - 1], &outline->corners[i]);
    return draw->cull == ((area > 0) != draw->flipped ? CULL_BACK : CULL_FRONT);
}

static struct pixel_box find_outline(const struct pass *pass, const struct draw *draw,
                                     uint32_t primitive, struct outline *outline)
{
    if (draw->hidden_material >= 0 && material_at(draw, primitive) == draw->hidden_material)
        return NO_BOX;
    uint32_t corners[3];
    int count = primitive_corners(draw, primitive, corners);
    outline->count = clip_primitive(pass, draw, corners, count, outline->corners);
    if (!outline->count || (draw->cull && count == 3 && is_culled(draw, outline)))
        return NO_BOX;
    outline->radius = draw->kind == TRIANGLES ? 0
                      : draw->kind == POINTS  ? point_radius(draw, outline->corners)
                                              : (int)(1.5F * draw->radius) + 1;
    struct pixel_box box = NO_BOX;
    for (int i = 0; i < outline->count; i++)
        box = box_around(box, point_extent(&outline->corners[i], outline->radius));
    return pixels_sampling(box, &pass->pattern, pass->window);
}

struct pixel_box primitive_box(const struct pass *pass, const struct draw *draw, uint32_t primitive)
{
    struct outline outline;
    return find_outline(pass, draw, primitive, &outline);
}

/* A long slanting triangle touches few of its box's tiles. */
static struct pixel_box box_in_band(const struct outline *outline, struct pixel_box box, int band)
{
    double top = band * TILE_HEIGHT * SUBPIXEL - outline->radius,
           bottom = (band + 1) * TILE_HEIGHT * SUBPIXEL + outline->radius;
    double left = INT32_MAX / 2, right = INT32_MIN / 2;
    for (int i = 0; i < outline->count; i++) {
        const struct screen_vertex *a = &outline->corners[i],
                                   *b = &outline->corners[i + 1 < outline->count ? i + 1 : 0];
        if (MAX(a->y, b->y) < top || MIN(a->y, b->y) > bottom)
            continue;
        double slope = a->y == b->y ? 0 : (double)(b->x - a->x) / (b->y - a->y);
        double from = a->x + slope * (CLAMP(a->y, top, bottom) - a->y),
               to = b->x + slope * (CLAMP(b->y, top, bottom) - b->y);
        left = MIN(left, MIN(from, to));
        right = MAX(right, MAX(from, to));
    }
    box.left = MAX(box.left, ((int)left - outline->radius - 2) >> SUBPIXEL_BITS);
    box.right = MIN(box.right, ((int)right + outline->radius + 2) >> SUBPIXEL_BITS);
    return box;
}

ALWAYS_INLINE void add_to_bin(struct bin *bin, uint32_t primitive, struct pixel_box box)
{
    *LIST_ADD(bin->entries) = (struct bin_entry){ primitive, (unsigned)box.left / TILE_WIDTH,
                                                  (unsigned)box.right / TILE_WIDTH };
}

static __attribute__((noinline)) void bin_any(const struct pass *pass, const struct draw *draw,
                                              uint32_t primitive, struct bin *bins)
{
    struct outline outline;
    struct pixel_box box = find_outline(pass, draw, primitive, &outline);
    if (is_empty(box))
        return;
    bool is_wide = box.right - box.left > TILE_WIDTH;
    for (int band = box.top / TILE_HEIGHT; band <= box.bottom / TILE_HEIGHT; band++) {
        struct pixel_box part = is_wide ? box_in_band(&outline, box, band) : box;
        if (!is_empty(part))
            add_to_bin(&bins[band], primitive, part);
    }
}

/* The usual primitives: small triangles and points that need no clipping. */
ALWAYS_INLINE void bin_plain(const struct pass *pass, const struct draw *draw, uint32_t begin,
                             uint32_t end, struct bin *bins, bool are_points)
{
    const struct screen_vertex *vertices = pass->vertices + draw->first_vertex;
    uint32_t(*triangles)[3] = draw->mesh->triangles, first = draw->first;
    struct pixel_box window = pass->window;
    for (uint32_t i = begin - first; i < end - first; i++) {
        const struct screen_vertex *a = &vertices[are_points ? i : triangles[i][0]],
                                   *b = &vertices[are_points ? i : triangles[i][1]],
                                   *c = &vertices[are_points ? i : triangles[i][2]];
        if (a->outside & b->outside & c->outside & OUTSIDE_VIEW)
            continue;
        struct pixel_box box = pixels_sampling(are_points ? point_extent(a, point_radius(draw, a))
                                                          : triangle_extent(a, b, c),
                                               &pass->pattern, window);
        if ((a->outside | b->outside | c->outside) & NEEDS_CLIPPING ||
            box.right - box.left > TILE_WIDTH)
            bin_any(pass, draw, first + i, bins);
        else if (!is_empty(box))
            for (unsigned band = (unsigned)box.top / TILE_HEIGHT;
                 band <= (unsigned)box.bottom / TILE_HEIGHT; band++)
                add_to_bin(&bins[band], first + i, box);
    }
}

static void bin_chunk(void *context, size_t begin, size_t end)
{
    const struct pass *pass = context;
    struct bin *bins = pass->bins + begin / pass->chunk_size * pass->band_count;
    for (const struct draw *draw = search_draws(pass, (uint32_t)begin); begin < end; draw++) {
        uint32_t from = (uint32_t)begin, to = MIN((uint32_t)end, draw->first + draw->count);
        bool keeps_all = !draw->cull && draw->hidden_material < 0;
        if (keeps_all && draw->kind == TRIANGLES)
            bin_plain(pass, draw, from, to, bins, false);
        else if (keeps_all && draw->kind == POINTS)
            bin_plain(pass, draw, from, to, bins, true);
        else
            for (uint32_t primitive = from; primitive < to; primitive++)
                bin_any(pass, draw, primitive, bins);
        begin = to;
    }
}

void free_bins(struct pass *pass)
{
    for (int i = 0; i < pass->chunk_count * pass->band_count; i++)
        free(pass->bins[i].entries.items);
    free(pass->bins);
}

void bin_primitives(struct pass *pass)
{
    size_t count = pass->primitive_count;
    pass->chunk_size = MAX(count / MOST_CHUNKS + 1, (size_t)LEAST_CHUNK);
    int band_count = divide_up(pass->view.height, TILE_HEIGHT),
        chunk_count = MAX(divide_up((int)count, (int)pass->chunk_size), 1);
    if (band_count != pass->band_count || chunk_count > pass->chunk_count) {
        free_bins(pass);
        pass->band_count = band_count;
        pass->chunk_count = chunk_count;
        pass->bins = xcalloc((size_t)chunk_count * band_count, sizeof(struct bin));
    }
    for (int i = 0; i < pass->chunk_count * band_count; i++)
        pass->bins[i].entries.count = 0;
    parallel_ranges(count, pass->chunk_size, bin_chunk, pass);
}

/* A counting sort. */
struct primitive_list *sort_into_tiles(const struct pass *pass, int band)
{
    int tiles = divide_up(pass->view.width, TILE_WIDTH);
    struct primitive_list *lists = scratch_zeros(tiles * sizeof *lists);
    size_t total = 0;
    for (int chunk = 0; chunk < pass->chunk_count; chunk++) {
        const struct bin bin = pass->bins[chunk * pass->band_count + band];
        for (size_t i = 0; i < bin.entries.count; i++)
            for (int t = bin.entries.items[i].first_tile; t <= bin.entries.items[i].last_tile; t++)
                lists[t].count++;
    }
    for (int t = 0; t < tiles; t++)
        total += lists[t].count;
    uint32_t *room = scratch_alloc(total * sizeof *room);
    for (int t = 0; t < tiles; t++) {
        lists[t].items = room;
        room += lists[t].count;
        lists[t].count = 0;
    }
    for (int chunk = 0; chunk < pass->chunk_count; chunk++) {
        const struct bin bin = pass->bins[chunk * pass->band_count + band];
        for (size_t i = 0; i < bin.entries.count; i++) {
            struct bin_entry entry = bin.entries.items[i];
            for (int t = entry.first_tile; t <= entry.last_tile; t++)
                lists[t].items[lists[t].count++] = entry.primitive;
        }
    }
    return lists;
}
