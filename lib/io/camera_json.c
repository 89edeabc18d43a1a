#include "io/camera_json.h"

#include "base/fail.h"

#include <math.h>
#include <string.h>

#define REFUSE(reader, ...) \
    fail_at((reader)->json.in->name, (reader)->json.object_line, __VA_ARGS__)

struct camera_reader camera_open(const char *path)
{
    struct input *in = input_open(path);
    input_expect_text(in, "a camera file");
    return (struct camera_reader){ .json = json_stream_begin(in) };
}

static const json_t *require(const struct camera_reader *reader, const char *key)
{
    const json_t *value = json_object_get(reader->current, key);
    if (!value)
        REFUSE(reader, "the camera has no \"%s\"", key);
    return value;
}

static long whole_number(const struct camera_reader *reader, const char *key, long low, long high)
{
    const json_t *value = require(reader, key);
    double number = json_number_value(value);
    if (!json_is_number(value) || number != floor(number) || number < (double)low ||
        number > (double)high)
        REFUSE(reader, "\"%s\" must be a whole number from %ld to %ld", key, low, high);
    return (long)number;
}

static void read_numbers(const struct camera_reader *reader, const char *key, void *values,
                         size_t count)
{
    if (!json_get_numbers(require(reader, key), values, count))
        REFUSE(reader, "\"%s\" must be %s numbers", key, count == 9 ? "3 rows of 3" : "3");
}

/* Python writes null for a value that is absent. */
static const json_t *optional(const struct camera_reader *reader, const char *key)
{
    const json_t *value = json_object_get(reader->current, key);
    return json_is_null(value) ? NULL : value;
}

/* OpenCV's longer lists are the same lens as long as their further terms are 0. */
static void read_distortion(const struct camera_reader *reader, const json_t *list,
                            struct camera *camera)
{
    static const size_t lengths[] = { 5, 4, 8, 12, 14, 0 };
    double terms[14] = { 0 };
    bool valid = false;
    for (int i = 0; i < COUNT(lengths) && !valid && json_is_array(list); i++)
        valid = json_get_numbers(list, terms, lengths[i]);
    for (int i = COUNT(camera->dist); i < COUNT(terms); i++)
        valid &= terms[i] == 0;
    if (!valid)
        REFUSE(reader, "\"dist\" must be k1, k2, p1, p2 and optionally k3");
    memcpy(camera->dist, terms, sizeof camera->dist);
}

static void read_optional_keys(const struct camera_reader *reader, struct camera *camera)
{
    const json_t *name = optional(reader, "name"), *dist = optional(reader, "dist");
    if (name && !(camera->name = json_string_value(name)))
        REFUSE(reader, "\"name\" must be a string");
    if (dist)
        read_distortion(reader, dist, camera);
    if (optional(reader, "frame"))
        camera->frame = whole_number(reader, "frame", 0, INT32_MAX);
}

bool camera_next(struct camera_reader *reader, struct camera *camera)
{
    json_decref(reader->current);
    reader->current = json_stream_next(&reader->json);
    if (!reader->current) {
        if (!reader->count)
            REFUSE(reader, "there is no camera in the file");
        input_close(reader->json.in);
        return false;
    }
    reader->count++;
    *camera = (struct camera){ .frame = -1 };
    camera->width = (int)whole_number(reader, "width", 1, MAX_SIDE);
    camera->height = (int)whole_number(reader, "height", 1, MAX_SIDE);
    read_numbers(reader, "K", camera->K, 9);
    read_numbers(reader, "R", camera->R, 9);
    read_numbers(reader, "t", camera->t, 3);
    read_optional_keys(reader, camera);
    const char *fault = camera_fault(camera);
    if (fault)
        REFUSE(reader, "%s", fault);
    return true;
}

void camera_write(struct output *out, const struct camera *camera)
{
    json_t *object = json_object();
    if (camera->name)
        json_object_set_new(object, "name", json_text(camera->name));
    if (camera->frame >= 0)
        json_object_set_new(object, "frame", json_integer(camera->frame));
    json_object_set_new(object, "width", json_integer(camera->width));
    json_object_set_new(object, "height", json_integer(camera->height));
    json_object_set_new(object, "K", json_numbers((const double *)camera->K, 9, 3));
    if (camera_distorts(camera))
        json_object_set_new(object, "dist", json_numbers(camera->dist, 5, 5));
    json_object_set_new(object, "R", json_numbers((const double *)camera->R, 9, 3));
    json_object_set_new(object, "t", json_numbers(camera->t, 3, 3));
    json_write(out, object);
    output_printf(out, "\n");
}
