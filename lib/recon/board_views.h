/* A chessboard's corners in each frame of a stream, as known points. */
#pragma once

#include "recon/known_views.h"
#include "stream/image_stream.h"

/* The board lies in z = 0 and faces +z, with y up and its bottom left inner corner at the origin.
 * With two `sides`, the frames are all left views and then all right ones. Each view's camera has
 * its side's size. Warns of the views that cannot be used, and fails if that is all of them. */
known_view_list find_board_views(struct image_stream *stream, int columns, int rows, double square,
                                 int sides);
