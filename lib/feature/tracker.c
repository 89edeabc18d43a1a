#include "feature/tracker.h"

#include "base/fail.h"
#include "base/threads.h"
#include "feature/lucas_kanade.h"

#include <math.h>

enum { TRACKS_PER_JOB = 32, LEAST_LEVEL_SIDE = 12, RETRY_LEVELS = 2 };

/* A found track in each cell of the picture, whose move is a second guess for others nearby. */
struct guides {
    int columns, rows;
    float per_cell;
    struct lk_move *cells; /* likeness 0 where there is none */
};

struct step {
    const struct track_settings *settings;
    const struct plane_pyramid *from, *to;
    struct track *tracks;
    const struct guides *guides; /* NULL on the first try */
};

static bool is_inside(const struct padded_plane *plane, float x, float y)
{
    return x >= -0.5F && y >= -0.5F && x <= (float)plane->width - 0.5F &&
           y <= (float)plane->height - 0.5F;
}

/* A coarse level that has no hold just passes its guess down. */
static bool follow(const struct lk_window *window, const struct plane_pyramid *from,
                   const struct plane_pyramid *to, int levels, struct lk_move *move)
{
    lk_align_fn *align = ISA_PICK(lk_align);
    for (int level = MIN(levels, from->count) - 1; level > 0; level--) {
        float size = (float)(1 << level);
        struct lk_move coarse = { move->x / size, move->y / size, move->dx / size, move->dy / size,
                                  0 };
        align(window, &from->levels[level], &to->levels[level], &coarse, 0.15F);
        move->dx = coarse.dx * size;
        move->dy = coarse.dy * size;
    }
    return align(window, from->levels, to->levels, move, 0.01F) &&
           is_inside(to->levels, move->x + move->dx, move->y + move->dy);
}

/* The way back starts from the guess reversed, so that it knows nothing of the answer. */
static void try_track(const struct step *step, const struct lk_window *window, struct track *track,
                      struct lk_move guess, int levels)
{
    struct lk_move there = { track->last_x, track->last_y, guess.dx, guess.dy, 0 };
    if (!follow(window, step->from, step->to, levels, &there) ||
        !(there.likeness >= step->settings->min_likeness))
        return;
    struct lk_move back = { there.x + there.dx, there.y + there.dy, -guess.dx, -guess.dy, 0 };
    if (!follow(window, step->to, step->from, levels, &back))
        return;
    track->x = back.x;
    track->y = back.y;
    track->error = hypotf(there.dx + back.dx, there.dy + back.dy);
    track->likeness = there.likeness;
}

static bool is_found(const struct track *track, const struct track_settings *settings)
{
    return track->error <= settings->max_error;
}

static int cell_at(const struct guides *guides, float coordinate, int cells)
{
    return CLAMP((int)(coordinate * guides->per_cell), 0, cells - 1);
}

/* The nearest that matched better than `likeness`. */
static const struct lk_move *nearest_guide(const struct guides *guides, float x, float y,
                                           float likeness)
{
    int column = cell_at(guides, x, guides->columns), row = cell_at(guides, y, guides->rows);
    const struct lk_move *nearest = NULL;
    float least = INFINITY;
    for (int j = MAX(row - 2, 0); j <= MIN(row + 2, guides->rows - 1); j++) {
        for (int i = MAX(column - 2, 0); i <= MIN(column + 2, guides->columns - 1); i++) {
            const struct lk_move *guide = &guides->cells[j * guides->columns + i];
            float distance = (guide->x - x) * (guide->x - x) + (guide->y - y) * (guide->y - y);
            if (guide->likeness > likeness && distance < least) {
                least = distance;
                nearest = guide;
            }
        }
    }
    return nearest;
}

/* A point that was found may have settled on a look-alike, which a better match nearby reveals. */
static void retry_track(const struct step *step, const struct lk_window *window,
                        struct track *track)
{
    static const float SAME_MOVE = 2; /* pixels */
    bool was_found = is_found(track, step->settings);
    const struct lk_move *guide = nearest_guide(step->guides, track->last_x, track->last_y,
                                                was_found ? (1 + track->likeness) / 2 : 0);
    if (!guide || (was_found && hypotf(track->last_x + guide->dx - track->x,
                                       track->last_y + guide->dy - track->y) < SAME_MOVE))
        return;
    struct track again = *track;
    try_track(step, window, &again, *guide, RETRY_LEVELS);
    if (is_found(&again, step->settings) && (!was_found || again.likeness > track->likeness))
        *track = again;
}

static void step_tracks(void *context, size_t begin, size_t end)
{
    const struct step *step = context;
    int side = step->settings->window;
    struct lk_window window = lk_window_new(side, side, 0.3 * side, true);
    for (struct track *track = step->tracks + begin; track < step->tracks + end; track++) {
        if (!step->guides) {
            *track = (struct track){ .id = track->id,
                                     .age = track->age + 1,
                                     .last_x = track->x,
                                     .last_y = track->y,
                                     .error = INFINITY };
            try_track(step, &window, track, (struct lk_move){ 0 }, step->from->count);
        } else {
            retry_track(step, &window, track);
        }
    }
    lk_window_free(&window);
}

static struct guides choose_guides(const struct tracker *tracker)
{
    const struct padded_plane *plane = tracker->last.levels;
    double area = (double)plane->width * plane->height;
    double cell = fmax(2 * sqrt(area / (double)tracker->tracks.count), tracker->settings.window);
    struct guides guides = { (int)(plane->width / cell) + 1, (int)(plane->height / cell) + 1,
                             (float)(1 / cell), NULL };
    guides.cells = frame_alloc(sizeof *guides.cells * guides.columns * guides.rows);
    for (size_t i = 0; i < tracker->tracks.count; i++) {
        const struct track *track = &tracker->tracks.items[i];
        float x = track->last_x, y = track->last_y;
        struct lk_move *guide = &guides.cells[cell_at(&guides, y, guides.rows) * guides.columns +
                                              cell_at(&guides, x, guides.columns)];
        if (is_found(track, &tracker->settings) && track->likeness > guide->likeness)
            *guide = (struct lk_move){ x, y, track->x - x, track->y - y, track->likeness };
    }
    return guides;
}

static void move_tracks(struct tracker *tracker, const struct plane_pyramid *next)
{
    struct step step = { &tracker->settings, &tracker->last, next, tracker->tracks.items, NULL };
    size_t count = tracker->tracks.count;
    parallel_ranges(count, TRACKS_PER_JOB, step_tracks, &step);
    struct guides guides = choose_guides(tracker);
    step.guides = &guides;
    parallel_ranges(count, (size_t)4 * TRACKS_PER_JOB, step_tracks, &step);
    tracker->tracks.count = 0;
    for (size_t i = 0; i < count; i++)
        if (is_found(&step.tracks[i], step.settings))
            step.tracks[tracker->tracks.count++] = step.tracks[i];
}

void tracker_add(struct tracker *tracker, float x, float y)
{
    *LIST_ADD(tracker->tracks) = (struct track){ tracker->next_id++, 0, x, y, x, y, 0, 1 };
}

static void replenish(struct tracker *tracker, struct source *picture)
{
    struct corner_settings settings = tracker->settings.corners;
    size_t count = tracker->tracks.count;
    settings.taken = (struct keypoints){ frame_alloc(count * sizeof(struct keypoint)), count };
    for (size_t i = 0; i < count; i++)
        settings.taken.items[i] =
            (struct keypoint){ tracker->tracks.items[i].x, tracker->tracks.items[i].y, 0,
                               (float)settings.sigma };
    struct keypoints corners = find_corners(picture, &settings);
    for (size_t i = 0; i < corners.count; i++)
        tracker_add(tracker, corners.items[i].x, corners.items[i].y);
}

void tracker_advance(struct tracker *tracker, struct source *picture)
{
    const struct image_info *info = &picture->info;
    const struct padded_plane *last = tracker->last.levels;
    struct plane_pyramid next =
        plane_pyramid_build(padded_plane_load(picture), tracker->settings.levels, LEAST_LEVEL_SIDE);
    if (tracker->last.count && (last->width != info->width || last->height != info->height)) {
        WARN_ONCE("%s: the size changes from %dx%d to %dx%d, which ends every track",
                  image_name(info), last->width, last->height, info->width, info->height);
        tracker->tracks.count = 0;
    }
    if (tracker->last.count && tracker->tracks.count)
        move_tracks(tracker, &next);
    plane_pyramid_free(&tracker->last);
    tracker->last = next;
    if (tracker->tracks.count < (size_t)tracker->settings.corners.max_count)
        replenish(tracker, picture);
}

void tracker_free(struct tracker *tracker)
{
    plane_pyramid_free(&tracker->last);
    free(tracker->tracks.items);
}
