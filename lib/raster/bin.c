/* Sorting primitives into bands. One that holds no sample, as most of a dense mesh do not, ends
 * here. */
#include "base/threads.h"
#include "raster/pipeline.h"

enum { LEAST_CHUNK = 1 << 13, MOST_CHUNKS = 64 };

static const struct pixel_box NO_BOX = { INT32_MAX / 2, INT32_MAX / 2, INT32_MIN / 2,
                                         INT32_MIN / 2 };

static struct pixel_box clipped_extent(const struct renderer *renderer, uint32_t triangle)
{
    struct screen_vertex polygon[MAX_CLIPPED_CORNERS];
    struct pixel_box box = NO_BOX;
    for (int i = clip_triangle(renderer, triangle, polygon); i-- > 0;)
        box = (struct pixel_box){ MIN(box.left, polygon[i].x), MIN(box.top, polygon[i].y),
                                  MAX(box.right, polygon[i].x), MAX(box.bottom, polygon[i].y) };
    return box;
}

ALWAYS_INLINE struct pixel_box extent_of(const struct renderer *renderer, const struct mesh *mesh,
                                         uint32_t primitive)
{
    const struct screen_vertex *vertices = renderer->vertices;
    if (!mesh->triangle_count) {
        const struct screen_vertex *point = &vertices[primitive];
        return point->outside ? NO_BOX
                              : point_extent(point, point_radius(&renderer->projection, point));
    }
    const uint32_t *corners = mesh->triangles[primitive];
    const struct screen_vertex *a = &vertices[corners[0]], *b = &vertices[corners[1]],
                               *c = &vertices[corners[2]];
    if (a->outside & b->outside & c->outside & OUTSIDE_VIEW)
        return NO_BOX;
    if ((a->outside | b->outside | c->outside) & NEEDS_CLIPPING)
        return clipped_extent(renderer, primitive);
    return triangle_extent(a, b, c);
}

static void bin_chunk(void *context, size_t begin, size_t end)
{
    const struct renderer *renderer = context;
    const struct mesh mesh = renderer->model->mesh;
    struct bin *bins = renderer->bins + begin / renderer->chunk_size * renderer->band_count;
    struct pixel_box picture = { 0, 0, renderer->projection.width - 1,
                                 renderer->projection.height - 1 };
    for (int band = 0; band < renderer->band_count; band++)
        bins[band].entries.count = 0;
    for (uint32_t primitive = (uint32_t)begin; primitive < end; primitive++) {
        struct pixel_box box =
            pixels_sampling(extent_of(renderer, &mesh, primitive), &renderer->pattern, picture);
        if (is_empty(box))
            continue;
        struct bin_entry entry = { primitive, (unsigned)box.left / TILE_WIDTH,
                                   (unsigned)box.right / TILE_WIDTH };
        for (unsigned band = (unsigned)box.top / TILE_HEIGHT;
             band <= (unsigned)box.bottom / TILE_HEIGHT; band++)
            *LIST_ADD(bins[band].entries) = entry;
    }
}

void free_bins(struct renderer *renderer)
{
    for (int i = 0; i < renderer->chunk_count * renderer->band_count; i++)
        free(renderer->bins[i].entries.items);
    free(renderer->bins);
}

void bin_primitives(struct renderer *renderer)
{
    const struct mesh *mesh = &renderer->model->mesh;
    size_t count = mesh->triangle_count ? mesh->triangle_count : mesh->vertex_count;
    int band_count = divide_up(renderer->projection.height, TILE_HEIGHT);
    if (band_count != renderer->band_count) {
        free_bins(renderer);
        renderer->band_count = band_count;
        renderer->chunk_size = MAX(count / MOST_CHUNKS + 1, (size_t)LEAST_CHUNK);
        renderer->chunk_count = divide_up((int)count, (int)renderer->chunk_size);
        renderer->bins = xcalloc((size_t)renderer->chunk_count * band_count, sizeof(struct bin));
    }
    parallel_ranges(count, renderer->chunk_size, bin_chunk, renderer);
}
