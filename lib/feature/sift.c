#include "feature/sift_input.h"
#include "feature/sift_tile.h"

#include "base/threads.h"

#include <math.h>

enum { TILE_WIDTH = 640, TILE_HEIGHT = 448, SMALLEST_OCTAVE = 11 };

struct tiles {
    LIST(struct sift_tile) list;
};

static void search_tile(void *tiles, int index)
{
    ISA_PICK(sift_search_tile)((struct sift_tile *)tiles + index);
}

static int even_share(int size, int most)
{
    return round_up(divide_up(size, divide_up(size, most)), 2);
}

static void search_octave(const struct sift_octave *octave, struct tiles *tiles)
{
    int width = even_share(octave->width, TILE_WIDTH);
    int height = even_share(octave->height, TILE_HEIGHT);
    size_t first = tiles->list.count;
    for (int top = 0; top < octave->height; top += height)
        for (int left = 0; left < octave->width; left += width)
            *LIST_ADD(tiles->list) =
                (struct sift_tile){ .octave = octave,
                                    .left = left,
                                    .top = top,
                                    .width = MIN(width, octave->width - left),
                                    .height = MIN(height, octave->height - top) };
    parallel_for((int)(tiles->list.count - first), search_tile, tiles->list.items + first);
}

/* Frees the octave's input. */
static struct tiles search_octaves(struct sift_octave *octave)
{
    struct tiles tiles = { 0 };
    while (MIN(octave->width, octave->height) >= SMALLEST_OCTAVE && octave->threshold > 0) {
        octave->next = sift_plane_alloc(divide_up(octave->width, 2), divide_up(octave->height, 2));
        search_octave(octave, &tiles);
        buffer_free(octave->input.pixels);
        octave->input = octave->next;
        octave->start = START_BLURRED;
        octave->width = octave->input.width;
        octave->height = octave->input.height;
        octave->pixel *= 2;
    }
    buffer_free(octave->input.pixels);
    return tiles;
}

/* The response is copied so that sorting seldom follows the pointer. */
struct ranked {
    float response;
    const struct sift_point *point;
};

static int strongest_first(const void *first, const void *second)
{
    const struct ranked *p = first, *q = second;
    if (p->response != q->response)
        return p->response > q->response ? -1 : 1;
    const struct feature *a = &p->point->feature, *b = &q->point->feature;
    float order = a->y != b->y ? a->y - b->y : a->x != b->x ? a->x - b->x : a->angle - b->angle;
    return (order > 0) - (order < 0);
}

/* Two extrema can settle on one sample. */
static bool repeats(const struct feature *a, const struct feature *b)
{
    return a->x == b->x && a->y == b->y && fabsf(a->angle - b->angle) < 1;
}

static bool is_unknown(const struct sift_input *input, const struct feature *point)
{
    return input->unknown &&
           input->unknown[lrintf(point->y) * input->plane.stride + lrintf(point->x)];
}

static struct feature_set gather(const struct tiles *tiles, const struct sift_input *input,
                                 const struct sift_settings *settings)
{
    LIST(struct ranked) all = { 0 };
    for (size_t t = 0; t < tiles->list.count; t++)
        for (size_t i = 0; i < tiles->list.items[t].points.count; i++) {
            const struct sift_point *point = &tiles->list.items[t].points.items[i];
            if (!is_unknown(input, &point->feature))
                *LIST_ADD(all) = (struct ranked){ point->feature.response, point };
        }
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, strongest_first);
    size_t most = settings->max_count ? MIN((size_t)settings->max_count, all.count) : all.count;
    struct feature_set set = { .length = settings->no_descriptors ? 0 : SIFT_LENGTH };
    feature_set_reserve(&set, most);
    for (size_t i = 0; i < all.count && set.count < most; i++) {
        const struct sift_point *point = all.items[i].point;
        if (i && repeats(&point->feature, &all.items[i - 1].point->feature))
            continue;
        float *descriptor = feature_set_add(&set, point->feature);
        for (int k = 0; k < set.length; k++)
            descriptor[k] = point->descriptor[k];
    }
    free(all.items);
    return set;
}

struct feature_set find_sift(struct source *picture, const struct sift_settings *settings)
{
    struct sift_input input = sift_input_load(picture);
    /* Below this, rounding to whole samples makes extrema of its own. */
    double least = picture->info.type == SAMPLE_FLOAT
                       ? 1e-5 * fmaxf(input.range, fabsf(input.plane.pixels[0]))
                       : 0.2 / MAX(picture->info.maxval, UINT8_MAX);
    int zoom = settings->coarse ? 1 : 2;
    struct sift_octave octave = { .settings = settings,
                                  .start = settings->coarse ? START_PICTURE : START_DOUBLED,
                                  .input = input.plane,
                                  .width = zoom * (input.plane.width - 1) + 1,
                                  .height = zoom * (input.plane.height - 1) + 1,
                                  .pixel = 1.0F / (float)zoom,
                                  .threshold =
                                      (float)fmax(settings->threshold * input.range, least) };
    struct tiles tiles = search_octaves(&octave);
    struct feature_set set = gather(&tiles, &input, settings);
    for (size_t t = 0; t < tiles.list.count; t++)
        free(tiles.list.items[t].points.items);
    free(tiles.list.items);
    free(input.unknown);
    return set;
}
