/* What fills the part of a result that no input pixel reaches. */
#pragma once

#include "image/image.h"

#include <string.h>

/* One stored pixel of the colour `rgba`, until the frame ends. NULL asks for zero, which is black
 * and transparent; but floats other than light and labels are then unknown. */
const uint8_t *background_pixel(const struct image_info *info, const double *rgba);

/* Fills `total` bytes with copies of the first `period`. */
static inline void repeat_bytes(uint8_t *bytes, size_t period, size_t total)
{
    for (size_t done = period; done < total; done *= 2)
        memcpy(bytes + done, bytes, MIN(done, total - done));
}

void fill_pixels(uint8_t *out, const uint8_t *pixel, size_t count, size_t pixel_bytes);
