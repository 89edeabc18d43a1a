/* From pictures to the views of a hull. */
#include "base/fail.h"
#include "color/convert.h"
#include "feature/gray.h"
#include "image/samples.h"
#include "math/matrix3.h"
#include "recon/hull_parts.h"
#include "recon/pinhole.h"
#include "segment/distance.h"

enum { LONGEST_SILHOUETTE = 2048, LONGEST_PHOTO = 800 };

/* A mask has nearly nothing but black and white. */
static bool is_silhouette(struct source *picture)
{
    const struct image_info *info = &picture->info;
    if (info->alpha || info->kind == KIND_MASK || info->kind == KIND_LABELS)
        return true;
    source_load(picture);
    size_t between = 0, count = 0;
    for (int y = 0; y < info->height; y += info->height / 64 + 1) {
        for (size_t i = 0; i < row_samples(info); i++, count++) {
            float level = sample_at(picture->row[y], i, info->type) / (float)info->maxval;
            between += level > 0.04F && level < 0.96F;
        }
    }
    return between < count / 100;
}

static void cover_band(const struct source *self, struct span rows)
{
    const struct image_info *info = &self->input->info;
    size_t channel = info->alpha ? info->channels - 1 : 0;
    float least = info->kind == KIND_LABELS ? 0.5F : 0.5F * (float)info->maxval;
    for (int y = rows.begin; y < rows.end; y++)
        for (size_t x = 0; x < (size_t)info->width; x++)
            self->row[y][x] =
                sample_at(self->input->row[y], x * info->channels + channel, info->type) >= least
                    ? UINT8_MAX
                    : 0;
}

static struct source *as_mask(struct source *picture)
{
    struct image_info info = picture_info(picture->info.width, picture->info.height, 1, UINT8_MAX);
    info.kind = KIND_MASK;
    bool is_plain = !picture->info.alpha && picture->info.channels > 1;
    return source_new(&(struct stage){
        .info = info, .input = is_plain ? gray_levels(picture) : picture, .run = cover_band });
}

/* The outline runs half a pixel from the centres on either side. */
static void signed_band(const struct source *self, struct span rows)
{
    const struct hull_view *view = self->state;
    float far = (float)(self->info.width + self->info.height);
    for (int y = rows.begin; y < rows.end; y++) {
        const float *in = (const float *)self->inputs[0]->row[y],
                    *out = (const float *)self->inputs[1]->row[y];
        float *field = view->field + (size_t)y * self->info.width;
        for (int x = 0; x < self->info.width; x++)
            field[x] = out[x] == 0 ? 0.5F - (in[x] < far ? in[x] : far)
                                   : (out[x] < far ? out[x] : far) - 0.5F;
    }
}

static void measure_silhouette(struct hull_view *view, struct source *mask, const char *name)
{
    int width = mask->info.width, height = mask->info.height,
        box[2][2] = { { width, height }, { -1, -1 } };
    source_load(mask);
    for (int y = 0; y < height; y++) {
        const uint8_t *row = mask->row[y], *first = memchr(row, UINT8_MAX, width);
        if (!first)
            continue;
        box[0][0] = MIN(box[0][0], (int)(first - row));
        box[1][0] = MAX(box[1][0], (int)((const uint8_t *)memrchr(row, UINT8_MAX, width) - row));
        box[0][1] = MIN(box[0][1], y);
        box[1][1] = y;
    }
    if (box[1][1] < 0)
        fail_no_answer("%s: the silhouette is empty; the object must be white", name);
    view->is_cropped =
        !box[0][0] || !box[0][1] || box[1][0] == width - 1 || box[1][1] == height - 1;
    for (int axis = 0; axis < 2; axis++)
        view->centre[axis] = (box[0][axis] + box[1][axis]) / 2.0;
    view->reach = hypot(box[1][0] - box[0][0] + 2, box[1][1] - box[0][1] + 2) / 2;
    source_scan((struct stage){
        .inputs = (struct source *[]){ distance_map(mask, false), distance_map(mask, true) },
        .input_count = 2,
        .run = signed_band,
        .state = view });
}

static void bin_band(const struct source *self, struct span rows)
{
    const struct hull_view *view = self->state;
    for (int y = rows.begin; y < rows.end; y++) {
        const uint8_t *rgb = self->input->row[y];
        uint16_t *bins = view->colors + (size_t)y * self->info.width;
        for (int x = 0, drop = 8 - COLOR_BITS; x < self->info.width; x++, rgb += 3)
            bins[x] = (uint16_t)(((rgb[0] >> drop) << COLOR_BITS | rgb[1] >> drop) << COLOR_BITS |
                                 rgb[2] >> drop);
    }
}

void hull_add(void *context, const struct camera *camera, struct source *picture)
{
    struct hull *hull = context;
    const char *name = image_name(&picture->info);
    if (hull->method == HULL_BY_CONTENT)
        hull->method = is_silhouette(picture) ? HULL_SILHOUETTE : HULL_PHOTO;
    struct hull_view view = { .camera = *camera };
    bool is_photo = hull->method == HULL_PHOTO;
    picture =
        is_photo ? convert_depth(convert_channels(picture, 3, false), UINT8_MAX) : as_mask(picture);
    picture = as_pinhole(picture, &view.camera, is_photo ? LONGEST_PHOTO : LONGEST_SILHOUETTE,
                         FILTER_AREA, FILTER_BILINEAR);
    memset(view.camera.dist, 0, sizeof view.camera.dist);
    size_t pixels = (size_t)view.camera.width * view.camera.height;
    view.field = buffer_alloc(pixels * sizeof *view.field);
    if (is_photo) {
        view.colors = xmalloc(pixels * sizeof *view.colors);
        source_scan((struct stage){ .input = picture, .run = bin_band, .state = &view });
        view.centre[0] = (view.camera.width - 1) / 2.0;
        view.centre[1] = (view.camera.height - 1) / 2.0;
        view.reach = MAX(view.centre[0], view.centre[1]) / 1.5;
    } else {
        measure_silhouette(&view, picture, name);
    }
    double matrix[4][4];
    camera_projection(&view.camera, matrix);
    for (int i = 0; i < 12; i++)
        view.project[i / 4][i % 4] = (float)matrix[i / 4][i % 4];
    *LIST_ADD(hull->views) = view;
}

void hull_free(struct hull *hull)
{
    for (size_t i = 0; i < hull->views.count; i++) {
        buffer_free(hull->views.items[i].field);
        free(hull->views.items[i].colors);
    }
    free(hull->views.items);
}
