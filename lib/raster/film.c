#include "raster/film.h"

#include "color/srgb.h"

#include <string.h>

void develop_pixels(void *out, float *light, size_t pixels, const struct image_info *info)
{
    for (float *pixel = light; info->alpha && pixel < light + 4 * pixels; pixel += 4)
        for (int c = 0; c < 3 && pixel[3] > 0; c++)
            pixel[c] /= pixel[3];
    if (info->type == SAMPLE_FLOAT)
        memcpy(out, light, pixels * info->channels * sizeof(float));
    else
        srgb_store_light(out, light, pixels, info);
}

void fill_with_background(float *row, const struct render_settings *settings, size_t channels)
{
    for (size_t i = 0; i < TILE_WIDTH * channels; i++)
        row[i] =
            settings->background[3] * (i % channels < 3 ? settings->background[i % channels] : 1);
}
