#include "geometry/mesh_grids.h"

#include "base/fail.h"
#include "base/isa.h"
#include "base/threads.h"
#include "geometry/formula_field.h"
#include "geometry/mesh_edit.h"
#include "math/vector3.h"

/* Vertex (i, j) of a sheet is number (sheet * rows + j) * columns + i. */
struct sheets {
    struct mesh mesh;
    size_t count, columns, rows;
    const void *source;
    double ranges[2][2];
};

static struct sheets sheets_alloc(size_t count, size_t columns, size_t rows)
{
    size_t vertices = count * columns * rows;
    struct sheets sheets = { .mesh = mesh_alloc(vertices, 2 * count * (columns - 1) * (rows - 1)),
                             .count = count,
                             .columns = columns,
                             .rows = rows };
    sheets.mesh.uvs = attribute_alloc(vertices, 2, 0);
    float *uv = sheets.mesh.uvs.values;
    for (size_t row = 0; row < count * rows; row++) {
        for (size_t i = 0; i < columns; i++) {
            *uv++ = (float)i / (float)(columns - 1);
            *uv++ = (float)(row % rows) / (float)(rows - 1);
        }
    }
    return sheets;
}

static bool is_known(const float point[3])
{
    return fabsf(point[0]) + fabsf(point[1]) + fabsf(point[2]) <= (float)LARGEST_COORDINATE;
}

/* A cell with one unknown corner still has a triangle, across the other diagonal if need be. */
static void connect_sheets(struct sheets *sheets)
{
    struct mesh *mesh = &sheets->mesh;
    size_t count = 0, columns = sheets->columns;
    for (size_t row = 0; row < sheets->count * sheets->rows; row++) {
        for (uint32_t v = (uint32_t)(row * columns);
             (row + 1) % MAX(sheets->rows, 1) && v + 1 < (row + 1) * columns; v++) {
            const uint32_t cell[4] = { v, v + 1, v + 1 + (uint32_t)columns, v + (uint32_t)columns };
            uint32_t known[4];
            int corners = 0;
            UNROLLED_FOR (int k = 0; k < 4; k++) {
                known[corners] = cell[k];
                corners += is_known(mesh->positions[cell[k]]);
            }
            for (int k = 2; k < corners; k++)
                memcpy(mesh->triangles[count++], (uint32_t[]){ known[0], known[k - 1], known[k] },
                       sizeof *mesh->triangles);
        }
    }
    bool has_holes = count < mesh->triangle_count;
    mesh->triangle_count = count;
    mesh->vertex_count = count ? mesh->vertex_count : 0;
    if (has_holes)
        mesh_drop_unused_vertices(mesh);
    mesh_find_bounds(mesh);
}

/* A vertex on a border still has a texture coordinate of 0 or 1. */
static void join_borders(struct mesh *mesh)
{
    bool *on_border = xcalloc(mesh->vertex_count, sizeof *on_border);
    for (size_t i = 0; i < 2 * mesh->vertex_count; i++)
        on_border[i / 2] |= mesh->uvs.values[i] == 0 || mesh->uvs.values[i] == 1;
    mesh_weld(mesh, 1e-6 * mesh_size(mesh), on_border);
    free(on_border);
}

struct mesh height_field_mesh(const float *heights, int width, int height, double scale)
{
    struct sheets sheets = sheets_alloc(1, width, height);
    double step = 2.0 / (MAX(width, height) - 1);
    size_t v = 0;
    for (int j = 0; j < height; j++) {
        const float *row = heights + (size_t)(height - 1 - j) * width;
        for (int i = 0; i < width; i++, v++) {
            float *position = sheets.mesh.positions[v], *uv = sheets.mesh.uvs.values + 2 * v;
            position[0] = (float)((i - (width - 1) / 2.0) * step);
            position[1] = (float)(row[i] * scale);
            position[2] = (float)(((height - 1) / 2.0 - j) * step);
            uv[0] = ((float)i + 0.5F) / (float)width;
            uv[1] = ((float)j + 0.5F) / (float)height;
        }
    }
    connect_sheets(&sheets);
    return sheets.mesh;
}

static void evaluate_row(void *context, int j)
{
    const struct sheets *sheets = context;
    size_t count = sheets->columns, stride = count + MAX_LANES;
    float *planes = xcalloc(5 * stride, sizeof *planes), *results = planes + 2 * stride;
    for (size_t i = 0; i < count; i++) {
        for (int p = 0; p < 2; p++) {
            double share = (p ? j : (double)i) / (double)(count - 1);
            planes[p * stride + i] =
                (float)((1 - share) * sheets->ranges[p][0] + share * sheets->ranges[p][1]);
        }
    }
    formula_field_evaluate(sheets->source, (float *[]){ planes, planes + stride }, count,
                           (float *[]){ results, results + stride, results + 2 * stride });
    for (size_t i = 0; i < count; i++)
        for (int c = 0; c < 3; c++)
            sheets->mesh.positions[j * count + i][c] = results[c * stride + i];
    free(planes);
}

struct mesh parametric_mesh(const struct formula *formula, const double ranges[2][2], int segments)
{
    static const char *const names[] = { "u", "v", NULL };
    struct formula_field field = formula_field_of(formula, names, 3);
    struct sheets sheets = sheets_alloc(1, segments + 1, segments + 1);
    sheets.source = &field;
    memcpy(sheets.ranges, ranges, sizeof sheets.ranges);
    parallel_for(segments + 1, evaluate_row, &sheets);
    connect_sheets(&sheets);
    join_borders(&sheets.mesh);
    return sheets.mesh;
}

/* The cubic Bernstein polynomials, and their slopes. */
static void bernstein(double t, double weights[2][4])
{
    double s = 1 - t;
    memcpy(weights,
           (double[2][4]){ { s * s * s, 3 * s * s * t, 3 * s * t * t, t * t * t },
                           { -3 * s * s, 3 * s * (s - 2 * t), 3 * t * (2 * s - t), 3 * t * t } },
           sizeof(double[2][4]));
}

/* Returns whether the tangents are sound enough to give the normal. */
static bool patch_at(const bezier_patch patch, double u, double v, double point[3],
                     double normal[3])
{
    double across[2][4], up[2][4], tangents[2][3] = { { 0 } };
    bernstein(u, across);
    bernstein(v, up);
    for (int c = 0; c < 3; c++) {
        point[c] = 0;
        for (int j = 0; j < 4; j++) {
            for (int i = 0; i < 4; i++) {
                point[c] += across[0][i] * up[0][j] * patch[j][i][c];
                tangents[0][c] += across[1][i] * up[0][j] * patch[j][i][c];
                tangents[1][c] += across[0][i] * up[1][j] * patch[j][i][c];
            }
        }
    }
    cross3(normal, tangents[0], tangents[1]);
    return normalize3(normal) >
           1e-9 * (dot3(tangents[0], tangents[0]) + dot3(tangents[1], tangents[1]));
}

static void evaluate_patch(void *context, int index)
{
    const struct sheets *sheets = context;
    const bezier_patch *patch = (const bezier_patch *)sheets->source + index;
    size_t count = sheets->columns * sheets->rows;
    for (size_t vertex = index * count; vertex < (index + 1) * count; vertex++) {
        const float *uv = sheets->mesh.uvs.values + 2 * vertex;
        double point[3], nearby[3], normal[3];
        if (!patch_at(*patch, uv[0], uv[1], point, normal)) /* an edge that shrinks to a point */
            patch_at(*patch, 5e-5 + 0.9999 * uv[0], 5e-5 + 0.9999 * uv[1], nearby, normal);
        for (int c = 0; c < 3; c++) {
            sheets->mesh.positions[vertex][c] = (float)point[c];
            sheets->mesh.normals.values[3 * vertex + c] = (float)normal[c];
        }
    }
}

struct mesh bezier_mesh(const bezier_patch *patches, size_t count, int segments)
{
    struct sheets sheets = sheets_alloc(count, segments + 1, segments + 1);
    sheets.source = patches;
    mesh_alloc_normals(&sheets.mesh);
    parallel_for((int)count, evaluate_patch, &sheets);
    connect_sheets(&sheets);
    join_borders(&sheets.mesh);
    return sheets.mesh;
}
