#pragma once

#include "image/source.h"

/* In a mask or label map, background that one label encloses takes that label. In a grey image,
 * each hollow rises to the level at which it would spill over the border. */
struct source *fill_holes(struct source *in);
