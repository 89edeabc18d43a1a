/* Normals for shading. Most vertices are smooth and take the area-weighted mean of their faces.
 * Only where a face strays from that mean are the vertex's faces compared with each other. */
#include "base/memory.h"
#include "base/threads.h"
#include "geometry/mesh.h"

#include <cglm/struct/vec3.h>

enum { MOST_FACES_COMPARED = 64 }; /* past this, as at a cone's tip, each face keeps its own */

struct face {
    vec3s normal;
    float area; /* relative to the mesh's size */
};

struct smoothing {
    struct mesh *mesh;
    struct face *faces;
    uint32_t (*welded)[3]; /* the triangles, with one number for all vertices at a point */
    vec3s *normals; /* the mesh's own, then one for each vertex, then one for each sharp corner */
    uint32_t *sharp_corners, *first_sharp; /* corners (3 * triangle + i) grouped by vertex */
    float crease_cosine;
};

static void find_faces(void *context, size_t begin, size_t end)
{
    const struct smoothing *job = context;
    double scale = 1 / pow(mesh_size(job->mesh), 2);
    for (size_t t = begin; t < end; t++) {
        double n[3];
        mesh_face_normal(job->mesh, t, n);
        double length = sqrt(n[0] * n[0] + n[1] * n[1] + n[2] * n[2]),
               unit = length > 0 ? 1 / length : 0;
        job->faces[t].normal =
            (vec3s){ { (float)(n[0] * unit), (float)(n[1] * unit), (float)(n[2] * unit) } };
        job->faces[t].area = length > 0 ? (float)(length * scale) : 0;
    }
}

/* A face that points the other way is taken to be wound the other way. */
static vec3s add_face(vec3s sum, const struct face *face, float agreement)
{
    return glms_vec3_muladds(face->normal, copysignf(face->area, agreement), sum);
}

static vec3s unit_vector(vec3s v)
{
    float largest = glms_vec3_max(glms_vec3_abs(v));
    if (!(largest > 0))
        return v;
    v = glms_vec3_divs(v, largest); /* or tiny areas would underflow when squared */
    return glms_vec3_scale(v, 1 / glms_vec3_norm(v));
}

static void average_at_vertices(const struct smoothing *job, vec3s *means)
{
    const struct mesh *mesh = job->mesh;
    memset(means, 0, mesh->vertex_count * sizeof *means);
    for (size_t t = 0; t < mesh->triangle_count; t++) {
        for (int i = 0; i < 3; i++) {
            vec3s *mean = &means[job->welded[t][i]];
            *mean = add_face(*mean, &job->faces[t], glms_vec3_dot(*mean, job->faces[t].normal));
        }
    }
    for (size_t v = 0; v < mesh->vertex_count; v++)
        means[v] = unit_vector(means[v]);
}

/* Returns how many corners lie at sharp vertices. */
static size_t group_sharp_corners(struct smoothing *job, const vec3s *means, float stray_cosine)
{
    const struct mesh *mesh = job->mesh;
    const uint32_t *vertex_of = (const uint32_t *)job->welded;
    size_t corners = 3 * mesh->triangle_count;
    bool *sharp = xcalloc(mesh->vertex_count, sizeof *sharp);
    uint32_t *first = job->first_sharp = xcalloc(mesh->vertex_count + 2, sizeof *first);
    for (size_t c = 0; c < corners; c++) {
        const struct face *face = &job->faces[c / 3];
        if (face->area > 0 &&
            fabsf(glms_vec3_dot(face->normal, means[vertex_of[c]])) < stray_cosine)
            sharp[vertex_of[c]] = true;
    }
    for (size_t c = 0; c < corners; c++)
        if (sharp[vertex_of[c]])
            first[vertex_of[c] + 2]++;
    for (size_t v = 0; v < mesh->vertex_count; v++)
        first[v + 2] += first[v + 1];
    size_t count = first[mesh->vertex_count + 1];
    job->sharp_corners = xcalloc(count, sizeof *job->sharp_corners);
    for (size_t c = 0; c < corners; c++)
        if (sharp[vertex_of[c]])
            job->sharp_corners[first[vertex_of[c] + 1]++] = (uint32_t)c;
    free(sharp);
    return count;
}

static void split_sharp_vertices(void *context, size_t first_vertex, size_t end_vertex)
{
    const struct smoothing *job = context;
    const struct mesh *mesh = job->mesh;
    size_t own = mesh->normals.count, base = own + mesh->vertex_count;
    for (size_t v = first_vertex; v < end_vertex; v++) {
        uint32_t begin = job->first_sharp[v], end = job->first_sharp[v + 1];
        bool crowded = end - begin > MOST_FACES_COMPARED;
        for (uint32_t i = begin; i < end; i++) {
            uint32_t corner = job->sharp_corners[i],
                     *index = &mesh->normals.corners[corner / 3][corner % 3];
            vec3s normal = job->faces[corner / 3].normal, sum = GLMS_VEC3_ZERO_INIT;
            for (uint32_t j = crowded ? i : begin; j < (crowded ? i + 1 : end); j++) {
                const struct face *other = &job->faces[job->sharp_corners[j] / 3];
                float agreement = glms_vec3_dot(normal, other->normal);
                if (fabsf(agreement) >= job->crease_cosine)
                    sum = add_face(sum, other, agreement);
            }
            job->normals[base + i] = unit_vector(sum);
            if (*index >= own)
                *index = (uint32_t)(base + i);
        }
    }
}

static bool has_all_normals(const struct mesh *mesh)
{
    for (size_t t = 0; mesh->normals.corners && t < mesh->triangle_count; t++)
        for (int i = 0; i < 3; i++)
            if (mesh->normals.corners[t][i] == NO_INDEX)
                return false;
    return mesh->normals.count > 0;
}

/* Files repeat vertices along seams, where the surface is still smooth. */
static void weld_triangles(struct smoothing *job)
{
    const struct mesh *mesh = job->mesh;
    uint32_t *number = mesh_number_points(mesh);
    job->welded = xmalloc(mesh->triangle_count * sizeof *job->welded);
    for (size_t t = 0; t < mesh->triangle_count; t++)
        for (int i = 0; i < 3; i++)
            job->welded[t][i] = number[mesh->triangles[t][i]];
    free(number);
}

static void index_by_corner(const struct smoothing *job)
{
    struct attribute *normals = &job->mesh->normals;
    if (!normals->corners) {
        normals->corners = job->welded;
        return;
    }
    for (size_t t = 0; t < job->mesh->triangle_count; t++)
        for (int i = 0; i < 3; i++)
            if (normals->corners[t][i] == NO_INDEX)
                normals->corners[t][i] = (uint32_t)normals->count + job->welded[t][i];
    free(job->welded);
}

void mesh_complete_normals(struct mesh *mesh, double crease_angle)
{
    if (!mesh->triangle_count || has_all_normals(mesh))
        return;
    double crease = crease_angle * M_PI / 180;
    size_t own = mesh->normals.count, count = own + mesh->vertex_count;
    struct smoothing job = { .mesh = mesh,
                             .faces = xmalloc(mesh->triangle_count * sizeof *job.faces),
                             .normals = xrealloc(mesh->normals.values, count * sizeof(vec3s)),
                             .crease_cosine = (float)cos(crease) };
    parallel_ranges(mesh->triangle_count, 1 << 15, find_faces, &job);
    weld_triangles(&job);
    average_at_vertices(&job, job.normals + own);
    count += group_sharp_corners(&job, job.normals + own, (float)cos(crease / 2));
    job.normals = xrealloc(job.normals, count * sizeof(vec3s) + BUFFER_SLACK);
    index_by_corner(&job);
    parallel_ranges(mesh->vertex_count, 1 << 14, split_sharp_vertices, &job);
    mesh->normals.values = job.normals->raw;
    mesh->normals.count = count;
    free(job.faces);
    free(job.sharp_corners);
    free(job.first_sharp);
}
