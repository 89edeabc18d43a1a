#include "io/camera_list.h"

#include "base/fail.h"
#include "base/path.h"
#include "base/random.h"
#include "base/text.h"
#include "io/camera_json.h"

static size_t stem_length(const char *name)
{
    return (size_t)(stem_end(name) - name);
}

static size_t frame_slot(const struct camera_list *cameras, long frame)
{
    return random_key(0, (uint64_t)frame) % cameras->slots;
}

static size_t name_slot(const struct camera_list *cameras, const char *path)
{
    uint64_t key = 1;
    for (const char *at = foreign_last_name(path), *end = stem_end(at); at < end; at++)
        key = random_key(key, (uint8_t)*at);
    return key % cameras->slots;
}

static long frame_of(const struct camera_list *cameras, int index)
{
    long frame = cameras->list.items[index].frame;
    return frame < 0 ? index : frame;
}

static void link_entry(struct camera_list *cameras, int entry, size_t slot)
{
    cameras->next_entries[entry] = cameras->first_entries[slot];
    cameras->first_entries[slot] = entry;
}

static void link_camera(struct camera_list *cameras, int index)
{
    const char *name = cameras->list.items[index].name;
    link_entry(cameras, 2 * index, frame_slot(cameras, frame_of(cameras, index)));
    if (name)
        link_entry(cameras, 2 * index + 1, name_slot(cameras, name));
}

void camera_list_reindex(struct camera_list *cameras)
{
    cameras->slots = 4 * cameras->list.count + 1;
    size_t bytes = cameras->slots * sizeof(int);
    cameras->first_entries = memset(xrealloc(cameras->first_entries, bytes), -1, bytes);
    cameras->next_entries = xrealloc(cameras->next_entries, bytes);
    for (int i = 0; i < (int)cameras->list.count; i++)
        link_camera(cameras, i);
}

void camera_list_add(struct camera_list *cameras, struct camera camera)
{
    *LIST_ADD(cameras->list) = camera;
    if (2 * cameras->list.count > cameras->slots)
        camera_list_reindex(cameras);
    else
        link_camera(cameras, (int)cameras->list.count - 1);
}

static struct camera_list read_cameras(const char *path, bool lens_only)
{
    struct camera_list cameras = { .path = input_name(path) };
    struct camera_reader reader = camera_open(path);
    reader.lens_only = lens_only;
    for (struct camera camera; camera_next(&reader, &camera);) {
        camera.name = camera.name ? xprintf("%s", camera.name) : NULL;
        camera_list_add(&cameras, camera);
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
    free(cameras->first_entries);
    free(cameras->next_entries);
}

/* Names may have been written on Windows. */
static int unify_slash(int c)
{
    return c == '\\' ? '/' : c;
}

size_t name_likeness(const char *a, const char *b)
{
    const char *own = foreign_last_name(a), *other = foreign_last_name(b);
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
    for (int by_name = 0; cameras->slots && by_name <= !!name; by_name++) {
        size_t slot = by_name ? name_slot(cameras, name) : frame_slot(cameras, frame);
        for (int entry = cameras->first_entries[slot]; entry >= 0;
             entry = cameras->next_entries[entry]) {
            int i = entry / 2;
            const char *own = cameras->list.items[i].name;
            size_t likeness =
                name && own ? name_likeness(name, own) : frame == frame_of(cameras, i);
            if (likeness > best || (likeness == best && i < found)) {
                found = i;
                best = likeness;
            }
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
