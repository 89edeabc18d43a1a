/* NeRF's transforms.json. A matrix takes the camera's axes, with y up and z backwards, to the
 * world's; and the centre of the first pixel is at (0.5, 0.5). */
#include "base/fail.h"
#include "io/camera_formats.h"
#include "io/json.h"
#include "math/matrix3.h"

static const char *const distortion_keys[] = { "k1", "k2", "p1", "p2", "k3" };

struct nerf_frame {
    const json_t *own, *shared;
    const char *file;
    size_t index;
};

static const json_t *value_of(const struct nerf_frame *frame, const char *key)
{
    const json_t *value = json_object_get(frame->own, key);
    return value ? value : json_object_get(frame->shared, key);
}

static double number_of(const struct nerf_frame *frame, const char *key, double fallback)
{
    const json_t *value = value_of(frame, key);
    if (value && !json_is_number(value))
        fail_at(frame->file, 0, "frame %zu: \"%s\" must be a number", frame->index, key);
    return value ? json_number_value(value) : fallback;
}

/* Without a size, K stays zero. */
static void read_lens(const struct camera_set *set, struct camera *camera,
                      const struct nerf_frame *frame)
{
    const char *model = json_string_value(value_of(frame, "camera_model"));
    if ((model && (strstr(model, "FISHEYE") || strstr(model, "EQUI"))) ||
        json_is_true(value_of(frame, "is_fisheye")) || number_of(frame, "k4", 0) != 0)
        fail_at(frame->file, 0, "frame %zu: only k1, k2, p1, p2 and k3 of a pinhole are supported",
                frame->index);
    double width = number_of(frame, "w", 0), height = number_of(frame, "h", 0);
    if (width < 0 || width > MAX_SIDE || height < 0 || height > MAX_SIDE)
        fail_at(frame->file, 0, "frame %zu: \"w\" or \"h\" is out of range", frame->index);
    camera->width = (int)width;
    camera->height = (int)height;
    camera_find_size(set, camera);
    double across = number_of(frame, "camera_angle_x", NAN),
           down = number_of(frame, "camera_angle_y", NAN);
    double fx = number_of(frame, "fl_x", camera->width / (2 * tan(across / 2)));
    double fy = number_of(frame, "fl_y",
                          value_of(frame, "fl_x") ? fx : camera->height / (2 * tan(down / 2)));
    if (!isfinite(fx) && !isfinite(fy))
        fail_at(frame->file, 0, "frame %zu has neither \"fl_x\" nor \"camera_angle_x\"",
                frame->index);
    if (camera->width == 0 || camera->height == 0)
        return;
    camera->K[0][0] = isfinite(fx) ? fx : fy;
    camera->K[1][1] = isfinite(fy) ? fy : fx;
    camera->K[0][2] = number_of(frame, "cx", camera->width / 2.0) - 0.5;
    camera->K[1][2] = number_of(frame, "cy", camera->height / 2.0) - 0.5;
    camera->K[2][2] = 1;
    for (int i = 0; i < COUNT(distortion_keys); i++)
        camera->dist[i] = number_of(frame, distortion_keys[i], 0);
}

void nerf_read(struct camera_set *set, struct input *in)
{
    struct json_stream stream = json_stream_begin(in);
    json_t *root = json_stream_next(&stream);
    const json_t *frames = json_object_get(root, "frames");
    for (size_t i = 0; i < json_array_size(frames); i++) {
        struct nerf_frame frame = { json_array_get(frames, i), root, in->name, i };
        const json_t *rows = json_object_get(frame.own, "transform_matrix");
        double matrix[4][4], to_world[3][3], eye[3];
        if (!json_get_numbers(rows, (double *)matrix, 16) &&
            !json_get_numbers(rows, (double *)matrix, 12))
            fail_at(in->name, 0, "frame %zu: \"transform_matrix\" must be 4 rows of 4 numbers", i);
        for (int k = 0; k < 3; k++) {
            memcpy(to_world[k], (double[3]){ matrix[k][0], -matrix[k][1], -matrix[k][2] },
                   sizeof *to_world);
            eye[k] = matrix[k][3];
        }
        struct camera camera = { .name = json_string_value(json_object_get(frame.own, "file_path")),
                                 .frame = -1 };
        camera_set_pose(&camera, to_world, eye);
        read_lens(set, &camera, &frame);
        camera_set_add(set, camera, NAN, in->name, 0);
    }
    json_decref(root);
    json_decref(stream.array);
}

static json_t *lens_keys(const struct camera *camera)
{
    json_t *lens = json_pack("{sisisfsfsfsfsf}", "w", camera->width, "h", camera->height, "fl_x",
                             camera->K[0][0], "fl_y", camera->K[1][1], "cx", camera->K[0][2] + 0.5,
                             "cy", camera->K[1][2] + 0.5, "camera_angle_x",
                             2 * atan(camera->width / (2 * camera->K[0][0])));
    for (int i = 0; i < COUNT(distortion_keys); i++)
        json_object_set_new(lens, distortion_keys[i], json_real(camera->dist[i]));
    return lens;
}

/* Older readers know only a lens that all frames share, so it goes on top if it can. */
void nerf_write(const struct camera_set *set, struct output *out, const char *folder)
{
    const struct camera *cameras = set->cameras.list.items;
    bool shared = true;
    for (size_t i = 0; i < set->times.count; i++)
        shared &= same_lens(&cameras[i], cameras);
    json_t *root = shared ? lens_keys(cameras) : json_object(), *frames = json_array();
    for (size_t i = 0; i < set->times.count; i++) {
        const double(*R)[3] = cameras[i].R;
        double matrix[4][4] = { [3][3] = 1 }, eye[3];
        warn_of_loss(&cameras[i], "NeRF", false, true);
        camera_position(&cameras[i], eye);
        for (int k = 0; k < 3; k++)
            memcpy(matrix[k], (double[4]){ R[0][k], -R[1][k], -R[2][k], eye[k] }, sizeof *matrix);
        json_t *frame = shared ? json_object() : lens_keys(&cameras[i]);
        char *name = camera_name_from(set, i, folder, true);
        json_object_set_new(frame, "file_path", json_text(name));
        json_object_set_new(frame, "transform_matrix", json_numbers((double *)matrix, 16, 4));
        json_array_append_new(frames, frame);
        free(name);
    }
    json_object_set_new(root, "camera_model", json_string("OPENCV"));
    json_object_set_new(root, "frames", frames);
    json_write(out, root);
    output_printf(out, "\n");
}
