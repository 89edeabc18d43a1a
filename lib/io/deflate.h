/* Deflate in pieces that any thread can make and that join into one stream. */
#pragma once

#include "base/common.h"

/* The most bytes that a piece of `count` takes. */
size_t deflate_piece_room(size_t count);

/* Returns the size. A piece ends on a whole byte, and the `last` ends the stream. */
size_t deflate_piece(uint8_t *out, const uint8_t *in, size_t count, bool last);
