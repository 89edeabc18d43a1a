/* The inner corners of a chessboard, to a fraction of a pixel. */
#pragma once

#include "feature/lattice.h"
#include "image/source.h"

/* The corners come as one reads them from the front. The first square is dark if that settles
 * which way up the board is, and otherwise rows run most nearly to the right. If the board is not
 * found there are no corners, and the size is that of the largest whole grid seen. */
struct lattice find_chessboard(struct source *picture, int columns, int rows);

/* Of the turns that leave a board looking the same, takes the one that is nearest to `other`. */
void turn_board_like(struct lattice *board, const struct lattice *other);
