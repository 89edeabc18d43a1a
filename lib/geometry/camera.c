#include "geometry/camera.h"

#include "math/vector3.h"

#include <string.h>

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
