/* A list of moves in the picture plane, which becomes a matrix once the sizes are known. */
#pragma once

#include "base/memory.h"

struct move {
    double matrix[3][3];
    enum {
        MOVE_SHIFT,
        MOVE_ABOUT_PIVOT, /* a linear map, which keeps the pivot */
        MOVE_TO_RESULT    /* from pixel coordinates to those of the result */
    } kind;
};

struct motion {
    LIST(struct move) moves;
    const double *pivot; /* NULL: the input's centre, which lands on the result's */
    bool inverted;
};

/* Anticlockwise as seen, and exact for quarter turns. */
struct move move_by_turning(double degrees);

/* Across the line at this angle from the x axis. */
struct move move_by_reflecting(double degrees);

/* Sizes are a width and a height. */
void motion_matrix(const struct motion *motion, const int input_size[2], const int result_size[2],
                   double matrix[3][3]);

/* Shifts the matrix, and finds the size, for a result that just holds the whole input.
 * False if that reaches the horizon. */
bool motion_expand(double matrix[3][3], const int input_size[2], double result_size[2]);
