/* Joining saddles into the grid of a chessboard's inner corners. */
#pragma once

#include "feature/saddles.h"

enum { MAX_BOARD_SIDE = 64 };

struct lattice {
    int columns, rows;
    double (*corners)[2]; /* by rows; the caller frees them */
};

/* The whole grid of this size, either way round, that covers most of the picture. Failing that,
 * the one of any size with most corners; it may have none. */
struct lattice find_lattice(const struct gray_plane *plane, const saddle_list *saddles, int columns,
                            int rows);

static inline bool lattice_fits(const struct lattice *lattice, int columns, int rows)
{
    return MIN(lattice->columns, lattice->rows) == MIN(columns, rows) &&
           MAX(lattice->columns, lattice->rows) == MAX(columns, rows);
}
