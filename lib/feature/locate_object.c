#include "feature/locate_parts.h"

#include "base/fail.h"
#include "color/convert.h"
#include "feature/gray.h"
#include "feature/sift.h"
#include "feature/sift_descriptor.h"
#include "filter/resize.h"
#include "filter/warp.h"
#include "geometry/homography.h"
#include "image/samples.h"
#include "math/matrix3.h"

enum { MOST_PIXELS = 1 << 20, MOST_POINTS = 4000, LIKENESS_PIXELS = 160 * 160 };
enum { SLANTED_PIXELS = 200000, DOUBLED_PIXELS = 50000, SLANTED_POINTS = 400 };

/* SIFT bears a squeeze of nearly 2, so views squeezed by this carry it past 70 degrees. */
#define SQUEEZE 2.2

struct described_points describe_points(struct feature_set set)
{
    uint8_t *bytes = xmalloc(set.count * SIFT_LENGTH + 1);
    int32_t *half_norms = xcalloc(set.count + 1, sizeof *half_norms);
    for (size_t i = 0; i < set.count; i++) {
        uint8_t *descriptor = bytes + i * SIFT_LENGTH;
        samples()->from_floats(descriptor, feature_descriptor(&set, i), SIFT_LENGTH, SAMPLE_U8,
                               1 / 3.0F, INT8_MAX);
        int32_t norm = 0;
        for (int k = 0; k < SIFT_LENGTH; k++)
            norm += descriptor[k] * descriptor[k];
        half_norms[i] = norm / 2;
    }
    free(set.descriptors);
    return (struct described_points){
        set.points, { (int16_t *)bytes, half_norms, set.count, SIFT_LENGTH / 4, true }
    };
}

void described_points_free(struct described_points *described)
{
    free(described->points);
    packed_descriptors_free(&described->descriptors);
}

static struct source *reduced(struct source *picture, double pixels)
{
    const struct image_info *info = &picture->info;
    double scale = sqrt(pixels / ((double)info->width * info->height));
    return scale >= 1 ? picture
                      : resize(picture, (int)ceil(info->width * scale),
                               (int)ceil(info->height * scale), FILTER_AREA, true);
}

/* Squeezes along a direction, and moves the result to the top left. */
static struct warp_options slant(double matrix[3][3], const struct image_info *info, double angle)
{
    double c = cos(angle), s = sin(angle);
    double turned[3][3] = { { c / SQUEEZE, s / SQUEEZE, 0 }, { -s, c, 0 }, { 0, 0, 1 } };
    int sizes[2];
    for (int k = 0; k < 2; k++) {
        double across = turned[k][0] * info->width, down = turned[k][1] * info->height;
        turned[k][2] = -fmin(across, 0) - fmin(down, 0);
        sizes[k] = (int)ceil(fabs(across) + fabs(down));
    }
    memcpy(matrix, turned, sizeof turned);
    return (struct warp_options){ sizes[0], sizes[1], FILTER_BILINEAR, true, EDGE_CLAMP, NULL };
}

static void describe_slanted(struct object_view *view, const struct known_object *object,
                             struct source *small, double angle)
{
    const struct image_info *info = &small->info;
    double matrix[3][3];
    struct warp_options options = slant(matrix, info, angle);
    scaling_matrix(view->from_object, (double)info->width / object->width,
                   (double)info->height / object->height);
    homography_append(view->from_object, matrix);
    invert3x3(view->to_object, view->from_object);
    struct sift_settings settings = SIFT_DEFAULTS;
    settings.coarse = info->width * info->height > DOUBLED_PIXELS;
    settings.max_count = SLANTED_POINTS;
    /* A strip would lie across a view far larger than itself. */
    bool is_worthwhile = (double)options.width * options.height < 8 * SLANTED_PIXELS;
    struct feature_set set = is_worthwhile
                                 ? find_sift(warp_homography(small, matrix, &options), &settings)
                                 : (struct feature_set){ 0 };
    view->described = describe_points(set);
}

static struct image likeness_of(struct source *picture)
{
    struct source *small = reduced(picture, LIKENESS_PIXELS);
    source_load(small);
    struct image likeness = source_to_image(gray_levels(small));
    const struct image_info *info = &small->info;
    for (int y = 0; info->alpha && y < info->height; y++)
        for (size_t x = 0; x < (size_t)info->width; x++)
            if (sample_at(small->row[y], (x + 1) * info->channels - 1, info->type) <
                0.9F * (float)info->maxval)
                ((float *)image_row(&likeness, y))[x] = NAN;
    likeness.info.file = NULL;
    return likeness;
}

void known_objects_add(struct known_objects *objects, struct source *picture, const char *label)
{
    const char *name = image_name(&picture->info);
    if (picture->info.kind == KIND_RADIANCE)
        picture = convert_depth(picture, UINT16_MAX);
    picture = reduced(picture, MOST_PIXELS);
    source_load(picture);
    struct known_object *object = xcalloc(1, sizeof *object);
    *object = (struct known_object){ .label = xprintf("%s", label),
                                     .kind = (int)objects->list.count,
                                     .width = picture->info.width,
                                     .height = picture->info.height };
    for (size_t i = 0; i < objects->list.count; i++)
        if (strcmp(objects->list.items[i]->label, label) == 0)
            object->kind = objects->list.items[i]->kind;
    *LIST_ADD(objects->list) = object;
    struct sift_settings settings = SIFT_DEFAULTS;
    settings.max_count = MOST_POINTS;
    struct object_view *straight = object->views;
    straight->described = describe_points(find_sift(picture, &settings));
    if (straight->described.descriptors.count < LEAST_WITNESSES)
        fail_at(name, 0, "the object has too little detail to be found by: %zu points; try imgfind",
                straight->described.descriptors.count);
    identity3x3(straight->from_object);
    identity3x3(straight->to_object);
    struct source *small = gray_levels(reduced(picture, SLANTED_PIXELS));
    source_load(small);
    for (int i = 0; i < SLANTED_VIEWS; i++)
        describe_slanted(&object->views[1 + i], object, small, M_PI * i / SLANTED_VIEWS);
    object->likeness = likeness_of(picture);
}

void known_objects_free(struct known_objects *objects)
{
    for (size_t i = 0; i < objects->list.count; i++) {
        struct known_object *object = objects->list.items[i];
        for (int k = 0; k < COUNT(object->views); k++)
            described_points_free(&object->views[k].described);
        image_free(&object->likeness);
        free(object->label);
        free(object);
    }
    free(objects->list.items);
}
