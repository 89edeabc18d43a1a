#include "recon/depth_cloud.h"

#include "base/fail.h"
#include "base/threads.h"
#include "color/convert.h"
#include "math/vector3.h"

/* The pixels that are taken from one map. */
struct lattice {
    struct depth_cloud *cloud;
    const struct source *depths, *picture;
    const struct camera *camera;
    int columns, rows;
    double least_cosine;
    float (*points)[3];     /* in camera axes, or NaN */
    uint8_t *cuts;          /* by a cell's first corner: a bit for each triangle in `halves` */
    uint32_t *vertices;     /* in the mesh, or NO_INDEX */
    size_t *first_triangle; /* by row */
};

/* A cell's corners in reading order, without each in turn; anticlockwise as the camera sees them.
 */
static const int halves[4][3] = { { 1, 2, 3 }, { 0, 2, 3 }, { 0, 3, 1 }, { 0, 2, 1 } };

static void for_rows(struct lattice *lattice, void (*job)(void *lattice, size_t begin, size_t end))
{
    parallel_ranges(lattice->rows, 16384 / lattice->columns + 1, job, lattice);
}

static const float *color_at(const struct lattice *it, size_t column, size_t row)
{
    return (const float *)it->picture->row[row * it->cloud->step] +
           column * it->cloud->step * it->picture->info.channels;
}

static void place_points(void *context, size_t begin, size_t end)
{
    const struct lattice *it = context;
    size_t step = it->cloud->step;
    for (size_t row = begin, at = begin * it->columns; row < end; row++) {
        for (size_t column = 0; column < (size_t)it->columns; column++, at++) {
            double depth = ((const float *)it->depths->row[row * step])[column * step], point[3];
            bool is_clear =
                it->picture && it->picture->info.alpha && color_at(it, column, row)[3] == 0;
            point_at_depth(point, it->camera, (double)(column * step), (double)(row * step),
                           depth > it->cloud->max_depth || is_clear ? NAN : depth);
            for (int i = 0; i < 3; i++)
                it->points[at][i] = (float)point[i];
        }
    }
}

static size_t corner_of(const struct lattice *it, size_t cell, int corner)
{
    return cell + corner % 2 + (size_t)(corner / 2) * it->columns;
}

/* Whether the triangle faces the camera well enough to be a surface, not a jump between two. */
static bool is_surface(const struct lattice *it, size_t cell, int half, double normal[3])
{
    const float *first = it->points[corner_of(it, cell, halves[half][0])];
    double sides[2][3], sight[3];
    for (int i = 0; i < 3; i++) {
        sight[i] = first[i];
        for (int k = 0; k < 2; k++)
            sides[k][i] = it->points[corner_of(it, cell, halves[half][k + 1])][i] - sight[i];
    }
    cross3(normal, sides[0], sides[1]);
    double facing = dot3(normal, sight);
    return facing * facing >
           it->least_cosine * it->least_cosine * dot3(normal, normal) * dot3(sight, sight);
}

static void cut_cells(void *context, size_t begin, size_t end)
{
    const struct lattice *it = context;
    for (size_t row = begin; row < MIN(end, (size_t)it->rows - 1); row++) {
        for (size_t at = row * it->columns; at + 1 < (row + 1) * it->columns; at++) {
            double normal[3];
            int cuts = is_surface(it, at, 0, normal) | is_surface(it, at, 3, normal) << 3;
            it->cuts[at] = (uint8_t)(cuts ? cuts
                                          : is_surface(it, at, 1, normal) << 1 |
                                                is_surface(it, at, 2, normal) << 2);
        }
    }
}

/* Whether any triangle meets at a point; `sum`, unless NULL, gains their normals. */
static bool visit_triangles(const struct lattice *it, size_t column, size_t row, double *sum)
{
    bool any = false;
    for (int corner = 0; corner < 4; corner++) {
        if (column < (size_t)corner % 2 || row < (size_t)corner / 2)
            continue;
        size_t cell = (row - corner / 2) * it->columns + column - corner % 2;
        int cuts = it->cuts[cell] & ~(1 << corner);
        any |= cuts;
        for (; sum && cuts; cuts &= cuts - 1) {
            double normal[3];
            is_surface(it, cell, __builtin_ctz(cuts), normal);
            for (int i = 0; i < 3; i++)
                sum[i] += normal[i];
        }
    }
    return any;
}

static void number_points(struct lattice *it)
{
    struct depth_cloud *cloud = it->cloud;
    for (size_t row = 0, at = 0; row < (size_t)it->rows; row++) {
        it->first_triangle[row] = cloud->mesh.triangle_count;
        for (size_t column = 0; column < (size_t)it->columns; column++, at++) {
            bool kept = cloud->has_faces ? visit_triangles(it, column, row, NULL)
                                         : !isnan(it->points[at][2]);
            it->vertices[at] = kept ? (uint32_t)cloud->mesh.vertex_count++ : NO_INDEX;
            cloud->mesh.triangle_count += cloud->has_faces ? __builtin_popcount(it->cuts[at]) : 0;
        }
    }
    if (MAX(cloud->mesh.vertex_count, cloud->mesh.triangle_count) > MAX_MESH_ELEMENTS)
        fail("the result would pass the limit of 2^28 points or triangles; raise --step");
}

static void write_vertex(const struct lattice *it, size_t column, size_t row)
{
    struct mesh *mesh = &it->cloud->mesh;
    size_t at = row * it->columns + column, vertex = it->vertices[at];
    double point[3] = { it->points[at][0], it->points[at][1], it->points[at][2] }, world[3];
    point_to_world(world, it->camera, point);
    for (int i = 0; i < 3; i++)
        mesh->positions[vertex][i] = (float)(world[i] - mesh->origin[i]);
    for (int i = 0; it->picture && i < 3; i++) {
        float level = color_at(it, column, row)[i];
        mesh->colors[vertex][i] = level > 0 ? MIN(level, 1) : 0;
    }
    if (!it->cloud->has_normals)
        return;
    double normal[3] = { 0 };
    if (!visit_triangles(it, column, row, normal))
        for (int i = 0; i < 3; i++)
            normal[i] = -point[i];
    normalize3(normal);
    const double(*r)[3] = it->camera->R;
    for (int i = 0; i < 3; i++)
        mesh->normals.values[3 * vertex + i] =
            (float)(r[0][i] * normal[0] + r[1][i] * normal[1] + r[2][i] * normal[2]);
}

static void write_rows(void *context, size_t begin, size_t end)
{
    const struct lattice *it = context;
    size_t triangle = it->first_triangle[begin];
    for (size_t row = begin, at = begin * it->columns; row < end; row++) {
        for (size_t column = 0; column < (size_t)it->columns; column++, at++) {
            if (it->vertices[at] != NO_INDEX)
                write_vertex(it, column, row);
            for (int cuts = it->cloud->has_faces ? it->cuts[at] : 0; cuts;
                 cuts &= cuts - 1, triangle++)
                for (int k = 0; k < 3; k++)
                    it->cloud->mesh.triangles[triangle][k] =
                        it->vertices[corner_of(it, at, halves[__builtin_ctz(cuts)][k])];
        }
    }
}

/* Elements are three floats or indices. */
static void *regrown(void *block, size_t capacity)
{
    return xrealloc(block, capacity * 3 * sizeof(float) + BUFFER_SLACK);
}

static void make_room(struct depth_cloud *cloud, bool has_colors)
{
    struct mesh *mesh = &cloud->mesh;
    if (mesh->vertex_count <= cloud->capacity)
        return;
    cloud->capacity = MAX(mesh->vertex_count, 2 * cloud->capacity);
    mesh->positions = regrown(mesh->positions, cloud->capacity);
    if (has_colors)
        mesh->colors = regrown(mesh->colors, cloud->capacity);
    if (cloud->has_normals)
        mesh->normals.values = regrown(mesh->normals.values, cloud->capacity);
    if (cloud->has_faces)
        mesh->triangles = regrown(mesh->triangles, 2 * cloud->capacity);
}

static void begin_mesh(const struct lattice *it)
{
    double eye[3], low[3], high[3];
    float reach = 0;
    for (size_t i = 0; i < (size_t)it->columns * it->rows; i++)
        reach = it->points[i][2] > reach ? it->points[i][2] : reach;
    camera_position(it->camera, eye);
    for (int i = 0; i < 3; i++) {
        low[i] = eye[i] - reach;
        high[i] = eye[i] + reach;
    }
    if (!it->cloud->mesh.materials)
        it->cloud->mesh = mesh_alloc(0, 0);
    choose_origin(it->cloud->mesh.origin, low, high);
}

/* Light is encoded, as the colours of a mesh are. */
static struct source *as_levels(struct source *picture)
{
    if (picture->info.kind == KIND_RADIANCE)
        picture = convert_depth(picture, UINT16_MAX);
    return convert_depth(convert_channels(picture, 3, picture->info.alpha), DEPTH_FLOAT);
}

void depth_cloud_add(struct depth_cloud *cloud, struct source *depths, struct source *picture,
                     const struct camera *camera)
{
    struct source *colors = picture ? as_levels(picture) : NULL;
    struct lattice it = { .cloud = cloud,
                          .depths = depths,
                          .picture = colors,
                          .camera = camera,
                          .columns = divide_up(depths->info.width, cloud->step),
                          .rows = divide_up(depths->info.height, cloud->step),
                          .least_cosine = cos(cloud->max_angle * M_PI / 180) };
    source_load(depths);
    if (colors)
        source_load(colors);
    size_t count = (size_t)it.columns * it.rows;
    it.points = xmalloc(count * sizeof *it.points);
    it.vertices = xmalloc(count * sizeof *it.vertices);
    it.cuts = frame_alloc(count);
    it.first_triangle = frame_alloc(it.rows * sizeof *it.first_triangle);
    for_rows(&it, place_points);
    if (!cloud->mesh.vertex_count)
        begin_mesh(&it);
    if (cloud->has_faces || cloud->has_normals)
        for_rows(&it, cut_cells);
    number_points(&it);
    make_room(cloud, picture);
    cloud->mesh.normals.count = cloud->has_normals ? cloud->mesh.vertex_count : 0;
    for_rows(&it, write_rows);
    free(it.points);
    free(it.vertices);
}
