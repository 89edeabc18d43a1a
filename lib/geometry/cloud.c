#include "geometry/cloud.h"

#include "base/fail.h"
#include "base/random.h"
#include "geometry/box_tree.h"
#include "geometry/mesh_edit.h"
#include "geometry/point_index.h"
#include "math/vector3.h"

static void store_unit(float to[3], double from[3])
{
    normalize3(from);
    for (int i = 0; i < 3; i++)
        to[i] = (float)from[i];
}

void cloud_from_vertices(struct mesh *mesh)
{
    if (mesh->triangle_count)
        mesh_drop_faces(mesh);
    size_t missing = 0;
    for (size_t v = 0; v < mesh->normals.count; v++) {
        float *n = cloud_normal(mesh, v);
        if (!isnormal(dot3f(n, n))) {
            n[0] = n[1] = n[2] = 0;
            missing++;
        }
        store_unit(n, (double[]){ n[0], n[1], n[2] });
    }
    if (mesh->normals.count != mesh->vertex_count || missing > mesh->vertex_count / 20)
        attribute_free(&mesh->normals);
}

static struct mesh cloud_like(const struct mesh *model, size_t count, bool has_normals)
{
    struct mesh cloud = mesh_alloc(count, 0);
    memcpy(cloud.origin, model->origin, sizeof cloud.origin);
    cloud.z_up = model->z_up;
    if (model->colors)
        mesh_alloc_colors(&cloud);
    if (has_normals)
        mesh_alloc_normals(&cloud);
    return cloud;
}

static void interpolate(float to[3], const float (*values)[3], const uint32_t corners[3], double u,
                        double v)
{
    for (int i = 0; i < 3; i++)
        to[i] = (float)((1 - u - v) * values[corners[0]][i] + u * values[corners[1]][i] +
                        v * values[corners[2]][i]);
}

struct mesh cloud_from_faces(const struct mesh *mesh, size_t count, uint64_t seed)
{
    struct mesh cloud = cloud_like(mesh, count, true);
    double area, volume, passed = 0, normal[3] = { 0 };
    mesh_measure(mesh, &area, &volume);
    uint64_t key = random_key(seed, 0);
    for (size_t p = 0, next = 0; p < count; p++) {
        uint32_t draw = 3 * (uint32_t)p;
        double goal = ((double)p + random_unit(key, draw)) / (double)count * area;
        for (; next < mesh->triangle_count && (passed < goal || !next); next++) {
            mesh_face_normal(mesh, next, normal);
            passed += normalize3(normal) / 2;
        }
        double reach = sqrtf(random_unit(key, draw + 1)), u = reach * random_unit(key, draw + 2);
        interpolate(cloud.positions[p], mesh->positions, mesh->triangles[next - 1], u, reach - u);
        if (cloud.colors)
            interpolate(cloud.colors[p], mesh->colors, mesh->triangles[next - 1], u, reach - u);
        store_unit(cloud_normal(&cloud, p), normal);
    }
    mesh_find_bounds(&cloud);
    return cloud;
}

static void average_rows(float (*to)[3], size_t cells, const float (*from)[3], size_t count,
                         const uint32_t *cell_of, const float *counts)
{
    double(*sums)[3] = xcalloc(cells, sizeof *sums);
    for (size_t v = 0; v < count; v++)
        for (int i = 0; i < 3; i++)
            sums[cell_of[v]][i] += from[v][i];
    for (size_t c = 0; c < cells; c++) {
        for (int i = 0; i < 3 && counts; i++)
            to[c][i] = (float)(sums[c][i] / counts[c]);
        if (!counts)
            store_unit(to[c], sums[c]);
    }
    free(sums);
}

/* Numbers the cubes in order of appearance, and returns how many hold points. Where there are few
 * cubes in all, a table of them is quicker than hashing. */
static size_t number_cubes(const struct mesh *cloud, double cell, uint32_t *cell_of)
{
    const double shift = 0.37; /* keeps round coordinates off the walls */
    double sides[3], cubes = 1;
    for (int i = 0; i < 3; i++)
        cubes *= sides[i] = floor(((double)cloud->high[i] - cloud->low[i]) / cell + shift) + 1;
    uint32_t *table =
        cubes < 16.0 * (double)cloud->vertex_count ? xcalloc((size_t)cubes, sizeof *table) : NULL;
    uint32_t used = 0;
    struct point_index index = { 0 };
    for (size_t v = 0; v < cloud->vertex_count; v++) {
        double place[3];
        for (int i = 0; i < 3; i++)
            place[i] = ((double)cloud->positions[v][i] - cloud->low[i]) / cell + shift;
        if (table) {
            uint32_t *slot = &table[((int64_t)place[2] * (int64_t)sides[1] + (int64_t)place[1]) *
                                        (int64_t)sides[0] +
                                    (int64_t)place[0]];
            used += !*slot;
            *slot = *slot ? *slot : used;
            cell_of[v] = *slot - 1;
        } else {
            cell_of[v] = point_index_add(
                &index, (double[]){ floor(place[0]), floor(place[1]), floor(place[2]) });
        }
    }
    size_t count = table ? used : index.points.count;
    point_index_free(&index);
    free(table);
    return count;
}

struct mesh cloud_thin(const struct mesh *cloud, double cell, float **counts)
{
    size_t count = cloud->vertex_count;
    uint32_t *cell_of = xcalloc(count, sizeof *cell_of);
    size_t cells = number_cubes(cloud, cell, cell_of);
    struct mesh thin = cloud_like(cloud, cells, cloud->normals.count);
    uint32_t *tally = xcalloc(cells, sizeof *tally);
    float *members = xcalloc(cells, sizeof *members);
    for (size_t v = 0; v < count; v++)
        members[cell_of[v]] = (float)++tally[cell_of[v]];
    average_rows(thin.positions, cells, cloud->positions, count, cell_of, members);
    if (thin.colors)
        average_rows(thin.colors, cells, cloud->colors, count, cell_of, members);
    if (thin.normals.count)
        average_rows((void *)thin.normals.values, cells, (void *)cloud->normals.values, count,
                     cell_of, NULL);
    mesh_find_bounds(&thin);
    free(cell_of);
    free(tally);
    if (counts)
        *counts = members;
    else
        free(members);
    return thin;
}

/* In closed form, since this runs for every point: the cubic's roots, and then the longest cross
 * product of two rows of A less the least root. */
static void principal_axes(struct plane_fit *fit, double a[3][3])
{
    double mean = (a[0][0] + a[1][1] + a[2][2]) / 3, spread = 0, cofactors[3], longest = 0;
    fit->normal[2] = 1;
    if (!(mean > 0))
        return;
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 3; j++)
            a[i][j] = a[i][j] / mean - (i == j);
        spread += dot3(a[i], a[i]);
    }
    spread = sqrt(spread / 6);
    cross3(cofactors, a[1], a[2]);
    double cosine = spread > 0 ? dot3(a[0], cofactors) / (2 * spread * spread * spread) : 0;
    double angle = acos(CLAMP(cosine, -1, 1)) / 3;
    double least = 2 * spread * cos(angle + 2 * M_PI / 3), most = 2 * spread * cos(angle);
    const double roots[3] = { least, -least - most, most };
    for (int i = 0; i < 3; i++) {
        fit->variances[i] = MAX(roots[i] + 1, 0) * mean;
        a[i][i] -= least;
    }
    for (int i = 0; i < 3; i++) {
        cross3(cofactors, a[i], a[(i + 1) % 3]);
        if (dot3(cofactors, cofactors) > longest) {
            longest = dot3(cofactors, cofactors);
            memcpy(fit->normal, cofactors, sizeof cofactors);
        }
    }
    normalize3(fit->normal);
}

struct plane_fit fit_plane(const float (*points)[3], const uint32_t *indices, size_t count)
{
    const float *first = points[indices ? indices[0] : 0];
    double sums[3] = { 0 }, moments[3][3] = { { 0 } }, share = 1 / (double)count;
    for (size_t n = 0; n < count; n++) {
        const float *p = points[indices ? indices[n] : n];
        const double d[3] = { (double)p[0] - first[0], (double)p[1] - first[1],
                              (double)p[2] - first[2] };
        UNROLLED_FOR (int i = 0; i < 3; i++) {
            sums[i] += d[i];
            UNROLLED_FOR (int j = 0; j <= i; j++)
                moments[i][j] += d[i] * d[j];
        }
    }
    struct plane_fit fit = { 0 };
    for (int i = 0; i < 3; i++) {
        fit.center[i] = first[i] + sums[i] * share;
        for (int j = 0; j <= i; j++)
            moments[i][j] = moments[j][i] = (moments[i][j] - sums[i] * sums[j] * share) * share;
    }
    principal_axes(&fit, moments);
    return fit;
}

/* One very distant point makes any cloud look like a line, so random handfuls must agree. */
static bool is_collinear(const struct mesh *cloud)
{
    struct plane_fit all = fit_plane(cloud->positions, NULL, cloud->vertex_count);
    bool collinear = all.variances[1] < 3e-8 * all.variances[2];
    for (uint64_t trial = 0; trial < 8 && collinear; trial++) {
        uint32_t handful[32];
        for (int i = 0; i < COUNT(handful); i++)
            handful[i] = (uint32_t)(random_bits(random_key(0, trial), i) % cloud->vertex_count);
        struct plane_fit fit = fit_plane(cloud->positions, handful, COUNT(handful));
        collinear = fit.variances[1] <= 1e-4 * fit.variances[2];
    }
    return collinear;
}

void cloud_require_surface(const struct mesh *cloud, const char *name, size_t least)
{
    size_t count = cloud->vertex_count;
    if (count < least)
        fail_at(name, 0, "too few points: this needs at least %zu, and has %zu", least, count);
    if (mesh_size(cloud) == 0)
        fail_at(name, 0, "all %zu points coincide, so they describe no surface", count);
    if (mesh_size(cloud) > 1e15 || mesh_size(cloud) < 1e-12)
        fail_at(name, 0, "the points must span from 1e-12 to 1e15; scale them with objxform");
    if (is_collinear(cloud))
        fail_at(name, 0, "all %zu points are collinear, so they describe no surface", count);
}
