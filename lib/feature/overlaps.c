#include "feature/overlaps.h"

#include "base/threads.h"
#include "feature/gray.h"
#include "feature/match.h"
#include "feature/sift.h"
#include "feature/sift_descriptor.h"
#include "feature/vocabulary.h"
#include "filter/resize.h"
#include "filter/smooth.h"
#include "math/matrix3.h"
#include "math/ranking.h"

enum { WORKING_PIXELS = 1200000, FINE_PIXELS = 320000, MOST_POINTS = 3000, GLANCE_POINTS = 700 };
enum { PARTNERS = 6, GLANCES = 16, MOST_TRIES = 24, LEAST_INLIERS = 8 };
enum { HASTY_FINE_PIXELS = 150000, FIRM_INLIERS = 100 };

struct view {
    struct feature_set set; /* in the photo's own pixels */
    struct packed_descriptors packed;
    double reduction; /* how much coarser than those its points are */
    int tries;
};

/* Photos of up to `fine_pixels` are searched at twice their size. */
static struct view look_at(const struct image *photo, int fine_pixels)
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
    settings.coarse = pixels > fine_pixels;
    struct view view = { .set = find_sift(picture, &settings), .reduction = shrink };
    frame_end();
    view.packed = pack_coarsely(&view.set);
    free(view.set.descriptors);
    view.set.descriptors = NULL;
    for (struct feature *p = view.set.points; p && p < view.set.points + view.set.count; p++) {
        p->x = (float)((p->x + 0.5) * info->width / width - 0.5);
        p->y = (float)((p->y + 0.5) * info->height / height - 0.5);
    }
    return view;
}

static struct matches match_strongest(const struct view *a, const struct view *b, size_t most)
{
    if (!a->packed.count || !b->packed.count)
        return (struct matches){ 0 };
    struct packed_descriptors both[2] = { packed_first(a->packed, most),
                                          packed_first(b->packed, most) };
    return match_packed(both, &(struct match_settings)MATCH_DEFAULTS);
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
    struct matches matches = match_strongest(&views[a], &views[b], MOST_POINTS);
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
    bool glanced;
    float promise; /* the matches at a glance, plus a likeness below 1 */
};

static int likeliest_first(const void *first, const void *second)
{
    const struct candidate *p = first, *q = second;
    if (p->promise != q->promise)
        return p->promise > q->promise ? -1 : 1;
    return p->a != q->a ? p->a - q->a : p->b - q->b;
}

static size_t pair_place(int a, int b)
{
    return (size_t)MAX(a, b) * (MAX(a, b) - 1) / 2 + MIN(a, b);
}

/* Of many photos, each is worth a glance only beside those that share most visual words. */
static void shortlist(struct candidate *candidates, const struct view *views, int count,
                      uint64_t seed)
{
    uint8_t *bytes = xmalloc((size_t)count * GLANCE_POINTS * SIFT_LENGTH);
    int *owners = xmalloc((size_t)count * GLANCE_POINTS * sizeof *owners), best[GLANCES];
    size_t total = 0;
    for (int i = 0; i < count; i++) {
        size_t some = MIN(views[i].packed.count, GLANCE_POINTS);
        memcpy(bytes + total * SIFT_LENGTH, views[i].packed.values, some * SIFT_LENGTH);
        while (some--)
            owners[total++] = i;
    }
    struct packed_descriptors all = pack_bytes(bytes, total, SIFT_LENGTH);
    struct vocabulary vocabulary = vocabulary_learn(&all, owners, count, seed);
    float *likeness = xmalloc(count * sizeof *likeness);
    for (int b = 0; b < count; b++) {
        vocabulary_likeness(likeness, &vocabulary, b);
        for (int a = 0; a < b; a++)
            candidates[pair_place(a, b)].promise = likeness[a];
        for (int i = highest_scores(best, GLANCES, likeness, count); i-- > 0;)
            candidates[pair_place(best[i], b)].glanced = true;
    }
    vocabulary_free(&vocabulary);
    packed_descriptors_free(&all);
    free(likeness);
    free(owners);
    free(bytes);
}

struct glancing {
    struct candidate *candidates;
    const struct view *views;
};

static void glance_at(void *context, size_t begin, size_t end)
{
    const struct glancing *job = context;
    for (struct candidate *pair = job->candidates + begin; pair < job->candidates + end; pair++)
        if (pair->glanced) {
            struct matches found =
                match_strongest(&job->views[pair->a], &job->views[pair->b], GLANCE_POINTS);
            pair->promise += (float)found.count;
            free(found.items);
        }
}

/* Every pair, ranked by a glance at the strongest points. */
static struct candidate *ranked_pairs(const struct view *views, int count, uint64_t seed)
{
    size_t total = pair_place(0, count);
    struct candidate *candidates = xmalloc(total * sizeof *candidates);
    bool many = count > 2 * GLANCES;
    for (int b = 0; b < count; b++)
        for (int a = 0; a < b; a++)
            candidates[pair_place(a, b)] =
                (struct candidate){ a, b, .glanced = count > PARTNERS + 1 && !many };
    if (many)
        shortlist(candidates, views, count, seed);
    parallel_ranges(total, GLANCES, glance_at, &(struct glancing){ candidates, views });
    qsort(candidates, total, sizeof *candidates, likeliest_first);
    return candidates;
}

/* A pair is matched in full while either photo has had few partners, or for longer if it could
 * join two groups. */
static struct overlaps match_photos(const struct image *photos, int count, int fine_pixels,
                                    uint64_t seed)
{
    struct overlaps overlaps = { .groups = xmalloc(count * sizeof(int)) };
    struct view *views = xmalloc(count * sizeof *views);
    for (int i = 0; i < count; i++) {
        views[i] = look_at(&photos[i], fine_pixels);
        overlaps.groups[i] = i;
    }
    struct candidate *candidates = ranked_pairs(views, count, seed);
    for (size_t i = 0; i < pair_place(0, count); i++) {
        int a = candidates[i].a, b = candidates[i].b;
        if (MIN(views[a].tries, views[b].tries) >=
            (overlaps.groups[a] == overlaps.groups[b] ? PARTNERS : MOST_TRIES))
            continue;
        views[a].tries++;
        views[b].tries++;
        if (try_pair(&overlaps, views, a, b, seed))
            join_groups(overlaps.groups, count, a, b);
    }
    for (int i = 0; i < count; i++) {
        feature_set_free(&views[i].set);
        packed_descriptors_free(&views[i].packed);
    }
    free(views);
    free(candidates);
    return overlaps;
}

static bool all_firmly_joined(const struct overlaps *overlaps, int count)
{
    int *groups = xmalloc(count * sizeof *groups);
    for (int i = 0; i < count; i++)
        groups[i] = i;
    for (size_t i = 0; i < overlaps->list.count; i++) {
        const struct overlap *overlap = &overlaps->list.items[i];
        if (overlap->inliers >= FIRM_INLIERS)
            join_groups(groups, count, overlap->photos[0], overlap->photos[1]);
    }
    bool joined = true;
    for (int i = 0; i < count; i++)
        joined &= groups[i] == 0;
    free(groups);
    return joined;
}

static bool is_middling(const struct image *photo)
{
    double pixels = (double)photo->info.width * photo->info.height;
    return pixels > HASTY_FINE_PIXELS && pixels <= FINE_PIXELS;
}

static void sharpen_between(struct overlap *overlap, const struct image *photos)
{
    struct image grays[2];
    struct gray_plane planes[2];
    for (int i = 0; i < 2; i++) {
        grays[i] = source_to_image(smooth_gaussian_within(
            gray_levels(source_of_image(&photos[overlap->photos[i]])), 0.8, 2, EDGE_MIRROR));
        planes[i] = gray_plane_of(&grays[i]);
    }
    overlap_sharpen(overlap, planes);
    image_free(&grays[0]);
    image_free(&grays[1]);
    frame_end();
}

/* Photos of a middling size mostly have enough points without being enlarged, and what those lack
 * in precision is quickly made up. */
struct overlaps find_overlaps(const struct image *photos, int count, uint64_t seed)
{
    bool any_middling = false;
    for (int i = 0; i < count; i++)
        any_middling |= is_middling(&photos[i]);
    struct overlaps overlaps = match_photos(photos, count, HASTY_FINE_PIXELS, seed);
    if (any_middling && !all_firmly_joined(&overlaps, count)) {
        overlaps_free(&overlaps);
        return match_photos(photos, count, FINE_PIXELS, seed);
    }
    for (size_t i = 0; i < overlaps.list.count; i++) {
        struct overlap *overlap = &overlaps.list.items[i];
        if (is_middling(&photos[overlap->photos[0]]) || is_middling(&photos[overlap->photos[1]]))
            sharpen_between(overlap, photos);
    }
    return overlaps;
}

void overlaps_free(struct overlaps *overlaps)
{
    free(overlaps->list.items);
    free(overlaps->groups);
}
