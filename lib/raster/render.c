#include "base/fail.h"
#include "base/threads.h"
#include "math/vector3.h"
#include "raster/film.h"

/* Of the distance to the scene's far side. Depth is stored as a float reciprocal, whose relative
 * precision is the same everywhere, so a close near plane costs nothing. */
static const float NEAR_PLANE = 1e-6F;

static struct image_info picture_of(const struct render_settings *settings, int width, int height)
{
    struct image_info info =
        picture_info(width, height, settings->background[3] < 1 ? 4 : 3, settings->depth);
    info.kind = settings->depth == DEPTH_FLOAT ? KIND_RADIANCE : KIND_PICTURE;
    return info;
}

struct renderer *renderer_new(const struct model *model, const struct render_settings *settings)
{
    struct renderer *renderer = xcalloc(1, sizeof *renderer);
    renderer->model = model;
    renderer->settings = *settings;
    renderer->pattern = make_sample_pattern(settings->samples);
    renderer->vertices = buffer_alloc(model->mesh.vertex_count * sizeof(struct screen_vertex));

    struct image_info row = picture_of(settings, TILE_WIDTH, 1);
    float light[4 * TILE_WIDTH + MAX_LANES] = { 0 };
    fill_with_background(light, settings, row.channels);
    renderer->background_row = xmalloc(row_bytes(&row));
    develop_pixels(renderer->background_row, light, TILE_WIDTH, &row);
    return renderer;
}

void renderer_free(struct renderer *renderer)
{
    free_bins(renderer);
    buffer_free(renderer->vertices);
    free(renderer->background_row);
    free(renderer);
}

/* Discs about as wide as the gaps between points that are spread over a surface. */
static void size_points(struct projection *view, const struct renderer *renderer,
                        const struct camera *camera)
{
    const struct mesh *mesh = &renderer->model->mesh;
    double spacing = mesh_size(mesh) * view->per_unit / sqrt((double)mesh->vertex_count);
    view->points_shrink = renderer->settings.point_size == 0;
    view->point_radius =
        (float)(SUBPIXEL * (view->points_shrink ? 0.7 * spacing * camera->K[1][1]
                                                : renderer->settings.point_size / 2));
}

static struct projection make_projection(const struct renderer *renderer,
                                         const struct camera *camera)
{
    const struct mesh *mesh = &renderer->model->mesh;
    struct projection view = { .width = camera->width,
                               .height = camera->height,
                               .near = NEAR_PLANE };
    double eye[3], to_center[3], project[3][3], unproject[3][3], half_depth = 0;
    camera_position(camera, eye);
    camera_matrices(camera, project, unproject);
    const double center[3] = { (camera->width - 1) / 2.0, (camera->height - 1) / 2.0, 0 };
    for (int i = 0; i < 3; i++) {
        view.eye[i] = (float)(eye[i] - mesh->origin[i]);
        to_center[i] = ((double)mesh->low[i] + mesh->high[i]) / 2 - view.eye[i];
        half_depth += fabs(camera->R[2][i]) * ((double)mesh->high[i] - mesh->low[i]) / 2;
        for (int j = 0; j < 3; j++) {
            view.to_screen[i][j] = (float)(project[i][j] - center[i] * project[2][j]);
            view.to_ray[i][j] = (float)unproject[i][j];
        }
    }
    view.per_unit =
        (float)(1 / fmax(sqrt(dot3(to_center, to_center)) + mesh_size(mesh) / 2, 1e-36));
    for (int i = 0; i < 2; i++)
        view.depth_range[i] =
            (float)((dot3(camera->R[2], to_center) + (2 * i - 1) * half_depth) * view.per_unit) +
            (float)i * 1e-3F;
    size_points(&view, renderer, camera);
    return view;
}

struct source *render_frame(struct renderer *renderer, const struct camera *camera,
                            const struct lighting *lighting)
{
    if (MAX(camera->width, camera->height) > MAX_RENDER_SIDE)
        fail("a picture of %dx%d is past the renderer's limit of %d a side", camera->width,
             camera->height, MAX_RENDER_SIDE);
    renderer->projection = make_projection(renderer, camera);
    renderer->lighting = *lighting;
    parallel_ranges(renderer->model->mesh.vertex_count, 1 << 15, ISA_PICK(project_vertices),
                    renderer);
    bin_primitives(renderer);
    return source_new(
        &(struct stage){ .info = picture_of(&renderer->settings, camera->width, camera->height),
                         .run = ISA_PICK(render_band),
                         .state = renderer,
                         .band_rows = TILE_HEIGHT,
                         .costly = true });
}

bool renderer_saw_anything(const struct renderer *renderer)
{
    for (int i = 0; i < renderer->chunk_count * renderer->band_count; i++)
        if (renderer->bins[i].entries.count)
            return true;
    return false;
}
