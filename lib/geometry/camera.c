#include "geometry/camera.h"

#include "math/matrix3.h"
#include "math/quaternion.h"

struct camera camera_with_fov(int width, int height, double fov)
{
    double focal = height / 2.0 / tan(fov * M_PI / 360);
    return (struct camera){
        .width = width,
        .height = height,
        .K = { { focal, 0, (width - 1) / 2.0 }, { 0, focal, (height - 1) / 2.0 }, { 0, 0, 1 } },
        .R = { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } },
        .frame = -1,
    };
}

bool camera_aim(struct camera *camera, const double forward[3], const double up[3])
{
    double *right = camera->R[0], *down = camera->R[1], *ahead = camera->R[2];
    memcpy(ahead, forward, sizeof camera->R[2]);
    normalize3(ahead);
    cross3(right, ahead, up);
    double sine = normalize3(right) / sqrt(dot3(up, up));
    cross3(down, ahead, right);
    return sine > 1e-12;
}

void camera_move_to(struct camera *camera, const double eye[3])
{
    for (int i = 0; i < 3; i++)
        camera->t[i] = -dot3(camera->R[i], eye);
}

/* A true inverse: the transpose of a rounded R would misplace a camera far from the origin. */
void camera_position(const struct camera *camera, double eye[3])
{
    double inverse[3][3];
    invert3x3(inverse, camera->R);
    for (int i = 0; i < 3; i++)
        eye[i] = -dot3(inverse[i], camera->t);
}

void camera_resize(struct camera *camera, int width, int height)
{
    double scale[2] = { (double)width / camera->width, (double)height / camera->height };
    for (int i = 0; i < 2; i++) {
        for (int j = 0; j < 3; j++)
            camera->K[i][j] *= scale[i];
        camera->K[i][2] += (scale[i] - 1) / 2;
    }
    camera->width = width;
    camera->height = height;
}

void camera_matrices(const struct camera *camera, double project[3][3], double unproject[3][3])
{
    multiply3x3(project, camera->K, camera->R);
    invert3x3(unproject, project);
}

void camera_projection(const struct camera *camera, double matrix[4][4])
{
    for (int j = 0; j < 4; j++) {
        double seen[3], pixel[3];
        for (int i = 0; i < 3; i++)
            seen[i] = j < 3 ? camera->R[i][j] : camera->t[i];
        matrix[3][j] = seen[2];
        if (camera->parallel) {
            for (int i = 0; i < 2; i++)
                seen[i] += camera->oblique[i] * seen[2];
            seen[2] = j == 3;
        }
        apply3x3(pixel, camera->K, seen);
        for (int i = 0; i < 3; i++)
            matrix[i][j] = pixel[i];
    }
}

struct camera_rays camera_rays(const struct camera *camera)
{
    struct camera_rays rays = { 0 };
    double to_world[3][3], to_plane[3][3], eye[3];
    invert3x3(to_world, camera->R);
    invert3x3(to_plane, camera->K);
    camera_position(camera, eye);
    to_plane[2][2] = !camera->parallel;
    multiply3x3(camera->parallel ? rays.origin : rays.step, to_world, to_plane);
    for (int i = 0; i < 3; i++) {
        rays.origin[i][2] += eye[i];
        if (camera->parallel)
            rays.step[i][2] =
                dot3(to_world[i], (double[]){ -camera->oblique[0], -camera->oblique[1], 1 });
    }
    return rays;
}

static void move_towards(double *values, const double *goals, int count, double t)
{
    for (int i = 0; i < count; i++)
        values[i] += t * (goals[i] - values[i]);
}

struct camera camera_between(const struct camera *a, const struct camera *b, double t)
{
    if (t == 0 || t == 1)
        return t == 0 ? *a : *b;
    struct camera camera = *a;
    double eyes[2][3], turns[2][4];
    for (int i = 0; i < 2; i++) {
        camera_position(i ? b : a, eyes[i]);
        quaternion_from_matrix(turns[i], (i ? b : a)->R);
        move_towards(camera.K[i], b->K[i], 3, t);
    }
    quaternion_slerp(turns[0], turns[0], turns[1], t);
    quaternion_to_matrix(camera.R, turns[0]);
    move_towards(eyes[0], eyes[1], 3, t);
    camera_move_to(&camera, eyes[0]);
    move_towards(camera.dist, b->dist, COUNT(camera.dist), t);
    move_towards(camera.oblique, b->oblique, 2, t);
    move_towards(&camera.aperture, &b->aperture, 1, t);
    move_towards(&camera.focus, &b->focus, 1, t);
    return camera;
}

bool camera_distorts(const struct camera *camera)
{
    for (int i = 0; i < COUNT(camera->dist); i++)
        if (camera->dist[i] != 0)
            return true;
    return false;
}

const char *camera_fault(const struct camera *camera)
{
    const double(*K)[3] = camera->K, (*R)[3] = camera->R;
    if (K[1][0] != 0 || K[2][0] != 0 || K[2][1] != 0 || K[2][2] != 1)
        return "K must be [[fx,skew,cx],[0,fy,cy],[0,0,1]]; is it transposed?";
    if (!(K[0][0] > 0 && K[1][1] > 0))
        return "the focal lengths in K must be above 0";
    for (int i = 0; i < 3; i++)
        for (int j = 0; j <= i; j++)
            if (!(fabs(dot3(R[i], R[j]) - (i == j)) < 0.02)) /* allows two typed decimals */
                return "R is not a rotation: its rows must be perpendicular unit vectors";
    double inverse[3][3];
    return invert3x3(inverse, R) < 0 ? "R is a reflection, not a rotation" : NULL;
}
