#include "feature/overlaps.h"

#include "feature/match.h"
#include "feature/sift.h"
#include "filter/resize.h"
#include "math/matrix3.h"

enum { WORKING_PIXELS = 1200000, FINE_PIXELS = 320000, MOST_POINTS = 3000, GLANCE_POINTS = 700 };
enum { PARTNERS = 6, LEAST_INLIERS = 8 };

struct view {
    struct feature_set set; /* in the photo's own pixels */
    double reduction;       /* how much coarser than those its points are */
    int tries;
};

static struct view look_at(const struct image *photo)
{
    const struct image_info *info = &photo->info;
    double pixels = (double)info->width * info->height;
    double shrink = pixels > 1.5 * WORKING_PIXELS ? sqrt(pixels / WORKING_PIXELS) : 1;
    int width = MAX((int)(info->width / shrink), 1), height = MAX((int)(info->height / shrink), 1);
    struct source *picture = source_of_image(photo);
    if (shrink > 1)
        picture = resize(picture, width, height, FILTER_BILINEAR, true);
    struct sift_settings settings = SIFT_DEFAULTS;
    settings.threshold /= 2; /* an overlap may hold little but sky and haze */
    settings.max_count = MOST_POINTS;
    settings.coarse = pixels > FINE_PIXELS;
    struct view view = { .set = find_sift(picture, &settings), .reduction = shrink };
    frame_end();
    for (struct feature *p = view.set.points; p && p < view.set.points + view.set.count; p++) {
        p->x = (float)((p->x + 0.5) * info->width / width - 0.5);
        p->y = (float)((p->y + 0.5) * info->height / height - 0.5);
    }
    return view;
}

static struct matches match_strongest(struct feature_set first, struct feature_set second,
                                      size_t most)
{
    first.count = MIN(first.count, most);
    second.count = MIN(second.count, most);
    return match_features(&first, &second, &(struct match_settings)MATCH_DEFAULTS);
}

static void join_groups(int *groups, int count, int a, int b)
{
    int low = MIN(groups[a], groups[b]), high = MAX(groups[a], groups[b]);
    for (int i = 0; i < count; i++)
        groups[i] = groups[i] == high ? low : groups[i];
}

static void keep_some_inliers(struct overlap *overlap, const struct point_pair *pairs,
                              const bool *agrees)
{
    overlap->pair_count = MIN(overlap->inliers, MAX_OVERLAP_PAIRS);
    for (size_t i = 0, seen = 0; seen < overlap->inliers; i++)
        if (agrees[i])
            overlap->pairs[seen++ * overlap->pair_count / overlap->inliers] = pairs[i];
}

static bool try_pair(struct overlaps *overlaps, const struct view *views, int a, int b,
                     uint64_t seed)
{
    struct matches matches = match_strongest(views[a].set, views[b].set, MOST_POINTS);
    struct point_pair *pairs = xmalloc(matches.count * sizeof *pairs);
    bool *agrees = xmalloc(matches.count);
    for (size_t i = 0; i < matches.count; i++) {
        const struct feature *p = &views[a].set.points[matches.items[i].first];
        const struct feature *q = &views[b].set.points[matches.items[i].second];
        pairs[i] = (struct point_pair){ p->x, p->y, q->x, q->y };
    }
    struct fit_settings settings = { .threshold = 3 * views[b].reduction,
                                     .max_samples = 10000,
                                     .seed = seed };
    struct fit fit = fit_model(pairs, matches.count, &settings, agrees);
    bool found =
        fit.verdict == FIT_GOOD && fit.inliers >= LEAST_INLIERS && determinant3x3(fit.matrix) > 0;
    if (found) {
        struct overlap *overlap = LIST_ADD(overlaps->list);
        *overlap = (struct overlap){ .photos = { a, b },
                                     .tolerance = settings.threshold,
                                     .inliers = fit.inliers };
        memcpy(overlap->matrix, fit.matrix, sizeof fit.matrix);
        keep_some_inliers(overlap, pairs, agrees);
    } else if (fit.inliers >= overlaps->best_inliers) {
        overlaps->best_inliers = fit.inliers;
        overlaps->best_matches = matches.count;
    }
    free(matches.items);
    free(pairs);
    free(agrees);
    return found;
}

struct candidate {
    int a, b;
    long promise;
};

static int likeliest_first(const void *first, const void *second)
{
    const struct candidate *p = first, *q = second;
    if (p->promise != q->promise)
        return p->promise > q->promise ? -1 : 1;
    return p->a != q->a ? p->a - q->a : p->b - q->b;
}

/* A glance at the strongest points ranks the pairs. A pair is then matched in full while either
 * photo has had few partners, or if it could join two groups. */
struct overlaps find_overlaps(const struct image *photos, int count, uint64_t seed)
{
    struct overlaps overlaps = { .groups = xmalloc(count * sizeof(int)) };
    struct view *views = xmalloc(count * sizeof *views);
    struct candidate *candidates = xmalloc((size_t)count * count * sizeof *candidates);
    size_t total = 0;
    for (int b = 0; b < count; b++) {
        views[b] = look_at(&photos[b]);
        overlaps.groups[b] = b;
        for (int a = 0; a < b; a++) {
            struct matches glance = match_strongest(views[a].set, views[b].set,
                                                    count > PARTNERS + 1 ? GLANCE_POINTS : 0);
            candidates[total++] = (struct candidate){ a, b, (long)glance.count };
            free(glance.items);
        }
    }
    qsort(candidates, total, sizeof *candidates, likeliest_first);
    for (size_t i = 0; i < total; i++) {
        int a = candidates[i].a, b = candidates[i].b;
        if (MIN(views[a].tries, views[b].tries) >= PARTNERS &&
            overlaps.groups[a] == overlaps.groups[b])
            continue;
        views[a].tries++;
        views[b].tries++;
        if (try_pair(&overlaps, views, a, b, seed))
            join_groups(overlaps.groups, count, a, b);
    }
    for (int i = 0; i < count; i++)
        feature_set_free(&views[i].set);
    free(views);
    free(candidates);
    return overlaps;
}

void overlaps_free(struct overlaps *overlaps)
{
    free(overlaps->list.items);
    free(overlaps->groups);
}
