#include "recon/depth_cloud.h"

#include "base/fail.h"
#include "base/threads.h"
#include "color/convert.h"
#include "image/samples.h"
#include "math/vector3.h"

/* The pixels that are taken from one map. */
struct lattice {
    struct depth_cloud *cloud;
    const struct source *depths, *picture;
    const struct camera *camera;
    int columns, rows;
    double least_cosine;
    float (*points)[3]; /* in camera axes, or NaN; kept only where neighbours matter */
    uint8_t *cuts;      /* by a cell's first corner: a bit for each triangle in `halves` */
    uint32_t *vertices; /* in the mesh, or NO_INDEX; only for faces */
    struct row_tally {
        size_t vertices, triangles; /* in the row, and later in all before it */
        float reach;
    } * tallies;
};

/* A cell's corners in reading order, without each in turn; anticlockwise as the camera sees them.
 */
static const int halves[4][3] = { { 1, 2, 3 }, { 0, 2, 3 }, { 0, 3, 1 }, { 0, 2, 1 } };

static void for_rows(struct lattice *lattice, void (*job)(void *lattice, size_t begin, size_t end))
{
    parallel_ranges(lattice->rows, 16384 / lattice->columns + 1, job, lattice);
}

static float sample_of(const struct source *picture, size_t x, size_t y, int channel)
{
    return sample_at(picture->row[y], x * picture->info.channels + channel, picture->info.type);
}

/* Returns the row's points: the kept ones, or else `spare`. */
static float (*place_row(const struct lattice *it, size_t row, float (*spare)[3]))[3]
{
    float(*points)[3] = it->points ? it->points + row * it->columns : spare;
    size_t step = it->cloud->step, y = row * step;
    const float *depths = (const float *)it->depths->row[y];
    double first[3], second[3], furthest = it->cloud->max_depth;
    bool has_alpha = it->picture && it->picture->info.alpha, bends = camera_distorts(it->camera);
    point_at_depth(first, it->camera, 0, (double)y, 1);
    point_at_depth(second, it->camera, (double)step, (double)y, 1);
    double across = second[0] - first[0], left = first[0], down = first[1];
    for (int column = 0, columns = it->columns; column < columns; column++) {
        size_t x = column * step;
        double depth = depths[x], point[3];
        if (depth > furthest || (has_alpha && sample_of(it->picture, x, y, 3) == 0))
            depth = NAN;
        if (bends)
            point_at_depth(point, it->camera, (double)x, (double)y, depth);
        points[column][0] = (float)(bends ? point[0] : depth * (left + across * column));
        points[column][1] = (float)(bends ? point[1] : depth * down);
        points[column][2] = (float)(bends ? point[2] : depth);
    }
    return points;
}

static void place_points(void *context, size_t begin, size_t end)
{
    const struct lattice *it = context;
    float(*spare)[3] = xmalloc(it->columns * sizeof *spare);
    for (size_t row = begin; row < end; row++) {
        float(*points)[3] = place_row(it, row, spare);
        struct row_tally tally = { 0 };
        for (int column = 0; column < it->columns; column++) {
            tally.vertices += !isnan(points[column][2]);
            tally.reach = points[column][2] > tally.reach ? points[column][2] : tally.reach;
        }
        it->tallies[row] = tally;
    }
    free(spare);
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
    struct mesh *mesh = &it->cloud->mesh;
    for (size_t row = 0, at = 0; row < (size_t)it->rows; row++) {
        size_t known = it->tallies[row].vertices;
        it->tallies[row].vertices = mesh->vertex_count;
        it->tallies[row].triangles = mesh->triangle_count;
        mesh->vertex_count += it->vertices ? 0 : known;
        for (size_t column = 0; it->vertices && it->cuts && column < (size_t)it->columns;
             column++, at++) {
            bool kept = visit_triangles(it, column, row, NULL);
            it->vertices[at] = kept ? (uint32_t)mesh->vertex_count++ : NO_INDEX;
            mesh->triangle_count += __builtin_popcount(it->cuts[at]);
        }
    }
    if (MAX(mesh->vertex_count, mesh->triangle_count) > MAX_MESH_ELEMENTS)
        fail("the result would pass the limit of 2^28 points or triangles; raise --step");
}

static void write_normal(float out[3], const struct lattice *it, size_t column, size_t row)
{
    double normal[3] = { 0 };
    if (!visit_triangles(it, column, row, normal))
        for (int i = 0; i < 3; i++)
            normal[i] = -it->points[row * it->columns + column][i];
    normalize3(normal);
    const double(*r)[3] = it->camera->R;
    for (int i = 0; i < 3; i++)
        out[i] = (float)(r[0][i] * normal[0] + r[1][i] * normal[1] + r[2][i] * normal[2]);
}

/* `levels` is the picture's row, or NULL. */
static void write_vertices(const struct lattice *it, size_t row, float (*points)[3],
                           const float *levels)
{
    const struct mesh mesh = it->cloud->mesh;
    size_t vertex = it->tallies[row].vertices, columns = it->columns;
    size_t next_color = levels ? (size_t)it->cloud->step * it->picture->info.channels : 0;
    double eye[3], r[3][3];
    point_to_world(eye, it->camera, (double[3]){ 0 });
    memcpy(r, it->camera->R, sizeof r);
    for (int i = 0; i < 3; i++)
        eye[i] -= mesh.origin[i];
    for (size_t column = 0; column < columns; column++) {
        double x = points[column][0], y = points[column][1], z = points[column][2];
        if (it->vertices ? it->vertices[row * columns + column] == NO_INDEX : isnan(z))
            continue;
        for (int i = 0; i < 3; i++)
            mesh.positions[vertex][i] = (float)(eye[i] + r[0][i] * x + r[1][i] * y + r[2][i] * z);
        if (levels)
            memcpy(mesh.colors[vertex], levels + column * next_color, sizeof *mesh.colors);
        if (mesh.normals.values)
            write_normal(mesh.normals.values + 3 * vertex, it, column, row);
        vertex++;
    }
}

static void write_triangles(const struct lattice *it, size_t row)
{
    size_t triangle = it->tallies[row].triangles;
    for (size_t at = row * it->columns; at < (row + 1) * it->columns; at++)
        for (int cuts = it->cuts[at]; cuts; cuts &= cuts - 1, triangle++)
            for (int k = 0; k < 3; k++)
                it->cloud->mesh.triangles[triangle][k] =
                    it->vertices[corner_of(it, at, halves[__builtin_ctz(cuts)][k])];
}

static void write_rows(void *context, size_t begin, size_t end)
{
    const struct lattice *it = context;
    const struct image_info *info = it->picture ? &it->picture->info : NULL;
    size_t count = info ? (size_t)info->width * info->channels : 0;
    float *levels = info ? buffer_alloc(count * sizeof *levels) : NULL;
    float(*spare)[3] = xmalloc(it->columns * sizeof *spare);
    for (size_t row = begin; row < end; row++) {
        if (info)
            load_levels(levels, it->picture->row[row * it->cloud->step], count, info);
        for (size_t i = 0; info && info->type == SAMPLE_FLOAT && i < count; i++)
            levels[i] = levels[i] > 0 ? MIN(levels[i], 1) : 0;
        write_vertices(it, row,
                       it->points ? it->points + row * it->columns : place_row(it, row, spare),
                       levels);
        if (it->vertices)
            write_triangles(it, row);
    }
    free(spare);
    buffer_free(levels);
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
    for (int row = 0; row < it->rows; row++)
        reach = MAX(reach, it->tallies[row].reach);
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
    return convert_channels(picture, 3, picture->info.alpha);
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
    if (cloud->has_faces || cloud->has_normals) {
        it.points = xmalloc(count * sizeof *it.points);
        it.cuts = frame_alloc(count);
        it.vertices = cloud->has_faces ? xmalloc(count * sizeof *it.vertices) : NULL;
    }

    it.tallies = frame_alloc(it.rows * sizeof *it.tallies);
    for_rows(&it, place_points);
    if (!cloud->mesh.vertex_count)
        begin_mesh(&it);
    if (it.cuts)
        for_rows(&it, cut_cells);
    number_points(&it);
    make_room(cloud, picture);
    cloud->mesh.normals.count = cloud->has_normals ? cloud->mesh.vertex_count : 0;
    for_rows(&it, write_rows);
    free(it.points);
    free(it.vertices);
}
