#include "base/progress.h"
#include "base/threads.h"
#include "learn/detector_masks.h"

#define LEAST_SCORE (-1.05F) /* just past the classifiers' margin */
#define VOTING_OVERLAP 0.55
#define SHAPE_REACH 2.2   /* how far a proposal's aspect may be from a window's */
#define MOST_ENCLOSED 0.8 /* of a box within a better one, beyond which it is only a part */

struct places {
    LIST(struct scored_rect) all; /* `id` is the window */
};

struct search {
    const struct view_pyramid *pyramid;
    struct places *found; /* by job */
    struct candidate *candidates;
};

static bool is_peak(const float *score, ptrdiff_t stride)
{
    for (int i = -1; i <= 1; i++)
        if (score[i - stride] >= *score || score[i + stride] > *score)
            return false;
    return score[-1] < *score && score[1] <= *score;
}

static void slide_window(struct places *found, const struct cell_map *map,
                         const struct object_window *window, int index)
{
    /* The object itself may jut out of the picture by a cell, if it is several cells long. */
    int before_x = window->columns > 5 ? 2 : 1, before_y = window->rows > 5 ? 2 : 1;
    int columns = map->grid.width + 2 * before_x - window->columns + 1;
    int rows = map->grid.height + 2 * before_y - window->rows + 1;
    if (columns < 1 || rows < 1)
        return;
    ptrdiff_t stride = columns + SLIDE_RUN + 1;
    float *memory = xmalloc(sizeof *memory * stride * (rows + 2)), *scores = memory + stride + 1;
    for (ptrdiff_t i = 0; i < stride * (rows + 2); i++)
        memory[i] = -INFINITY;
    const struct cell_kernels *kernels = ISA_PICK(cell_kernels);
    for (int y = 0; y < rows; y++) {
        for (int x = 0; x < columns; x += SLIDE_RUN)
            kernels->slide(scores + y * stride + x, map, x - before_x, y - before_y,
                           window->classifier.weights, window->columns, window->rows);
        scores[y * stride + columns] = -INFINITY;
    }
    double cell = map->grid.step_x, width = window->width * cell, height = window->height * cell;
    double left = map->grid.left + (window->columns / 2.0 - before_x) * cell - width / 2;
    double top = map->grid.top + (window->rows / 2.0 - before_y) * cell - height / 2;
    for (int y = 0; y < rows; y++)
        for (int x = 0; x < columns; x++) {
            float score = scores[y * stride + x] + *window->classifier.bias;
            if (score > LEAST_SCORE && is_peak(scores + y * stride + x, stride))
                *LIST_ADD(found->all) = (struct scored_rect){
                    { left + x * cell, top + y * cell, width, height }, score, window->label, index
                };
        }
    free(memory);
}

static void score_proposals(struct places *found, const struct view_pyramid *pyramid, int index)
{
    const struct object_window *window = &pyramid->detector->windows.items[index];
    const struct view *view = pyramid->view;
    float *features = buffer_alloc(sizeof *features * window->classifier.dimensions), score;
    for (size_t i = 0; i < view->picture->proposals.count; i++) {
        struct rect box = view_rect(view, view->picture->proposals.items[i]);
        double stretch = box.width * window->height / (box.height * window->width);
        if (stretch > SHAPE_REACH || stretch < 1 / SHAPE_REACH || !view_answers_for(view, box))
            continue;
        describe_box(features, pyramid, window, box);
        linear_scores(&score, &window->classifier, features);
        if (score > LEAST_SCORE)
            *LIST_ADD(found->all) = (struct scored_rect){ box, score, window->label, index };
    }
    buffer_free(features);
}

/* A job for each window at each level, after one for each window and the proposals. */
static void score_places(void *context, int job)
{
    const struct search *search = context;
    const struct detector *detector = search->pyramid->detector;
    int index = job % (int)detector->windows.count, level = job / (int)detector->windows.count - 1;
    if (level < 0)
        score_proposals(&search->found[job], search->pyramid, index);
    else
        slide_window(&search->found[job], &search->pyramid->levels[level],
                     &detector->windows.items[index], index);
}

static struct rect moved_box(struct rect box, const float move[4])
{
    double held[4];
    for (int i = 0; i < 4; i++)
        held[i] = fmin(fmax(move[i], -0.7), 0.7);
    double width = box.width * exp(held[2]), height = box.height * exp(held[3]);
    return (struct rect){ box.x + box.width * (0.5 + held[0]) - width / 2,
                          box.y + box.height * (0.5 + held[1]) - height / 2, width, height };
}

static void move_candidates(void *context, size_t begin, size_t end)
{
    const struct search *search = context;
    for (size_t i = begin; i < end; i++) {
        struct candidate *candidate = &search->candidates[i];
        const struct object_window *window =
            &search->pyramid->detector->windows.items[candidate->window];
        float *features = buffer_alloc(sizeof *features * window->classifier.dimensions), move[4];
        describe_box(features, search->pyramid, window, candidate->first);
        linear_scores(move, &window->mover, features);
        candidate->moved = moved_box(candidate->first, move);
        describe_box(features, search->pyramid, window, candidate->moved);
        linear_scores(&candidate->moved_score, &window->classifier, features);
        linear_scores(move, &window->mover, features);
        candidate->settled = moved_box(candidate->moved, move);
        buffer_free(features);
    }
}

struct candidates find_candidates(const struct view_pyramid *pyramid)
{
    size_t windows = pyramid->detector->windows.count;
    int jobs = (pyramid->count + 1) * (int)windows;
    struct search search = { pyramid, xcalloc(jobs, sizeof *search.found), NULL };
    parallel_for(jobs, score_places, &search);
    struct places places = { 0 };
    for (int job = 0; job < jobs; job++) {
        for (size_t i = 0; i < search.found[job].all.count; i++)
            *LIST_ADD(places.all) = search.found[job].all.items[i];
        free(search.found[job].all.items);
    }
    free(search.found);

    /* Enough for a view that is full of the smallest objects. */
    float across = rect_size(pyramid->view->region) / pyramid->view->smallest;
    size_t most = 100 + 20 * windows + (size_t)(4 * across * across);
    sort_by_score(places.all.items, places.all.count);
    struct candidates candidates = { 0 };
    for (size_t i = 0; i < places.all.count && i < most; i++) {
        const struct scored_rect *place = &places.all.items[i];
        *LIST_ADD(candidates.all) = (struct candidate){ .first = place->rect,
                                                        .first_score = place->score,
                                                        .window = place->id };
    }
    free(places.all.items);
    search.candidates = candidates.all.items;
    parallel_ranges(candidates.all.count, 16, move_candidates, &search);
    return candidates;
}

/* The mean of the boxes that agree with it, in which the better count for more. */
static struct rect voted_box(const struct scored_rect *winner, const struct scored_rect *voters,
                             size_t count)
{
    struct rect sum = { 0 };
    double total = 0;
    for (const struct scored_rect *voter = voters; voter < voters + count; voter++) {
        double overlap =
            voter->label == winner->label ? rect_overlap(voter->rect, winner->rect) : 0;
        if (overlap < VOTING_OVERLAP)
            continue;
        double weight = exp(3 * fmin(voter->score - winner->score, 0)) * overlap;
        sum.x += weight * voter->rect.x, sum.y += weight * voter->rect.y;
        sum.width += weight * voter->rect.width, sum.height += weight * voter->rect.height;
        total += weight;
    }
    return (struct rect){ sum.x / total, sum.y / total, sum.width / total, sum.height / total };
}

/* Beyond plain suppression, a box mostly within a better one is taken for a part of it. */
static size_t suppress(struct scored_rect *boxes, size_t count, double overlap)
{
    count = suppress_overlaps(boxes, count, overlap, count);
    double enclosed = MOST_ENCLOSED * overlap / DEFAULT_DETECTION_OVERLAP;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        double most = fmax(enclosed, MOST_ENCLOSED) * rect_area(boxes[i].rect);
        size_t k = 0;
        while (k < kept && (boxes[k].label != boxes[i].label ||
                            rect_shared_area(boxes[k].rect, boxes[i].rect) <= most))
            k++;
        if (k == kept)
            boxes[kept++] = boxes[i];
    }
    return kept;
}

struct scored_rect *merge_candidates(const struct view_pyramid *pyramid,
                                     const struct candidates *candidates, double overlap,
                                     size_t *count)
{
    const struct octaves *picture = &pyramid->view->picture->octaves;
    struct scored_rect *boxes = xmalloc((2 * candidates->all.count + 1) * sizeof *boxes);
    size_t voter_count = 0;
    for (size_t i = 0; i < candidates->all.count; i++) {
        const struct candidate *candidate = &candidates->all.items[i];
        struct rect box = rect_clipped(candidate->settled, picture->width, picture->height);
        float score = (candidate->first_score + candidate->moved_score) / 2;
        if (box.width >= 1 && box.height >= 1 && score > LEAST_SCORE && isfinite(score))
            boxes[voter_count++] =
                (struct scored_rect){ box, score,
                                      pyramid->detector->windows.items[candidate->window].label,
                                      candidate->window };
    }
    const struct scored_rect *voters =
        memcpy(boxes + voter_count, boxes, voter_count * sizeof *boxes);
    size_t winners = suppress(boxes, voter_count, overlap);
    *count = 0;
    for (size_t i = 0; i < winners; i++) {
        boxes[i].rect = voted_box(&boxes[i], voters, voter_count);
        if (view_answers_for(pyramid->view, boxes[i].rect))
            boxes[(*count)++] = boxes[i];
    }
    return boxes;
}

static struct rect whole_pixels(struct rect box)
{
    double left = round(box.x), top = round(box.y);
    return (struct rect){ left, top, fmax(round(box.x + box.width) - left, 1),
                          fmax(round(box.y + box.height) - top, 1) };
}

struct harvest {
    LIST(struct scored_rect) boxes;
    LIST(struct object_mask) masks;
};

static void search_view(struct harvest *harvest, const struct detector *detector, struct view view,
                        const struct detection_request *request)
{
    if (detector->backbone.net)
        view.base = backbone_project(detector, backbone_raw_map(detector, &view));
    struct view_pyramid pyramid = view_pyramid_of(detector, &view);
    struct candidates candidates = find_candidates(&pyramid);
    size_t count, first = harvest->boxes.count;
    struct scored_rect *boxes = merge_candidates(&pyramid, &candidates, request->overlap, &count);
    for (size_t i = 0; i < count; i++) {
        const struct object_window *window = &detector->windows.items[boxes[i].id];
        boxes[i].score = window_chance(window, boxes[i].score);
        boxes[i].rect = whole_pixels(boxes[i].rect);
        if (boxes[i].score >= request->min_score)
            *LIST_ADD(harvest->boxes) = boxes[i];
    }
    LIST_RESERVE(harvest->masks, harvest->boxes.count);
    for (size_t i = first; i < harvest->boxes.count; i++)
        harvest->masks.items[i].odds = NULL;
    if (request->masks && harvest->boxes.count > first)
        predict_masks(harvest->masks.items + first, &pyramid, harvest->boxes.items + first,
                      harvest->boxes.count - first);
    for (size_t i = first; i < harvest->boxes.count; i++)
        harvest->boxes.items[i].id = (int)i;
    free(boxes);
    free(candidates.all.items);
    view_pyramid_free(&pyramid);
    buffer_free(view.base.values);
}

struct detections detect_objects(const struct detector *detector, struct source *picture,
                                 const struct detection_request *request)
{
    struct searched_picture searched = searched_picture_of(detector, picture);
    struct views views = { 0 };
    add_views(&views, detector, &searched);
    struct harvest harvest = { 0 };
    LIST_RESERVE(harvest.boxes, 1);
    for (size_t i = 0; i < views.all.count; i++) {
        progress_report((double)i / (double)views.all.count);
        search_view(&harvest, detector, views.all.items[i], request);
    }
    frame_defer(free, harvest.boxes.items);
    frame_defer(free, harvest.masks.items);

    struct detections found = { harvest.boxes.items, request->masks ? harvest.masks.items : NULL,
                                suppress(harvest.boxes.items, harvest.boxes.count,
                                         request->overlap) };
    if (request->most > 0)
        found.count = MIN(found.count, (size_t)request->most);
    for (size_t i = 0; found.masks && i < found.count; i++)
        if (!found.masks[found.boxes[i].id].odds)
            found.masks[found.boxes[i].id] = cut_out_mask(&searched.octaves, found.boxes[i].rect);
    for (size_t i = 0; i < harvest.boxes.count; i++)
        frame_defer(free, harvest.masks.items[i].odds);
    free(views.all.items);
    searched_picture_free(&searched);
    return found;
}
