/* One view's depths, from a small copy of the pictures up to their full size. */
#include "recon/patch_match.h"

#include "base/random.h"
#include "base/threads.h"
#include "math/matrix3.h"

enum { COARSEST_SIDE = 200, FIRST_ROUNDS = 6, MIDDLE_ROUNDS = 2, LAST_ROUNDS = 1 };
#define MOST_MISMATCH 0.9F /* of the best source */
#define CLEAR_MISMATCH 0.75F

struct search {
    const struct mvs *mvs;
    struct mvs_view *view;
    int source_count, level_count;
    struct plane_pyramid pyramids[1 + MAX_MVS_SOURCES]; /* its own, and then its sources' */
    int scale;                                          /* the level in hand */
    struct camera camera;
    struct patch_level level, before;
};

static const struct mvs_view *view_at(const struct search *search, int slot)
{
    return slot ? &search->mvs->views.items[search->view->neighbors[slot - 1]] : search->view;
}

static void widen_rows(const struct padded_plane *plane, struct span rows, const void *bytes)
{
    for (int y = rows.begin; y < rows.end; y++) {
        float *restrict out = plane_row(plane, y);
        const uint8_t *in = (const uint8_t *)bytes + (size_t)y * plane->width;
        for (int x = 0, width = plane->width; x < width; x++)
            out[x] = in[x];
    }
}

static void build_pyramid(void *context, int slot)
{
    struct search *search = context;
    const struct mvs_view *view = view_at(search, slot);
    struct padded_plane base = padded_plane_alloc(view->camera.width, view->camera.height);
    padded_plane_fill(&base, widen_rows, view->gray);
    search->pyramids[slot] = plane_pyramid_build(base, search->level_count, 1);
}

static struct camera camera_at(const struct search *search, int slot, int scale)
{
    struct camera camera = view_at(search, slot)->camera;
    camera.width = search->pyramids[slot].levels[scale].width;
    camera.height = search->pyramids[slot].levels[scale].height;
    for (int k = 0; k < 6; k++)
        camera.K[k / 3][k % 3] /= 1 << scale;
    return camera;
}

static void prepare_source(void *context, int index)
{
    struct search *search = context;
    const struct padded_plane *gray = &search->pyramids[index + 1].levels[search->scale];
    struct camera other = camera_at(search, index + 1, search->scale);
    struct patch_source *source = &search->level.sources[index];
    double project[3][3], unproject[3][3], unused[3][3], turn[3][3], from[3], to[3];
    camera_matrices(&search->camera, unused, unproject);
    camera_matrices(&other, project, unused);
    multiply3x3(turn, project, unproject);
    camera_position(&search->camera, from);
    camera_position(&other, to);
    *source = (struct patch_source){ .quads = buffer_alloc((gray->height + 2 * PLANE_BORDER) *
                                                           gray->stride * sizeof(int32_t)),
                                     .width = gray->width,
                                     .height = gray->height,
                                     .stride = (int)gray->stride };
    for (int i = 0; i < 3; i++) {
        source->shift[i] = (float)dot3(
            project[i], (double[]){ from[0] - to[0], from[1] - to[1], from[2] - to[2] });
        for (int j = 0; j < 3; j++)
            source->turn[i][j] = (float)turn[i][j];
    }
    ISA_PICK(patch_match_kernels)->make_quads(source->quads, gray);
}

/* Taken at the middles of the picture's sides, since a view straight ahead moves the centre not at
 * all. */
static float find_pixel_step(const struct patch_level *level)
{
    float depth = sqrtf(level->likely[0] * level->likely[1]), speed = 0;
    for (int i = 0; i < 2 * level->source_count; i++) {
        const struct patch_source *source = &level->sources[i / 2];
        float x = (float)level->gray.width * (i % 2 ? 0.25F : 0.75F),
              y = (float)level->gray.height / 2;
        float at[3];
        for (int k = 0; k < 3; k++)
            at[k] = source->turn[k][0] * x + source->turn[k][1] * y + source->turn[k][2] +
                    source->shift[k] * depth;
        at[2] = fmaxf(at[2], 0.3F);
        speed += hypotf(source->shift[0] - at[0] / at[2] * source->shift[2],
                        source->shift[1] - at[1] / at[2] * source->shift[2]) /
                 at[2];
    }
    return (float)(2 * level->source_count) / speed;
}

static void start_bounds(const struct search *search, int y)
{
    const struct mvs_settings *settings = &search->mvs->settings;
    float *far = plane_row(&search->level.bounds[0], y),
          *near = plane_row(&search->level.bounds[1], y);
    bool given = settings->range[1] > 0;
    for (int x = 0; x < search->camera.width;
         x++) { /* planes may spread well past the sparse points */
        near[x] = (float)(given ? settings->range[0] : search->view->near / 8);
        far[x] = (float)(given ? settings->range[1] : search->view->far * 8);
    }
    if (settings->bounds)
        settings->bounds(settings->bounds_context, &search->camera, y, near, far);
    for (int x = 0; x < search->camera.width; x++) {
        near[x] = 1 / near[x];
        far[x] = 1 / far[x];
    }
}

/* Each pixel continues the plane of one in the level before. */
static void start_rows(void *context, size_t begin, size_t end)
{
    const struct search *search = context;
    const struct patch_level *level = &search->level;
    struct span rows = { (int)begin, (int)end };
    for (int y = rows.begin; y < rows.end; y++) {
        start_bounds(search, y);
        const struct padded_plane *before = search->before.planes;
        for (int x = 0; x < level->gray.width; x++) {
            float parts[PLANE_PARTS] = { 0 };
            for (int k = 0; k < PLANE_PARTS && level->coarse.origin; k++)
                parts[k] = plane_row(&before[k], y / 2)[x / 2] * (k ? 0.5F : 1);
            parts[0] += (float)(x % 2) * parts[PLANE_ACROSS] + (float)(y % 2) * parts[PLANE_DOWN];
            if (level->coarse.origin) {
                parts[0] = CLAMP(parts[0], plane_row(&level->bounds[0], y)[x],
                                 plane_row(&level->bounds[1], y)[x]);
                plane_row(&level->coarse, y)[x] = parts[0];
            }
            for (int k = 0; k < PLANE_PARTS; k++)
                plane_row(&level->planes[k], y)[x] = parts[k];
        }
    }
    for (int k = 0; k < PLANE_PARTS; k++)
        fill_plane_border(&level->planes[k], rows);
    for (int k = 0; k < 2; k++)
        fill_plane_border(&level->bounds[k], rows);
    if (level->coarse.origin)
        fill_plane_border(&level->coarse, rows);
}

static void level_free(struct patch_level *level)
{
    for (int k = 0; k < PLANE_PARTS; k++)
        padded_plane_free(&level->planes[k]);
    padded_plane_free(&level->mismatch);
    padded_plane_free(&level->bounds[0]);
    padded_plane_free(&level->bounds[1]);
    padded_plane_free(&level->coarse);
    while (level->source_count)
        buffer_free(level->sources[--level->source_count].quads);
}

static void search_level(struct search *search, uint64_t key)
{
    struct camera camera = search->camera = camera_at(search, 0, search->scale);
    struct patch_level *level = &search->level;
    bool first = search->scale == search->level_count - 1;
    search->before = *level;
    *level = (struct patch_level){ .gray = search->pyramids->levels[search->scale],
                                   .mismatch = padded_plane_alloc(camera.width, camera.height),
                                   .source_count = search->source_count,
                                   .focal = (float)camera.K[0][0],
                                   .likely = { (float)(1 / search->view->far),
                                               (float)(1 / search->view->near) },
                                   .key = random_key(key, search->scale),
                                   .finest = !search->scale,
                                   .rounds = first           ? FIRST_ROUNDS
                                             : search->scale ? MIDDLE_ROUNDS
                                                             : LAST_ROUNDS };
    for (int k = 0; k < PLANE_PARTS; k++)
        level->planes[k] = padded_plane_alloc(camera.width, camera.height);
    for (int k = 0; k < 2; k++)
        level->bounds[k] = padded_plane_alloc(camera.width, camera.height);
    if (!first)
        level->coarse = padded_plane_alloc(camera.width, camera.height);
    parallel_for(level->source_count, prepare_source, search);
    level->pixel_step = find_pixel_step(level);
    parallel_ranges(camera.height, 32, start_rows, search);
    level_free(&search->before);
    for (; level->round < level->rounds; level->round++)
        for (level->parity = 0; level->parity < 2; level->parity++)
            parallel_ranges(divide_up(camera.height, 2), 4,
                            ISA_PICK(patch_match_kernels)->improve_rows, level);
}

static void keep_rows(void *context, size_t begin, size_t end)
{
    const struct search *search = context;
    const struct patch_level *level = &search->level;
    const double(*K)[3] = search->camera.K;
    for (int y = (int)begin; y < (int)end; y++)
        for (int x = 0; x < level->gray.width; x++) {
            double depth = plane_row(&level->planes[PLANE_DEPTH], y)[x];
            double across = plane_row(&level->planes[PLANE_ACROSS], y)[x];
            double down = plane_row(&level->planes[PLANE_DOWN], y)[x];
            if (!(plane_row(&level->mismatch, y)[x] < MOST_MISMATCH && depth > 0))
                continue;
            double away[3] = { K[0][0] * across, K[0][1] * across + K[1][1] * down,
                               depth + (K[0][2] - x) * across + (K[1][2] - y) * down };
            double gain = -INT8_MAX / sqrt(dot3(away, away));
            size_t at = (size_t)y * level->gray.width + x;
            search->view->clear[at] = plane_row(&level->mismatch, y)[x] < CLEAR_MISMATCH;
            search->view->depths[at] = (float)(1 / depth);
            for (int i = 0; i < 3; i++)
                search->view->normals[at][i] = (int8_t)lrint(gain * away[i]);
        }
}

void mvs_search_depths(struct mvs *mvs, int view)
{
    struct search search = { .mvs = mvs, .view = &mvs->views.items[view], .level_count = 1 };
    const struct camera *camera = &search.view->camera;
    search.view->depths = xcalloc((size_t)camera->width * camera->height, sizeof(float));
    search.view->normals = xcalloc((size_t)camera->width * camera->height, 3);
    search.view->clear = xcalloc((size_t)camera->width * camera->height, sizeof(bool));
    search.source_count = MIN(search.view->neighbor_count, mvs->settings.sources);
    if (!search.source_count)
        return;
    if (mvs->settings.range[1] > 0) {
        search.view->near = mvs->settings.range[0];
        search.view->far = mvs->settings.range[1];
    }
    while (MAX(camera->width, camera->height) >> (search.level_count - 1) > COARSEST_SIDE)
        search.level_count++;
    parallel_for(1 + search.source_count, build_pyramid, &search);
    for (search.scale = search.level_count - 1; search.scale >= 0; search.scale--)
        search_level(&search, random_key(mvs->settings.seed, view));
    parallel_ranges(camera->height, 32, keep_rows, &search);
    level_free(&search.level);
    for (int slot = 0; slot <= search.source_count; slot++)
        plane_pyramid_free(&search.pyramids[slot]);
}
