/* From matches to tracks. A match counts only if one point explains its whole track. */
#include "recon/sfm_model.h"

#include "base/threads.h"
#include "geometry/triangulate.h"

#include <math.h>

enum { MOST_SIGHTINGS = 12, SETTLED_LENGTH = 5 };

static struct sighting sighting_of(const struct sfm_model *model, int feature)
{
    const struct keypoint *seen = model_keypoint(model, feature);
    return (struct sighting){ &model->views[model->graph->view_of[feature]].camera,
                              { seen->x, seen->y } };
}

/* A lone feature is a track of one. */
static struct model_point track_of(const struct sfm_model *model, int feature)
{
    int point = model->point_of[feature];
    return point < 0 ? (struct model_point){ .first = feature, .length = 1 }
                     : model->points.items[point];
}

static int next_in(const struct sfm_model *model, const struct model_point *track, int feature)
{
    return track->length > 1 ? model->next[feature] : -1;
}

/* Spread along the track, if it is long. */
static int gather(struct sighting *out, const struct sfm_model *model,
                  const struct model_point *track)
{
    int count = 0, skipped = 0, step = divide_up(track->length, MOST_SIGHTINGS);
    for (int f = track->first; f >= 0; f = next_in(model, track, f))
        if (skipped++ % step == 0)
            out[count++] = sighting_of(model, f);
    return count;
}

static bool explains(const struct sfm_model *model, const double position[3],
                     const struct model_point *track, double most_error)
{
    for (int f = track->first; f >= 0; f = next_in(model, track, f))
        if (!(sfm_error(model, f, position) < most_error))
            return false;
    return true;
}

static bool share_a_view(const struct sfm_model *model, const struct model_point *a,
                         const struct model_point *b)
{
    for (int f = a->first; f >= 0; f = next_in(model, a, f))
        for (int g = b->first; g >= 0; g = next_in(model, b, g))
            if (model->graph->view_of[f] == model->graph->view_of[g])
                return true;
    return false;
}

static bool find_common_point(double position[3], const struct sfm_model *model,
                              const struct model_point *longer, const struct model_point *shorter,
                              double most_error)
{
    memcpy(position, longer->position, sizeof longer->position);
    if (longer->length > 1 && explains(model, position, shorter, most_error / 2))
        return true;
    if (longer->length >= SETTLED_LENGTH && !explains(model, position, shorter, 4 * most_error))
        return false;
    struct sighting sightings[2 * MOST_SIGHTINGS];
    int count = gather(sightings, model, longer);
    count += gather(sightings + count, model, shorter);
    if (!triangulate(position, sightings, count))
        return false;
    if (count == 2 &&
        parallax_angle(sightings[0].camera, sightings[1].camera, position) < model->least_angle)
        return false;
    /* Two rays share their miss, and only its part across the epipolar line shows. */
    most_error /= count == 2 ? 2 : 1;
    return explains(model, position, shorter, most_error) &&
           explains(model, position, longer, most_error);
}

static void join(struct sfm_model *model, int feature, int other, double most_error)
{
    struct model_point longer = track_of(model, feature), shorter = track_of(model, other);
    if (shorter.length > longer.length) {
        join(model, other, feature, most_error);
        return;
    }
    double position[3];
    if (share_a_view(model, &longer, &shorter) ||
        !find_common_point(position, model, &longer, &shorter, most_error))
        return;
    if (longer.length == 1) {
        model->point_of[feature] = (int)model->points.count;
        model->next[feature] = -1;
        *LIST_ADD(model->points) = longer;
    }
    if (shorter.length > 1)
        model->points.items[model->point_of[other]].length = 0;
    struct model_point *point = &model->points.items[model->point_of[feature]];
    for (int f = shorter.first, following; f >= 0; f = following) {
        following = next_in(model, &shorter, f);
        model->point_of[f] = model->point_of[feature];
        model->next[f] = point->first;
        point->first = f;
        point->length++;
    }
    memcpy(point->position, position, sizeof position);
}

struct agreement sfm_link_agreement(const struct sfm_model *model, const struct sfm_link *link)
{
    struct agreement agreement = { 0 };
    for (int i = 0; i < link->inliers; i++) {
        int a = model->point_of[link_feature(model, link, i, 0)];
        int b = model->point_of[link_feature(model, link, i, 1)];
        agreement.same += a >= 0 && a == b;
        agreement.different += a >= 0 && b >= 0 && a != b;
    }
    return agreement;
}

/* Only the matches of which this many ends have a point. */
static void weave_matches(struct sfm_model *model, const struct sfm_link *link, int ends,
                          double most_error)
{
    for (int i = 0; i < link->matches.count; i++) {
        if (!ends && link->matches.pairs[i][0] >= model->strongest)
            continue;
        int f = link_feature(model, link, i, 0), g = link_feature(model, link, i, 1);
        int a = model->point_of[f], b = model->point_of[g];
        if ((a >= 0) + (b >= 0) == ends && (a != b || a < 0))
            join(model, f, g, most_error);
    }
}

/* Across a loop that is still open, a match would fit only by accident. */
void sfm_weave_link(struct sfm_model *model, const struct sfm_link *link, double most_error)
{
    weave_matches(model, link, 2, most_error);
    if (is_open(sfm_link_agreement(model, link)))
        return;
    weave_matches(model, link, 1, most_error);
    weave_matches(model, link, 0, most_error);
}

void sfm_weave(struct sfm_model *model, int view, double most_error)
{
    if (view < 0) {
        for (int i = 0; i < (int)model->graph->sfm->links.count; i++)
            if (link_in_use(model, model_link(model, i)))
                sfm_weave_link(model, model_link(model, i), most_error);
        return;
    }
    for (int pass = 0; pass < 3; pass++) /* old points first, then new ones, then their tracks */
        FOR_BUCKET (index, model->graph->links_of, view) {
            const struct sfm_link *link = model_link(model, *index);
            if (link_in_use(model, link) && pass == 1)
                sfm_weave_link(model, link, most_error);
            else if (link_in_use(model, link) && !is_open(sfm_link_agreement(model, link)))
                weave_matches(model, link, 1, most_error);
        }
}

static void retriangulate_points(void *context, size_t begin, size_t end)
{
    const struct sfm_model *model = context;
    for (struct model_point *point = model->points.items + begin; begin++ < end; point++) {
        struct sighting sightings[MOST_SIGHTINGS];
        double position[3];
        if (point->length && triangulate(position, sightings, gather(sightings, model, point)))
            memcpy(point->position, position, sizeof position);
    }
}

void sfm_retriangulate(struct sfm_model *model)
{
    parallel_ranges(model->points.count, 512, retriangulate_points, model);
}
