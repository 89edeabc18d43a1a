#pragma once

#include "stream/image_stream.h"

/* The next set of per-class scores, held whole, or an image with no pixels at the stream's end.
 * That is one frame of several channels, or `classes` frames of one; with 0, all that are left.
 * It ends the current frame. */
struct image read_score_maps(struct image_stream *stream, int classes);
