#include "geometry/camera_path.h"

struct key {
    struct camera camera;
    double time;
};

/* Beyond the ends of an open path, the motion carries on as it was. */
static struct key key_at(const struct camera_path *path, int index)
{
    int count = path->count, place = modulo(index, count);
    if (path->closed || index == place) {
        int laps = (index - place) / count;
        return (struct key){ path->keys[place],
                             path->times[place] + laps * (path->period - path->times[0]) };
    }
    int end = index < 0 ? 0 : count - 1, inner = index < 0 ? 1 : count - 2;
    return (struct key){ camera_between(&path->keys[end], &path->keys[inner], -1),
                         2 * path->times[end] - path->times[inner] };
}

static struct camera blend(const struct camera *a, const struct camera *b, double from, double to,
                           double time)
{
    return camera_between(a, b, (time - from) / (to - from));
}

/* Barry and Goldman's pyramid, which needs nothing but a way to blend two values. */
struct camera camera_on_path(const struct camera_path *path, double time)
{
    int low = 0, high = path->count - !path->closed;
    if (high == 0)
        return path->keys[0];
    while (high - low > 1)
        *(path->times[(low + high) / 2] <= time ? &low : &high) = (low + high) / 2;
    struct key keys[4];
    for (int k = 0; k < 4; k++)
        keys[k] = key_at(path, low - 1 + k);
    if (!path->smooth || time == keys[1].time || time == keys[2].time)
        return blend(&keys[1].camera, &keys[2].camera, keys[1].time, keys[2].time, time);
    struct camera level[3];
    for (int k = 0; k < 3; k++)
        level[k] =
            blend(&keys[k].camera, &keys[k + 1].camera, keys[k].time, keys[k + 1].time, time);
    for (int k = 0; k < 2; k++)
        level[k] = blend(&level[k], &level[k + 1], keys[k].time, keys[k + 2].time, time);
    struct camera camera = blend(&level[0], &level[1], keys[1].time, keys[2].time, time);
    for (int i = 0; i < 2; i++) /* a spline overshoots, and a lens must not turn inside out */
        if (camera.K[i][i] < MIN(keys[1].camera.K[i][i], keys[2].camera.K[i][i]) / 2)
            camera.K[i][i] = MIN(keys[1].camera.K[i][i], keys[2].camera.K[i][i]) / 2;
    camera.aperture = MAX(camera.aperture, 0);
    camera.focus = MAX(camera.focus, MIN(keys[1].camera.focus, keys[2].camera.focus) / 2);
    return camera;
}

struct camera stereo_eye(const struct camera *camera, double offset, double converge)
{
    struct camera eye = *camera;
    eye.t[0] -= offset;
    eye.K[0][2] += eye.K[0][0] * offset / converge;
    return eye;
}
