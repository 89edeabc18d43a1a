#include "geometry/similarity.h"

#include "base/memory.h"
#include "math/dense.h"
#include "math/matrix3.h"
#include "math/quaternion.h"

void similarity_apply(const struct similarity *map, double point[3])
{
    double turned[3];
    apply3x3(turned, map->R, point);
    for (int i = 0; i < 3; i++)
        point[i] = map->scale * turned[i] + map->t[i];
}

void similarity_move_camera(const struct similarity *map, struct camera *camera)
{
    double eye[3], back[3][3], turned[3][3];
    camera_position(camera, eye);
    similarity_apply(map, eye);
    transpose3x3(back, map->R);
    multiply3x3(turned, camera->R, back);
    memcpy(camera->R, turned, sizeof turned);
    camera_move_to(camera, eye);
}

struct similarity similarity_chain(const struct similarity *after, const struct similarity *before)
{
    struct similarity both = *before;
    both.scale *= after->scale;
    multiply3x3(both.R, after->R, before->R);
    similarity_apply(after, both.t);
    return both;
}

struct similarity similarity_inverse(const struct similarity *map)
{
    struct similarity inverse = { .scale = 1 / map->scale };
    transpose3x3(inverse.R, map->R);
    for (int i = 0; i < 3; i++)
        inverse.t[i] = -dot3(inverse.R[i], map->t) / map->scale;
    return inverse;
}

struct moments {
    double from[3], to[3]; /* the means */
    double cross[3][3], spread;
};

static struct moments find_moments(const double (*from)[3], const double (*to)[3], size_t count)
{
    struct moments sums = { 0 };
    for (size_t p = 0; p < count; p++)
        for (int i = 0; i < 3; i++) {
            sums.from[i] += (from[p][i] - sums.from[i]) / (double)(p + 1);
            sums.to[i] += (to[p][i] - sums.to[i]) / (double)(p + 1);
        }
    for (size_t p = 0; p < count; p++)
        for (int j = 0; j < 3; j++) {
            double offset = from[p][j] - sums.from[j];
            sums.spread += offset * offset;
            for (int i = 0; i < 3; i++)
                sums.cross[i][j] += (to[p][i] - sums.to[i]) * offset;
        }
    return sums;
}

/* Umeyama's solution, with the turn taken from `guide`. Returns how firmly that fixes the turn,
 * from 0 to 2. */
static double solve_moments(struct similarity *map, const struct moments *sums,
                            const double guide[3][3], bool rigid)
{
    double u[3][3], s[3], v[3][3], back[3][3], agreement = 0;
    svd3x3(u, s, v, guide);
    transpose3x3(back, v);
    multiply3x3(map->R, u, back);
    for (int i = 0; i < 3; i++)
        agreement += dot3(map->R[i], sums->cross[i]);
    map->scale = rigid || !(agreement > 0) ? 1 : agreement / sums->spread;
    for (int i = 0; i < 3; i++)
        map->t[i] = sums->to[i] - map->scale * dot3(map->R[i], sums->from);
    return s[0] > 0 ? (s[1] + s[2]) / s[0] : 0;
}

bool similarity_of_points(struct similarity *map, const double (*from)[3], const double (*to)[3],
                          size_t count, bool rigid)
{
    struct moments sums = find_moments(from, to, count);
    return solve_moments(map, &sums, sums.cross, rigid) > 1e-7;
}

struct similarity similarity_of_cameras(const struct camera *from, const struct camera *to,
                                        size_t count, bool rigid)
{
    double(*centers)[3] = xcalloc(2 * count + 1, sizeof *centers), guide[3][3];
    for (size_t i = 0; i < count; i++) {
        camera_position(&from[i], centers[i]);
        camera_position(&to[i], centers[count + i]);
    }
    struct moments sums = find_moments(centers, centers + count, count);
    free(centers);
    struct similarity map;
    if (solve_moments(&map, &sums, sums.cross, rigid) > 1e-4)
        return map;
    double size = norm3x3(sums.cross), weight = size > 0 ? 1e-3 * size / (double)count : 1;
    memcpy(guide, sums.cross, sizeof guide);
    for (size_t c = 0; c < count; c++)
        for (int k = 0; k < 27; k++)
            guide[k / 9][k / 3 % 3] += weight * to[c].R[k % 3][k / 9] * from[c].R[k % 3][k / 3 % 3];
    solve_moments(&map, &sums, guide, rigid);
    return map;
}

double similarity_center_miss(const struct similarity *map, const struct camera *from,
                              const struct camera *to)
{
    double eye[3], wanted[3];
    camera_position(from, eye);
    similarity_apply(map, eye);
    camera_position(to, wanted);
    return hypot(hypot(eye[0] - wanted[0], eye[1] - wanted[1]), eye[2] - wanted[2]);
}

void turn_between(double axis[3], const double from[3][3], const double to[3][3])
{
    double turn[3][3], back[3][3], q[4];
    transpose3x3(back, from);
    multiply3x3(turn, to, back);
    quaternion_from_matrix(q, turn);
    double angle = 2 * atan2(normalize3(q), fabs(q[3]));
    for (int i = 0; i < 3; i++)
        axis[i] = q[i] * (q[3] < 0 ? -angle : angle);
}
