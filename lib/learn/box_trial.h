/* Results beside their truth, with images and labels in the truth's numbering. */
#pragma once

#include "io/box_set.h"

/* The pixels that a result's mask shares with a true one. */
struct mask_contact {
    int result, truth;
    double shared;
};

struct box_trial {
    struct box_set truth, results;
    int *truth_image_of; /* for each of the results' images */
    int image_count;     /* the truth's, and then those that only the results name */
    int label_count;     /* a result whose label the truth lacks has -1 */
    bool any_label;      /* all have label 0 */

    bool has_masks; /* then areas are those of the masks */
    LIST(struct mask_contact) contacts;
    struct buckets contacts_by_result;
};

/* Labels are ignored with `any_label`, or if either file has none. Images pair by COCO's ids or as
 * in stream/box_pictures.h. */
struct box_trial box_trial_read(const char *const *truth_paths, int count, const char *result_path,
                                bool any_label);

/* Each path is a folder of label maps named as the images, or a stream of them in the order of the
 * truth's images. The value n marks the object of the image's n-th box. */
void box_trial_read_masks(struct box_trial *trial, const char *truth_path, const char *result_path);

void box_trial_free(struct box_trial *trial);

/* Indices of the results by label, each label's best first. Ties go by COCO's image ids if
 * `by_image_id`, and then by place in the file. */
struct buckets rank_results(const struct box_trial *trial, bool by_image_id);

static inline const char *trial_label(const struct box_trial *trial, int label)
{
    return trial->any_label ? "object" : trial->truth.labels.items[label].name;
}
