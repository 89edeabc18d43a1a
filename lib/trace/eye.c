#include "trace/eye.h"

#define POOL_GAIN 9.0F /* the floor is at most this much lighter than the backdrop */
#define POOL_LEVEL 0.2F

static void set_pose(float pose[POSE_FLOATS], const struct camera *camera,
                     const struct world *world)
{
    struct camera_rays rays = camera_rays(camera);
    for (int i = 0; i < 3; i++) {
        rays.origin[i][2] -= world->origin[i];
        for (int j = 0; j < 3; j++) {
            pose[POSE_ORIGIN + 3 * i + j] = (float)(rays.origin[i][j] * world->scale);
            pose[POSE_STEP + 3 * i + j] = (float)rays.step[i][j];
        }
        for (int axis = 0; axis < 2; axis++)
            pose[POSE_LENS + 3 * axis + i] =
                (float)(camera->R[axis][i] * camera->aperture / 2 * world->scale);
    }
}

struct eye eye_of(const struct shot *shot, const struct world *world, int samples)
{
    const struct camera *camera = &shot->camera;
    struct eye eye = { .camera = camera, .distorts = camera_distorts(camera) };
    set_pose(eye.poses[0], camera, world);
    for (int step = 1; camera->shutter > 0 && step < MOTION_STEPS; step++) {
        struct camera later =
            camera_between(camera, &shot->closing_camera, (double)step / (MOTION_STEPS - 1));
        set_pose(eye.poses[step], &later, world);
        eye.moves = true;
    }
    double pixel = fmax(1 / sqrt(samples), 0.25) / sqrt(fabs(camera->K[0][0] * camera->K[1][1]));
    eye.width = camera->parallel ? (float)(pixel * world->scale) : 0;
    eye.spread = camera->parallel ? 0 : (float)pixel;
    return eye;
}

/* The format's own, unless the camera was held to another. */
static int upright_axis(const struct shot *shot)
{
    const double(*R)[3] = shot->camera.R;
    int usual = shot->scene->z_up ? 2 : 1, best = usual;
    if (fabs(R[0][usual]) < 1e-6 && R[1][usual] < 0)
        return usual;
    for (int axis = 0; axis < 3; axis++)
        if (fabs(R[1][axis]) - 1e3 * fabs(R[0][axis]) > fabs(R[1][best]) - 1e3 * fabs(R[0][best]))
            best = axis;
    return fabs(R[0][best]) < 1e-6 ? best : usual;
}

struct studio_floor studio_floor_of(const struct shot *shot, const struct world *world,
                                    const struct film *film)
{
    struct studio_floor floor = { .exists = shot->scene->is_bare_mesh && shot->studio_lit &&
                                            film->background[3] >= 1 };
    int axis = upright_axis(shot);
    floor.up[axis] = shot->camera.R[1][axis] > 0 ? -1 : 1;
    float gain = CLAMP(POOL_LEVEL / mean_of(film->background), 1, POOL_GAIN), square = 0;
    for (int i = 0; i < 3; i++) {
        floor.centre[i] = (world->low[i] + world->high[i]) / 2;
        square += (world->high[i] - world->low[i]) * (world->high[i] - world->low[i]);
        floor.lit[i] = gain * film->background[i];
    }
    floor.radius = 1.25F * sqrtf(square);
    floor.centre[axis] = (floor.up[axis] > 0 ? world->low : world->high)[axis] -
                         floor.up[axis] * 1e-4F * floor.radius;
    return floor;
}
