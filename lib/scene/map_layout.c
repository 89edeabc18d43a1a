#include "scene/map_layout.h"

#include "base/fail.h"

#include <math.h>
#include <string.h>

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

static int map_layout_of(int width, int height)
{
    for (int layout = 0; map_layout_names[layout]; layout++) {
        int cells[2];
        map_cells(layout, cells);
        if (width * cells[1] == height * cells[0])
            return layout;
    }
    return -1;
}

enum map_layout map_layout_for(const struct image_info *info, int layout)
{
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
    return layout < 0 ? by_shape : layout;
}

struct camera cube_face_camera(int face, const double eye[3], int side)
{
    struct camera camera = camera_with_fov(side, side, 90);
    const int8_t *outward = FACES[face][0], *down = FACES[face][2];
    camera_aim(&camera, (double[]){ outward[0], outward[1], outward[2] },
               (double[]){ -down[0], -down[1], -down[2] });
    camera_move_to(&camera, eye);
    return camera;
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

void cube_face_direction(int face, const float place[2], float direction[3])
{
    for (int i = 0; i < 3; i++)
        direction[i] = (float)FACES[face][0][i] + (2 * place[0] - 1) * (float)FACES[face][1][i] +
                       (2 * place[1] - 1) * (float)FACES[face][2][i];
}

int cube_face_at(enum map_layout layout, const float uv[2], float place[2])
{
    int cells[2];
    map_cells(layout, cells);
    for (int face = 0; face < 6; face++) {
        for (int i = 0; i < 2; i++)
            place[i] = uv[i] * (float)cells[i] - (float)face_cell(layout, face, i);
        if (place[0] >= 0 && place[0] <= 1 && place[1] >= 0 && place[1] <= 1)
            return face;
    }
    return -1;
}

static bool cube_direction(enum map_layout layout, const float uv[2], float d[3])
{
    float place[2];
    int face = cube_face_at(layout, uv, place);
    if (face < 0)
        return false;
    cube_face_direction(face, place, d);
    float scale = 1 / sqrtf(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]);
    for (int i = 0; i < 3; i++)
        d[i] *= scale;
    return true;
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

static int index_within(float place, int size)
{
    return place > 0 ? (int)MIN(place, (float)(size - 1)) : 0;
}

/* Past the edge of a face it goes on to the neighbouring one, so seams do not show. */
static void cube_pixel(enum map_layout layout, int face, int side, int *x, int *y)
{
    if (*x < 0 || *y < 0 || *x >= side || *y >= side) {
        float d[3],
            place[2] = { ((float)*x + 0.5F) / (float)side, ((float)*y + 0.5F) / (float)side };
        cube_face_direction(face, place, d);
        face = face_place(d, place);
        *x = index_within(place[0] * (float)side, side);
        *y = index_within(place[1] * (float)side, side);
    }
    *x += face_cell(layout, face, 0) * side;
    *y += face_cell(layout, face, 1) * side;
}

/* Places are held inside the rim, since the corners of a ball's picture may show anything. */
static void ball_place(const float d[3], int side, float uv[2])
{
    float across = sqrtf(d[0] * d[0] + d[1] * d[1]),
          length = 2 * sqrtf(across * across + (d[2] + 1) * (d[2] + 1));
    float radius =
        MIN(across > 0 || d[2] > 0 ? across / length : 1, MAX(0.5F - 1.5F / (float)side, 0));
    uv[0] = 0.5F + radius * (across > 0 ? d[0] / across : 1);
    uv[1] = 0.5F - radius * (across > 0 ? d[1] / across : 0);
}

struct map_taps map_taps(enum map_layout layout, int width, int height, const float d[3])
{
    float uv[2], shares[2];
    int face = -1, first[2];
    if (layout == LAYOUT_LATLONG) {
        uv[0] = 0.5F + atan2f(d[0], -d[2]) * (float)(M_1_PI / 2);
        uv[1] = atan2f(sqrtf(d[0] * d[0] + d[2] * d[2]), d[1]) * (float)M_1_PI;
    } else if (layout == LAYOUT_SPHERE) {
        ball_place(d, MIN(width, height), uv);
    } else {
        width = height /= layout == LAYOUT_CROSS ? 3 : 1;
        face = face_place(d, uv);
    }
    for (int i = 0; i < 2; i++) {
        float place = (uv[i] > 0 ? MIN(uv[i], 1) : 0) * (float)(i ? height : width) + 0.5F;
        first[i] = (int)place - 1;
        shares[i] = place - (float)(int)place;
    }
    struct map_taps taps;
    UNROLLED_FOR (int k = 0; k < 4; k++) {
        int x = first[0] + k % 2, y = first[1] + k / 2;
        if (face >= 0)
            cube_pixel(layout, face, width, &x, &y);
        taps.x[k] = face >= 0 ? x : x < 0 ? width - 1 : x < width ? x : 0;
        taps.y[k] = face >= 0 ? y : CLAMP(y, 0, height - 1);
        taps.weight[k] = (k % 2 ? shares[0] : 1 - shares[0]) * (k / 2 ? shares[1] : 1 - shares[1]);
    }
    return taps;
}
