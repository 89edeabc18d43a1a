/* Form factors between materials, by counting where rays land. */
#include "base/random.h"
#include "base/threads.h"
#include "trace/radiosity_model.h"

#include <stdatomic.h>

enum { FACTOR_JOBS = 64 };

struct factor_job {
    const struct radiosity *model;
    double *areas; /* a running sum over the roots of the one material */
    uint32_t rays;
    atomic_uint *hits; /* by material */
};

/* Starts advance evenly through the area, while directions follow an even sequence. */
static void count_landings(void *context, int part)
{
    const struct factor_job *job = context;
    const struct radiosity *model = job->model;
    uint64_t key = random_key(model->settings.seed, 0);
    for (uint32_t i = part * job->rays, root = 0; i < (part + 1) * job->rays; i++) {
        double wanted =
            (i + 0.5) / FACTOR_JOBS / job->rays * job->areas[model->mesh.triangle_count];
        while (job->areas[root + 1] <= wanted)
            root++;
        vec3s corners[3], normal = model->roots[root].normal;
        root_corners(model, root, corners);
        const float spot[2] = { (float)((wanted - job->areas[root]) /
                                        (job->areas[root + 1] - job->areas[root])),
                                (float)fmod(i * M_SQRT2, 1) };
        float turn[2];
        even_point(i, key, turn);
        struct ray ray = ray_leaving(model, point_in_triangle(corners, spot), normal,
                                     cosine_direction(normal, turn));
        struct ray_hit hit;
        if (ray_nearest(model->root_tree, &ray, &hit))
            atomic_fetch_add_explicit(&job->hits[model->roots[hit.primitive].material], 1,
                                      memory_order_relaxed);
    }
}

double radiosity_form_factors(const struct radiosity *model, int from, double *factors)
{
    size_t count = model->mesh.triangle_count, materials = model->shot.scene->materials.count;
    struct factor_job job = { model, xcalloc(count + 1, sizeof(double)), 16 * model->settings.rays,
                              xcalloc(materials, sizeof(atomic_uint)) };
    for (uint32_t root = 0; root < count; root++) {
        vec3s corners[3];
        root_corners(model, root, corners);
        job.areas[root + 1] =
            job.areas[root] + (model->roots[root].material == from ? triangle_area(corners) : 0);
    }
    double area = job.areas[count];
    parallel_for(area > 0 ? FACTOR_JOBS : 0, count_landings, &job);
    for (size_t m = 0; m < materials; m++)
        factors[m] = (double)job.hits[m] / FACTOR_JOBS / job.rays;
    free(job.areas);
    free(job.hits);
    return area;
}
