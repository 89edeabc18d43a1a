/* Key frames are chosen as the pictures arrive, so that the others need not keep descriptors. */
#include "recon/sfm_links.h"

#include "base/threads.h"
#include "io/jpeg.h"
#include "math/ranking.h"

#include <limits.h>
#include <math.h>

enum { ALL_KEYS_UP_TO = 20, LONGEST_GAP = 40, PROBED = 400, FEW_MATCHES = 120 };
#define KEY_MOTION 0.04 /* of the diagonal */
#define KEY_OVERLAP 0.4 /* the share of points that still match */
#define LEAST_OVERLAP 0.15

const char *const sfm_lens_names[] = { "auto", "shared", "each", NULL };

struct change {
    int matches;
    double overlap, motion;
};

static struct change change_between(const struct photo *a, const struct photo *b)
{
    struct photo_matches matches = photo_match(a, b, PROBED);
    float moves[PROBED];
    for (int i = 0; i < matches.count; i++) {
        const struct keypoint *from = &a->points[matches.pairs[i][0]];
        const struct keypoint *to = &b->points[matches.pairs[i][1]];
        moves[i] = hypotf(to->x - from->x, to->y - from->y) / hypotf(a->width, a->height);
    }
    free(matches.pairs);
    return (struct change){ matches.count,
                            (double)matches.count / CLAMP(b->point_count, 100, PROBED),
                            quantile_of(moves, matches.count, 0.75) };
}

struct frame_matching {
    const struct sfm *sfm;
    struct sfm_link *links;
};

static void match_frame(void *context, int index)
{
    const struct frame_matching *job = context;
    struct sfm_link *link = &job->links[index];
    const struct sfm_view *views = job->sfm->views.items;
    link->matches =
        photo_match(&views[link->views[0]].photo, &views[link->views[1]].photo, INT_MAX);
    link->inliers = link->matches.count;
}

/* Ties each frame that still waits, up to `end`, to the key frames on both sides. */
static void link_frames(struct sfm *sfm, int end)
{
    struct sfm_view *views = sfm->views.items;
    size_t first = sfm->frame_links.count;
    int start = sfm->last_key;
    for (int before = start, after = start; after < end; before = after) {
        while (!views[++after].key)
            continue;
        for (int frame = before + 1; frame < after; frame++) {
            *LIST_ADD(sfm->frame_links) = (struct sfm_link){ .views = { before, frame } };
            *LIST_ADD(sfm->frame_links) = (struct sfm_link){ .views = { after, frame } };
        }
    }
    if (sfm->frame_links.count > first)
        parallel_for((int)(sfm->frame_links.count - first), match_frame,
                     &(struct frame_matching){ sfm, sfm->frame_links.items + first });
    for (int frame = start; frame < end; frame++)
        if (!views[frame].key)
            photo_drop_descriptors(&views[frame].photo);
    sfm->last_key = end;
}

static void consider_as_key(struct sfm_view *views, int index)
{
    int key = index - 1;
    while (!views[key].key)
        key--;
    struct change change = change_between(&views[key].photo, &views[index].photo);
    if (change.overlap < LEAST_OVERLAP) /* a jump, which the frame before may bridge */
        views[index - 1].key = true;
    /* Where matches are few, none can be spared. */
    double most_motion = change.matches < FEW_MATCHES ? KEY_MOTION / 4 : KEY_MOTION;
    views[index].key =
        change.overlap < KEY_OVERLAP || change.motion > most_motion || index - key >= LONGEST_GAP;
}

struct sfm_view *sfm_add(struct sfm *sfm, struct source *frame)
{
    int index = (int)sfm->views.count;
    double stated = jpeg_focal_length(frame);
    struct photo photo = photo_describe(frame, sfm->settings.most_points, false);
    double diagonal = hypot(photo.width, photo.height);
    *LIST_ADD(sfm->views) =
        (struct sfm_view){ .camera = camera_with_fov(photo.width, photo.height, 45),
                           .stated_focal =
                               stated > 0.1 * diagonal && stated < 100 * diagonal ? stated : 0,
                           .photo = photo,
                           .key = !index };
    struct sfm_view *views = sfm->views.items;
    if (index)
        consider_as_key(views, index);
    if (views[index].key && index >= ALL_KEYS_UP_TO)
        link_frames(sfm, index);
    return &views[index];
}

void sfm_settle_keys(struct sfm *sfm)
{
    int count = (int)sfm->views.count, keys = 0;
    for (int i = 0; i < count; i++)
        keys += sfm->views.items[i].key;
    /* A short or slow video needs some views to calibrate from. */
    for (int i = sfm->last_key; i < count; i++)
        sfm->views.items[i].key |=
            count <= ALL_KEYS_UP_TO || i == count - 1 || (keys < 6 && i % (count / 6) == 0);
    link_frames(sfm, count - 1);
}
