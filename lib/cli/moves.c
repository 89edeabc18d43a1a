#include "cli/moves.h"

#include "base/fail.h"
#include "base/text.h"
#include "cli/lists.h"
#include "geometry/homography.h"
#include "image/orient.h"

struct motion cli_motion;

static void add(struct move move, const char *option, const char *text)
{
    if (!homography_invertible(move.matrix))
        fail_usage("--%s %s flattens the picture to a line", option, text);
    *LIST_ADD(cli_motion.moves) = move;
}

void cli_translate(const char *text)
{
    double by[2];
    if (scan_numbers(text, by, 2) != 2 || strchr(text, '%'))
        fail_usage("--translate takes X,Y in pixels, not '%s'", text);
    add((struct move){ { { 1, 0, by[0] }, { 0, 1, by[1] }, { 0, 0, 1 } }, MOVE_SHIFT }, "translate",
        text);
}

void cli_rotate(const char *text)
{
    double degrees;
    if (!scan_numbers(text, &degrees, 1))
        fail_usage("--rotate takes a number of degrees, not '%s'", text);
    add(move_by_turning(degrees), "rotate", text);
}

void cli_scale(const char *text)
{
    double by[2];
    int count = scan_numbers(text, by, 2);
    if (!count)
        fail_usage("--scale takes a factor or X,Y, not '%s'", text);
    add((struct move){ { { by[0], 0, 0 }, { 0, by[count - 1], 0 }, { 0, 0, 1 } },
                       MOVE_ABOUT_PIVOT },
        "scale", text);
}

void cli_shear(const char *text)
{
    double by[2] = { 0 };
    if (!scan_numbers(text, by, 2))
        fail_usage("--shear takes X or X,Y, not '%s'", text);
    add((struct move){ { { 1, by[0], 0 }, { by[1], 1, 0 }, { 0, 0, 1 } }, MOVE_ABOUT_PIVOT },
        "shear", text);
}

void cli_reflect(const char *text)
{
    enum orientation flip = flip_by_name(text);
    double degrees = flip == ORIENT_FLIP_X ? 90 : 0;
    if (flip == ORIENT_SAME && !scan_numbers(text, &degrees, 1))
        fail_usage("--reflect takes horizontal, vertical or the mirror line's angle, not '%s'",
                   text);
    add(move_by_reflecting(degrees), "reflect", text);
}

void cli_matrix(const char *text)
{
    double numbers[9] = { [8] = 1 };
    int count = scan_loose_numbers(text, numbers, COUNT(numbers));
    if (count != 6 && count != 9)
        fail_usage("--matrix takes 2 or 3 rows of 3 numbers, as in '1 0 5; 0 1 0', not '%s'", text);
    struct move move = { .kind = MOVE_TO_RESULT };
    memcpy(move.matrix, numbers, sizeof numbers);
    add(move, "matrix", text);
}
