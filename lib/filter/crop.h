/* Cutting and padding: samples are copied and never changed. */
#pragma once

#include "image/source.h"

/* The box may reach past the border. There EDGE_ZERO shows `background`, which is RGBA or NULL:
 * see image/background.h. */
struct source *crop(struct source *in, int x, int y, int width, int height, enum edge edge,
                    const double *background);
