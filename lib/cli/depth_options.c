#include "cli/depth_options.h"

#include "io/camera_list.h"

struct depth_options depth_options = { .fov = NAN, .baseline = NAN, .unit = 1 };

static struct camera_list cameras;
static size_t each; /* cameras for a frame */

bool has_depth_camera(void)
{
    return depth_options.camera_path || !isnan(depth_options.fov);
}

void depth_options_begin(bool is_disparity)
{
    cli_only_with(&depth_options.fov, !depth_options.camera_path, "without --camera");
    cli_only_with(&depth_options.baseline, is_disparity && has_depth_camera(),
                  "to disparity, with --camera or --fov");
    each = is_disparity && isnan(depth_options.baseline) ? 2 : 1;
    if (each == 2 && !isnan(depth_options.fov))
        fail_usage("disparity needs --baseline beside --fov");
}

struct depth_view depth_view_for(const struct image_info *map, long frame)
{
    const char *path = depth_options.camera_path;
    struct depth_view view = { .unit = depth_options.unit,
                               .baseline = fmax(depth_options.baseline, 0) };
    if (!path) {
        view.camera = camera_with_fov(map->width, map->height, depth_options.fov);
        camera_aim(&view.camera, (double[]){ 0, 0, -1 }, (double[]){ 0, 1, 0 });
        return view;
    }
    if (!cameras.list.count) /* no sooner, since an earlier stage of the pipe may write them */
        cameras = camera_list_read(path);
    size_t count = cameras.list.count, first = count == each ? 0 : each * frame;
    if (count % each)
        fail_at(path, 0, "disparity needs a left and a right camera, or --baseline");
    if (first >= count)
        fail_at(path, 0, "ends after %zu cameras, but more frames follow", count);
    struct camera left = camera_list_resized(&cameras, (int)first, map->width, map->height);
    struct camera last =
        camera_list_resized(&cameras, (int)(first + each - 1), map->width, map->height);
    view.camera = left;
    if (each == 2 && !depth_view_of_pair(&view, &left, &last))
        fail_at(path, 0,
                "the cameras are not a rectified pair; imgrectify --save-camera gives one");
    return view;
}

void depth_options_end(long frame_count)
{
    size_t count = cameras.list.count;
    if (count > each * frame_count)
        fail_at(depth_options.camera_path, 0, "has %zu cameras for %ld frame%s%s", count,
                frame_count, frame_count == 1 ? "" : "s",
                count == 2 ? "; is --disparity missing?" : "");
    camera_list_free(&cameras);
}
