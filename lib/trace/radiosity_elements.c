/* Cutting triangles where the light needs it. An edge is split in every triangle that has it, even
 * across a crease, so the mesh never cracks. */
#include "base/fail.h"
#include "base/threads.h"
#include "geometry/mesh_edges.h"
#include "geometry/mesh_edit.h"
#include "geometry/point_index.h"
#include "trace/radiosity_model.h"

enum { NODES_IN_JOB = 64 };

void element_corners(const struct radiosity *model, size_t element, vec3s corners[3])
{
    for (int k = 0; k < 3; k++)
        corners[k] = model->points.items[model->elements.points[element][k]];
}

float triangle_area(const vec3s corners[3])
{
    vec3s normal = glms_vec3_cross(glms_vec3_sub(corners[1], corners[0]),
                                   glms_vec3_sub(corners[2], corners[0]));
    return (float)sqrt((double)normal.x * normal.x + (double)normal.y * normal.y +
                       (double)normal.z * normal.z) /
           2;
}

vec3s triangle_middle(const vec3s corners[3])
{
    return glms_vec3_divs(glms_vec3_add(glms_vec3_add(corners[0], corners[1]), corners[2]), 3);
}

static struct elements elements_alloc(size_t room)
{
    return (struct elements){ 0, xcalloc(room, sizeof(struct element)),
                              xcalloc(room, sizeof(corner_list)),
                              xcalloc(room, sizeof(corner_list)) };
}

void elements_free(struct elements *elements)
{
    free(elements->items);
    free(elements->points);
    free(elements->nodes);
}

static vec3s nudge(const struct radiosity *model, vec3s point, size_t element)
{
    vec3s corners[3];
    element_corners(model, element, corners);
    vec3s middle = triangle_middle(corners);
    float step = (float)model->settings.least_size / 4,
          room = glms_vec3_distance(point, middle) / 2;
    return glms_vec3_lerp(point, middle, room > step ? step / room / 2 : 0.5F);
}

/* Corners share a node if they have one point, one material and all but the same normal. */
static void start_from_roots(struct radiosity *model)
{
    const struct mesh *mesh = &model->mesh;
    struct point_index index = { 0 };
    uint32_t *point_of = mesh_number_points(mesh);
    for (size_t v = 0; v < mesh->vertex_count; v++)
        if (point_of[v] == model->points.count)
            *LIST_ADD(model->points) = vec3_of(mesh->positions[v]);
    struct elements *elements = &model->elements;
    *elements = elements_alloc(mesh->triangle_count);
    for (uint32_t root = 0; root < mesh->triangle_count; root++) {
        if (glms_vec3_norm2(model->roots[root].normal) == 0)
            continue;
        size_t e = elements->count++;
        elements->items[e].root = root;
        for (int k = 0; k < 3; k++)
            elements->points[e][k] = point_of[mesh->triangles[root][k]];
        for (int k = 0; k < 3; k++) {
            uint32_t point = elements->points[e][k];
            vec3s normal = corner_normal(model, root, k);
            double facing = (roundf(normal.x * 100) * 256 + roundf(normal.y * 100)) * 256 +
                            roundf(normal.z * 100);
            elements->nodes[e][k] =
                point_index_add(&index, (double[]){ point, facing, model->roots[root].material });
            if (elements->nodes[e][k] == model->nodes.count)
                *LIST_ADD(model->nodes) =
                    (struct node){ .place = nudge(model, model->points.items[point], e),
                                   .normal = normal,
                                   .point = point,
                                   .root = root };
        }
    }
    point_index_free(&index);
    free(point_of);
}

/* One pass over all edges. Those between points decide; those between nodes follow. */
struct splitting {
    struct radiosity *model;
    struct mesh_edges of_points, of_nodes;
    uint32_t *new_point, *new_node; /* by edge; 0 where it is not split */
    uint32_t *trial_of;             /* by edge of nodes: a trial's index + 1 */
    LIST(struct node) trials;
    size_t split_count;
};

static struct splitting splitting_begin(struct radiosity *model)
{
    const struct elements *elements = &model->elements;
    struct splitting job = {
        .model = model,
        .of_points = mesh_edges_of(elements->points, elements->count, model->points.count),
        .of_nodes = mesh_edges_of(elements->nodes, elements->count, model->nodes.count)
    };
    job.new_point = xcalloc(job.of_points.count, sizeof(uint32_t));
    job.new_node = xcalloc(job.of_nodes.count, sizeof(uint32_t));
    job.trial_of = xcalloc(job.of_nodes.count, sizeof(uint32_t));
    return job;
}

static vec3s side_point(const struct radiosity *model, uint32_t side, uint32_t step)
{
    return model->points.items[side_corner(model->elements.points, side, step)];
}

static vec3s side_middle(const struct radiosity *model, uint32_t side)
{
    return glms_vec3_center(side_point(model, side, 0), side_point(model, side, 1));
}

/* In units that grow with the distance from the scene. */
static float side_length(const struct radiosity *model, uint32_t side)
{
    vec3s from = side_point(model, side, 0), step = glms_vec3_sub(side_point(model, side, 1), from);
    float squared = glms_vec3_norm2(step);
    float nearest =
        squared > 0 ? CLAMP(glms_vec3_dot(glms_vec3_sub(model->center, from), step) / squared, 0, 1)
                    : 0;
    return sqrtf(squared) / coarseness_at(model, glms_vec3_muladds(step, nearest, from));
}

static struct node middle_node(const struct radiosity *model, uint32_t side)
{
    uint32_t a = side_corner(model->elements.nodes, side, 0),
             b = side_corner(model->elements.nodes, side, 1);
    return (struct node){
        .place = nudge(model, side_middle(model, side), side / 3),
        .normal = glms_vec3_normalize(
            glms_vec3_add(model->nodes.items[a].normal, model->nodes.items[b].normal)),
        .root = model->elements.items[side / 3].root,
        .parents = { a, b },
        .caustic = { glms_vec3_center(model->nodes.items[a].caustic[FRONT],
                                      model->nodes.items[b].caustic[FRONT]),
                     glms_vec3_center(model->nodes.items[a].caustic[BACK],
                                      model->nodes.items[b].caustic[BACK]) },
    };
}

static void mark(struct splitting *job, uint32_t side)
{
    uint32_t *point = &job->new_point[job->of_points.of_side[side]];
    if (*point)
        return;
    vec3s middle = side_middle(job->model, side);
    *point = (uint32_t)job->model->points.count;
    *LIST_ADD(job->model->points) = middle;
    job->split_count++;
}

/* Corners are 0 to 2, and 3 + k is the middle of side k. */
static void add_piece(struct elements *to, const struct element *whole, const uint32_t points[6],
                      const uint32_t nodes[6], const int corners[3])
{
    size_t e = to->count++;
    to->items[e] = *whole;
    to->items[e].settled = 0;
    for (int k = 0; k < 3; k++) {
        to->points[e][k] = points[corners[k]];
        to->nodes[e][k] = nodes[corners[k]];
        if (corners[k] < 3 && corners[(k + 1) % 3] == (corners[k] + 1) % 3)
            to->items[e].settled |= (whole->settled >> corners[k] & 1) << k;
    }
}

/* Unless all three sides are split, the longest split one is halved first. */
static void split_element(const struct splitting *job, uint32_t e, struct elements *to)
{
    const struct radiosity *model = job->model;
    const struct element *whole = &model->elements.items[e];
    uint32_t points[6], nodes[6];
    int first = -1, count = 0;
    for (int k = 0; k < 3; k++) {
        points[k] = model->elements.points[e][k];
        nodes[k] = model->elements.nodes[e][k];
        points[3 + k] = job->new_point[job->of_points.of_side[3 * e + k]];
        nodes[3 + k] = job->new_node[job->of_nodes.of_side[3 * e + k]];
        count += points[3 + k] != 0;
        if (points[3 + k] &&
            (first < 0 || side_length(model, 3 * e + k) > side_length(model, 3 * e + first)))
            first = k;
    }
    for (int k = 0; k < 3 && count == 3; k++)
        add_piece(to, whole, points, nodes, (int[]){ k, 3 + k, 3 + (k + 2) % 3 });
    if (count == 0 || count == 3) {
        add_piece(to, whole, points, nodes, (int[]){ count, count + 1, count + 2 });
        return;
    }
    for (int k = 1; k < 3; k++) {
        int side = (first + k) % 3, next = (side + 1) % 3;
        add_piece(to, whole, points, nodes,
                  (int[]){ side, points[3 + side] ? 3 + side : next, 3 + first });
        if (points[3 + side])
            add_piece(to, whole, points, nodes, (int[]){ 3 + side, next, 3 + first });
    }
}

struct lighting_job {
    const struct radiosity *model;
    struct node *nodes;
};

static void light_range(void *context, size_t begin, size_t end)
{
    const struct lighting_job *job = context;
    for (size_t i = begin; i < end; i++)
        light_node(job->model, &job->nodes[i]);
}

static void light_nodes(const struct radiosity *model, struct node *nodes, size_t count)
{
    parallel_ranges(count, NODES_IN_JOB, light_range, &(struct lighting_job){ model, nodes });
}

/* Nodes that were tried are lit already, and come first. */
static void add_middle_nodes(struct splitting *job, bool lights)
{
    struct radiosity *model = job->model;
    for (int tried = 1; tried >= 0; tried--) {
        size_t first = model->nodes.count;
        for (size_t edge = 0; edge < job->of_nodes.count; edge++) {
            uint32_t side = job->of_nodes.sides[job->of_nodes.first_side[edge]];
            uint32_t point = job->new_point[job->of_points.of_side[side]];
            if (!point || (job->trial_of[edge] != 0) != tried)
                continue;
            struct node node =
                tried ? job->trials.items[job->trial_of[edge] - 1] : middle_node(model, side);
            node.point = point;
            job->new_node[edge] = (uint32_t)model->nodes.count;
            *LIST_ADD(model->nodes) = node;
        }
        if (lights && !tried)
            light_nodes(model, model->nodes.items + first, model->nodes.count - first);
    }
}

static void check_count(double count, const char *remedy)
{
    if (count > MAX_ELEMENTS)
        fail_usage("the solution would pass the limit of %d triangles; raise %s", MAX_ELEMENTS,
                   remedy);
}

/* Returns whether anything was split. */
static bool splitting_end(struct splitting *job, bool lights)
{
    struct radiosity *model = job->model;
    size_t count = model->elements.count;
    for (size_t edge = 0; edge < job->of_points.count; edge++)
        count += job->new_point[edge] ? edge_side_count(&job->of_points, edge) : 0;
    check_count((double)count, lights ? "--min-size or --tolerance" : "--patch-size");
    if (job->split_count) {
        add_middle_nodes(job, lights);
        struct elements pieces = elements_alloc(count);
        for (uint32_t e = 0; e < model->elements.count; e++)
            split_element(job, e, &pieces);
        elements_free(&model->elements);
        model->elements = pieces;
    }
    mesh_edges_free(&job->of_points);
    mesh_edges_free(&job->of_nodes);
    free(job->new_point);
    free(job->new_node);
    free(job->trial_of);
    free(job->trials.items);
    return job->split_count > 0;
}

/* Patches are at most equilateral, so this many are needed at the least. */
static double least_patch_count(const struct radiosity *model)
{
    double area = 0, edge = model->settings.patch_size;
    for (size_t e = 0; e < model->elements.count; e++) {
        vec3s corners[3];
        element_corners(model, e, corners);
        area +=
            model->roots[model->elements.items[e].root].detail == 1 ? triangle_area(corners) : 0;
    }
    return area / (edge * edge * sqrt(3) / 4);
}

void make_patches(struct radiosity *model)
{
    start_from_roots(model);
    check_count(least_patch_count(model), "--patch-size");
    for (bool changed = true; changed;) {
        struct splitting job = splitting_begin(model);
        for (uint32_t side = 0; side < 3 * model->elements.count; side += 3) {
            float lengths[3];
            for (int k = 0; k < 3; k++)
                lengths[k] = side_length(model, side + k);
            int longest = lengths[1] > lengths[0];
            longest = lengths[2] > lengths[longest] ? 2 : longest;
            if (lengths[longest] > model->settings.patch_size)
                mark(&job, side + longest);
        }
        changed = splitting_end(&job, false);
    }
    for (uint32_t e = 0; e < model->elements.count; e++)
        model->elements.items[e].patch = e;
    light_nodes(model, model->nodes.items, model->nodes.count);
}

static bool lights_differ(const struct radiosity *model, vec3s a, vec3s b, vec3s beside,
                          float tolerances)
{
    float level = glms_vec3_max(beside) + model->level / 8;
    return glms_vec3_max(glms_vec3_abs(glms_vec3_sub(a, b))) >
           tolerances * model->settings.tolerance * level;
}

bool refine_for_direct_light(struct radiosity *model)
{
    struct splitting job = splitting_begin(model);
    for (size_t edge = 0; edge < job.of_nodes.count; edge++) {
        uint32_t side = job.of_nodes.sides[job.of_nodes.first_side[edge]];
        if (model->elements.items[side / 3].settled >> side % 3 & 1 ||
            side_length(model, side) < 2 * model->settings.least_size)
            continue;
        *LIST_ADD(job.trials) = middle_node(model, side);
        job.trial_of[edge] = (uint32_t)job.trials.count;
    }
    light_nodes(model, job.trials.items, job.trials.count);
    for (size_t edge = 0; edge < job.of_nodes.count; edge++) {
        for (int side = FRONT; side < SIDES && job.trials.items && job.trial_of[edge]; side++) {
            const struct node *middle = &job.trials.items[job.trial_of[edge] - 1];
            vec3s expected = glms_vec3_center(model->nodes.items[middle->parents[0]].direct[side],
                                              model->nodes.items[middle->parents[1]].direct[side]);
            if (lights_differ(model, middle->direct[side], expected, expected, 1))
                mark(&job, job.of_nodes.sides[job.of_nodes.first_side[edge]]);
        }
    }
    for (size_t e = 0; e < model->elements.count; e++)
        model->elements.items[e].settled = 7;
    return splitting_end(&job, true);
}

bool gathered_light_jumps(const struct radiosity *model, const uint32_t nodes[2], float tolerances)
{
    const struct node *a = &model->nodes.items[nodes[0]], *b = &model->nodes.items[nodes[1]];
    bool jumps = false;
    for (int side = FRONT; side < SIDES; side++)
        jumps |= lights_differ(model, a->gathered[side], b->gathered[side],
                               glms_vec3_maxv(node_irradiance(a, side), node_irradiance(b, side)),
                               tolerances) &&
                 glms_vec3_max(glms_vec3_abs(glms_vec3_sub(a->gathered[side], b->gathered[side]))) >
                     2.5F * hypotf(a->noise[side], b->noise[side]);
    return jumps;
}

/* The test must be well above the noise of gathering, which is greater with few rays. */
bool refine_for_gathered_light(struct radiosity *model)
{
    struct splitting job = splitting_begin(model);
    float tolerances =
        fmaxf(8, 4 / sqrtf((float)model->settings.rays) / (float)model->settings.tolerance);
    for (size_t edge = 0; edge < job.of_nodes.count; edge++) {
        uint32_t side = job.of_nodes.sides[job.of_nodes.first_side[edge]];
        const uint32_t ends[2] = { side_corner(model->elements.nodes, side, 0),
                                   side_corner(model->elements.nodes, side, 1) };
        if (side_length(model, side) >= 4 * model->settings.least_size &&
            gathered_light_jumps(model, ends, tolerances))
            mark(&job, side);
    }
    return splitting_end(&job, true);
}
