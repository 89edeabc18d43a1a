#include "recon/pinhole.h"

#include "filter/warp.h"
#include "math/matrix3.h"

struct source *as_pinhole(struct source *picture, struct camera *camera, int longest,
                          enum filter shrinking, enum filter warping)
{
    double scale = (double)longest / MAX(camera->width, camera->height), same[3][3];
    if (scale < 1) {
        camera_resize(camera, MAX((int)lround(scale * camera->width), 1),
                      MAX((int)lround(scale * camera->height), 1));
        picture = resize(picture, camera->width, camera->height, shrinking, true);
    }
    if (!camera_distorts(camera))
        return picture;
    identity3x3(same);
    struct warp_options options = {
        camera->width, camera->height, warping, true, EDGE_CLAMP, NULL
    };
    return warp_undistorted(picture, FRAME_COPY(*camera), same, &options);
}
