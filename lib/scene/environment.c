#include "scene/environment.h"

#include "color/convert.h"
#include "filter/resize.h"
#include "math/spiral.h"
#include "scene/map_convert.h"
#include "stream/image_stream.h"

#include <math.h>

struct environment environment_of(struct source *picture, int layout)
{
    const struct image_info *info = &picture->info;
    layout = map_layout_for(info, layout);
    struct environment environment = {
        .color = { 1, 1, 1 },
        .map = source_to_image(convert_to_light(convert_channels(picture, 3, false))),
        .layout = layout,
        .to_map = { { 1, 0, 0 }, { 0, 1, 0 }, { 0, 0, 1 } },
    };
    float *light = image_row(&environment.map, 0);
    for (size_t i = 0, count = (size_t)3 * info->width * info->height; i < count; i++)
        light[i] = light[i] > 0 ? light[i] : 0;
    return environment;
}

struct environment environment_load(const char *path, int layout)
{
    struct image_stream stream = stream_begin(&path, 1);
    struct environment environment = environment_of(stream_next(&stream), layout);
    frame_end();
    stream_close(&stream);
    return environment;
}

void environment_radiance(const struct environment *environment, const float direction[3],
                          float radiance[3])
{
    const struct image *map = &environment->map;
    if (!map->pixels) {
        memcpy(radiance, environment->color, sizeof environment->color);
        return;
    }
    float d[3], sum[3] = { 0 };
    for (int i = 0; i < 3; i++) {
        const float *row = environment->to_map[i];
        d[i] = row[0] * direction[0] + row[1] * direction[1] + row[2] * direction[2];
    }
    struct map_taps taps = map_taps(environment->layout, map->info.width, map->info.height, d);
    for (int k = 0; k < 4; k++) {
        const float *pixel =
            (const float *)map->pixels + 3 * ((size_t)taps.y[k] * map->info.width + taps.x[k]);
        for (int c = 0; c < 3; c++)
            sum[c] += taps.weight[k] * pixel[c];
    }
    for (int c = 0; c < 3; c++)
        radiance[c] = sum[c] * environment->color[c];
}

/* Radiance a + b.d gives an irradiance of pi (a + 2 b.n / 3), and b is three times the mean of
 * radiance times direction. */
static struct ambient fit_ambient(const struct environment *environment)
{
    int count = environment->map.pixels ? 1 << 15 : 1;
    double mean[3] = { 0 }, slopes[3][3] = { { 0 } };
    for (int i = 0; i < count; i++) {
        float d[3], radiance[3];
        spiral_direction(d, i, count);
        environment_radiance(environment, d, radiance);
        for (int c = 0; c < 3; c++) {
            mean[c] += (double)radiance[c] / count;
            for (int k = 0; count > 1 && k < 3; k++)
                slopes[c][k] += 2.0 * radiance[c] * d[k] / count;
        }
    }
    return ambient_of(mean, slopes);
}

/* The map is averaged down first, or a small sun would be missed or counted many times over. */
struct ambient environment_ambient(const struct environment *environment)
{
    enum { QUARTER = 32 };
    const struct image_info *info = &environment->map.info;
    int width, height;
    map_size(environment->layout, QUARTER, &width, &height);
    if (info->width <= width && info->height <= height)
        return fit_ambient(environment);
    struct environment coarse = *environment;
    coarse.map = source_to_image(
        resize(source_of_image(&environment->map), width, height, FILTER_AREA, true));
    frame_end();
    struct ambient ambient = fit_ambient(&coarse);
    image_free(&coarse.map);
    return ambient;
}
