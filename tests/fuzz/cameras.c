/* Camera files in every format of camconvert. An input in
 * several parts is a COLMAP model: cameras, images and points, as text if it starts with #. */
#include "harness.h"

#include "io/camera_formats.h"

#include <math.h>
#include <sys/stat.h>

static const char *make_model(const char *bytes, size_t size)
{
    static const char *const files[2][3] = {
        { "binary/cameras.bin", "binary/images.bin", "binary/points3D.bin" },
        { "text/cameras.txt", "text/images.txt", "text/points3D.txt" },
    };
    bool is_text = *bytes == '#';
    const char *folder = is_text ? "text" : "binary";
    mkdir(folder, 0700);
    for (int i = 0; i < 3; i++)
        fuzz_next_file(files[is_text][i], &bytes, &size);
    return folder;
}

static void check_camera(const struct camera *camera)
{
    REQUIRE(camera->width >= 0 && camera->width <= MAX_SIDE);
    REQUIRE(camera->height >= 0 && camera->height <= MAX_SIDE);
    for (int i = 0; i < 9; i++)
        REQUIRE(isfinite(camera->K[i / 3][i % 3]) && isfinite(camera->R[i / 3][i % 3]) &&
                isfinite(camera->t[i % 3]) && isfinite(camera->dist[i % 5]));
}

void fuzz_target(const char *bytes, size_t size)
{
    bool is_model = memmem(bytes, size, "--8<--", 6);
    struct camera_set set = { .width = 64, .height = 48, .wants_points = is_model };
    camera_set_read(&set,
                    is_model ? make_model(bytes, size) : fuzz_file_or_pipe("input", bytes, size),
                    CAMERAS_UNKNOWN);
    for (size_t i = 0; i < set.times.count; i++) {
        const struct camera *camera = &set.cameras.list.items[i];
        check_camera(camera);
        camera_time(&set, i);
        long frame = camera->frame < 0 ? (long)i : camera->frame;
        REQUIRE(camera_list_find(&set.cameras, camera->name, frame) >= 0);
    }
    for (size_t i = 0; set.points && i < 3 * set.points->vertex_count; i++)
        REQUIRE(isfinite(set.points->positions[i / 3][i % 3]));
    camera_set_free(&set);
}
