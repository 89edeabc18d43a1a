/* A link whose matches have different points at their two ends shows one place built twice. The
 * similarity between the copies is the drift, unless the path is too short to have drifted so far:
 * then they are two places that look alike. */
#include "recon/sfm_model.h"

#include "geometry/triangulate.h"
#include "math/matrix3.h"
#include "math/ranking.h"
#include "recon/pose_graph.h"
#include "recon/resection.h"

enum { LEAST_WITNESSES = 12, AMPLE_WITNESSES = 100 };
#define MOST_DRIFT 0.2    /* of the path's length */
#define MOST_STRAIN 0.005 /* the share of its score that closing may cost the model */
#define MOST_TURN (50 * M_PI / 180)

static float depth_in(const struct camera *camera, const double point[3])
{
    return (float)(dot3(camera->R[2], point) + camera->t[2]);
}

static double distance_between(const double a[3], const double b[3])
{
    return hypot(hypot(a[0] - b[0], a[1] - b[1]), a[2] - b[2]);
}

static struct pose_node node_of(const struct sfm_model *model, int view)
{
    const struct sfm_view *input = model_input(model, view);
    const struct camera *camera = &model->views[view].camera;
    float *depths = xmalloc(input->photo.point_count * sizeof *depths);
    size_t count = 0;
    for (int f = input->first; f < input->first + input->photo.point_count; f++)
        if (model->point_of[f] >= 0)
            depths[count++] = depth_in(camera, model->points.items[model->point_of[f]].position);
    struct pose_node node = { .reach = count ? quantile_of(depths, count, 0.5) : 1 };
    camera_position(camera, node.center);
    free(depths);
    return node;
}

/* Along the chains of parents, to where they meet. */
static double path_length(const struct sfm_model *model, const struct pose_node *nodes,
                          const int ends[2])
{
    int at[2] = { ends[0], ends[1] }, depth[2] = { 0, 0 };
    for (int side = 0; side < 2; side++)
        for (int view = at[side]; view >= 0; view = model->views[view].parent)
            depth[side]++;
    double length = 0;
    while (at[0] != at[1]) {
        int side = depth[1] > depth[0], parent = model->views[at[side]].parent;
        length += distance_between(nodes[at[side]].center, nodes[parent].center);
        at[side] = parent;
        depth[side]--;
    }
    return length;
}

/* Places the second view among the first one's points. Returns how many agree. */
static int measure_gap(struct similarity *gap, const struct sfm_model *model,
                       const struct sfm_link *link)
{
    struct known_point *known = xmalloc(link->inliers * sizeof *known);
    float *ratios = xmalloc(link->inliers * sizeof *ratios);
    bool *is_inlier = xmalloc(link->inliers);
    const struct camera *drifted = &model->views[link->views[1]].camera;
    int count = 0, agreeing = 0;
    for (int i = 0; i < link->inliers; i++) {
        int feature = link_feature(model, link, i, 1), own = model->point_of[feature];
        int other = model->point_of[link_feature(model, link, i, 0)];
        if (own < 0 || other < 0)
            continue;
        const double *at = model->points.items[other].position;
        const struct keypoint *seen = model_keypoint(model, feature);
        ratios[count] = depth_in(drifted, model->points.items[own].position);
        known[count++] = (struct known_point){ { at[0], at[1], at[2] }, { seen->x, seen->y } };
    }
    struct camera camera = *drifted;
    double threshold = 1.5 * MOST_ERROR * model_input(model, link->views[1])->photo.pixel;
    resect_camera(&camera, known, count, &(struct resection_settings){ threshold, 0, false },
                  is_inlier);
    for (int i = 0; i < count; i++)
        if (is_inlier[i])
            ratios[agreeing++] = depth_in(&camera, known[i].position) / ratios[i];
    *gap = similarity_of_cameras(drifted, &camera, 1, true);
    gap->scale = quantile_of(ratios, agreeing, 0.5);
    double from[3], to[3];
    camera_position(drifted, from);
    camera_position(&camera, to);
    for (int i = 0; i < 3; i++)
        gap->t[i] = to[i] - gap->scale * dot3(gap->R[i], from);
    free(known);
    free(ratios);
    free(is_inlier);
    return 2 * agreeing > count ? agreeing : 0;
}

static bool could_be_drift(const struct sfm_model *model, const struct pose_node *nodes,
                           const struct pose_edge *edge)
{
    const struct pose_node *node = &nodes[edge->nodes[1]];
    double turn[3], moved[3];
    turn_between(turn, SIMILARITY_IDENTITY.R, edge->gap.R);
    memcpy(moved, node->center, sizeof moved);
    similarity_apply(&edge->gap, moved);
    double allowed = MOST_DRIFT * path_length(model, nodes, edge->nodes);
    return normalize3(turn) < MOST_TURN && fabs(log(edge->gap.scale)) < 1 &&
           distance_between(moved, node->center) < allowed;
}

struct edges {
    LIST(struct pose_edge) list;
    LIST(int) loops; /* links */
};

static struct edges find_edges(const struct sfm_model *model, const struct pose_node *nodes)
{
    struct edges edges = { 0 };
    for (int i = 0; i < (int)model->graph->sfm->links.count; i++) {
        const struct sfm_link *link = model_link(model, i);
        if (!link_in_use(model, link))
            continue;
        struct agreement agreement = sfm_link_agreement(model, link);
        struct pose_edge edge = { { link->views[0], link->views[1] },
                                  SIMILARITY_IDENTITY,
                                  agreement.same };
        if (is_open(agreement)) {
            edge.weight = measure_gap(&edge.gap, model, link);
            if (edge.weight < LEAST_WITNESSES || !could_be_drift(model, nodes, &edge))
                continue;
            *LIST_ADD(edges.loops) = i;
        }
        edge.weight = fmin(edge.weight / AMPLE_WITNESSES, 1);
        *LIST_ADD(edges.list) = edge;
    }
    return edges;
}

static void correct(struct sfm_model *model, const struct pose_node *nodes,
                    const struct edges *edges)
{
    for (int view = 0; view < model->graph->view_count; view++)
        if (model->views[view].placed)
            similarity_move_camera(&nodes[view].correction, &model->views[view].camera);
    for (size_t p = 0; p < model->points.count; p++) {
        struct model_point *point = &model->points.items[p];
        if (point->length)
            similarity_apply(&nodes[model->graph->view_of[point->first]].correction,
                             point->position);
    }
    sfm_retriangulate(model);
    for (size_t i = 0; i < edges->loops.count; i++)
        sfm_weave_link(model, model_link(model, edges->loops.items[i]), 4 * MOST_ERROR);
    sfm_adjust(model, ADJUST_ROUGHLY);
    sfm_prune(model, MOST_ERROR);
    sfm_weave(model, -1, MOST_ERROR);
}

bool sfm_close_loops(struct sfm_model *model)
{
    int count = model->graph->view_count;
    struct pose_node *nodes = xcalloc(count, sizeof *nodes);
    for (int view = 0; view < count; view++)
        if (model->views[view].placed)
            nodes[view] = node_of(model, view);
    struct edges edges = find_edges(model, nodes);
    bool closed = false;
    if (edges.loops.count) {
        pose_graph_solve(nodes, count, edges.list.items, (int)edges.list.count);
        struct sfm_model trial = sfm_model_copy(model);
        correct(&trial, nodes, &edges);
        size_t open = 0;
        for (size_t i = 0; i < edges.loops.count; i++)
            open += is_open(sfm_link_agreement(&trial, model_link(model, edges.loops.items[i])));
        closed = open < edges.loops.count &&
                 sfm_score(&trial, 1) > (1 - MOST_STRAIN) * sfm_score(model, 1);
        if (closed)
            sfm_model_replace(model, trial);
        else
            sfm_model_free(&trial);
    }
    free(edges.list.items);
    free(edges.loops.items);
    free(nodes);
    return closed;
}
