#include "scene/environment.h"

#include "base/fail.h"
#include "color/convert.h"
#include "stream/image_stream.h"

#include <math.h>

const char *const map_layout_names[] = { "latlong", "cube", "sphere", "cross", NULL };

/* For each face of the cube: its outward axis, and the directions of right and down on it. */
static const int8_t FACES[6][3][3] = {
    { { 1, 0, 0 }, { 0, 0, -1 }, { 0, -1, 0 } }, { { -1, 0, 0 }, { 0, 0, 1 }, { 0, -1, 0 } },
    { { 0, 1, 0 }, { 1, 0, 0 }, { 0, 0, 1 } },   { { 0, -1, 0 }, { 1, 0, 0 }, { 0, 0, -1 } },
    { { 0, 0, 1 }, { 1, 0, 0 }, { 0, -1, 0 } },  { { 0, 0, -1 }, { -1, 0, 0 }, { 0, -1, 0 } },
};
static const int8_t CROSS_CELLS[6][2] = {
    { 2, 1 }, { 0, 1 }, { 1, 0 }, { 1, 2 }, { 1, 1 }, { 3, 1 }
};

void map_cells(enum map_layout layout, int cells[2])
{
    static const int shapes[][2] = { { 2, 1 }, { 6, 1 }, { 1, 1 }, { 4, 3 } };
    memcpy(cells, shapes[layout], sizeof shapes[layout]);
}

int map_layout_of(int width, int height)
{
    for (int layout = 0; map_layout_names[layout]; layout++) {
        int cells[2];
        map_cells(layout, cells);
        if (width * cells[1] == height * cells[0])
            return layout;
    }
    return -1;
}

static int face_cell(enum map_layout layout, int face, int axis)
{
    return layout == LAYOUT_CROSS ? CROSS_CELLS[face][axis] : axis ? 0 : face;
}

/* Returns the face, and the place on it from 0 to 1. */
static int face_place(const float d[3], float place[2])
{
    int axis = fabsf(d[0]) >= fmaxf(fabsf(d[1]), fabsf(d[2])) ? 0
               : fabsf(d[1]) >= fabsf(d[2])                   ? 1
                                                              : 2;
    int face = 2 * axis + (d[axis] < 0);
    float scale = 0.5F / (fabsf(d[axis]) + 1e-30F);
    for (int i = 0; i < 2; i++) {
        const int8_t *along = FACES[face][i + 1];
        place[i] = 0.5F + scale * ((float)along[0] * d[0] + (float)along[1] * d[1] +
                                   (float)along[2] * d[2]);
    }
    return face;
}

void face_direction(int face, const float place[2], float direction[3])
{
    for (int i = 0; i < 3; i++)
        direction[i] = (float)FACES[face][0][i] + (2 * place[0] - 1) * (float)FACES[face][1][i] +
                       (2 * place[1] - 1) * (float)FACES[face][2][i];
}

void map_place(enum map_layout layout, const float direction[3], float uv[2])
{
    float x = direction[0], y = direction[1], z = direction[2];
    if (layout == LAYOUT_LATLONG) {
        uv[0] = 0.5F + atan2f(x, -z) * (float)(M_1_PI / 2);
        uv[1] = atan2f(sqrtf(x * x + z * z), y) * (float)M_1_PI;
    } else if (layout == LAYOUT_SPHERE) {
        float length = 2 * sqrtf(x * x + y * y + (z + 1) * (z + 1));
        uv[0] = length > 0 ? 0.5F + x / length : 0;
        uv[1] = length > 0 ? 0.5F - y / length : 0.5F;
    } else {
        int cells[2], face = face_place(direction, uv);
        map_cells(layout, cells);
        for (int i = 0; i < 2; i++)
            uv[i] = (uv[i] + (float)face_cell(layout, face, i)) / (float)cells[i];
    }
}

static bool cube_direction(enum map_layout layout, const float uv[2], float d[3])
{
    int cells[2];
    map_cells(layout, cells);
    for (int face = 0; face < 6; face++) {
        float place[2];
        for (int i = 0; i < 2; i++)
            place[i] = uv[i] * (float)cells[i] - (float)face_cell(layout, face, i);
        if (!(place[0] >= 0 && place[0] <= 1 && place[1] >= 0 && place[1] <= 1))
            continue;
        face_direction(face, place, d);
        float scale = 1 / sqrtf(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]);
        for (int i = 0; i < 3; i++)
            d[i] *= scale;
        return true;
    }
    return false;
}

bool map_direction(enum map_layout layout, const float uv[2], float direction[3])
{
    if (layout == LAYOUT_LATLONG) {
        float longitude = (uv[0] - 0.5F) * (float)(2 * M_PI), ring = sinf(uv[1] * (float)M_PI);
        direction[0] = ring * sinf(longitude);
        direction[1] = cosf(uv[1] * (float)M_PI);
        direction[2] = -ring * cosf(longitude);
        return true;
    }
    if (layout != LAYOUT_SPHERE)
        return cube_direction(layout, uv, direction);
    float x = 2 * uv[0] - 1, y = 1 - 2 * uv[1], square = 1 - x * x - y * y,
          z = sqrtf(fmaxf(square, 0));
    direction[0] = 2 * z * x;
    direction[1] = 2 * z * y;
    direction[2] = 2 * z * z - 1;
    return square >= 0;
}

struct environment environment_of(struct source *picture, int layout)
{
    const struct image_info *info = &picture->info;
    int by_shape = map_layout_of(info->width, info->height);
    if (layout < 0 && by_shape < 0)
        fail_at(image_name(info), 0,
                "%dx%d is not the shape of an environment map (latlong 2:1, cube 6:1, "
                "sphere 1:1, cross 4:3); name its layout",
                info->width, info->height);
    if ((layout == LAYOUT_CUBE || layout == LAYOUT_CROSS) && layout != by_shape)
        fail_at(image_name(info), 0, "a %s map must be %s, not %dx%d", map_layout_names[layout],
                layout == LAYOUT_CUBE ? "six squares in a row" : "four squares by three",
                info->width, info->height);
    struct environment environment = {
        .color = { 1, 1, 1 },
        .map = source_to_image(convert_to_light(convert_channels(picture, 3, false))),
        .layout = layout < 0 ? by_shape : layout,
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

static const float *pixel_at(const struct image *map, int x, int y)
{
    return (const float *)map->pixels + 3 * ((size_t)y * map->info.width + x);
}

static int index_within(float place, int size)
{
    return place > 0 ? (int)MIN(place, (float)(size - 1)) : 0;
}

/* Past the edge of a face it goes on to the neighbouring one, so seams do not show. */
static const float *cube_pixel(const struct environment *environment, int face, int x, int y,
                               int side)
{
    if (x < 0 || y < 0 || x >= side || y >= side) {
        float d[3], place[2] = { ((float)x + 0.5F) / (float)side, ((float)y + 0.5F) / (float)side };
        face_direction(face, place, d);
        face = face_place(d, place);
        x = index_within(place[0] * (float)side, side);
        y = index_within(place[1] * (float)side, side);
    }
    return pixel_at(&environment->map, face_cell(environment->layout, face, 0) * side + x,
                    face_cell(environment->layout, face, 1) * side + y);
}

/* Places on a ball are held inside its rim, since the corners of its picture show nothing. */
static int locate(const struct environment *environment, const float d[3], float uv[2], int size[2])
{
    size[0] = environment->map.info.width;
    size[1] = environment->map.info.height;
    if (environment->layout == LAYOUT_CUBE || environment->layout == LAYOUT_CROSS) {
        size[0] = size[1] /= environment->layout == LAYOUT_CROSS ? 3 : 1;
        return face_place(d, uv);
    }
    map_place(environment->layout, d, uv);
    if (environment->layout == LAYOUT_SPHERE) {
        float radius = sqrtf((uv[0] - 0.5F) * (uv[0] - 0.5F) + (uv[1] - 0.5F) * (uv[1] - 0.5F));
        float limit = fmaxf(0.5F - 1.5F / (float)MIN(size[0], size[1]), 0);
        for (int i = 0; radius > limit && i < 2; i++)
            uv[i] = 0.5F + (uv[i] - 0.5F) * limit / radius;
    }
    return -1;
}

void environment_radiance(const struct environment *environment, const float direction[3],
                          float radiance[3])
{
    if (!environment->map.pixels) {
        memcpy(radiance, environment->color, sizeof environment->color);
        return;
    }
    float d[3], uv[2], shares[2], sum[3] = { 0 };
    for (int i = 0; i < 3; i++) {
        const float *row = environment->to_map[i];
        d[i] = row[0] * direction[0] + row[1] * direction[1] + row[2] * direction[2];
    }
    int size[2], first[2], face = locate(environment, d, uv, size);
    for (int i = 0; i < 2; i++) {
        float place = (uv[i] > 0 ? MIN(uv[i], 1) : 0) * (float)size[i] + 0.5F;
        first[i] = (int)place - 1;
        shares[i] = place - (float)(int)place;
    }
    for (int k = 0; k < 4; k++) {
        int x = first[0] + k % 2, y = first[1] + k / 2;
        const float *pixel = face >= 0 ? cube_pixel(environment, face, x, y, size[0])
                                       : pixel_at(&environment->map,
                                                  x < 0         ? size[0] - 1
                                                  : x < size[0] ? x
                                                                : 0,
                                                  CLAMP(y, 0, size[1] - 1));
        float weight = (k % 2 ? shares[0] : 1 - shares[0]) * (k / 2 ? shares[1] : 1 - shares[1]);
        for (int c = 0; c < 3; c++)
            sum[c] += weight * pixel[c];
    }
    for (int c = 0; c < 3; c++)
        radiance[c] = sum[c] * environment->color[c];
}

/* Directions on a golden spiral cover the sphere evenly. Radiance a + b.d gives an irradiance of
 * pi (a + 2 b.n / 3), and b is three times the mean of radiance times direction. */
struct ambient environment_ambient(const struct environment *environment)
{
    int count = environment->map.pixels ? 1 << 15 : 1;
    double mean[3] = { 0 }, slopes[3][3] = { { 0 } };
    for (int i = 0; i < count; i++) {
        float y = 1 - (float)(2 * i + 1) / (float)count, ring = sqrtf(1 - y * y), radiance[3];
        float angle = (float)(fmod(i * 0.6180339887498949, 1) * 2 * M_PI);
        const float d[3] = { ring * cosf(angle), y, ring * sinf(angle) };
        environment_radiance(environment, d, radiance);
        for (int c = 0; c < 3; c++) {
            mean[c] += (double)radiance[c] / count;
            for (int k = 0; count > 1 && k < 3; k++)
                slopes[c][k] += 2.0 * radiance[c] * d[k] / count;
        }
    }
    return ambient_of(mean, slopes);
}
