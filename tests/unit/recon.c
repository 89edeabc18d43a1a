/* The parts of imgsfm and imgmvs that small rendered scenes do not reach. */
#include "check.h"

#include "feature/vocabulary.h"
#include "math/matrix3.h"
#include "recon/mvs.h"
#include "recon/pose_graph.h"

/* A ring that is walked with a steady error in turn and scale must come out regular. */
static void check_pose_graph(void)
{
    enum { NODES = 30 };
    struct similarity step = { .scale = 1.01, .t = { 1, 0, 0 } }, walked = SIMILARITY_IDENTITY;
    rotation_about(step.R, (double[]){ 0, 0.92 * 2 * M_PI / NODES, 0 });
    struct pose_node nodes[NODES];
    struct pose_edge edges[NODES];
    for (int n = 0; n < NODES; n++) {
        nodes[n] = (struct pose_node){ .reach = 3 * walked.scale };
        memcpy(nodes[n].center, walked.t, sizeof walked.t);
        edges[n] = (struct pose_edge){ { n, (n + 1) % NODES }, SIMILARITY_IDENTITY, 1 };
        walked = similarity_chain(&walked, &step);
    }
    edges[NODES - 1].gap = walked;
    pose_graph_solve(nodes, NODES, edges, NODES);
    double middle[3] = { 0 }, least = INFINITY, most = 0;
    for (int n = 0; n < NODES; n++) {
        similarity_apply(&nodes[n].correction, nodes[n].center);
        for (int i = 0; i < 3; i++)
            middle[i] += nodes[n].center[i] / NODES;
    }
    for (int n = 0; n < NODES; n++) {
        double radius = hypot(nodes[n].center[0] - middle[0], nodes[n].center[2] - middle[2]);
        least = fmin(least, radius);
        most = fmax(most, radius);
    }
    CHECK(most < 1.001 * least, "the ring's radius runs from %g to %g", least, most);
}

/* Picture p + PLACES shows place p again, with noise. */
static void check_vocabulary(void)
{
    enum { PLACES = 12, EACH = 60, LENGTH = 32, ALL = 2 * PLACES * EACH };
    static uint8_t bytes[ALL][LENGTH];
    static int pictures[ALL];
    for (int i = 0; i < ALL; i++) {
        pictures[i] = i / EACH;
        for (int k = 0; k < LENGTH; k++)
            bytes[i][k] = (uint8_t)(2 * i < ALL ? 200 * next_random()
                                                : bytes[i - (ALL >> 1)][k] + 20 * next_random());
    }
    struct packed_descriptors packed = pack_bytes(*bytes, ALL, LENGTH);
    struct vocabulary vocabulary = vocabulary_learn(&packed, pictures, 2 * PLACES, 0);
    for (int p = 0; p < PLACES; p++) {
        float likeness[2 * PLACES];
        vocabulary_likeness(likeness, &vocabulary, p);
        for (int other = 0; other < 2 * PLACES; other++)
            CHECK(other == p + PLACES || likeness[other] < likeness[p + PLACES],
                  "%d is taken for %d", p, other);
    }
    vocabulary_free(&vocabulary);
    packed_descriptors_free(&packed);
}

enum { WIDTH = 64, HEIGHT = 48, PERIOD = 8, SHIFT = 3, FOCAL = 110 };

/* Of the depths that a repeating texture allows, only the second is left; and no top rows. */
static void bound_depths(void *context, const struct camera *camera, int y, float *near, float *far)
{
    (void)context;
    for (int x = 0; x < camera->width; x++) {
        near[x] = 8;
        far[x] = y < HEIGHT / 2 ? 8 : 13;
    }
}

static void check_depth_bounds(void)
{
    struct image tile = random_image(PERIOD, HEIGHT, 1, UINT8_MAX);
    struct image picture = random_image(WIDTH, HEIGHT, 1, UINT8_MAX);
    struct mvs mvs = { .settings = MVS_DEFAULTS };
    mvs.settings.bounds = bound_depths;
    for (int view = 0; view < 2; view++) {
        for (int i = 0; i < WIDTH * HEIGHT; i++)
            picture.pixels[i] = tile.pixels[i / WIDTH * PERIOD + (i + view * SHIFT) % PERIOD];
        struct camera camera = camera_with_fov(WIDTH, HEIGHT, 45);
        camera.K[0][0] = camera.K[1][1] = FOCAL;
        camera.t[0] = -view;
        mvs_add(&mvs, &camera, source_of_image(&picture));
        frame_end();
    }
    mvs_solve(&mvs);
    struct image depths = finish(mvs_depth_map(&mvs, 0));
    double depth = level_at(&depths, 40, 36, 0, EDGE_ZERO);
    CHECK(fabs(depth - (double)FOCAL / (SHIFT + PERIOD)) < 0.1, "the depth is %g", depth);
    CHECK(isnan(level_at(&depths, 40, 12, 0, EDGE_ZERO)), "a pixel with no range has a depth");
    image_free(&depths);
    image_free(&picture);
    image_free(&tile);
    mvs_free(&mvs);
}

int main(void)
{
    check_pose_graph();
    check_vocabulary();
    check_depth_bounds();
    return 0;
}
