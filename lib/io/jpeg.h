/* What a JPEG file says besides its pixels. */
#pragma once

#include "image/source.h"

/* In pixels, by its EXIF data, for the frame that was opened last. 0 if that is no JPEG or does
 * not say. */
double jpeg_focal_length(const struct source *frame);
