#include "scene/lens_view.h"

#include "base/threads.h"
#include "filter/crop.h"
#include "filter/warp.h"
#include "geometry/lens.h"
#include "image/samples.h"

enum {
    MARGIN = 4,        /* pixels, for the filter */
    MOST_CROWDING = 16 /* pixels for each of the pinhole's, on average */
};

static void undistort_row(void *context, int y)
{
    const struct lens_view *view = context;
    float(*flow)[2] = image_row(&view->flow, y);
    for (int x = 0; x < view->camera.width; x++) {
        double place[2] = { x, y };
        lens_undistort(&view->camera, place);
        flow[x][0] = (float)(place[0] - x);
        flow[x][1] = (float)(place[1] - y);
    }
}

static bool find_cover(struct lens_view *view, int max_side)
{
    double low[2] = { INFINITY, INFINITY }, high[2] = { -INFINITY, -INFINITY }, seeing = 0;
    for (int y = 0; y < view->camera.height; y++) {
        float(*flow)[2] = image_row(&view->flow, y);
        for (int x = 0; x < view->camera.width; x++) {
            for (int i = 0; i < 2 && !isnan(flow[x][0]); i++) {
                double place = (double)flow[x][i] + (i ? y : x);
                low[i] = MIN(low[i], place - MARGIN);
                high[i] = MAX(high[i], place + MARGIN + 1);
            }
            seeing += !isnan(flow[x][0]);
        }
    }
    double width = ceil(high[0]) - floor(low[0]), height = ceil(high[1]) - floor(low[1]);
    if (!seeing || fmax(width, height) > max_side || seeing > MOST_CROWDING * width * height ||
        fmax(fabs(low[0]), fabs(low[1])) > MAX_SIDE)
        return false;
    view->cover =
        (struct window){ (int)floor(low[0]), (int)floor(low[1]), (int)width, (int)height };
    return true;
}

static bool is_same_lens(const struct camera *a, const struct camera *b)
{
    bool same = a->width == b->width && a->height == b->height;
    for (int i = 0; i < 9; i++)
        same &= a->K[i / 3][i % 3] == b->K[i / 3][i % 3] && a->dist[i % 5] == b->dist[i % 5];
    return same;
}

bool lens_view_update(struct lens_view *view, const struct camera *camera, int max_side)
{
    if (is_same_lens(&view->camera, camera))
        return true;
    lens_view_free(view);
    struct image_info info = picture_info(camera->width, camera->height, 2, DEPTH_FLOAT);
    info.alpha = false;
    info.kind = KIND_FLOW;
    *view = (struct lens_view){ .camera = *camera, .flow = image_alloc(&info) };
    parallel_for(camera->height, undistort_row, view);
    if (!find_cover(view, max_side))
        return false;
    float(*flow)[2] = image_row(&view->flow, 0);
    for (size_t i = 0; i < (size_t)camera->width * camera->height; i++) {
        flow[i][0] -= (float)view->cover.x;
        flow[i][1] -= (float)view->cover.y;
    }
    return true;
}

void lens_view_free(struct lens_view *view)
{
    if (view->flow.pixels)
        image_free(&view->flow);
}

const struct shot *lens_view_shot(const struct lens_view *view, const struct shot *shot)
{
    struct shot *pinhole = FRAME_COPY(*shot);
    memset(pinhole->camera.dist, 0, sizeof pinhole->camera.dist);
    pinhole->camera.K[0][2] -= view->cover.x;
    pinhole->camera.K[1][2] -= view->cover.y;
    pinhole->camera.width = view->cover.width;
    pinhole->camera.height = view->cover.height;
    return pinhole;
}

const struct film *lens_view_film(const struct lens_view *view, const struct film *film)
{
    struct film *pinhole = FRAME_COPY(*film);
    pinhole->region = (struct window){ 0, 0, view->cover.width, view->cover.height };
    pinhole->width = view->cover.width;
    pinhole->height = view->cover.height;
    return pinhole;
}

static void find_background(double rgba[4], struct film film)
{
    enum { ROOM = 4 + BUFFER_SLACK / sizeof(float) };
    float light[ROOM] = { 0 }, stored[ROOM], levels[ROOM];
    for (int c = 0; c < 4; c++)
        light[c] = film.background[3] * (c < 3 ? film.background[c] : 1);
    film.dither = false;
    film_develop(&film, stored, light, 0, 0, 1);
    struct image_info info = film_info(&film);
    load_levels(levels, stored, info.channels, &info);
    for (int c = 0; c < 4; c++)
        rgba[c] = c < info.channels ? levels[c] : 1;
}

/* One sample asks for colours that are not mixed, and a sharper filter would leave dark rims. */
struct source *lens_view_picture(const struct lens_view *view, struct source *pinhole,
                                 const struct film *film)
{
    double background[4];
    find_background(background, *film);
    struct warp_options options = { .filter = film->samples == 1 ? FILTER_NEAREST : FILTER_BILINEAR,
                                    .edge = EDGE_ZERO,
                                    .background = background };
    struct window region = film->region;
    return crop(warp_by_flow(pinhole, source_of_image(&view->flow), &options), region.x, region.y,
                region.width, region.height, EDGE_ZERO, NULL);
}

/* The pinhole's pixel that holds the ray of one of the window's, or -1, and the place within it. */
static ptrdiff_t locate(const struct lens_view *view, struct window window, uint32_t pixel,
                        uint8_t place[2])
{
    int at[2] = { window.x + (int)(pixel % window.width), window.y + (int)(pixel / window.width) };
    const float *flow = (const float *)image_row(&view->flow, at[1]) + (size_t)2 * at[0];
    if (isnan(flow[0]))
        return -1;
    for (int i = 0; i < 2; i++) {
        int steps = (int)((at[i] + 0.5 + flow[i]) * HIT_PLACES + 0.5);
        at[i] = steps / HIT_PLACES;
        place[i] = (uint8_t)(steps % HIT_PLACES);
    }
    return (ptrdiff_t)at[1] * view->cover.width + at[0];
}

/* Each of the pinhole's pixels answers for one ray, so rays that share one take turns. */
void lens_view_hits(const struct lens_view *view, const struct shot *shot, struct hit_map *map,
                    void (*find_hits)(void *renderer, const struct shot *shot, struct hit_map *map),
                    void *renderer)
{
    const struct shot *pinhole = lens_view_shot(view, shot);
    struct hit_map seen =
        hit_map_new((struct window){ 0, 0, view->cover.width, view->cover.height });
    size_t cells = (size_t)view->cover.width * view->cover.height;
    size_t count = (size_t)map->window.width * map->window.height;
    uint32_t *waiting = xcalloc(count, sizeof *waiting), *askers = xcalloc(cells, sizeof *askers);
    seen.places = xcalloc(cells, sizeof *seen.places);
    for (uint32_t pixel = 0; pixel < count; pixel++) {
        waiting[pixel] = pixel;
        map->hits[pixel] = (struct pixel_hit){ NO_INSTANCE, 0 };
    }
    for (size_t left = 0; count; count = left, left = 0) {
        memset(askers, 0xff, cells * sizeof *askers);
        for (size_t i = 0; i < count; i++) {
            uint8_t place[2];
            ptrdiff_t cell = locate(view, map->window, waiting[i], place);
            if (cell >= 0 && askers[cell] != NO_INDEX) {
                waiting[left++] = waiting[i];
            } else if (cell >= 0) {
                askers[cell] = waiting[i];
                memcpy(seen.places[cell], place, sizeof place);
            }
        }
        find_hits(renderer, pinhole, &seen);
        for (size_t cell = 0; cell < cells; cell++)
            if (askers[cell] != NO_INDEX)
                map->hits[askers[cell]] = seen.hits[cell];
    }
    free(waiting);
    free(askers);
    hit_map_free(&seen);
}
