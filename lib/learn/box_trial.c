#include "learn/box_trial.h"

#include "base/fail.h"
#include "base/text.h"
#include "base/threads.h"
#include "stream/box_pictures.h"

#include <math.h>

/* Results that number the frames of a pipe take a list of names in order. */
static int find_image(const struct box_trial *trial, struct box_pictures *pictures, int image,
                      bool truth_has_numbers)
{
    const struct box_set *truth = &trial->truth, *results = &trial->results;
    const struct box_name *item = &results->images.items[image];
    long frame = box_frame_number(results, image);
    if (!truth->has_images || !results->has_images) {
        const struct box_set *several = truth->has_images ? truth : results;
        if (several->images.count > 1)
            fail_at((several == truth ? results : truth)->name, 0,
                    "it names no image, but %s has %zu", several->name, several->images.count);
        return truth->images.count ? 0 : -1;
    }
    if (truth->format == BOXES_COCO && (results->format == BOXES_COCO_RESULTS || frame >= 0))
        return box_names_find(&truth->images, item->name);
    if (frame < 0 || truth_has_numbers || results->format != BOXES_TABLE)
        return box_pictures_find_name(pictures, frame < 0 ? item->name : NULL, frame);
    WARN_ONCE("%s has frame numbers, which are taken as the images of %s in order", results->name,
              truth->name);
    if ((size_t)frame >= truth->images.count)
        fail_at(results->name, 0, "it has a frame %ld, but %s names only %zu images", frame,
                truth->name, truth->images.count);
    return (int)frame;
}

/* A table need not list a picture that has no objects, but the other formats do. */
static void pair_images(struct box_trial *trial)
{
    const struct box_set *truth = &trial->truth, *results = &trial->results;
    struct box_pictures *pictures = box_pictures_new(truth);
    bool has_numbers = false;
    for (int i = 0; (size_t)i < truth->images.count; i++)
        has_numbers |= truth->format == BOXES_TABLE && box_frame_number(truth, i) >= 0;
    trial->image_count = (int)truth->images.count;
    trial->truth_image_of = xcalloc(results->images.count + 1, sizeof(int));
    const char *stranger = NULL;
    size_t strangers = 0;
    for (int i = 0; (size_t)i < results->images.count; i++) {
        int image = find_image(trial, pictures, i, has_numbers);
        trial->truth_image_of[i] = image >= 0 ? image : trial->image_count++;
        if (image < 0 && !(has_numbers && box_frame_number(results, i) >= 0) && !strangers++)
            stranger = results->images.items[i].name;
    }
    box_pictures_free(pictures);
    if (stranger && (truth->format != BOXES_TABLE || strangers == results->images.count))
        fail_at(results->name, 0, "its image '%s' is not in %s", stranger, truth->name);
    if (stranger)
        warning("%s does not list %zu of the images, such as '%s': they count as having no objects",
                truth->name, strangers, stranger);
}

static void pair_labels(struct box_trial *trial)
{
    const struct box_names *known = &trial->truth.labels, *given = &trial->results.labels;
    struct box_names names = { 0 };
    int *place_of_name = xcalloc(known->count + 1, sizeof(int));
    for (int i = (int)known->count - 1; i >= 0; i--)
        place_of_name[box_names_add(&names, known->items[i].name, NULL)] = i;
    bool by_id = trial->results.format == BOXES_COCO_RESULTS && trial->truth.format == BOXES_COCO;
    int *labels = xcalloc(given->count + 1, sizeof(int));
    size_t strangers = 0, first = 0;
    for (size_t i = 0; i < given->count; i++) {
        int name = by_id ? -1 : box_names_find(&names, given->items[i].name);
        labels[i] = name >= 0 ? place_of_name[name] : box_names_find(known, given->items[i].name);
        if (labels[i] < 0 && !strangers++)
            first = i;
    }
    if (strangers && strangers == given->count && known->count)
        fail_at(trial->results.name, 0,
                "no label is in %s: it has '%s' and not '%s'; --any-label ignores labels",
                trial->truth.name, known->items->name, given->items->name);
    if (strangers)
        warning("%s lacks %zu of the labels, such as '%s': their boxes are left out",
                trial->truth.name, strangers, given->items[first].name);
    for (size_t i = 0; i < trial->results.boxes.count; i++)
        trial->results.boxes.items[i].label = labels[trial->results.boxes.items[i].label];
    trial->label_count = (int)known->count;
    box_names_free(&names);
    free(place_of_name);
    free(labels);
}

struct box_trial box_trial_read(const char *const *truth_paths, int count, const char *result_path,
                                bool any_label)
{
    struct box_trial trial = { .truth = box_set_read(truth_paths, count), .label_count = 1 };
    trial.results = box_set_read(&result_path, 1);
    trial.any_label = any_label || !trial.truth.has_labels || !trial.results.has_labels;
    if (trial.truth.has_scores && trial.truth.boxes.count && !trial.results.has_scores)
        warning("%s has scores and %s has none; the truth comes first", trial.truth.name,
                trial.results.name);
    if (!trial.truth.boxes.count)
        fail_no_answer("%s: there are no objects to find", trial.truth.name);
    pair_images(&trial);
    if (!trial.any_label)
        pair_labels(&trial);
    for (size_t i = 0; i < trial.truth.boxes.count && trial.any_label; i++)
        trial.truth.boxes.items[i].label = 0;
    for (size_t i = 0; i < trial.results.boxes.count; i++) {
        struct labelled_box *box = &trial.results.boxes.items[i];
        box->image = trial.truth_image_of[box->image];
        box->label = trial.any_label ? 0 : box->label;
    }
    return trial;
}

void box_trial_free(struct box_trial *trial)
{
    box_set_free(&trial->truth);
    box_set_free(&trial->results);
    free(trial->truth_image_of);
    free(trial->contacts.items);
    buckets_free(&trial->contacts_by_result);
}

struct rank {
    double score;
    int image, index;
};

static int best_first(const void *first, const void *second)
{
    const struct rank *a = first, *b = second;
    if (a->score != b->score)
        return a->score < b->score ? 1 : -1;
    return a->image != b->image ? a->image - b->image : a->index - b->index;
}

static int lower_id_first(const void *first, const void *second, void *names)
{
    const struct box_name *items = names;
    const char *a = items[*(const int *)first].id, *b = items[*(const int *)second].id;
    int64_t numbers[2];
    const char *ends[] = { scan_integer(a, &numbers[0]), scan_integer(b, &numbers[1]) };
    bool numeric[] = { ends[0] && !*ends[0], ends[1] && !*ends[1] };
    if (numeric[0] && numeric[1] && numbers[0] != numbers[1])
        return numbers[0] < numbers[1] ? -1 : 1;
    return numeric[0] != numeric[1] ? numeric[1] - numeric[0] : strcmp(a, b);
}

struct ranking {
    const struct box_set *results;
    struct buckets by_label;
    int *image_ranks;
};

static void rank_label(void *context, int label)
{
    const struct ranking *job = context;
    int count = bucket_size(&job->by_label, label);
    int *indices = job->by_label.items + job->by_label.starts[label];
    struct rank *ranks = xcalloc(count + 1, sizeof *ranks);
    for (int i = 0; i < count; i++) {
        const struct labelled_box *box = &job->results->boxes.items[indices[i]];
        ranks[i] = (struct rank){ box->score, job->image_ranks[box->image], indices[i] };
    }
    qsort(ranks, count, sizeof *ranks, best_first);
    for (int i = 0; i < count; i++)
        indices[i] = ranks[i].index;
    free(ranks);
}

struct buckets rank_results(const struct box_trial *trial, bool by_image_id)
{
    const struct box_set *results = &trial->results;
    struct ranking job = {
        results,
        buckets_by_key(results->boxes.count ? &results->boxes.items->label : NULL,
                       sizeof *results->boxes.items, results->boxes.count, trial->label_count),
        xcalloc(trial->image_count, sizeof(int))
    };
    if (by_image_id && trial->truth.format == BOXES_COCO) {
        int *order = xcalloc(trial->image_count, sizeof *order);
        for (int i = 0; i < trial->image_count; i++)
            order[i] = i;
        qsort_r(order, trial->image_count, sizeof *order, lower_id_first,
                trial->truth.images.items);
        for (int i = 0; i < trial->image_count; i++)
            job.image_ranks[order[i]] = i;
        free(order);
    }
    if (results->has_scores)
        parallel_for(trial->label_count, rank_label, &job);
    free(job.image_ranks);
    return job.by_label;
}
