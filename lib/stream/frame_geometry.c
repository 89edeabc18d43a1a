#include "stream/frame_geometry.h"

#include "base/fail.h"
#include "base/text.h"
#include "image/source.h"

static bool note(struct geometry_file *file, bool read)
{
    file->count += read;
    file->ended = !read;
    return read;
}

bool frame_geometry_next(struct frame_geometry *geometry)
{
    struct geometry_file *transforms = &geometry->transforms, *cameras = &geometry->cameras;
    bool more = false;
    if (transforms->path && !transforms->ended) {
        if (!transforms->count)
            geometry->transform_reader = transform_open(transforms->path);
        more |= note(transforms, transform_next(&geometry->transform_reader, geometry->matrix));
    }
    if (cameras->path && !cameras->ended) {
        if (!cameras->count) {
            geometry->camera_reader = camera_open(cameras->path);
            geometry->camera_reader.lens_only = true;
        }
        more |= note(cameras, camera_next(&geometry->camera_reader, &geometry->camera));
    }
    return more;
}

static bool may_go_on(struct json_stream *json)
{
    if (json->in->size < 0 || json->next_in_array < json_array_size(json->array))
        return true;
    for (size_t i = 0; input_peek(json->in, i + 1) > i; i++)
        if (!is_space(input_bytes(json->in)[i]))
            return true;
    return false;
}

bool frame_geometry_may_go_on(struct frame_geometry *geometry)
{
    return (geometry->transform_reader.is_json && may_go_on(&geometry->transform_reader.json)) ||
           (geometry->cameras.path && may_go_on(&geometry->camera_reader.json));
}

static void check(const struct geometry_file *file, const char *items, long frame)
{
    if (file->count > 1 && file->count <= frame)
        fail_at(file->path, 0, "ends after %ld %s, but more frames follow", file->count, items);
    if (file->count > frame + 1)
        fail_at(file->path, 0, "has more %s than the %ld frames", items, frame + 1);
}

void frame_geometry_check(const struct frame_geometry *geometry, long frame)
{
    check(&geometry->transforms, "transforms", frame);
    check(&geometry->cameras, "cameras", frame);
}

const struct camera *frame_geometry_camera(struct frame_geometry *geometry, int width, int height)
{
    if (!geometry->cameras.path)
        return NULL;
    struct camera camera = geometry->camera;
    /* Resizing rounds each side to a whole pixel. */
    if (llabs((int64_t)width * camera.height - (int64_t)height * camera.width) >
        MAX(camera.width, camera.height))
        fail_at(geometry->cameras.path, 0, "the camera is %dx%d, but the image is %dx%d",
                camera.width, camera.height, width, height);
    camera_resize(&camera, width, height);
    return FRAME_COPY(camera);
}
