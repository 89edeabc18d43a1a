#include "geometry/triangulate.h"

#include "geometry/lens.h"
#include "math/dense.h"
#include "math/matrix3.h"

double project_point(const struct camera *camera, const double point[3], double pixel[2])
{
    double depth = dot3(camera->R[2], point) + camera->t[2];
    double x = (dot3(camera->R[0], point) + camera->t[0]) / depth;
    double y = (dot3(camera->R[1], point) + camera->t[1]) / depth;
    LENS_DISTORT(x, y, camera->dist);
    pixel[0] = camera->K[0][0] * x + camera->K[0][1] * y + camera->K[0][2];
    pixel[1] = camera->K[1][1] * y + camera->K[1][2];
    return depth;
}

void pixel_ray(const struct camera *camera, const double pixel[2], double ray[3])
{
    double ideal[2] = { pixel[0], pixel[1] };
    if (camera_distorts(camera))
        lens_undistort(camera, ideal);
    ray[1] = (ideal[1] - camera->K[1][2]) / camera->K[1][1];
    ray[0] = (ideal[0] - camera->K[0][2] - camera->K[0][1] * ray[1]) / camera->K[0][0];
    ray[2] = 1;
}

void pixel_world_ray(const struct camera *camera, const double pixel[2], double step[3])
{
    double ray[3], back[3][3];
    pixel_ray(camera, pixel, ray);
    invert3x3(back, camera->R);
    apply3x3(step, back, ray);
}

double reprojection_error(const struct camera *camera, const double point[3], const double pixel[2])
{
    double at[2];
    if (!(project_point(camera, point, at) > 0))
        return INFINITY;
    return sqrt((at[0] - pixel[0]) * (at[0] - pixel[0]) + (at[1] - pixel[1]) * (at[1] - pixel[1]));
}

/* The point nearest to all the rays. */
static bool meet_rays(double point[3], const struct sighting *sightings, int count)
{
    double normal[3][3] = { 0 }, origin[3], inverse[3][3], right[3] = { 0 }, baseline = 0;
    camera_position(sightings[0].camera, origin);
    for (const struct sighting *seen = sightings; seen < sightings + count; seen++) {
        double eye[3], way[3];
        camera_position(seen->camera, eye);
        pixel_world_ray(seen->camera, seen->pixel, way);
        normalize3(way);
        for (int i = 0; i < 3; i++) {
            baseline = fmax(baseline, fabs(eye[i] - origin[i]));
            for (int j = 0; j < 3; j++) {
                double across = (i == j) - way[i] * way[j];
                normal[i][j] += across;
                right[i] += across * (eye[j] - origin[j]);
            }
        }
    }
    if (!(invert3x3(inverse, normal) > 1e-13 * count * count * count) ||
        !(baseline > 1e-13 * sqrt(dot3(origin, origin))))
        return false;
    for (int i = 0; i < 3; i++)
        point[i] = origin[i] + dot3(inverse[i], right);
    return true;
}

/* Returns the sum of squared errors, and the Gauss-Newton step. */
static double find_step(double step[3], const double point[3], const struct sighting *sightings,
                        int count)
{
    double normal[3][3] = { 0 }, sum = 0;
    memset(step, 0, sizeof(double[3]));
    for (const struct sighting *seen = sightings; seen < sightings + count; seen++) {
        double at[2], nudged[3][2], nudge = 1e-6 * project_point(seen->camera, point, at);
        if (!(nudge > 0))
            return INFINITY;
        for (int i = 0; i < 3; i++) {
            double near[3] = { point[0], point[1], point[2] };
            near[i] += nudge;
            project_point(seen->camera, near, nudged[i]);
        }
        for (int k = 0; k < 2; k++) {
            double miss = seen->pixel[k] - at[k], slope[3];
            sum += miss * miss;
            for (int i = 0; i < 3; i++) {
                slope[i] = (nudged[i][k] - at[k]) / nudge;
                step[i] += slope[i] * miss;
                for (int j = 0; j <= i; j++)
                    normal[i][j] += slope[i] * slope[j];
            }
        }
    }
    if (!cholesky_solve((double *)normal, step, 3))
        memset(step, 0, sizeof(double[3]));
    return sum;
}

bool triangulate(double point[3], const struct sighting *sightings, int count)
{
    if (count < 2 || !meet_rays(point, sightings, count))
        return false;
    double step[3], loss = find_step(step, point, sightings, count);
    for (int round = 0; round < 10 && isfinite(loss); round++) {
        double next[3] = { point[0] + step[0], point[1] + step[1], point[2] + step[2] };
        double next_loss = find_step(step, next, sightings, count), gain = loss - next_loss;
        if (gain > 0) {
            memcpy(point, next, sizeof next);
            loss = next_loss;
        }
        if (!(gain > 1e-3 * loss + 1e-12))
            break;
    }
    return isfinite(loss);
}

double parallax_angle(const struct camera *a, const struct camera *b, const double point[3])
{
    double ways[2][3], normal[3];
    camera_position(a, ways[0]);
    camera_position(b, ways[1]);
    for (int i = 0; i < 6; i++)
        ways[i / 3][i % 3] -= point[i % 3];
    cross3(normal, ways[0], ways[1]);
    return atan2(sqrt(dot3(normal, normal)), dot3(ways[0], ways[1]));
}
