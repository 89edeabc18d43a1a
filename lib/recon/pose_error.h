/* How far one set of cameras is from another, once their worlds are aligned. */
#pragma once

#include "geometry/similarity.h"
#include "io/camera_formats.h"
#include "io/table_writer.h"

enum world_fit { FIT_SIMILARITY, FIT_RIGID, FIT_NOTHING };

struct camera_pairs {
    const struct camera_set *set, *truth;
    int *partners; /* for each camera of the set, its place in the truth or -1; for the caller to
                      free */
    int count;
    struct similarity map; /* from the set's world to the truth's */
};

/* Pairs by time, name, frame or place, whichever first applies. Fails if there are too few. */
struct camera_pairs pair_cameras(const struct camera_set *set, const struct camera_set *truth,
                                 enum world_fit fit);

extern const char *const pose_summary_columns[], *const pose_error_columns[];

/* One row, or one for each pair. Lengths are in the truth's units and angles in degrees. */
void put_pose_summary(struct table_writer *table, const struct camera_pairs *pairs);
void put_pose_errors(struct table_writer *table, const struct camera_pairs *pairs);
