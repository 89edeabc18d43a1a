#include "geometry/camera_path.h"

#include "math/matrix3.h"

struct key {
    struct camera camera;
    double time;
};

const char *camera_key_fault(const struct camera *key, const struct camera *previous)
{
    if (key->width != previous->width || key->height != previous->height)
        return "the cameras of a path must have one size; give --size";
    if ((key->frame < 0) != (previous->frame < 0))
        return "either every camera of a path has a \"frame\", or none";
    return key->frame >= 0 && key->frame <= previous->frame ? "\"frame\" must rise along a path"
                                                            : NULL;
}

static double time_of(const struct camera_path *path, int index)
{
    return path->keys[index].frame < 0 ? index
                                       : (double)(path->keys[index].frame - path->keys[0].frame);
}

long camera_path_frames(const struct camera_path *path)
{
    return (long)time_of(path, path->count - 1) + 1;
}

static double duration(const struct camera_path *path)
{
    return time_of(path, path->count - 1) * (path->count - !path->closed) / (path->count - 1);
}

/* Beyond the ends of an open path, the motion carries on as it was. */
static struct key key_at(const struct camera_path *path, int index)
{
    int count = path->count, place = modulo(index, count), laps = (index - place) / count;
    if (path->closed || !laps)
        return (struct key){ path->keys[place], time_of(path, place) + laps * duration(path) };
    int end = index < 0 ? 0 : count - 1, inner = index < 0 ? 1 : count - 2;
    return (struct key){ camera_between(&path->keys[end], &path->keys[inner], -1),
                         2 * time_of(path, end) - time_of(path, inner) };
}

static struct camera blend(const struct camera *a, const struct camera *b, double from, double to,
                           double time)
{
    return camera_between(a, b, (time - from) / (to - from));
}

/* Barry and Goldman's pyramid, which needs nothing but a way to blend two values. */
static struct camera camera_at(const struct camera_path *path, double time)
{
    int low = 0, high = path->count - !path->closed;
    while (high - low > 1)
        *(time_of(path, (low + high) / 2) <= time ? &low : &high) = (low + high) / 2;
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

struct camera camera_on_path(const struct camera_path *path, long index, long count)
{
    struct camera camera = path->count == 1
                               ? path->keys[0]
                               : camera_at(path, duration(path) * (double)index /
                                                     (double)MAX(count - !path->closed, 1));
    camera.name = NULL;
    camera.frame = -1;
    return camera;
}

bool camera_look_at(struct camera *camera, const double eye[3], const double target[3],
                    const double up[3])
{
    double forward[3], overhead[3];
    for (int i = 0; i < 3; i++)
        forward[i] = target[i] - eye[i];
    cross3(overhead, (double[]){ up[0] == 0, up[0] != 0, 0 }, forward);
    bool is_aimed = camera_aim(camera, forward, up) || camera_aim(camera, forward, overhead);
    camera_move_to(camera, eye);
    return is_aimed;
}

void camera_orbit(struct camera *camera, const double center[3], const double axis[3],
                  double degrees)
{
    struct camera before = *camera;
    double angle = -fmod(degrees, 360) * M_PI / 180, back[3][3];
    rotation_about(back, (double[]){ axis[0] * angle, axis[1] * angle, axis[2] * angle });
    multiply3x3(camera->R, before.R, back);
    for (int i = 0; i < 3; i++)
        camera->t[i] += dot3(before.R[i], center) - dot3(camera->R[i], center);
}

struct camera stereo_eye(const struct camera *camera, double offset, double converge)
{
    struct camera eye = *camera;
    eye.t[0] -= offset;
    eye.K[0][2] += eye.K[0][0] * offset / converge;
    return eye;
}
