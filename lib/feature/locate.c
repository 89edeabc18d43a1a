#include "feature/locate_parts.h"

#include "base/random.h"
#include "color/convert.h"
#include "feature/gray.h"
#include "feature/match.h"
#include "feature/sift.h"
#include "geometry/homography.h"
#include "math/matrix3.h"

enum { MOST_DOUBLED_PIXELS = 4 << 20, PATIENCE = 150 };

struct find {
    struct sighting sighting;
    const struct known_object *object;
    double to_object[3][3];
    struct resemblance resemblance;
    struct point_pair *pairs; /* its matches */
};

struct finds {
    struct find *items;
    size_t count, capacity;
};

static struct clue clue_of(const struct object_view *view, const struct feature *from,
                           const struct feature *to, float ratio)
{
    double point[2] = { from->x, from->y }, turn = (to->angle - from->angle) * M_PI / 180;
    homography_apply(view->to_object, point);
    struct clue clue = { .pair = { point[0], point[1], to->x, to->y }, .ratio = ratio };
    double c = cos(turn) * to->scale / from->scale, s = sin(turn) * to->scale / from->scale;
    for (int k = 0; k < 2; k++) {
        clue.linear[0][k] = (float)(c * view->from_object[0][k] + s * view->from_object[1][k]);
        clue.linear[1][k] = (float)(c * view->from_object[1][k] - s * view->from_object[0][k]);
    }
    float area = clue.linear[0][0] * clue.linear[1][1] - clue.linear[0][1] * clue.linear[1][0];
    for (int i = 0; i < 2; i++) {
        clue.inverse[i][i] = clue.linear[!i][!i] / area;
        clue.inverse[i][!i] = -clue.linear[i][!i] / area;
    }
    return clue;
}

static int clearest_first(const void *first, const void *second)
{
    const struct clue *a = first, *b = second;
    return a->ratio != b->ratio
               ? (a->ratio > b->ratio) - (a->ratio < b->ratio)
               : memcmp(&a->pair, &b->pair, sizeof a->pair); /* NOLINT: any fixed order */
}

/* The scene's points look for the object's and not the reverse, or copies would spoil each other's
 * ratios. */
static struct clues find_clues(const struct known_object *object,
                               const struct described_points *scene)
{
    struct clues clues = { 0 };
    for (int v = 0; v < COUNT(object->views) && scene->descriptors.count; v++) {
        const struct described_points *view = &object->views[v].described;
        if (view->descriptors.count < 2)
            continue;
        struct matches matches =
            match_packed((struct packed_descriptors[]){ scene->descriptors, view->descriptors },
                         &(struct match_settings){ .ratio = v ? 0.8 : 0.85, .one_way = true });
        for (const struct match *match = matches.items; match < matches.items + matches.count;
             match++)
            *LIST_ADD(clues) = clue_of(&object->views[v], &view->points[match->second],
                                       &scene->points[match->first], match->ratio);
        free(matches.items);
    }
    if (clues.count)
        qsort(clues.items, clues.count, sizeof *clues.items, clearest_first);
    return clues;
}

static struct rect box_around(double corners[4][2], const struct image_info *scene)
{
    double low[2] = { INFINITY, INFINITY }, high[2] = { -INFINITY, -INFINITY };
    for (int i = 0; i < 8; i++) {
        low[i % 2] = fmin(low[i % 2], rint(corners[i / 2][i % 2] + 0.5));
        high[i % 2] = fmax(high[i % 2], rint(corners[i / 2][i % 2] + 0.5));
    }
    return rect_clipped((struct rect){ low[0], low[1], high[0] - low[0], high[1] - low[1] },
                        scene->width, scene->height);
}

static struct find accept(const struct known_object *object, const struct object_pose *pose,
                          struct clues *clues, const struct image_info *scene)
{
    struct find find = { .sighting = { .label = object->label,
                                       .kind = object->kind,
                                       .matches = (int)pose->support.count },
                         .object = object,
                         .pairs = frame_alloc(pose->support.count * sizeof *find.pairs) };
    pose_corners(find.sighting.corners, pose->matrix, object);
    find.sighting.box = box_around(find.sighting.corners, scene);
    invert3x3(find.to_object, pose->matrix);
    for (size_t i = 0; i < pose->support.count; i++) {
        struct clue *clue = &clues->items[pose->support.items[i]];
        clue->used = true;
        find.pairs[i] = clue->pair;
    }
    return find;
}

/* Whether this point of the object is seen. */
static bool shows(const struct find *find, double x, double y)
{
    const struct resemblance *grid = &find->resemblance;
    double column = (x + 0.5) / find->object->width * grid->columns;
    double row = (y + 0.5) / find->object->height * grid->rows;
    return column >= 0 && row >= 0 && column < grid->columns && row < grid->rows &&
           grid->seen[(int)row][(int)column];
}

/* Whether the object is seen at this place in the scene. */
static bool covers(const struct find *find, double x, double y)
{
    double point[2] = { x, y };
    return homography_apply(find->to_object, point) > 0 && shows(find, point[0], point[1]);
}

static void find_object(struct finds *finds, const struct known_object *object, struct source *gray,
                        const struct described_points *points,
                        const struct locate_settings *settings)
{
    struct clues clues = find_clues(object, points);
    for (size_t i = 0, failures = 0; i < clues.count && failures < PATIENCE; i++) {
        if (clues.items[i].tried)
            continue;
        struct object_pose pose;
        failures++;
        if (!grow_pose(&pose, object, &clues, i, random_key(settings->seed, i)))
            continue;
        struct resemblance resemblance = compare_with_scene(object, gray, pose.matrix);
        if (resemblance.share >= settings->min_score) {
            struct find *find = LIST_ADD(*finds);
            *find = accept(object, &pose, &clues, &gray->info);
            find->resemblance = resemblance;
            find->sighting.score = resemblance.share;
            for (size_t k = i; k < clues.count && resemblance.share > 0.5; k++)
                clues.items[k].tried |=
                    covers(find, clues.items[k].pair.x2, clues.items[k].pair.y2);
            failures = 0;
        }
        free(pose.support.items);
    }
    free(clues.items);
}

static int best_first(const void *first, const void *second)
{
    const struct find *a = first, *b = second;
    if (a->sighting.score != b->sighting.score)
        return a->sighting.score < b->sighting.score ? 1 : -1;
    if (a->sighting.matches != b->sighting.matches)
        return b->sighting.matches - a->sighting.matches;
    return a->sighting.kind != b->sighting.kind
               ? a->sighting.kind - b->sighting.kind
               : (a->sighting.corners[0][0] > b->sighting.corners[0][0]) -
                     (a->sighting.corners[0][0] < b->sighting.corners[0][0]);
}

/* The same object again, another face of it, an echo of a pattern that repeats, or a look-alike.
 * But one object may be a small part of another, as an emblem is. */
static bool is_explained_by(const struct find *find, const struct find *better)
{
    double overlap = rect_overlap(find->sighting.box, better->sighting.box);
    bool same_kind = find->sighting.kind == better->sighting.kind;
    if (same_kind ? overlap > 0.6 : overlap < 0.4 && find->sighting.score > 0.5)
        return same_kind;
    int covered = 0, shown_twice = 0, count = find->sighting.matches;
    for (const struct point_pair *pair = find->pairs; pair < find->pairs + count; pair++) {
        covered += covers(better, pair->x2, pair->y2);
        shown_twice += shows(better, pair->x1, pair->y1);
    }
    bool is_other_face = find->object == better->object && overlap > 0.1 && 2 * shown_twice < count;
    return 2 * covered > count || is_other_face;
}

struct sightings locate_objects(const struct known_objects *objects, struct source *scene,
                                const struct locate_settings *settings)
{
    source_keep(scene);
    if (scene->info.kind == KIND_RADIANCE)
        scene = convert_depth(scene, UINT16_MAX);
    source_load(scene);
    struct sift_settings sift = SIFT_DEFAULTS;
    sift.coarse = (int64_t)scene->info.width * scene->info.height > MOST_DOUBLED_PIXELS;
    struct described_points points = describe_points(find_sift(scene, &sift));
    struct source *gray = gray_levels(scene);
    source_keep(gray);
    struct finds finds = { 0 };
    for (size_t i = 0; i < objects->list.count; i++)
        find_object(&finds, objects->list.items[i], gray, &points, settings);
    described_points_free(&points);
    struct sightings kept = { frame_alloc((finds.count + 1) * sizeof *kept.items), 0 };
    if (finds.count)
        qsort(finds.items, finds.count, sizeof *finds.items, best_first);
    for (size_t i = 0; i < finds.count; i++) {
        int k = 0;
        while (k < kept.count && !is_explained_by(&finds.items[i], &finds.items[k]))
            k++;
        if (k == kept.count) {
            finds.items[kept.count] = finds.items[i];
            kept.items[kept.count++] = finds.items[i].sighting;
        }
    }
    free(finds.items);
    return kept;
}
