/* One clue says roughly where its neighbours should be. Those that comply fix an affine map, which
 * gathers more, until a homography holds all. So outliers and other copies may far outnumber them.
 */
#include "feature/locate_parts.h"

#include "geometry/homography.h"
#include "math/matrix3.h"

enum {
    MOST_ROUNDS = 8,
    SAMPLES = 100,
    MOST_FITTED = 1000,
    LEAST_FOR_PERSPECTIVE = 10,
    AMPLE = 100
};

#define LEAST_TOLERANCE 3.0 /* pixels */
#define MOST_SQUEEZE 8.0
#define MOST_DEPTH_RATIO 8.0 /* of the object's farthest corner to its nearest */

/* Whether a local map has about the size, angle and squeeze that the clue implies. */
static bool suits(const struct clue *clue, const float linear[2][2])
{
    float misfit = 0;
    for (int i = 0; i < 2; i++)
        for (int k = 0; k < 2; k++) {
            float entry = linear[i][0] * clue->inverse[0][k] + linear[i][1] * clue->inverse[1][k];
            misfit += (entry - (float)(i == k)) * (entry - (float)(i == k));
        }
    return misfit < 0.5F;
}

static double scale_of(const struct clue *clue)
{
    return sqrtf(clue->linear[0][0] * clue->linear[1][1] - clue->linear[0][1] * clue->linear[1][0]);
}

static void gather_neighbors(struct object_pose *pose, const struct clues *clues,
                             const struct clue *first, double reach)
{
    const float(*linear)[2] = first->linear;
    for (uint32_t i = 0; i < clues->count; i++) {
        const struct clue *clue = &clues->items[i];
        double dx = clue->pair.x1 - first->pair.x1, dy = clue->pair.y1 - first->pair.y1;
        double u = linear[0][0] * dx + linear[0][1] * dy, v = linear[1][0] * dx + linear[1][1] * dy;
        double miss_x = clue->pair.x2 - first->pair.x2 - u,
               miss_y = clue->pair.y2 - first->pair.y2 - v;
        if (miss_x * miss_x + miss_y * miss_y < 0.12 * (u * u + v * v) + 9 &&
            dx * dx + dy * dy < reach * reach && !clue->used && suits(clue, linear))
            *LIST_ADD(pose->support) = i;
    }
}

static double miss_of(const double m[3][3], const struct point_pair *pair, float linear[2][2])
{
    double from[3] = { pair->x1, pair->y1, 1 }, divisor = dot3(m[2], from), gain = 1 / divisor;
    double to[2] = { dot3(m[0], from) * gain, dot3(m[1], from) * gain };
    for (int i = 0; i < 4; i++)
        linear[i / 2][i % 2] = (float)((m[i / 2][i % 2] - to[i / 2] * m[2][i % 2]) * gain);
    return divisor > 0
               ? (to[0] - pair->x2) * (to[0] - pair->x2) + (to[1] - pair->y2) * (to[1] - pair->y2)
               : INFINITY;
}

static void gather_agreeing(struct object_pose *pose, const struct clues *clues, double tolerance)
{
    pose->support.count = 0;
    for (uint32_t i = 0; i < clues->count; i++) {
        float linear[2][2];
        const struct clue *clue = &clues->items[i];
        if (!clue->used && miss_of(pose->matrix, &clue->pair, linear) < tolerance * tolerance &&
            suits(clue, linear))
            *LIST_ADD(pose->support) = i;
    }
}

/* One spot matches several times over, at other angles and in other views. Counts up to `enough`.
 */
static int count_witnesses(const struct object_pose *pose, const struct clues *clues, int enough)
{
    const struct point_pair *kept[LEAST_FOR_PERSPECTIVE];
    int count = 0;
    for (size_t i = 0; i < pose->support.count && count < enough; i++) {
        const struct point_pair *pair = &clues->items[pose->support.items[i]].pair;
        int k = 0;
        while (k < count &&
               fabs(kept[k]->x2 - pair->x2) + fabs(kept[k]->y2 - pair->y2) > LEAST_TOLERANCE &&
               fabs(kept[k]->x1 - pair->x1) + fabs(kept[k]->y1 - pair->y1) > LEAST_TOLERANCE)
            k++;
        if (k == count)
            kept[count++] = pair;
    }
    return count;
}

bool pose_corners(double corners[4][2], const double matrix[3][3],
                  const struct known_object *object)
{
    double nearest = INFINITY, farthest = 0;
    for (int i = 0; i < 4; i++) {
        corners[i][0] = (i == 1 || i == 2) * object->width - 0.5;
        corners[i][1] = (i >= 2) * object->height - 0.5;
        double depth = homography_apply(matrix, corners[i]);
        nearest = fmin(nearest, depth);
        farthest = fmax(farthest, depth);
    }
    float m[2][2];
    miss_of(matrix, &(struct point_pair){ object->width / 2.0, object->height / 2.0, 0, 0 }, m);
    double area = m[0][0] * m[1][1] - m[0][1] * m[1][0];
    double squares = m[0][0] * m[0][0] + m[0][1] * m[0][1] + m[1][0] * m[1][0] + m[1][1] * m[1][1];
    return nearest > 0 && farthest < MOST_DEPTH_RATIO * nearest && squares < MOST_SQUEEZE * area;
}

static double cost_of(const struct fit *fit, size_t count, double tolerance)
{
    return (double)fit->inliers * (fit->rms * fit->rms + 1e-3) +
           (double)(count - fit->inliers) * tolerance * tolerance;
}

/* Perspective must earn its two parameters, or a small patch would throw the corners far out. */
static bool fit_support(struct object_pose *pose, const struct known_object *object,
                        const struct clues *clues, struct fit_settings settings)
{
    struct point_pair pairs[MOST_FITTED];
    size_t count = MIN(pose->support.count, MOST_FITTED);
    for (size_t i = 0; i < count; i++)
        pairs[i] = clues->items[pose->support.items[i * pose->support.count / count]].pair;
    double corners[4][2], least = INFINITY;
    int kinds = 1 + (count_witnesses(pose, clues, LEAST_FOR_PERSPECTIVE) == LEAST_FOR_PERSPECTIVE);
    for (int i = 0; i < kinds; i++) {
        settings.kind = i ? MODEL_HOMOGRAPHY : MODEL_AFFINE;
        struct fit fit = fit_model(pairs, count, &settings, NULL);
        if (fit.verdict != FIT_GOOD || !pose_corners(corners, fit.matrix, object))
            continue;
        double cost = (double)count * log(cost_of(&fit, count, settings.threshold)) +
                      (count < AMPLE ? 4 * i : 0);
        if (cost < least) {
            least = cost;
            memcpy(pose->matrix, fit.matrix, sizeof fit.matrix);
        }
    }
    return least < INFINITY;
}

bool grow_pose(struct object_pose *pose, const struct known_object *object, struct clues *clues,
               size_t first, uint64_t seed)
{
    double diagonal = hypot(object->width, object->height);
    double tolerance = fmax(LEAST_TOLERANCE, 0.005 * diagonal * scale_of(&clues->items[first]));
    struct fit_settings settings = {
        .threshold = tolerance, .min_inliers = 4, .max_samples = SAMPLES, .seed = seed
    };
    *pose = (struct object_pose){ 0 };
    gather_neighbors(pose, clues, &clues->items[first], 0.35 * diagonal);
    bool fits = false;
    for (size_t round = 0, before = 0; round < MOST_ROUNDS; round++) {
        if (count_witnesses(pose, clues, 4) < 4 || !fit_support(pose, object, clues, settings))
            break;
        fits = true;
        gather_agreeing(pose, clues, 4 * tolerance);
        if (pose->support.count <= before + before / 100)
            break;
        before = pose->support.count;
    }
    if (fits)
        gather_agreeing(pose, clues, tolerance);
    for (size_t i = 0; fits && i < pose->support.count; i++)
        clues->items[pose->support.items[i]].tried = true;
    if (fits && count_witnesses(pose, clues, LEAST_WITNESSES) == LEAST_WITNESSES)
        return true;
    free(pose->support.items);
    return false;
}
