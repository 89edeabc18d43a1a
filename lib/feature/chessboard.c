#include "feature/chessboard.h"

#include "feature/gray.h"
#include "filter/resize.h"
#include "filter/smooth.h"

#include <math.h>

/* The search starts at a size where squares are sharp and few pixels need looking at. */
enum { FIRST_SIDE = 400, SMALLEST_SIDE = 20, LEVELS = 21 };
#define BLUR 1.0
#define WINDOW 0.35      /* of a square, each way */
#define LONGEST_WINDOW 6 /* pixels of the level where the board was found, or of level 1 */

/* The eight ways to lay a grid: bit 0 reverses its rows, bit 1 its columns, bit 2 swaps them. */
static struct lattice relaid(const struct lattice *board, int way)
{
    struct lattice out = { way & 4 ? board->rows : board->columns,
                           way & 4 ? board->columns : board->rows,
                           xcalloc((size_t)board->columns * board->rows, sizeof *board->corners) };
    for (int i = 0; i < out.columns * out.rows; i++) {
        int column = way & 1 ? out.columns - 1 - i % out.columns : i % out.columns;
        int row = way & 2 ? out.rows - 1 - i / out.columns : i / out.columns;
        memcpy(
            out.corners[i],
            board->corners[way & 4 ? column * board->columns + row : row * board->columns + column],
            sizeof *out.corners);
    }
    return out;
}

/* From the first corner to the end of the first row, or of the first column. */
static void side_of(double side[2], const struct lattice *board, bool down)
{
    int last = down ? (board->rows - 1) * board->columns : board->columns - 1;
    for (int k = 0; k < 2; k++)
        side[k] = board->corners[last][k] - board->corners[0][k];
}

/* Over whole pairs of squares, so that the level of grey cancels. */
static bool starts_dark(const struct lattice *board, const struct gray_plane *plane)
{
    double balance = 0;
    for (int row = 0; row + 1 < board->rows; row++)
        for (int column = 0; column < (board->columns - 1) / 2 * 2; column++) {
            const double *a = board->corners[row * board->columns + column];
            const double *b = board->corners[(row + 1) * board->columns + column + 1];
            balance += ((row + column) % 2 ? 1.0 : -1.0) *
                       plane_level(plane, (float)(a[0] + b[0]) / 2, (float)(a[1] + b[1]) / 2);
        }
    return balance > 0;
}

/* `plane` may be NULL, to disregard colour. */
static void orient(struct lattice *board, int columns, const double wanted[2],
                   const struct gray_plane *plane)
{
    struct lattice best = { 0 };
    double best_score = -INFINITY;
    for (int way = 0; way < 8; way++) {
        struct lattice laid = relaid(board, way);
        double along[2], down[2];
        side_of(along, &laid, false);
        side_of(down, &laid, true);
        double score = (along[0] * wanted[0] + along[1] * wanted[1]) / hypot(along[0], along[1]) /
                       hypot(wanted[0], wanted[1]);
        score += plane && starts_dark(&laid, plane) ? 4 : 0;
        score += 8 * (along[0] * down[1] > along[1] * down[0]) + 16 * (laid.columns == columns);
        bool better = way == 0 || score > best_score;
        free(better ? best.corners : laid.corners);
        best = better ? laid : best;
        best_score = better ? score : best_score;
    }
    free(board->corners);
    *board = best;
}

void turn_board_like(struct lattice *board, const struct lattice *other)
{
    double wanted[2];
    side_of(wanted, other, false);
    if ((board->columns + board->rows) % 2 == 0)
        orient(board, board->columns, wanted, NULL);
}

static void window_side(double side[2], const double *before, const double *after, int steps,
                        double longest)
{
    double scale =
        fmin(WINDOW / steps, longest / hypot(after[0] - before[0], after[1] - before[1]));
    for (int k = 0; k < 2; k++)
        side[k] = scale * (after[k] - before[k]);
}

static bool refine(struct lattice *board, const struct gray_plane *plane, double longest)
{
    bool found = true;
    for (int i = 0; found && i < board->columns * board->rows; i++) {
        int left = i % board->columns > 0, right = i % board->columns + 1 < board->columns;
        int up = i >= board->columns, down = i / board->columns + 1 < board->rows;
        double along[2], across[2];
        window_side(along, board->corners[i - left], board->corners[i + right], left + right,
                    longest);
        window_side(across, board->corners[i - up * board->columns],
                    board->corners[i + down * board->columns], up + down, longest);
        found = refine_saddle(plane, board->corners[i], along, across);
    }
    return found;
}

static struct lattice search_level(const struct image *whole, int level, int columns, int rows)
{
    int width = whole->info.width >> level, height = whole->info.height >> level;
    struct image small = { 0 };
    if (level > 0)
        small = source_to_image(
            gaussian_filter(resize(source_of_image(whole), width, height, FILTER_AREA, true), BLUR,
                            EDGE_MIRROR, DEPTH_FLOAT));
    struct gray_plane plane = gray_plane_of(level > 0 ? &small : whole);
    saddle_list saddles = find_saddles(&plane);
    struct lattice board = find_lattice(&plane, &saddles, columns, rows);
    for (int i = 0; i < board.columns * board.rows; i++) {
        board.corners[i][0] = (board.corners[i][0] + 0.5) * whole->info.width / width - 0.5;
        board.corners[i][1] = (board.corners[i][1] + 0.5) * whole->info.height / height - 0.5;
    }
    free(saddles.items);
    image_free(&small);
    return board;
}

static bool exceeds(const struct lattice *grid, int columns, int rows)
{
    return grid->columns >= MAX(columns, rows) && grid->rows >= MIN(columns, rows) &&
           !lattice_fits(grid, columns, rows);
}

struct lattice find_chessboard(struct source *picture, int columns, int rows)
{
    struct image whole = source_to_image(
        smooth_gaussian_within(gray_levels(picture), BLUR, (int)(3 * BLUR), EDGE_MIRROR));
    struct gray_plane plane = gray_plane_of(&whole);
    struct lattice largest = { 0 };
    int first = 0;
    while (MAX(plane.width, plane.height) >> first > FIRST_SIDE)
        first++;
    /* A grid with too many corners stays so, though a worse level might miss some of them. */
    for (int i = 0; i < LEVELS && !largest.corners && !exceeds(&largest, columns, rows); i++) {
        int level = i <= first ? first - i : i;
        if (MIN(plane.width, plane.height) >> level < SMALLEST_SIDE)
            continue;
        struct lattice board = search_level(&whole, level, columns, rows);
        if (lattice_fits(&board, columns, rows) &&
            refine(&board, &plane, LONGEST_WINDOW << MAX(level, 1))) {
            orient(&board, columns, (double[2]){ 1, 0 }, &plane);
            largest = board;
            continue;
        }
        if (board.columns * board.rows > largest.columns * largest.rows)
            largest = (struct lattice){ MAX(board.columns, board.rows),
                                        MIN(board.columns, board.rows), NULL };
        free(board.corners);
    }
    image_free(&whole);
    return largest;
}
