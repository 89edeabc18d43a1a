#include "image/background.h"

#include "image/samples.h"
#include "image/source.h"

#include <math.h>

const uint8_t *background_pixel(const struct image_info *info, const double *rgba)
{
    float *levels = frame_alloc((size_t)info->channels * sizeof(float));
    uint8_t *pixel = frame_alloc((size_t)info->channels * sizeof(float));
    int colors = color_channels(info);
    if (rgba) {
        double gray = LUMA_RED * (rgba[0] - rgba[1]) + rgba[1] + LUMA_BLUE * (rgba[2] - rgba[1]);
        for (int c = 0; c < info->channels; c++)
            levels[c] = (float)(c == colors ? rgba[3] : colors == 3 ? rgba[c] : gray);
    } else if (!info->alpha && info->kind != KIND_RADIANCE && info->kind != KIND_LABELS) {
        for (int c = 0; c < colors; c++)
            levels[c] = NAN; /* which integers store as 0 */
    }
    store_levels(pixel, levels, info->channels, info);
    return pixel;
}

void fill_pixels(uint8_t *out, const uint8_t *pixel, size_t count, size_t pixel_bytes)
{
    if (count)
        memcpy(out, pixel, pixel_bytes);
    repeat_bytes(out, pixel_bytes, count * pixel_bytes);
}
