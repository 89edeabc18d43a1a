/* Points can agree by chance, or on a mark that two objects share. So the scene is warped onto the
 * object, and each cell must correlate, give or take a small shift for relief and for error. */
#include "feature/locate_parts.h"

#include "filter/resize.h"
#include "filter/warp.h"
#include "geometry/homography.h"
#include "math/matrix3.h"

enum { CELL = 8, CELL_PIXELS = CELL * CELL, SHIFT = 1, FEWEST_CELLS = 9, USUAL_CELLS = 144 };

#define LEAST_CORRELATION 0.7F
#define FAINT 0.15F /* of the usual cell's contrast */

/* Takes away the mean and the slope, which any two smooth patches share. Returns the length of what
 * is left, or NaN if a pixel is unknown. */
static float load_cell(float out[CELL_PIXELS], const struct source *from, int left, int top)
{
    static const float middle = (CELL - 1) / 2.0F, moment = CELL_PIXELS * (CELL_PIXELS - 1) / 12.0F;
    float mean = 0, across = 0, down = 0, squares = 0;
    for (int y = 0; y < CELL; y++)
        for (int x = 0; x < CELL; x++) {
            float value = out[y * CELL + x] = ((const float *)from->row[top + y])[left + x];
            mean += value;
            across += value * ((float)x - middle);
            down += value * ((float)y - middle);
        }
    for (int y = 0; y < CELL; y++)
        for (int x = 0; x < CELL; x++) {
            float *value = &out[y * CELL + x];
            *value -= mean / CELL_PIXELS +
                      (across * ((float)x - middle) + down * ((float)y - middle)) / moment;
            squares += *value * *value;
        }
    return sqrtf(squares);
}

static bool is_seen(const float *cell, float length, const struct source *scene, int left, int top)
{
    for (int dy = 0; dy <= 2 * SHIFT; dy++)
        for (int dx = 0; dx <= 2 * SHIFT; dx++) {
            float other[CELL_PIXELS], other_length = load_cell(other, scene, left + dx, top + dy),
                                      sum = 0;
            for (int i = 0; i < CELL_PIXELS; i++)
                sum += cell[i] * other[i];
            if (sum > LEAST_CORRELATION * length * other_length)
                return true;
        }
    return false;
}

static double mean_side(double corners[4][2], int first)
{
    double sum = 0;
    for (int i = first; i < 4; i += 2)
        sum +=
            hypot(corners[i][0] - corners[(i + 1) % 4][0], corners[i][1] - corners[(i + 1) % 4][1]);
    return sum / 2;
}

/* No finer than either picture shows the object. */
static struct resemblance grid_for(const struct known_object *object, const double matrix[3][3])
{
    double corners[4][2];
    pose_corners(corners, matrix, object);
    double across = fmin(mean_side(corners, 0), object->width) / CELL;
    double down = fmin(mean_side(corners, 1), object->height) / CELL;
    double scale = fmin(sqrt(USUAL_CELLS / (across * down)), 0.7);
    return (struct resemblance){ .columns = (int)CLAMP(rint(across * scale), 1, MOST_CELLS),
                                 .rows = (int)CLAMP(rint(down * scale), 1, MOST_CELLS) };
}

static struct source *onto_grid(struct source *picture, const double to_object[3][3],
                                const struct known_object *object, const struct resemblance *grid,
                                int margin)
{
    int width = grid->columns * CELL, height = grid->rows * CELL;
    double matrix[3][3], scaling[3][3];
    scaling_matrix(scaling, (double)width / object->width, (double)height / object->height);
    scaling[0][2] += margin;
    scaling[1][2] += margin;
    multiply3x3(matrix, scaling, to_object);
    struct source *warped =
        warp_homography(picture, matrix,
                        &(struct warp_options){ width + 2 * margin, height + 2 * margin,
                                                FILTER_BILINEAR, true, EDGE_CLAMP, NULL });
    source_load(warped);
    return warped;
}

static bool is_in_scene(const struct image_info *scene, const double matrix[3][3], double x,
                        double y)
{
    double point[2] = { x, y };
    homography_apply(matrix, point);
    return point[0] >= 0 && point[1] >= 0 && point[0] < scene->width && point[1] < scene->height;
}

struct tally {
    bool has_detail[MOST_CELLS][MOST_CELLS];
    int detailed;
    int flukes[2]; /* cells that also fit one cell across, and one down */
};

/* What shows of a hidden object is all of a piece, while chance scatters. */
static bool is_among_seen(const struct resemblance *grid, const struct tally *tally, int x, int y)
{
    int detailed = -1, seen = -1;
    for (int row = MAX(y - 1, 0); row < MIN(y + 2, grid->rows); row++)
        for (int column = MAX(x - 1, 0); column < MIN(x + 2, grid->columns); column++) {
            detailed += tally->has_detail[row][column];
            seen += grid->seen[row][column];
        }
    return 8 * seen >= 3 * detailed;
}

/* Stripes and lines of text fit in many places, so the rate of flukes is taken off. */
static double share_seen(const struct resemblance *grid, const struct tally *tally)
{
    int seen = 0;
    for (int y = 0; y < grid->rows; y++)
        for (int x = 0; x < grid->columns; x++)
            seen += grid->seen[y][x] && is_among_seen(grid, tally, x, y);
    double cells = MAX(tally->detailed, FEWEST_CELLS);
    double flukes = fmin(MAX(tally->flukes[0], tally->flukes[1]), 0.75 * cells);
    return fmax(seen - flukes, 0) / (cells - flukes);
}

struct resemblance compare_with_scene(const struct known_object *object, struct source *scene,
                                      const double matrix[3][3])
{
    struct resemblance grid = grid_for(object, matrix);
    const struct image_info *likeness = &object->likeness.info;
    double to_object[3][3];
    scaling_matrix(to_object, (double)object->width / likeness->width,
                   (double)object->height / likeness->height);
    struct source *wanted =
        onto_grid(source_of_image(&object->likeness), to_object, object, &grid, 0);
    invert3x3(to_object, matrix);
    struct source *found = onto_grid(scene, to_object, object, &grid, SHIFT);
    float cell[CELL_PIXELS], sum = 0, squares = 0;
    for (int i = 0; i < grid.columns * grid.rows; i++) {
        float length = load_cell(cell, wanted, i % grid.columns * CELL, i / grid.columns * CELL);
        sum += isnan(length) ? 0 : length;
        squares += isnan(length) ? 0 : length * length;
    }
    struct tally tally = { 0 };
    for (int y = 0; y < grid.rows; y++)
        for (int x = 0; x < grid.columns; x++) {
            float length = load_cell(cell, wanted, x * CELL, y * CELL);
            if (!(length > FAINT * squares / sum))
                continue;
            tally.has_detail[y][x] = true;
            tally.detailed++;
            grid.seen[y][x] =
                is_in_scene(&scene->info, matrix, (x + 0.5) * object->width / grid.columns,
                            (y + 0.5) * object->height / grid.rows) &&
                is_seen(cell, length, found, x * CELL, y * CELL);
            if (grid.columns > 1)
                tally.flukes[0] += is_seen(cell, length, found, (x ? x - 1 : 1) * CELL, y * CELL);
            if (grid.rows > 1)
                tally.flukes[1] += is_seen(cell, length, found, x * CELL, (y ? y - 1 : 1) * CELL);
        }
    grid.share = share_seen(&grid, &tally);
    return grid;
}
