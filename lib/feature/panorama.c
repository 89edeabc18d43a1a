#include "feature/panorama.h"

#include "base/fail.h"
#include "base/text.h"
#include "geometry/homography.h"
#include "io/transform_json.h"
#include "math/matrix3.h"

/* A cylinder never reaches the poles, so it ends 70 degrees above and below the horizon. */
#define STEEPEST_SLOPE 2.75

const char *const projection_names[] = { "auto", "planar", "cylindrical", NULL };

void panorama_free(struct panorama *panorama)
{
    for (int i = 0; i < panorama->count; i++)
        free(panorama->photos[i].name);
    free(panorama->photos);
}

static struct extent joined(struct extent a, struct extent b)
{
    return (struct extent){ fmin(a.left, b.left), fmin(a.top, b.top), fmax(a.right, b.right),
                            fmax(a.bottom, b.bottom) };
}

static const struct extent nowhere = { INFINITY, INFINITY, -INFINITY, -INFINITY };

struct extent photo_extent(const struct panorama *panorama, const struct placement *photo)
{
    enum { STEPS = 32 };
    struct extent extent = nowhere;
    for (int i = 0; i <= STEPS; i++)
        for (int j = 0; j <= STEPS; j++) {
            double v[3], pixel[3] = { (double)photo->width * i / STEPS - 0.5,
                                      (double)photo->height * j / STEPS - 0.5, 1 };
            apply3x3(v, photo->matrix, pixel);
            double x = v[0] / v[2] + 0.5, y = v[1] / v[2] + 0.5;
            if (panorama->projection == PROJECTION_CYLINDRICAL) {
                double slope = CLAMP(v[1] / hypot(v[0], v[2]), -STEEPEST_SLOPE, STEEPEST_SLOPE);
                x = panorama->center[0] + panorama->radius * atan2(v[0], v[2]) + 0.5;
                y = panorama->center[1] + panorama->radius * slope + 0.5;
            } else if (!(v[2] > 0)) {
                return (struct extent){ -INFINITY, -INFINITY, INFINITY, INFINITY };
            }
            extent = joined(extent, (struct extent){ x, y, x, y });
        }
    double half_turn = M_PI * panorama->radius, middle = panorama->center[0] + 0.5;
    if (panorama->projection == PROJECTION_CYLINDRICAL && extent.right - extent.left > half_turn) {
        extent.left = middle - half_turn; /* it lies across the cut */
        extent.right = middle + half_turn;
    }
    return extent;
}

struct extent panorama_extent(const struct panorama *panorama)
{
    struct extent extent = nowhere;
    for (int i = 0; i < panorama->count; i++)
        if (panorama->photos[i].used)
            extent = joined(extent, photo_extent(panorama, &panorama->photos[i]));
    return extent;
}

void panorama_reframe(struct panorama *panorama, struct extent extent)
{
    double left = round(extent.left), top = round(extent.top);
    double width = round(extent.right) - left, height = round(extent.bottom) - top;
    if (!(width >= 1 && width <= MAX_SIDE && height >= 1 && height <= MAX_SIDE))
        fail_no_answer("the panorama would be %.0fx%.0f pixels", width, height);
    panorama->width = (int)width;
    panorama->height = (int)height;
    panorama->center[0] -= left;
    panorama->center[1] -= top;
    for (int i = 0; panorama->projection == PROJECTION_PLANAR && i < panorama->count; i++)
        homography_append(panorama->photos[i].matrix,
                          (double[3][3]){ { 1, 0, -left }, { 0, 1, -top }, { 0, 0, 1 } });
}

void panorama_write(struct output *out, const struct panorama *panorama)
{
    for (int i = 0; i < panorama->count; i++) {
        const struct placement *photo = &panorama->photos[i];
        json_t *object = json_object();
        if (photo->name)
            json_object_set_new(object, "name", json_text(photo->name));
        json_object_set_new(object, "size", json_pack("[ii]", photo->width, photo->height));
        json_object_set_new(object, "panorama",
                            json_pack("[ii]", panorama->width, panorama->height));
        json_object_set_new(object, "projection",
                            json_string(projection_names[panorama->projection]));
        if (panorama->projection == PROJECTION_CYLINDRICAL) {
            json_object_set_new(object, "radius", json_real(panorama->radius));
            json_object_set_new(object, "center", json_numbers(panorama->center, 2, 2));
        }
        if (!photo->used)
            json_object_set_new(object, "unused", json_true());
        transform_write(out, photo->matrix, object);
    }
}

static void read_size(const struct json_stream *json, const json_t *object, const char *key,
                      int *width, int *height)
{
    const json_t *value = json_object_get(object, key);
    double size[2];
    if (!value)
        return;
    if (!json_get_numbers(value, size, 2) || fmin(size[0], size[1]) < 1 ||
        fmax(size[0], size[1]) > MAX_SIDE)
        fail_at(json->in->name, json->object_line, "\"%s\" must be [width, height] in pixels", key);
    *width = (int)size[0];
    *height = (int)size[1];
}

static struct panorama read_surface(const struct json_stream *json, const json_t *object)
{
    const char *name = json_string_value(json_object_get(object, "projection"));
    int projection = name ? name_index(projection_names, name) : PROJECTION_PLANAR;
    if (projection <= PROJECTION_AUTO)
        fail_at(json->in->name, json->object_line, "\"projection\" must be planar or cylindrical");
    struct panorama surface = { .projection = (enum projection)projection };
    read_size(json, object, "panorama", &surface.width, &surface.height);
    if (projection == PROJECTION_CYLINDRICAL &&
        (!((surface.radius = json_number_value(json_object_get(object, "radius"))) > 0) ||
         !json_get_numbers(json_object_get(object, "center"), surface.center, 2)))
        fail_at(json->in->name, json->object_line,
                "a cylinder needs a \"radius\" above 0 and a \"center\" [x, y]");
    return surface;
}

static struct placement read_placement(const struct json_stream *json, const json_t *object)
{
    const char *name = json_string_value(json_object_get(object, "name"));
    const json_t *rows = json_object_get(object, "matrix");
    struct placement photo = { .name = name ? xprintf("%s", name) : NULL,
                               .used = !json_is_true(json_object_get(object, "unused")),
                               .matrix[2][2] = 1 };
    read_size(json, object, "size", &photo.width, &photo.height);
    if (!rows ||
        !json_get_numbers(rows, (double *)photo.matrix, json_array_size(rows) == 2 ? 6 : 9) ||
        !homography_invertible(photo.matrix))
        fail_at(json->in->name, json->object_line,
                "\"matrix\" must be 2 or 3 rows of 3 numbers, and not singular");
    return photo;
}

struct panorama panorama_read(const char *path)
{
    struct input *in = input_open(path);
    input_expect_text(in, "transforms");
    struct json_stream json = json_stream_begin(in);
    struct panorama first = { 0 };
    LIST(struct placement) photos = { 0 };
    bool any_used = false;
    for (json_t *object; (object = json_stream_next(&json)); json_decref(object)) {
        struct panorama surface = read_surface(&json, object);
        if (!photos.count)
            first = surface;
        if (surface.projection != first.projection || surface.radius != first.radius ||
            surface.width != first.width || surface.height != first.height)
            fail_at(in->name, json.object_line, "this is for another panorama than the first is");
        struct placement photo = read_placement(&json, object);
        *LIST_ADD(photos) = photo;
        any_used |= photo.used;
    }
    if (!any_used)
        fail_at(in->name, 0, "there are no transforms to use");
    input_close(in);
    first.photos = photos.items;
    first.count = (int)photos.count;
    return first;
}
