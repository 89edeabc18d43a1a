/* Structure from motion: cameras and sparse points from photos or a video.
 *
 * sfm_add keeps each picture's features and picks key frames. sfm_solve then matches key frames
 * (sfm_links.c), starts from a pair (sfm_seed.c), adds view after view (sfm_grow.c), closes loops
 * (sfm_loops.c), places the other frames, and stands the result up (sfm_frame.c). */
#pragma once

#include "geometry/mesh.h"
#include "io/table_writer.h"
#include "recon/bundle.h"
#include "recon/photo.h"

enum sfm_lens { SFM_LENS_AUTO, SFM_LENS_SHARED, SFM_LENS_EACH };
extern const char *const sfm_lens_names[];

struct sfm_settings {
    int lens; /* an enum sfm_lens */
    int most_points;
    bool no_loops;                   /* match only neighbours in the given order */
    double center_sigma, turn_sigma; /* of pose priors, in their units and degrees; 0 is usual */
    uint64_t seed;
};

struct sfm_view {
    struct camera camera; /* a first guess at K, and in the end the answer; it owns the name */
    bool lens_known;
    double stated_focal; /* in pixels, or 0 */
    bool has_prior;
    struct camera prior;
    const char *fault; /* why it was not placed, or NULL */

    struct photo photo;
    bool key;
    int first; /* the number of its first point among those of all views */
    int lens;  /* the first view that has the same one */
};

struct sfm_link {
    int views[2];
    struct photo_matches matches; /* inliers first */
    int inliers;
    bool sure;       /* chance could not have made it */
    double parallax; /* in fine pixels: how far a turn and a zoom are from explaining it */
    bool late;       /* found by recognition in a video, and trusted less than its neighbours */
};

struct sfm {
    struct sfm_settings settings;
    LIST(struct sfm_view) views;
    LIST(struct sfm_link) links;       /* between key frames */
    LIST(struct sfm_link) frame_links; /* from a key frame to another frame */
    int last_key;
    struct mesh cloud; /* the answer's points */
    int *point_of;     /* for each keypoint of the key frames, its point or -1 */
};

/* Takes the frame's features. Fill in the view's camera, lens and prior before the next call. */
struct sfm_view *sfm_add(struct sfm *sfm, struct source *frame);

/* Sets each view's camera or its fault, and the points. Exits if there is no answer. */
void sfm_solve(struct sfm *sfm);

/* image point x y depth: a row for each time that a key frame sees a point. */
void sfm_write_tracks(const struct sfm *sfm, struct output *out, enum table_format format);

void sfm_free(struct sfm *sfm);
