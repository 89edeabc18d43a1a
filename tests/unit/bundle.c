/* Triangulation, resection, alignment and bundle adjustment must recover a made-up world. */
#include "check.h"

#include "geometry/similarity.h"
#include "geometry/triangulate.h"
#include "math/matrix3.h"
#include "recon/bundle.h"
#include "recon/resection.h"

enum { VIEWS = 14, POINTS = 210, SEEN_BY = 4 };

static struct camera cameras[VIEWS];
static struct bundle_point truth[POINTS];
static struct bundle_observation seen[POINTS * SEEN_BY];

static double jitter(double size)
{
    return size * (2 * next_random() - 1);
}

static double distance(const double a[3], const double b[3])
{
    return fabs(a[0] - b[0]) + fabs(a[1] - b[1]) + fabs(a[2] - b[2]);
}

static void make_world(bool zooms)
{
    for (int v = 0; v < VIEWS; v++) {
        double eye[3] = { 4 * cos(v * 0.45), jitter(2), 4 * sin(v * 0.45) };
        cameras[v] = camera_with_fov(640, 480, zooms ? 40 + v : 50);
        memcpy(cameras[v].dist, (double[]){ -0.2, 0.05, 0.002, -0.001, 0 }, sizeof cameras->dist);
        camera_aim(&cameras[v], (double[]){ jitter(0.5) - eye[0], -eye[1], -eye[2] },
                   (double[]){ jitter(1), 1, 0 });
        camera_move_to(&cameras[v], eye);
    }
    for (int i = 0; i < COUNT(seen); i++) {
        int p = i / SEEN_BY, v = (p + i % SEEN_BY) % VIEWS;
        if (i % SEEN_BY == 0)
            truth[p] = (struct bundle_point){ { jitter(1), jitter(1), jitter(1) }, false };
        seen[i] = (struct bundle_observation){ v, p, { 0 }, 1 };
        project_point(&cameras[v], truth[p].position, seen[i].pixel);
    }
}

static void check_triangulation(void)
{
    struct sighting sightings[SEEN_BY];
    double point[3];
    for (int i = 0; i < SEEN_BY; i++)
        sightings[i] = (struct sighting){ &cameras[i], { seen[i].pixel[0], seen[i].pixel[1] } };
    CHECK(triangulate(point, sightings, SEEN_BY), "rays that meet");
    CHECK(distance(point, truth[0].position) < 1e-7, "where they meet");
    sightings[1].camera = cameras;
    CHECK(!triangulate(point, sightings, 2), "rays from one place");
}

static void check_resection(double thickness, double width, bool free_focal)
{
    struct known_point points[60];
    for (int i = 0; i < COUNT(points); i++) {
        points[i] = (struct known_point){ { jitter(thickness), jitter(width), jitter(1) }, { 0 } };
        project_point(cameras, points[i].position, points[i].pixel);
        points[i].pixel[0] += i % 3 || !width ? 0 : 20 + 100 * next_random();
    }
    struct camera found = camera_with_fov(640, 480, free_focal ? 25 : 50);
    memcpy(found.dist, cameras->dist, sizeof found.dist);
    int inliers = resect_camera(&found, points, COUNT(points),
                                &(struct resection_settings){ 2, 0, free_focal }, NULL);
    CHECK(inliers == (width ? 40 : 0), "%d inliers", inliers);
    CHECK(!width || distance(found.t, cameras->t) < (free_focal ? 0.05 : 1e-6), "the pose");
}

/* With priors the answer must be in the true frame; otherwise it is aligned first. */
static void check_bundle(bool zooms, bool priors)
{
    make_world(zooms);
    struct bundle_view views[VIEWS];
    struct bundle_lens lenses[VIEWS];
    struct bundle_point points[POINTS];
    struct camera found[VIEWS];
    for (int v = 0; v < VIEWS; v++) {
        views[v] = (struct bundle_view){ .camera = cameras[v], .lens = zooms ? v : 0 };
        lenses[v] = (struct bundle_lens){ 0 };
        for (int term = 0; term < (zooms ? 1 : LENS_TERMS); term++)
            lenses[v].slack[term] = INFINITY;
        camera_position(&cameras[v], views[v].prior.center);
        memcpy(views[v].prior.R, cameras[v].R, sizeof cameras->R);
        views[v].prior.center_weight = views[v].prior.turn_weight = priors && v % 5 == 0 ? 100 : 0;
        views[v].camera.K[0][0] = views[v].camera.K[1][1] *= 1.05;
        views[v].camera.dist[0] *= zooms;
        views[v].camera.t[v % 3] += jitter(0.1);
    }
    memcpy(points, truth, sizeof points);
    for (int p = 0; p < POINTS; p++)
        points[p].position[p % 3] += jitter(0.1);
    seen[7].pixel[1] += 80;
    bundle_adjust(&(struct bundle){ views, lenses, points, seen, VIEWS, VIEWS, POINTS, COUNT(seen),
                                    .robust_scale = 0.5 });
    for (int v = 0; v < VIEWS; v++)
        found[v] = views[v].camera;
    struct similarity map = similarity_of_cameras(found, cameras, VIEWS, false);
    for (int v = 0; v < VIEWS; v++) {
        if (!priors)
            similarity_move_camera(&map, &found[v]);
        CHECK(distance(found[v].t, cameras[v].t) < 2e-3, "view %d is off by %g", v,
              distance(found[v].t, cameras[v].t));
        CHECK(fabs(found[v].K[0][0] - cameras[v].K[0][0]) < 0.3, "its focal length");
    }
}

/* Two centres leave the turn about their line to the cameras' directions. */
static void check_alignment(void)
{
    struct similarity map = { .scale = 3, .t = { 1, 2, 3 } };
    double axis[3] = { 2, -1.5, 1 }, found_axis[3];
    rotation_about(map.R, axis);
    struct camera moved[2] = { cameras[0], cameras[1] };
    for (int i = 0; i < 2; i++)
        similarity_move_camera(&map, &moved[i]);
    struct similarity found = similarity_of_cameras(cameras, moved, 2, false);
    turn_between(found_axis, SIMILARITY_IDENTITY.R, found.R);
    CHECK(distance(found_axis, axis) + distance(found.t, map.t) + fabs(found.scale - 3) < 1e-6,
          "the map between two pairs of cameras");
}

int main(void)
{
    make_world(false);
    check_triangulation();
    check_resection(1, 1, false);
    check_resection(0, 1, false);
    check_resection(1, 1, true);
    check_resection(0, 0, false);
    check_alignment();
    check_bundle(false, false);
    check_bundle(true, false);
    check_bundle(false, true);
    return 0;
}
