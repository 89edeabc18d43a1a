#include "io/camera_list.h"

#include "base/fail.h"
#include "base/path.h"
#include "base/text.h"
#include "io/camera_json.h"

static struct camera_list read_cameras(const char *path, bool lens_only)
{
    struct camera_list cameras = { .path = input_name(path) };
    struct camera_reader reader = camera_open(path);
    reader.lens_only = lens_only;
    for (struct camera camera; camera_next(&reader, &camera);) {

        camera.name = camera.name ? xprintf("%s", camera.name) : NULL;
        *LIST_ADD(cameras.list) = camera;
    }
    return cameras;
}

struct camera_list camera_list_read(const char *path)
{
    return read_cameras(path, false);
}

struct camera_list lens_list_read(const char *path)
{
    return read_cameras(path, true);
}

void camera_list_free(struct camera_list *cameras)
{
    for (size_t i = 0; i < cameras->list.count; i++)
        free((void *)cameras->list.items[i].name);
    free(cameras->list.items);
}

/* Names may have been written on Windows. */
static int unify_slash(int c)
{
    return c == '\\' ? '/' : c;
}

static const char *without_folder(const char *path)
{
    const char *name = strchr(path, 0);
    while (name > path && unify_slash(name[-1]) != '/')
        name--;
    return name;
}

static size_t stem_length(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? (size_t)(dot - name) : strlen(name);
}

size_t name_likeness(const char *a, const char *b)
{
    const char *own = without_folder(a), *other = without_folder(b);
    if (strcmp(own, other) != 0)
        return stem_length(own) == stem_length(other) && !strncmp(own, other, stem_length(own));
    size_t likeness = 2;
    for (; own > a && other > b && unify_slash(own[-1]) == unify_slash(other[-1]); own--, other--)
        likeness++;
    return likeness + (own == a && other == b);
}

int camera_list_find(const struct camera_list *cameras, const char *name, long frame)
{
    int found = -1;
    size_t best = 0;
    for (int i = 0; i < (int)cameras->list.count; i++) {
        const struct camera *camera = &cameras->list.items[i];
        size_t likeness = name && camera->name ? name_likeness(name, camera->name)
                                               : frame == (camera->frame < 0 ? i : camera->frame);
        if (likeness > best) {
            found = i;
            best = likeness;
        }
    }
    return found;
}

struct camera camera_list_resized(const struct camera_list *cameras, int index, int width,
                                  int height)
{
    struct camera camera = cameras->list.items[index];
    /* Resizing rounds each side to a whole pixel. */
    if (llabs((int64_t)width * camera.height - (int64_t)height * camera.width) >
        MAX(camera.width, camera.height))
        fail_at(cameras->path, 0, "camera %d is %dx%d, but its image is %dx%d", index + 1,
                camera.width, camera.height, width, height);
    camera_resize(&camera, width, height);
    return camera;
}

long frame_in_cell(const char *text)
{
    int64_t number;
    const char *end = is_digit(*text) ? scan_integer(text, &number) : NULL;
    return end && !*end && number <= INT32_MAX ? (long)number : -1;
}
