/* A picture's brightness, luma times alpha, as a source. Labels are refused. */
#pragma once

#include "image/source.h"

/* One channel of float data, of the picture's size. */
struct image_info gray_info(const struct source *picture);

/* Such floats, or the picture itself if it has one channel. */
struct source *one_channel(struct source *picture);
