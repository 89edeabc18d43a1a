#include "recon/resection.h"

#include "base/memory.h"
#include "base/random.h"
#include "geometry/similarity.h"
#include "geometry/triangulate.h"
#include "math/dense.h"
#include "math/matrix3.h"
#include "math/polynomial.h"
#include "recon/bundle.h"

enum { LEAST_SAMPLES = 20, MOST_SAMPLES = 4000, FOCAL_EFFORT = 12 };

static double squared_distance(const double a[3], const double b[3])
{
    double offset[3] = { a[0] - b[0], a[1] - b[1], a[2] - b[2] };
    return dot3(offset, offset);
}

static void add_product(double sum[5], double factor, const double a[3], const double b[3])
{
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            sum[i + j] += factor * a[i] * b[j];
}

/* Grunert's way: with the distances s, us and vs along the unit rays, the three cosine laws give
 * u as a ratio of polynomials in v, and then a quartic in v. */
static int poses_of_three(struct similarity poses[4], const double points[3][3],
                          const double rays[3][3])
{
    double b = squared_distance(points[0], points[2]);
    double a = squared_distance(points[1], points[2]) / b;
    double c = squared_distance(points[0], points[1]) / b;
    double cos_a = dot3(rays[1], rays[2]), cos_b = dot3(rays[0], rays[2]);
    double cos_c = dot3(rays[0], rays[1]);
    double above[3] = { a - c + 1, -2 * cos_b * (a - c), a - c - 1 };
    double below[3] = { 2 * cos_c, -2 * cos_a, 0 }, below_squared[5] = { 0 }, quartic[5] = { 0 };
    add_product(below_squared, 1, below, below);
    add_product(quartic, 1, above, above);
    add_product(quartic, -2 * cos_c, above, below);
    add_product(quartic, 1, below_squared, (double[]){ 1 - c, 2 * c * cos_b, -c });
    if (!isfinite(quartic[0] + quartic[2] + quartic[4]))
        return 0;
    double roots[4];
    int count = 0;
    for (int r = polynomial_roots(roots, quartic, 4); r-- > 0;) {
        double v = roots[r], local[3][3];
        double u = (above[0] + v * (above[1] + v * above[2])) / (below[0] + v * below[1]);
        double s = sqrt(b / (1 + v * (v - 2 * cos_b)));
        for (int k = 0; k < 9; k++)
            local[k / 3][k % 3] = rays[k / 3][k % 3] * s * (double[]){ 1, u, v }[k / 3];
        if (u > 0 && v > 0 && isfinite(u * s))
            count += similarity_of_points(&poses[count], points, local, 3, true);
    }
    return count;
}

struct resection {
    const struct known_point *points;
    int count;
    const struct resection_settings *settings;
    struct camera start, best;
    double score, sample_score;
    int inliers;
};

static double error_of(const struct resection *job, const struct camera *camera, int index)
{
    return reprojection_error(camera, job->points[index].position, job->points[index].pixel) /
           job->settings->threshold;
}

/* Gives up once `to_beat` is out of reach. */
static double score_camera(const struct resection *job, const struct camera *camera, double to_beat,
                           int *inliers)
{
    double score = 0;
    *inliers = 0;
    for (int i = 0; i < job->count && score + job->count - i > to_beat; i++) {
        double error = error_of(job, camera, i);
        score += error < 1 ? 1 - error * error : 0;
        *inliers += error < 1;
    }
    return score;
}

/* On the points within `reach` thresholds. */
static void refine(const struct resection *job, struct camera *camera, double reach, int steps)
{
    struct bundle_view view = { .camera = *camera };
    struct bundle_lens lens = { .slack[LENS_FOCAL] = 1,
                                .expected[LENS_FOCAL] = log(job->start.K[0][0]) };
    struct bundle_point *points = xmalloc(job->count * sizeof *points);
    struct bundle_observation *seen = xmalloc(job->count * sizeof *seen);
    int count = 0;
    for (int i = 0; i < job->count; i++) {
        if (!(error_of(job, camera, i) < reach))
            continue;
        const double *at = job->points[i].position, *pixel = job->points[i].pixel;
        points[count] = (struct bundle_point){ { at[0], at[1], at[2] }, true };
        seen[count] = (struct bundle_observation){ 0, count, { pixel[0], pixel[1] }, 1 };
        count++;
    }
    bundle_adjust(&(struct bundle){ &view, job->settings->free_focal ? &lens : NULL, points, seen,
                                    1, 1, count, count, job->settings->threshold / 2, steps,
                                    1e-6 });
    *camera = view.camera;
    free(points);
    free(seen);
}

static void offer(struct resection *job, struct camera camera)
{
    int inliers;
    double score = score_camera(job, &camera, job->sample_score, &inliers);
    if (!(score > job->sample_score))
        return;
    job->sample_score = score;
    for (int round = 0; round < 3; round++) {
        if (score > job->score) {
            job->best = camera;
            job->score = score;
            job->inliers = inliers;
        }
        if (round < 2) {
            refine(job, &camera, 2, 3);
            score = score_camera(job, &camera, 0, &inliers);
        }
    }
}

static void try_sample(struct resection *job, uint64_t key)
{
    struct camera camera = job->start;
    double zoom = job->settings->free_focal ? pow(4, 2 * random_unit(key, 3) - 1) : 1;
    camera.K[0][0] *= zoom;
    camera.K[1][1] *= zoom;
    double points[3][3], rays[3][3];
    for (int i = 0; i < 3; i++) {
        const struct known_point *known = &job->points[random_bits(key, i) % job->count];
        memcpy(points[i], known->position, sizeof points[i]);
        pixel_ray(&camera, known->pixel, rays[i]);
        normalize3(rays[i]);
    }
    struct similarity poses[4];
    for (int i = poses_of_three(poses, points, rays); i-- > 0;) {
        memcpy(camera.R, poses[i].R, sizeof camera.R);
        memcpy(camera.t, poses[i].t, sizeof camera.t);
        offer(job, camera);
    }
}

int resect_camera(struct camera *camera, const struct known_point *points, int count,
                  const struct resection_settings *settings, bool *is_inlier)
{
    struct resection job = {
        .points = points, .count = count, .settings = settings, .start = *camera
    };
    double needed = count < 4 ? 0 : MOST_SAMPLES;
    for (int sample = 0; sample < needed; sample++) {
        try_sample(&job, random_key(settings->seed, sample));
        double clean = pow(fmax(job.inliers - 2.0, 0.1) / count, 3);
        needed = fmin(MOST_SAMPLES,
                      (LEAST_SAMPLES + 9 / clean) * (settings->free_focal ? FOCAL_EFFORT : 1));
    }
    if (job.inliers >= 4) {
        refine(&job, &job.best, 1, 20);
        score_camera(&job, &job.best, 0, &job.inliers);
    }
    bool found = job.inliers >= 4;
    for (int i = 0; is_inlier && i < count; i++)
        is_inlier[i] = found && error_of(&job, &job.best, i) < 1;
    if (found)
        *camera = job.best;
    return found ? job.inliers : 0;
}
