/* Targa and BMP, in which older models keep their textures. The image tools read neither: Targa has
 * no signature to know it by, and Netpbm converts both. */
#pragma once

#include "image/image.h"

/* As 8-bit RGB or RGBA. False if the file is not a whole picture of a common kind of either. */
bool old_texture_load(const char *path, struct image *image);
