#include "geometry/mesh_distance.h"

#include "base/memory.h"
#include "base/threads.h"
#include "geometry/cloud.h"
#include "math/vector3.h"

static struct box triangle_box(const void *context, uint32_t triangle)
{
    const struct mesh *mesh = context;
    const uint32_t *corners = mesh->triangles[triangle];
    const float *a = mesh->positions[corners[0]], *b = mesh->positions[corners[1]],
                *c = mesh->positions[corners[2]];
    struct box box;
    for (int i = 0; i < 3; i++) {
        box.low[i] = MIN(MIN(a[i], b[i]), c[i]);
        box.high[i] = MAX(MAX(a[i], b[i]), c[i]);
    }
    return box;
}

struct distance_target distance_target_of(const struct mesh *mesh)
{
    if (!mesh->triangle_count)
        return (struct distance_target){ mesh,
                                         box_tree_new(mesh->positions, mesh->vertex_count, 16) };
    float(*centers)[3] = xcalloc(mesh->triangle_count, sizeof *centers);
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        struct box box = triangle_box(mesh, (uint32_t)t);
        for (int i = 0; i < 3; i++)
            centers[t][i] = (box.low[i] + box.high[i]) / 2;
    }
    struct distance_target target = { mesh, box_tree_new(centers, mesh->triangle_count, 2) };
    box_tree_refit(&target.tree, triangle_box, mesh);
    free(centers);
    return target;
}

/* To the plane, or else to the nearest of the sides that the point lies outside. */
static float squared_to_triangle(const void *context, uint32_t triangle, const float point[3])
{
    const struct mesh *mesh = context;
    double corners[3][3], sides[3][3], normal[3], least = INFINITY;
    UNROLLED_FOR (int c = 0; c < 3; c++)
        UNROLLED_FOR (int i = 0; i < 3; i++)
            corners[c][i] = (double)mesh->positions[mesh->triangles[triangle][c]][i] - point[i];
    UNROLLED_FOR (int c = 0; c < 3; c++)
        UNROLLED_FOR (int i = 0; i < 3; i++)
            sides[c][i] = corners[(c + 1) % 3][i] - corners[c][i];
    cross3(normal, sides[0], sides[1]);
    UNROLLED_FOR (int c = 0; c < 3; c++) {
        double swept[3], nearest[3];
        cross3(swept, corners[c], sides[c]);
        if (dot3(swept, normal) > 0)
            continue;
        double length = dot3(sides[c], sides[c]);
        double along = length > 0 ? -dot3(corners[c], sides[c]) / length : 0;
        for (int i = 0; i < 3; i++)
            nearest[i] = corners[c][i] + CLAMP(along, 0, 1) * sides[c][i];
        least = MIN(least, dot3(nearest, nearest));
    }
    double height = dot3(normal, corners[0]);
    return (float)(least < INFINITY ? least : height * height / dot3(normal, normal));
}

static float squared_to_point(const void *context, uint32_t index, const float point[3])
{
    return squared_distance(((const struct mesh *)context)->positions[index], point);
}

struct measuring {
    const struct distance_target *target;
    const struct mesh *from;
    float *distances;
};

static void measure_range(void *context, size_t begin, size_t end)
{
    const struct measuring *job = context;
    const struct mesh *to = job->target->mesh;
    for (size_t v = begin; v < end; v++) {
        float point[3];
        for (int i = 0; i < 3; i++)
            point[i] = (float)(job->from->origin[i] - to->origin[i] + job->from->positions[v][i]);
        job->distances[v] =
            sqrtf(box_tree_least(&job->target->tree, point,
                                 to->triangle_count ? squared_to_triangle : squared_to_point, to));
    }
}

float *distances_to(const struct distance_target *target, const struct mesh *from)
{
    struct measuring job = { target, from, xcalloc(from->vertex_count, sizeof(float)) };
    parallel_ranges(from->vertex_count, 2048, measure_range, &job);
    return job.distances;
}

struct distance_summary summarize_distances(const struct distance_target *target,
                                            const struct mesh *from, size_t samples, uint64_t seed,
                                            double tolerance)
{
    struct distance_summary summary = { 0 };
    struct mesh spread = { 0 };
    if (mesh_has_area(from))
        spread = cloud_from_faces(from, samples, seed);
    const struct mesh *passes[2] = { from, &spread };
    for (int pass = 0; pass < 2 && passes[pass]->vertex_count; pass++) {
        float *distances = distances_to(target, passes[pass]);
        bool *used = mesh_used_vertices(passes[pass]);
        double count = 0, sum = 0, squares = 0, within = 0;
        for (size_t v = 0; v < passes[pass]->vertex_count; v++) {
            double distance = used[v] ? distances[v] : 0;
            count += used[v];
            sum += distance;
            squares += distance * distance;
            within += used[v] && distance <= tolerance;
            summary.largest = MAX(summary.largest, distance);
        }
        summary = (struct distance_summary){ sum / count, squares / count, summary.largest,
                                             within / count };
        free(distances);
        free(used);
    }
    mesh_free(&spread);
    return summary;
}
