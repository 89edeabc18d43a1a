#include "recon/mvs.h"

#include "base/progress.h"
#include "color/convert.h"
#include "feature/gray.h"
#include "geometry/lens.h"
#include "geometry/triangulate.h"
#include "image/samples.h"
#include "math/matrix3.h"
#include "math/ranking.h"
#include "recon/pinhole.h"

enum { SPARSE_POINTS = 1000, MOST_PIXELS_DOUBLED = 200000 };

/* Eight bits must hold the texture, however dark or bright a deeper picture is. */
static float gray_gain(const struct source *picture, float *row)
{
    enum { SIDE = 48 };
    float values[SIDE * SIDE];
    size_t count = 0;
    if (picture->info.type == SAMPLE_U8)
        return UINT8_MAX;
    for (int y = 0; y < SIDE; y++) {
        load_gray_run(row, picture, y * picture->info.height / SIDE, 0, picture->info.width);
        for (int x = 0; x < SIDE; x++)
            if (row[x * picture->info.width / SIDE] > 0)
                values[count++] = row[x * picture->info.width / SIDE];
    }
    return count ? (float)(220 / quantile_of(values, count, 0.97)) : UINT8_MAX;
}

struct loading {
    struct mvs_view *view;
    struct camera lens; /* at the working size */
    float gain;
};

static bool was_photographed(const struct camera *lens, int x, int y)
{
    double pixel[2] = { x, y };
    lens_distort(lens, pixel);
    return pixel[0] > -1 && pixel[1] > -1 && pixel[0] < lens->width && pixel[1] < lens->height;
}

static void load_band(const struct source *self, struct span rows)
{
    const struct loading *job = self->state;
    const struct image_info *info = &self->input->info;
    float *levels = scratch_alloc(info->width * sizeof *levels);
    bool distorts = camera_distorts(&job->lens);
    for (int y = rows.begin; y < rows.end; y++) {
        load_gray_run(levels, self->input, y, 0, info->width);
        for (int x = 0; x < info->width; x++) {
            size_t at = (size_t)y * info->width + x, alpha = (size_t)(x + 1) * info->channels - 1;
            bool hidden = isnan(levels[x]) || (distorts && !was_photographed(&job->lens, x, y)) ||
                          (info->alpha && !(2 * sample_at(self->input->row[y], alpha, info->type) >
                                            (float)info->maxval));
            float level = levels[x] * job->gain + 0.5F;
            job->view->gray[at] = hidden ? 0 : (uint8_t)CLAMP(level, 1, UINT8_MAX);
            pixel_color(job->view->colors[at], self->input, x, y);
        }
    }
}

void mvs_add(struct mvs *mvs, const struct camera *camera, struct source *picture)
{
    struct loading job = { LIST_ADD(mvs->views), *camera, 0 };
    if (picture->info.kind == KIND_RADIANCE)
        picture = convert_depth(picture, UINT16_MAX);
    picture =
        as_pinhole(picture, &job.lens, mvs->settings.longest_side, FILTER_LANCZOS, FILTER_LANCZOS);
    size_t pixels = (size_t)job.lens.width * job.lens.height;
    *job.view =
        (struct mvs_view){ *camera,
                           job.lens,
                           xmalloc(3 * pixels),
                           xmalloc(pixels),
                           photo_describe(picture, SPARSE_POINTS, pixels > MOST_PIXELS_DOUBLED),
                           .depths = NULL };
    memset(job.view->camera.dist, 0, sizeof camera->dist);
    source_load(picture);
    job.gain = gray_gain(picture, frame_alloc(job.lens.width * sizeof(float)));
    source_scan(
        (struct stage){ .input = picture, .run = load_band, .state = &job, .costly = true });
}

void mvs_solve(struct mvs *mvs)
{
    mvs_choose_neighbors(mvs);
    for (int view = 0; view < (int)mvs->views.count; view++) {
        mvs_search_depths(mvs, view);
        progress_report((double)view / (double)mvs->views.count);
    }
    mvs_check_depths(mvs);
    progress_clear();
}

/* On the plane of the nearest pixel that was searched. */
static float depth_along(const struct mvs_view *view, const double ray[3])
{
    const struct camera *camera = &view->camera;
    double x = round(dot3(camera->K[0], ray)), y = round(dot3(camera->K[1], ray)), own[3];
    if (!(x >= 0 && y >= 0 && x < camera->width && y < camera->height))
        return NAN;
    size_t at = (size_t)y * camera->width + (size_t)x;
    if (!(view->depths[at] > 0))
        return NAN;
    double normal[3] = { view->normals[at][0], view->normals[at][1], view->normals[at][2] };
    pixel_ray(camera, (double[]){ x, y }, own);
    return (float)(view->depths[at] * fmin(fmax(dot3(normal, own) / dot3(normal, ray), 0.9), 1.1));
}

static void depth_band(const struct source *self, struct span rows)
{
    const struct mvs_view *view = self->state;
    for (int y = rows.begin; y < rows.end; y++)
        for (int x = 0; x < self->info.width; x++) {
            double ray[3];
            pixel_ray(&view->given, (double[]){ x, y }, ray);
            ((float *)self->row[y])[x] = depth_along(view, ray);
        }
}

struct source *mvs_depth_map(const struct mvs *mvs, int view)
{
    struct mvs_view *own = &mvs->views.items[view];
    struct image_info info = picture_info(own->given.width, own->given.height, 1, DEPTH_FLOAT);
    info.kind = KIND_DATA;
    return source_new(
        &(struct stage){ .info = info, .run = depth_band, .state = own, .costly = true });
}

void mvs_free(struct mvs *mvs)
{
    for (struct mvs_view *view = mvs->views.items; mvs->views.count; mvs->views.count--, view++) {
        free(view->colors);
        free(view->gray);
        free(view->depths);
        free(view->clear);
        free(view->normals);
        photo_free(&view->photo);
    }
    free(mvs->views.items);
}
