/* Each key frame is matched with its neighbours in order and with the few that look most like it,
 * so the work grows with their number and not with its square. */
#include "recon/sfm_links.h"

#include "base/progress.h"
#include "base/threads.h"
#include "feature/vocabulary.h"
#include "math/ranking.h"
#include "segment/sets.h"

#include <limits.h>

enum {
    NEIGHBORS = 3,
    MOST_ALIKE = 4,
    ALIKE = 5,
    FAR_ALIKE = 3,
    FAR = 12,
    STRANGERS = 8,
    FEW_KEYS = 20
};
enum { WORDS_FOR_A_VIEW = 800, PROBED = 600, LEAST_PROBE = 12 };
enum { AMPLE_INLIERS = 2500, MATCHED_IF_AMPLE = 1800 };

struct linking {
    struct sfm *sfm;
    int *keys, key_count;
    LIST(int) *tried; /* for each key, the others, by their place in `keys` */
    int *inliers;     /* for each view, in all its links so far */
    size_t first_new;
    bool probes; /* a quick look at the strongest points comes first */
    struct vocabulary vocabulary;
};

static void propose(struct linking *job, int a, int b, bool late)
{
    *LIST_ADD(job->tried[a]) = b;
    *LIST_ADD(job->tried[b]) = a;
    *LIST_ADD(job->sfm->links) =
        (struct sfm_link){ .views = { job->keys[MIN(a, b)], job->keys[MAX(a, b)] }, .late = late };
}

static void test_link(void *context, int index)
{
    const struct linking *job = context;
    struct sfm_link *link = &job->sfm->links.items[job->first_new + index];
    const struct photo *a = &job->sfm->views.items[link->views[0]].photo;
    const struct photo *b = &job->sfm->views.items[link->views[1]].photo;
    progress_report((double)index / (double)(job->sfm->links.count - job->first_new));
    if (job->probes && MAX(a->descriptor_count, b->descriptor_count) > 2 * PROBED) {
        struct photo_matches probe = photo_match(a, b, PROBED);
        free(probe.pairs);
        if (probe.count < LEAST_PROBE)
            return;
    }
    /* Views that are well tied already gain little from their faintest features. */
    bool ample = MIN(job->inliers[link->views[0]], job->inliers[link->views[1]]) > AMPLE_INLIERS;
    link->matches = photo_match(a, b, ample ? MATCHED_IF_AMPLE : INT_MAX);
    sfm_verify_link(job->sfm, link);
}

static void test_proposals(struct linking *job)
{
    struct sfm *sfm = job->sfm;
    parallel_for((int)(sfm->links.count - job->first_new), test_link, job);
    for (size_t i = job->first_new; i < sfm->links.count; i++) {
        for (int side = 0; side < 2; side++)
            job->inliers[sfm->links.items[i].views[side]] += sfm->links.items[i].inliers;
        if (sfm->links.items[i].inliers)
            sfm->links.items[job->first_new++] = sfm->links.items[i];
        else
            free(sfm->links.items[i].matches.pairs);
    }
    sfm->links.count = job->first_new;
}

static void learn_vocabulary(struct linking *job)
{
    size_t most = (size_t)job->key_count * WORDS_FOR_A_VIEW, count = 0;
    uint8_t(*bytes)[SIFT_LENGTH] = xmalloc(most * sizeof *bytes);
    int *owners = xmalloc(most * sizeof *owners);
    for (int k = 0; k < job->key_count; k++) {
        const struct photo *photo = &job->sfm->views.items[job->keys[k]].photo;
        for (int i = 0; i < MIN(photo->descriptor_count, WORDS_FOR_A_VIEW); i++) {
            memcpy(bytes[count], photo->descriptors[i], sizeof *bytes);
            owners[count++] = k;
        }
    }
    struct packed_descriptors packed = pack_bytes(*bytes, count, SIFT_LENGTH);
    free(bytes);
    job->vocabulary = vocabulary_learn(&packed, owners, job->key_count, job->sfm->settings.seed);
    packed_descriptors_free(&packed);
    free(owners);
}

static bool was_tried(const struct linking *job, int a, int b)
{
    for (size_t i = 0; i < job->tried[a].count; i++)
        if (job->tried[a].items[i] == b)
            return true;
    return false;
}

static void propose_best(struct linking *job, int key, const float *likeness, int most, bool late)
{
    int best[FEW_KEYS];
    for (int i = highest_scores(best, most, likeness, job->key_count); i-- > 0;)
        if (!was_tried(job, key, best[i]))
            propose(job, key, best[i], late);
}

static void link_alike(struct linking *job, bool is_video, float *likeness)
{
    for (int key = 0; key < job->key_count; key++) {
        vocabulary_likeness(likeness, &job->vocabulary, key);
        propose_best(job, key, likeness, MOST_ALIKE, is_video);
    }
    test_proposals(job);
    for (int key = 0; key < job->key_count; key++) {
        vocabulary_likeness(likeness, &job->vocabulary, key);
        propose_best(job, key, likeness, ALIKE + (is_video ? 0 : NEIGHBORS), is_video);
        for (int near = MAX(key - FAR, 0); near <= MIN(key + FAR, job->key_count - 1); near++)
            likeness[near] = 0;
        propose_best(job, key, likeness, FAR_ALIKE, is_video);
    }
    test_proposals(job);
}

/* A cluster of near copies fills its members' lists, and would never meet the rest. */
static void propose_strangers(struct linking *job, float *likeness)
{
    const struct sfm *sfm = job->sfm;
    int *groups = (int *)all_indices(sfm->views.count),
        *sizes = xcalloc(sfm->views.count, sizeof(int));
    for (size_t i = 0; i < sfm->links.count; i++)
        if (sfm->links.items[i].inliers >= 3 * LEAST_LINK)
            sets_join(groups, sfm->links.items[i].views[0], sfm->links.items[i].views[1]);
    for (int key = 0; key < job->key_count; key++)
        sizes[set_root(groups, job->keys[key])]++;
    for (int key = 0; key < job->key_count; key++) {
        int group = set_root(groups, job->keys[key]);
        if (2 * sizes[group] > job->key_count)
            continue;
        vocabulary_likeness(likeness, &job->vocabulary, key);
        for (int other = 0; other < job->key_count; other++)
            likeness[other] *= set_root(groups, job->keys[other]) != group;
        propose_best(job, key, likeness, sizes[group] > STRANGERS ? 2 : 2 * STRANGERS, false);
    }
    free(groups);
    free(sizes);
}

void sfm_link_keys(struct sfm *sfm)
{
    struct linking job = { .sfm = sfm,
                           .keys = xcalloc(sfm->views.count, sizeof(int)),
                           .inliers = xcalloc(sfm->views.count, sizeof(int)),
                           .tried = xcalloc(sfm->views.count, sizeof *job.tried) };
    for (int view = 0; view < (int)sfm->views.count; view++)
        if (sfm->views.items[view].key)
            job.keys[job.key_count++] = view;
    for (int key = 1; key < job.key_count; key++)
        propose(&job, key - 1, key, false);
    test_proposals(&job);
    bool is_video = job.key_count > FEW_KEYS && (double)sfm->links.count > 0.9 * job.key_count;
    for (int gap = 2; gap <= NEIGHBORS && (is_video || sfm->settings.no_loops); gap++)
        for (int key = gap; key < job.key_count; key++)
            propose(&job, key - gap, key, false);
    test_proposals(&job);
    if (!sfm->settings.no_loops) {
        float *likeness = xcalloc(job.key_count, sizeof *likeness);
        learn_vocabulary(&job);
        job.probes = job.key_count > FEW_KEYS;
        link_alike(&job, is_video, likeness);
        propose_strangers(&job, likeness);
        test_proposals(&job);
        vocabulary_free(&job.vocabulary);
        free(likeness);
    }
    for (int key = 0; key < job.key_count; key++) {
        photo_drop_descriptors(&sfm->views.items[job.keys[key]].photo);
        free(job.tried[key].items);
    }
    free(job.tried);
    free(job.inliers);
    free(job.keys);
}
