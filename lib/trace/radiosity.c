/* The stages: cut the scene into patches and light their corners; split them into elements where
 * the direct light bends; shoot that light around the scene; gather it at the nodes; and split
 * again where the gathered light jumps. */
#include "base/fail.h"
#include "base/progress.h"
#include "base/random.h"
#include "base/threads.h"
#include "trace/radiosity_model.h"

enum { MAX_PASSES = 24, NODES_IN_JOB = 32, NODES_IN_STEP = 1 << 13, SMOOTHING_PASSES = 6 };

struct radiosity *radiosity_new(struct scene *scene, const struct radiosity_settings *settings)
{
    struct radiosity *model = xcalloc(1, sizeof *model);
    model->settings = *settings;
    collect_roots(model, scene);
    if (!settings->patch_size)
        model->settings.patch_size = fmax(model->size / 32, settings->least_size);
    if (!settings->least_size)
        model->settings.least_size = fmin(model->size / 800, model->settings.patch_size / 4);
    /* Floats could not halve a shorter edge. */
    model->settings.least_size = fmax(model->settings.least_size, 1e-5 * model->size);
    model->settings.patch_size = fmax(model->settings.patch_size, 1e-5 * model->size);
    return model;
}

void radiosity_free(struct radiosity *model)
{
    ray_scene_free(model->root_tree);
    elements_free(&model->elements);
    mesh_free(&model->mesh);
    shot_free(&model->shot);
    void *arrays[] = { model->roots,
                       model->to_geometry,
                       model->emitters.items,
                       model->lamps.items,
                       model->points.items,
                       model->nodes.items,
                       model };
    for (int i = 0; i < COUNT(arrays); i++)
        free(arrays[i]);
}

/* The mean of the brighter side. No node counts for more than a few times the plain mean, or one
 * beside a lamp would set the level alone. A sky is added as if half of it were in view. */
static float typical_irradiance(const struct radiosity *model)
{
    double level = INFINITY;
    for (int pass = 0; pass < 4; pass++) {
        double sum = 0;
        for (const struct node *node = model->nodes.items;
             node < model->nodes.items + model->nodes.count; node++)
            sum += fmin(glms_vec3_max(glms_vec3_maxv(node_irradiance(node, FRONT),
                                                     node_irradiance(node, BACK))),
                        16 * level);
        level = sum / (double)model->nodes.count;
    }
    for (int axis = 0; axis < 6 && model->has_sky; axis++) {
        vec3s direction = glms_vec3_zero();
        direction.raw[axis / 2] = side_sign(axis % 2);
        level += glms_vec3_max(sky_radiance(model, direction)) * M_PI / 48;
    }
    return (float)level;
}

struct gathering {
    struct radiosity *model;
    const struct transport *transport;
    size_t first;
    bool may_interpolate;
};

/* Gathered light changes slowly, so a node that was made for a shadow's sake can often borrow it.
 */
static bool interpolate_node(const struct radiosity *model, struct node *node)
{
    const struct node *a = &model->nodes.items[node->parents[0]],
                      *b = &model->nodes.items[node->parents[1]];
    if (gathered_light_jumps(model, node->parents, 4))
        return false;
    for (int side = FRONT; side < SIDES; side++) {
        node->gathered[side] = glms_vec3_center(a->gathered[side], b->gathered[side]);
        node->noise[side] = (a->noise[side] + b->noise[side]) / 2;
    }
    return true;
}

static void gather_range(void *context, size_t begin, size_t end)
{
    const struct gathering *job = context;
    for (size_t n = job->first + begin; n < job->first + end; n++)
        if (!job->may_interpolate || !interpolate_node(job->model, &job->model->nodes.items[n]))
            gather_node(job->transport, &job->model->nodes.items[n], (uint32_t)n);
}

static void gather_nodes(struct gathering *job, size_t first, size_t end)
{
    for (job->first = first; job->first < end; job->first += NODES_IN_STEP) {
        progress_report((double)job->first / (double)job->model->nodes.count);
        parallel_ranges(MIN(end - job->first, NODES_IN_STEP), NODES_IN_JOB, gather_range, job);
    }
}

/* Averages away the noise of gathering. Neighbours exchange equal amounts, and only if they are
 * close enough in value for the difference to be noise. */
static void smooth_gathered(struct radiosity *model, const corner_list *patches, size_t patch_count,
                            size_t node_count)
{
    struct node *nodes = model->nodes.items;
    vec3s(*changes)[SIDES] = xcalloc(node_count, sizeof *changes);
    uint32_t *degrees = xcalloc(node_count, sizeof *degrees);
    for (size_t c = 0; c < 3 * patch_count; c++)
        degrees[patches[c / 3][c % 3]] += 2;
    for (size_t c = 0; c < 3 * patch_count; c++) {
        uint32_t a = patches[c / 3][c % 3], b = patches[c / 3][(c + 1) % 3];
        for (int side = FRONT; side < SIDES; side++) {
            vec3s step = glms_vec3_sub(nodes[b].gathered[side], nodes[a].gathered[side]);
            float limit = 2.5F * hypotf(nodes[a].noise[side], nodes[b].noise[side]);
            float size = glms_vec3_max(glms_vec3_abs(step));
            float weight = size < limit ? (1 - size / limit * size / limit) * 0.8F /
                                              (float)MAX(degrees[a], degrees[b])
                                        : 0;
            changes[a][side] = glms_vec3_muladds(step, weight, changes[a][side]);
            changes[b][side] = glms_vec3_muladds(step, -weight, changes[b][side]);
        }
    }
    for (size_t n = 0; n < node_count; n++)
        for (int side = FRONT; side < SIDES; side++)
            nodes[n].gathered[side] = glms_vec3_add(nodes[n].gathered[side], changes[n][side]);
    free(changes);
    free(degrees);
}

/* The corners of patches take the mean of those around them, and later nodes follow. */
static void spread_caustics(struct radiosity *model, const struct transport *transport,
                            const corner_list *patches, size_t patch_count, size_t node_count)
{
    struct node *nodes = model->nodes.items;
    float *areas = xcalloc(node_count, sizeof *areas), area;
    for (size_t c = 0; c < 3 * patch_count; c++) {
        struct node *node = &nodes[patches[c / 3][c % 3]];
        for (int side = FRONT; side < SIDES; side++)
            node->caustic[side] = glms_vec3_add(
                node->caustic[side], patch_caustic(transport, (uint32_t)(c / 3), side, &area));
        areas[node - nodes] += area;
    }
    for (size_t n = 0; n < model->nodes.count; n++)
        for (int side = FRONT; side < SIDES; side++)
            nodes[n].caustic[side] =
                n < node_count ? glms_vec3_divs(nodes[n].caustic[side], fmaxf(areas[n], FLT_MIN))
                               : glms_vec3_center(nodes[nodes[n].parents[0]].caustic[side],
                                                  nodes[nodes[n].parents[1]].caustic[side]);
    free(areas);
}

void radiosity_solve(struct radiosity *model)
{
    collect_lights(model);
    if (!model->emitters.count && !model->lamps.count && !model->has_sky)
        fail_no_answer(
            "%s: nothing gives light; add a light, an environment or an emitting material",
            model->shot.scene->name);
    make_patches(model);
    model->level = typical_irradiance(model);
    size_t patch_count = model->elements.count, bytes = patch_count * sizeof(corner_list);
    corner_list *patches = memcpy(xmalloc(bytes), model->elements.nodes, bytes);
    size_t node_counts[MAX_PASSES + 1] = { model->nodes.count }; /* after each pass */
    int passes = 0;
    while (passes < MAX_PASSES && (model->emitters.count || model->lamps.count) &&
           refine_for_direct_light(model))
        node_counts[++passes] = model->nodes.count;

    struct transport *transport = transport_solve(model, patch_count);
    if (model->settings.follows_specular)
        spread_caustics(model, transport, patches, patch_count, node_counts[0]);
    struct gathering job = { .model = model, .transport = transport };
    gather_nodes(&job, 0, node_counts[0]);
    for (int pass = 0; pass < SMOOTHING_PASSES; pass++)
        smooth_gathered(model, patches, patch_count, node_counts[0]);
    job.may_interpolate = true;
    for (int pass = 1; pass <= passes; pass++)
        gather_nodes(&job, node_counts[pass - 1], node_counts[pass]);
    for (size_t pass = 0, first = model->nodes.count;
         pass < MAX_PASSES && refine_for_gathered_light(model); pass++, first = model->nodes.count)
        gather_nodes(&job, first, model->nodes.count);
    transport_free(transport);
    free(patches);
    float brightest = 0;
    for (size_t n = 0; n < SIDES * model->nodes.count; n++)
        brightest =
            fmaxf(brightest,
                  glms_vec3_max(node_irradiance(&model->nodes.items[n / SIDES], (int)(n % SIDES))));
    if (!(brightest > 0))
        fail_no_answer(
            "%s: no light reaches any surface; emitters shine from their anticlockwise side",
            model->shot.scene->name);
}
