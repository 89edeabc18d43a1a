/* Directions towards bright skies and glowing solids against their densities, and the volumes of
 * exact shapes and CSG against closed forms. */
#define ISA base
#define VECTOR_BYTES 16

#include "chi_square.h"
#include "trace/paths.h"

enum { SIDE = 16, DRAWS = 20000, FINE = 12, GRID = 100 };

struct stage_set {
    struct scene *scene;
    struct shot shot;
    struct world *world;
};

static struct stage_set set_up(const char *object)
{
    FILE *file = tmpfile();
    CHECK(file && fprintf(file, "{\"objects\": [%s]}", object) > 0 && fflush(file) == 0, "no file");
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", fileno(file));
    struct stage_set set = { .scene =
                                 scene_load(path, &(struct scene_options){ .crease_angle = 40 }) };
    fclose(file);
    struct camera camera = camera_with_fov(1, 1, 30);
    set.shot = shot_new(set.scene, 0, &camera, &camera);
    set.world = world_new(set.scene);
    world_arrange(set.world, &set.shot, 0);
    return set;
}

static void tear_down(struct stage_set *set)
{
    shapes_release_thread();
    world_free(set->world);
    shot_free(&set->shot);
    scene_free(set->scene);
}

/* Slanted rays through a grid that covers the cube from -1 to 1. */
static void check_volume(const char *object, double truth)
{
    struct stage_set set = set_up(object);
    int grazing = 0; /* rays whose exit is too near their entry to be stepped to */
    double volume = 0, step = 3.0 / GRID;
    for (int i = 0; i < GRID * GRID; i++) {
        int row = i / GRID;
        struct ray ray = { .origin = { (float)((i % GRID + next_random()) * step - 1.5 - 0.75), -3,
                                       (float)((row + next_random()) * step - 1.5 + 0.3) },
                           .direction = { 0.25F, 1, -0.1F },
                           .far = INFINITY };
        struct ray_hit hit;
        double sign = -1, length = 0;
        for (; solid_intersect(set.world, 0, &ray, &hit); sign = -sign) {
            length += sign * hit.t;
            ray.near = hit.t * (1 + 2e-6F);
        }
        volume += sign < 0 ? length * step * step : 0;
        CHECK(sign < 0 || ++grazing < 3, "rays never leave %s", object);
    }
    CHECK(fabs(volume / truth - 1) < 0.01, "%s holds %g, not %g", object, volume, truth);
    tear_down(&set);
}

#define SHAPE(name, more) "{\"shape\": \"" name "\"" more "}"
#define CSG(operation, a, b) "{\"csg\": \"" operation "\", \"children\": [" a ", " b "]}"
#define SMALL_BALL(x) SHAPE("sphere", ", \"radius\": 0.6, \"translate\": [" x ", 0, 0]")
#define OCTAHEDRON                                                                         \
    "{\"vertices\": [[1,0,0],[-1,0,0],[0,1,0],[0,-1,0],[0,0,1],[0,0,-1]], \"triangles\": " \
    "[[0,2,4],[2,1,4],[1,3,4],[3,0,4],[2,0,5],[1,2,5],[3,1,5],[0,3,5]]}"

static void check_volumes(void)
{
    double ball = 4 * M_PI / 3, lens = 5 * M_PI / 12 * 0.216;
    check_volume(SHAPE("sphere", ""), ball);
    check_volume(SHAPE("cone", ""), 2 * M_PI / 3);
    check_volume(SHAPE("cone", ", \"rotate\": [0, 0, 90]"), 2 * M_PI / 3);
    check_volume(SHAPE("cone", ", \"scale\": [1, -1, 1]"), 2 * M_PI / 3);
    check_volume(SHAPE("implicit", ", \"formula\": \"(hypot(x, y) - 0.7)^2 + z^2 - 0.09\""),
                 2 * M_PI * M_PI * 0.7 * 0.09);
    check_volume(SHAPE("implicit", ", \"formula\": \"x^2 + z^2 < 0.64\""), 2 * M_PI * 0.64);
    check_volume(CSG("union", SMALL_BALL("-0.3"), SMALL_BALL("0.3")), 2 * 0.216 * ball - lens);
    check_volume(CSG("intersection", SMALL_BALL("-0.3"), SMALL_BALL("0.3")), lens);
    check_volume(
        CSG("intersection", SHAPE("cylinder", ""), SHAPE("cylinder", ", \"rotate\": [90, 0, 0]")),
        16 / 3.0);
    check_volume(CSG("difference", SHAPE("box", ""), SHAPE("cylinder", ", \"radius\": 0.5")),
                 8 - M_PI / 2);
    check_volume(CSG("difference", SHAPE("sphere", ""), SHAPE("plane", "")), ball / 2);
    check_volume(CSG("difference", SHAPE("sphere", ""), OCTAHEDRON), ball - 4 / 3.0);
    check_volume(CSG("difference", SHAPE("box", ""),
                     CSG("difference", OCTAHEDRON, SHAPE("box", ", \"size\": 0.6"))),
                 8 - 4 / 3.0 + 0.216);
}

/* Directions are binned where they cross the plane z = -1, between -1 and 1. */
static void check_aim(const char *object)
{
    struct stage_set set = set_up(object);
    double seen[SIDE * SIDE] = { 0 }, expected[SIDE * SIDE] = { 0 };
    struct ray ray = { .origin = { 0.2F, 0.3F, 4 }, .far = INFINITY };
    for (int i = 0; i < DRAWS; i++) {
        CHECK(aim_at_solid(set.world, 0, (float)next_random(), (float)next_random(), &ray),
              "no aim");
        const float *d = ray.direction;
        seen[(int)((1 - d[1] / d[2]) / 2 * SIDE) * SIDE + (int)((1 - d[0] / d[2]) / 2 * SIDE)]++;
    }
    const struct solid *solid = set.world->solids.items;
    const struct solid_node *root = &set.world->nodes.items[solid->root];
    for (int i = 0, fine = SIDE * FINE; i < fine * fine; i++) {
        int row = i / fine, column = i % fine;
        double d[3] = { (column + next_random()) * 2 / fine - 1,
                        (row + next_random()) * 2 / fine - 1, -1 };
        double patch = 4.0 / (fine * fine) / pow(normalize3(d), 3);
        for (int k = 0; k < 3; k++)
            ray.direction[k] = (float)d[k];
        struct affine unused;
        struct line line = solid_line(solid, &ray, &unused);
        bool within = strstr(object, "sphere")
                          ? solid_intersect(set.world, 0, &ray, &(struct ray_hit){ 0 })
                          : clip_to_box(&line, root->low, root->high, (double[]){ 0, INFINITY });
        if (within)
            expected[row / FINE * SIDE + column / FINE] +=
                solid_aim_density(set.world, 0, &ray) * patch * DRAWS;
    }
    check_chi_square(object, seen, expected, SIDE * SIDE);
    tear_down(&set);
}

static void check_sky(void)
{
    struct environment sky = { .color = { 1, 1, 1 },
                               .map = random_image(16, 8, 3, DEPTH_FLOAT),
                               .to_map = { { 1 }, { 0, 1 }, { 0, 0, 1 } } };
    struct sky_map *map = sky_map_new(&sky);
    double seen[SIDE * SIDE] = { 0 }, expected[SIDE * SIDE] = { 0 };
    for (int i = 0; i < DRAWS; i += LANES) {
        struct v2 random = random_pair();
        struct v3 towards;
        sky_map_sample_base(map, &random, &towards);
        vfloat turns = vatan2(towards.z, towards.x) / (2 * PI) + 1;
        for (int lane = 0; lane < LANES; lane++)
            seen[MIN((int)((towards.y[lane] + 1) / 2 * SIDE), SIDE - 1) * SIDE +
                 (int)(turns[lane] * SIDE) % SIDE]++;
    }
    for (int row = 0; row < SKY_ROWS; row++)
        for (int column = 0; column < SKY_COLUMNS; column += LANES) {
            vfloat y = vsplat(((float)row + 0.5F) * 2 / SKY_ROWS - 1), radius = vsqrt(1 - y * y), x,
                   z;
            vsincos_turns((vto_float(LANE_INDEX + column) + 0.5F) / SKY_COLUMNS, &z, &x);
            vfloat density =
                sky_map_density_base(map, (struct v3){ radius * x, y, radius * z }, ~(vint){ 0 });
            expected[row * SIDE / SKY_ROWS * SIDE + column * SIDE / SKY_COLUMNS] +=
                vsum(density) * 4 * M_PI / (SKY_ROWS * SKY_COLUMNS) * DRAWS;
        }
    check_chi_square("sky", seen, expected, SIDE * SIDE);
    free(map);
    image_free(&sky.map);
}

int main(void)
{
    check_volumes();
    check_aim(SHAPE("sphere", ", \"scale\": [2, 1, 1.5], \"rotate\": [20, 30, 40]"));
    check_aim(SHAPE("cylinder", ", \"scale\": [0.7, 1.4, 1], \"rotate\": [40, 30, 40]"));
    check_sky();
    return 0;
}
