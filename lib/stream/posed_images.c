#include "stream/posed_images.h"

#include "base/fail.h"
#include "base/path.h"
#include "io/references.h"
#include "stream/image_stream.h"

#include <unistd.h>

struct reading {
    const struct camera_list *cameras;
    posed_image_fn *take;
    void *context;
    int *places;
    int taken;
};

static void take_image(struct reading *reading, int index, struct source *frame)
{
    struct camera camera =
        camera_list_resized(reading->cameras, index, frame->info.width, frame->info.height);
    reading->take(reading->context, &camera, frame);
    reading->places[index] = ++reading->taken;
}

/* A relative name is from the current folder, or else from that of the cameras' file. */
static char *find_picture(const struct camera_list *cameras, int index)
{
    const char *name = cameras->list.items[index].name;
    int folder = (int)(last_name(cameras->path) - cameras->path);
    if (!name)
        fail_at(cameras->path, 0, "camera %d names no image; give the images too: %s %s IMAGE...",
                index + 1, program_name,
                strcmp(cameras->path, input_name("-")) != 0 ? cameras->path : "-");
    char *here = mend_backslashes(xprintf("%s", name));
    if (!folder || *name == '/' || access(here, F_OK) == 0)
        return here;
    char *beside = xprintf("%.*s%s", folder, cameras->path, name);
    bool is_beside = access(mend_backslashes(beside), F_OK) == 0;
    free(is_beside ? here : beside);
    return is_beside ? beside : here;
}

static void read_named(struct reading *reading)
{
    for (int index = 0; index < (int)reading->cameras->list.count; index++) {
        const char *path = find_picture(reading->cameras, index);
        struct image_stream stream = stream_begin(&path, 1);
        take_image(reading, index, stream_next(&stream));
        frame_end();
        stream_close(&stream);
        free((void *)path);
    }
}

static void read_stream(struct reading *reading, const char *const *paths, int count)
{
    const struct camera_list *cameras = reading->cameras;
    bool by_name = true, numbered = true;
    for (size_t i = 0; i < cameras->list.count; i++)
        numbered &= cameras->list.items[i].frame >= 0;
    for (size_t i = 0; i < cameras->list.count && by_name; i++) {
        by_name = false;
        for (int file = 0; file < count && cameras->list.items[i].name && !by_name; file++)
            by_name = name_likeness(paths[file], cameras->list.items[i].name) > 0;
    }
    struct image_stream stream = stream_begin(paths, count);
    for (struct source *frame; (frame = stream_next(&stream)); frame_end()) {
        int index = camera_list_find(cameras, by_name ? stream.in->path : NULL, stream.frame);
        if (index < 0 && !by_name && !numbered)
            fail_at(cameras->path, 0, "ends after %zu cameras, but more frames follow",
                    cameras->list.count);
        if (index >= 0 && reading->places[index])
            fail_at(stream.in->name, 0, "camera %d has an image already", index + 1);
        if (index >= 0)
            take_image(reading, index, frame);
    }
    for (size_t i = 0; i < cameras->list.count; i++)
        if (!reading->places[i])
            fail_at(cameras->path, 0, "camera %zu has no image among the %ld given", i + 1,
                    stream.frame + 1);
}

int *read_posed_images(const struct camera_list *cameras, const char *const *paths, int count,
                       posed_image_fn *take, void *context)
{
    struct reading reading = { cameras, take, context, xcalloc(cameras->list.count, sizeof(int)),
                               0 };
    if (count > 0)
        read_stream(&reading, paths, count);
    else
        read_named(&reading);
    return reading.places;
}
