#include "io/camera_json.h"

#include "base/fail.h"
#include "math/matrix3.h"

/* One camera's JSON, and where it came from. */
struct entry {
    const json_t *object;
    const char *file;
    long line;
};

#define REFUSE(entry, ...) \
    ((entry)->file ? fail_at((entry)->file, (entry)->line, __VA_ARGS__) : fail(__VA_ARGS__))

struct camera_reader camera_open(const char *path)
{
    struct input *in = input_open(path);
    input_expect_text(in, "a camera file");
    return (struct camera_reader){ .json = json_stream_begin(in) };
}

static const json_t *require(const struct entry *entry, const char *key)
{
    const json_t *value = json_object_get(entry->object, key);
    if (!value)
        REFUSE(entry, "the camera has no \"%s\"", key);
    return value;
}

static long whole_number(const struct entry *entry, const char *key, long low, long high)
{
    const json_t *value = require(entry, key);
    double number = json_number_value(value);
    if (!json_is_number(value) || number != floor(number) || number < (double)low ||
        number > (double)high)
        REFUSE(entry, "\"%s\" must be a whole number from %ld to %ld", key, low, high);
    return (long)number;
}

static void read_numbers(const struct entry *entry, const char *key, void *values, size_t count)
{
    if (!json_get_numbers(require(entry, key), values, count))
        REFUSE(entry, "\"%s\" must be %s numbers", key,
               count == 9   ? "3 rows of 3"
               : count == 3 ? "3"
                            : "2");
}

/* Python writes null for a value that is absent. */
static const json_t *optional(const struct entry *entry, const char *key)
{
    const json_t *value = json_object_get(entry->object, key);
    return json_is_null(value) ? NULL : value;
}

/* OpenCV's longer lists are the same lens as long as their further terms are 0. */
static void read_distortion(const struct entry *entry, const json_t *list, struct camera *camera)
{
    static const size_t lengths[] = { 5, 4, 8, 12, 14, 0 };
    double terms[14] = { 0 };
    bool valid = false;
    for (int i = 0; i < COUNT(lengths) && !valid && json_is_array(list); i++)
        valid = json_get_numbers(list, terms, lengths[i]);
    for (int i = COUNT(camera->dist); i < COUNT(terms); i++)
        valid &= terms[i] == 0;
    if (!valid)
        REFUSE(entry, "\"dist\" must be k1, k2, p1, p2 and optionally k3");
    memcpy(camera->dist, terms, sizeof camera->dist);
}

static void read_optional_keys(const struct entry *entry, struct camera *camera)
{
    const json_t *name = optional(entry, "name"), *dist = optional(entry, "dist");
    if (name && !(camera->name = json_string_value(name)))
        REFUSE(entry, "\"name\" must be a string");
    if (dist)
        read_distortion(entry, dist, camera);
    if (optional(entry, "frame"))
        camera->frame = whole_number(entry, "frame", 0, INT32_MAX);
}

/* The nine parameters: t, three angles for R, the focal length, and the principal point's offset
 * from the picture's centre. */
static void read_pose(const struct entry *entry, struct camera *camera)
{
    double pose[9];
    if (!json_get_numbers(optional(entry, "pose"), pose, 9))
        REFUSE(entry,
               "\"pose\" must be 9 numbers: translation, three angles, focal length and offset");
    memcpy(camera->t, pose, sizeof camera->t);
    rotation_by_angles(camera->R, pose + 3);
    identity3x3(camera->K);
    for (int i = 0; i < 2; i++) {
        camera->K[i][i] = pose[6];
        camera->K[i][2] = ((i ? camera->height : camera->width) - 1) / 2.0 + pose[7 + i];
    }
}

/* Other programs use "projection" for matrices and for their own names, which stay ignored. */
static void read_projection(const struct entry *entry, struct camera *camera)
{
    const char *name = json_string_value(optional(entry, "projection"));
    bool is_oblique = name && strcmp(name, "oblique") == 0;
    camera->parallel = is_oblique || (name && strcmp(name, "orthographic") == 0);
    if (is_oblique)
        memcpy(camera->oblique, CABINET_OBLIQUE, sizeof camera->oblique);
    if (is_oblique && optional(entry, "oblique"))
        read_numbers(entry, "oblique", camera->oblique, 2);
    if (camera->parallel && camera_distorts(camera))
        REFUSE(entry, "an %s camera cannot have \"dist\"", name);
}

static void read_blur(const struct entry *entry, struct camera *camera)
{
    const json_t *lens = optional(entry, "thin_lens"), *shutter = optional(entry, "motion_blur");
    camera->aperture = json_number_value(json_object_get(lens, "aperture"));
    camera->focus = json_number_value(json_object_get(lens, "focus"));
    if (lens && !(camera->aperture >= 0 && camera->focus > 0))
        REFUSE(entry, "\"thin_lens\" must have an \"aperture\", and a \"focus\" above 0");
    camera->shutter = json_number_value(shutter);
    if (shutter && !(json_is_number(shutter) && camera->shutter >= 0 && camera->shutter <= 1))
        REFUSE(entry, "\"motion_blur\" must be a number from 0 to 1");
}

struct camera camera_from_json(const json_t *object, const char *file, long line)
{
    const struct entry *entry = &(struct entry){ object, file, line };
    struct camera camera = { .frame = -1 };
    camera.width = (int)whole_number(entry, "width", 1, MAX_SIDE);
    camera.height = (int)whole_number(entry, "height", 1, MAX_SIDE);
    if (optional(entry, "pose") && !optional(entry, "K")) {
        read_pose(entry, &camera);
    } else {
        read_numbers(entry, "K", camera.K, 9);
        read_numbers(entry, "R", camera.R, 9);
        read_numbers(entry, "t", camera.t, 3);
    }
    read_optional_keys(entry, &camera);
    read_projection(entry, &camera);
    read_blur(entry, &camera);
    const char *fault = camera_fault(&camera);
    if (fault)
        REFUSE(entry, "%s", fault);
    return camera;
}

void camera_close(struct camera_reader *reader)
{
    json_decref(reader->current);
    json_decref(reader->json.array);
    input_close(reader->json.in);
}

static void assume_pose(json_t *object)
{
    if (!json_is_object(object) || json_object_get(object, "R") || json_object_get(object, "t"))
        return;
    json_object_set_new(object, "R", json_numbers((double[]){ 1, 0, 0, 0, 1, 0, 0, 0, 1 }, 9, 3));
    json_object_set_new(object, "t", json_numbers((double[3]){ 0 }, 3, 3));
}

bool camera_next(struct camera_reader *reader, struct camera *camera)
{
    json_decref(reader->current);
    reader->current = json_stream_next(&reader->json);
    const char *file = reader->json.in->name;
    if (!reader->current) {
        if (!reader->count)
            fail_at(file, reader->json.object_line, "there is no camera in the file");
        camera_close(reader);
        return false;
    }
    reader->count++;
    if (reader->lens_only)
        assume_pose(reader->current);
    *camera = camera_from_json(reader->current, file, reader->json.object_line);
    if (camera->parallel && !reader->takes_parallel)
        fail_at(file, reader->json.object_line, "this tool needs a perspective camera");
    return true;
}

static void add_renderer_keys(json_t *object, const struct camera *camera)
{
    bool is_oblique = camera->oblique[0] != 0 || camera->oblique[1] != 0;
    if (camera->parallel)
        json_object_set_new(object, "projection",
                            json_string(is_oblique ? "oblique" : "orthographic"));
    if (is_oblique)
        json_object_set_new(object, "oblique", json_numbers(camera->oblique, 2, 2));
    if (camera->aperture > 0)
        json_object_set_new(
            object, "thin_lens",
            json_pack("{sfsf}", "aperture", camera->aperture, "focus", camera->focus));
    if (camera->shutter > 0)
        json_object_set_new(object, "motion_blur", json_real(camera->shutter));
}

json_t *camera_to_json(const struct camera *camera)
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
    add_renderer_keys(object, camera);
    return object;
}

void camera_write(struct output *out, const struct camera *camera)
{
    json_write(out, camera_to_json(camera));
    output_printf(out, "\n");
}
