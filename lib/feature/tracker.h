/* Points followed from frame to frame. */
#pragma once

#include "feature/harris.h"
#include "feature/padded_plane.h"

struct track_settings {
    int window, levels;
    double max_error;    /* of going there and back, in pixels */
    double min_likeness; /* normalised correlation of the two windows */
    /* For new points. With max_count 0 there are none. */
    struct corner_settings corners;
};

struct track {
    int64_t id, age; /* a point is of age 0 in the frame where it is found */
    float x, y, last_x, last_y;
    float error, likeness;
};

struct tracker {
    struct track_settings settings;
    LIST(struct track) tracks; /* in order of id */
    int64_t next_id;
    struct plane_pyramid last;
};

/* Starts a track. Before the first frame, the place is in that frame. */
void tracker_add(struct tracker *tracker, float x, float y);

/* Moves the tracks into this frame, drops the lost and starts new ones. Keeps the picture's rows.
 */
void tracker_advance(struct tracker *tracker, struct source *picture);

void tracker_free(struct tracker *tracker);
