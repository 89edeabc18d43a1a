#include "recon/pose_error.h"

#include "base/fail.h"
#include "base/first_frame.h"
#include "math/vector3.h"

#define SAME_MOMENT 0.02 /* seconds, as in the TUM benchmark */

static bool all_have(const struct camera_set *set, bool names)
{
    for (size_t i = 0; i < set->times.count; i++)
        if (names ? !set->cameras.list.items[i].name : isnan(set->times.items[i]))
            return false;
    return true;
}

struct stamp {
    double time;
    int index;
};

static int earlier_first(const void *a, const void *b)
{
    const struct stamp *first = a, *second = b;
    return first->time != second->time ? (first->time > second->time ? 1 : -1)
                                       : first->index - second->index;
}

/* The first whose time is not below this one, or `count`. */
static size_t first_from(const struct stamp *stamps, size_t count, double time)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = (low + count) / 2;
        if (stamps[middle].time < time)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static void pair_by_time(struct camera_pairs *pairs)
{
    size_t count = 0;
    struct stamp *stamps = xmalloc(pairs->truth->times.count * sizeof *stamps);
    for (size_t k = 0; k < pairs->truth->times.count; k++) {
        stamps[count] = (struct stamp){ camera_time(pairs->truth, k), (int)k };
        count += !isnan(stamps[count].time);
    }
    qsort(stamps, count, sizeof *stamps, earlier_first);
    for (size_t i = 0; i < pairs->set->times.count; i++) {
        double time = camera_time(pairs->set, i), least = SAME_MOMENT;
        pairs->partners[i] = -1;
        for (size_t k = first_from(stamps, count, time - 2 * SAME_MOMENT);
             k < count && stamps[k].time - time < least; k++)
            if (fabs(stamps[k].time - time) < least) {
                least = fabs(stamps[k].time - time);
                pairs->partners[i] = stamps[k].index;
            }
        pairs->count += pairs->partners[i] >= 0;
    }
    free(stamps);
}

static void pair_by_name_or_frame(struct camera_pairs *pairs, bool by_name)
{
    const struct camera_list *own = &pairs->set->cameras, *truth = &pairs->truth->cameras;
    if (!by_name && own->list.items->frame < 0 && own->list.count != truth->list.count)
        fail("%s has %zu cameras and %s has %zu, and no names, frames or times pair them",
             own->path, own->list.count, truth->path, truth->list.count);
    for (size_t i = 0; i < own->list.count; i++) {
        const struct camera *camera = &own->list.items[i];
        pairs->partners[i] = camera_list_find(truth, by_name ? camera->name : NULL,
                                              camera->frame < 0 ? (long)i : camera->frame);
        pairs->count += pairs->partners[i] >= 0;
    }
}

static void fit_worlds(struct camera_pairs *pairs, bool rigid)
{
    struct camera *from = xcalloc(2 * (size_t)pairs->count, sizeof *from),
                  *to = from + pairs->count;
    size_t count = 0;
    for (size_t i = 0; i < pairs->set->times.count; i++)
        if (pairs->partners[i] >= 0) {
            from[count] = pairs->set->cameras.list.items[i];
            to[count++] = pairs->truth->cameras.list.items[pairs->partners[i]];
        }
    pairs->map = similarity_of_cameras(from, to, count, rigid);
    free(from);
}

struct camera_pairs pair_cameras(const struct camera_set *set, const struct camera_set *truth,
                                 enum world_fit fit)
{
    struct camera_pairs pairs = { set, truth, xcalloc(set->times.count, sizeof(int)), 0,
                                  SIMILARITY_IDENTITY };
    bool timed = all_have(set, false), truth_timed = all_have(truth, false);
    if (timed || truth_timed)
        pair_by_time(&pairs);
    /* Against a trajectory, times that were only guessed must fit nearly all. */
    if (!(timed && truth_timed) &&
        2 * (size_t)pairs.count <= MIN(set->times.count, truth->times.count)) {
        pairs.count = 0;
        pair_by_name_or_frame(&pairs, all_have(set, true) && all_have(truth, true));
    }
    int needed = fit == FIT_NOTHING ? 1 : 2;
    if (pairs.count < needed)
        fail_no_answer("%s and %s have %d cameras in common, and this needs %d", set->cameras.path,
                       truth->cameras.path, pairs.count, needed);
    if (fit != FIT_NOTHING)
        fit_worlds(&pairs, fit == FIT_RIGID);
    return pairs;
}

struct pose_error {
    double position, angle, focal;
};

static struct pose_error error_of(const struct camera_pairs *pairs, size_t index)
{
    struct camera camera = pairs->set->cameras.list.items[index];
    const struct camera *truth = &pairs->truth->cameras.list.items[pairs->partners[index]];
    double eye[3], true_eye[3], turn[3];
    similarity_move_camera(&pairs->map, &camera);
    camera_position(&camera, eye);
    camera_position(truth, true_eye);
    turn_between(turn, camera.R, truth->R);
    for (int k = 0; k < 3; k++)
        eye[k] -= true_eye[k];
    double zoom = camera.width && truth->width ? (double)truth->width / camera.width : 1;
    double focal = zoom * camera.K[0][0] / truth->K[0][0];
    return (struct pose_error){ normalize3(eye), normalize3(turn) * 180 / M_PI,
                                focal > 0 && isfinite(focal) ? fabs(focal - 1) : NAN };
}

const char *const pose_summary_columns[] = {
    "cameras",      "missing",    "scale",     "position_rms", "position_mean",
    "position_max", "angle_mean", "angle_max", "focal_error",  NULL
};
const char *const pose_error_columns[] = { "image", "position", "angle", "focal_error", NULL };

void put_pose_summary(struct table_writer *table, const struct camera_pairs *pairs)
{
    struct pose_error sum = { 0 }, most = { 0 };
    bool *found = xcalloc(pairs->truth->times.count, sizeof *found);
    size_t missing = pairs->truth->times.count;
    double squares = 0, count = pairs->count;
    for (size_t i = 0; i < pairs->set->times.count; i++) {
        if (pairs->partners[i] < 0)
            continue;
        struct pose_error error = error_of(pairs, i);
        squares += error.position * error.position;
        sum = (struct pose_error){ sum.position + error.position, sum.angle + error.angle,
                                   sum.focal + error.focal };
        most = (struct pose_error){ fmax(most.position, error.position),
                                    fmax(most.angle, error.angle), 0 };
        missing -= !found[pairs->partners[i]];
        found[pairs->partners[i]] = true;
    }
    free(found);
    table_put_integer(table, pairs->count);
    table_put_integer(table, (int64_t)missing);
    const double cells[] = { pairs->map.scale, sqrt(squares / count), sum.position / count,
                             most.position,    sum.angle / count,     most.angle,
                             sum.focal / count };
    for (int i = 0; i < COUNT(cells); i++)
        table_put_real(table, cells[i], 6);
}

void put_pose_errors(struct table_writer *table, const struct camera_pairs *pairs)
{
    for (size_t i = 0; i < pairs->set->times.count; i++) {
        if (pairs->partners[i] < 0)
            continue;
        const struct camera *camera = &pairs->set->cameras.list.items[i];
        struct pose_error error = error_of(pairs, i);
        table_put_image(table, camera->name,
                        (camera->frame >= 0 ? camera->frame : (long)i) - first_frame());
        table_put_real(table, error.position, 6);
        table_put_real(table, error.angle, 6);
        table_put_real(table, error.focal, 6);
    }
}
