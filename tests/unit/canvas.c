/* Shapes against the textbook algorithms, and against their areas. */
#include "draw/canvas.h"
#include "check.h"
#include "draw/tiles.h"

enum { SIDE = 96, MIDDLE = 48 };

static const struct pen SMOOTH = { .color = { 1, 1, 1, 1 }, .width = 1 };
static const struct pen THIN = { .color = { 1, 1, 1, 1 }, .width = 1, .aliased = true };

static float painted[SIDE][SIDE];

/* Fills `painted`, and returns its sum. */
static double paint(struct canvas *canvas)
{
    struct image_info info = picture_info(SIDE, SIDE, 1, DEPTH_FLOAT);
    struct image image = finish(canvas_paint(canvas, plain_ground(&info, (float[4]){ 0 })));
    memcpy(painted, image.pixels, sizeof painted);
    image_free(&image);
    double sum = 0;
    for (int i = 0; i < SIDE * SIDE; i++)
        sum += painted[i / SIDE][i % SIDE];
    return sum;
}

/* One pixel for each step along the longer axis, within half a pixel of the true line. */
static void check_line(int dx, int dy)
{
    struct spot from = { MIDDLE, MIDDLE }, to = { MIDDLE + dx, MIDDLE + dy };
    struct canvas *canvas = canvas_new();
    canvas_line(canvas, from, to, THIN);
    canvas_line(canvas, to, from, THIN);
    int steps = MAX(abs(dx), abs(dy));
    CHECK(paint(canvas) == steps + 1, "the line to %d,%d has the wrong length", dx, dy);
    for (int y = -MIDDLE; y < MIDDLE; y++)
        for (int x = -MIDDLE; x < MIDDLE; x++)
            CHECK(!painted[MIDDLE + y][MIDDLE + x] || 2 * abs(x * dy - y * dx) <= steps,
                  "%d,%d is off the line to %d,%d", x, y, dx, dy);
}

static void check_circle(int radius)
{
    bool wanted[SIDE][SIDE] = { 0 };
    for (int x = 0, y = radius, error = 1 - radius; x <= y; x++) {
        for (int i = 0; i < 8; i++) {
            int u = i & 1 ? x : -x, v = i & 2 ? y : -y;
            wanted[MIDDLE + (i & 4 ? u : v)][MIDDLE + (i & 4 ? v : u)] = true;
        }
        error += error < 0 ? 2 * x + 3 : 2 * (x - y--) + 5;
    }
    struct canvas *canvas = canvas_new();
    canvas_circle(canvas, (struct spot){ MIDDLE, MIDDLE }, radius, THIN);
    paint(canvas);
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            CHECK(painted[y][x] == wanted[y][x], "radius %d differs at %d,%d", radius, x - MIDDLE,
                  y - MIDDLE);
}

/* A jittered mesh of half-transparent triangles that overhangs the picture. Coarse `grain` puts
 * many pixel centres on edges and corners. */
static void check_shared_edges(double grain)
{
    enum { CELLS = 10, PITCH = 12 };
    struct spot corners[CELLS + 1][CELLS + 1];
    for (int y = 0; y <= CELLS; y++)
        for (int x = 0; x <= CELLS; x++)
            corners[y][x] =
                (struct spot){ PITCH * (x - 1) + grain * round(5 * next_random() / grain),
                               PITCH * (y - 1) + grain * round(5 * next_random() / grain) };
    struct canvas *canvas = canvas_new();
    struct pen pen = { .color = { 1, 1, 1, 0.5F }, .fill = true, .aliased = true };
    for (int i = 0; i < 2 * CELLS * CELLS; i++) {
        int x = i / 2 % CELLS, y = i / 2 / CELLS;
        struct spot triangle[] = { corners[y][x], corners[y + 1][x + 1],
                                   corners[y + i % 2][x + 1 - i % 2] };
        canvas_polygon(canvas, triangle, 3, pen);
    }
    paint(canvas);
    for (int i = 0; i < SIDE * SIDE; i++)
        CHECK(painted[i / SIDE][i % SIDE] == 0.5F, "%d,%d is not in exactly one triangle", i % SIDE,
              i / SIDE);
}

static void check_area(struct canvas *canvas, double wanted, double tolerance, const char *shape)
{
    double area = paint(canvas);
    CHECK(fabs(area - wanted) <= tolerance, "%s covers %g, not %g", shape, area, wanted);
}

static struct spot random_spot(void)
{
    double x = 10 + 76 * next_random();
    return (struct spot){ x, 10 + 76 * next_random() };
}

static void check_areas(void)
{
    struct spot a = random_spot(), b = random_spot(), c = random_spot();
    struct spot center = { MIDDLE + next_random(), MIDDLE + next_random() };
    double major = 15 + 25 * next_random(), minor = 3 + 10 * next_random();
    struct pen filled = SMOOTH, wide = SMOOTH;
    filled.fill = true;
    wide.width = 5;

    struct canvas *canvas = canvas_new();
    canvas_polygon(canvas, (struct spot[]){ a, b, c }, 3, filled);
    check_area(canvas, fabs((b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x)) / 2, 0.02,
               "a triangle");
    canvas_circle(canvas = canvas_new(), center, major, filled);
    check_area(canvas, M_PI * major * major, 1, "a disc");
    canvas_circle(canvas = canvas_new(), center, major, wide);
    check_area(canvas, 2 * M_PI * major * 5, 1, "a ring");
    canvas_ellipse(canvas = canvas_new(), center, major, minor, 360 * next_random(), filled);
    check_area(canvas, M_PI * major * minor, 0.05, "an ellipse");
    canvas_box(canvas = canvas_new(), center, major, major, SMOOTH);
    check_area(canvas, 4 * major - 4, 0.02, "a box's outline");
    double length = hypot(a.x - b.x, a.y - b.y);
    canvas_line(canvas = canvas_new(), a, b, wide);
    check_area(canvas, 5 * length + M_PI * 2.5 * 2.5, 1 + 0.1 * length, "a line");
}

int main(void)
{
    for (int dy = -12; dy <= 12; dy++)
        for (int dx = -12; dx <= 12; dx++)
            check_line(dx, dy);
    for (int radius = 0; radius < MIDDLE; radius++)
        check_circle(radius);
    for (int i = 0; i < 20; i++) {
        check_shared_edges(i % 2 ? 1 : i % 4 ? 1 / 3.0 : 1e-9);
        check_areas();
    }
}
