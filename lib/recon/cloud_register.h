/* Rigid registration of overlapping scans, from any poses. */
#pragma once

#include "geometry/box_tree.h"
#include "geometry/cloud.h"
#include "geometry/similarity.h"

struct scan_pose {
    struct similarity map; /* into the frame of the first scan */
    double overlap;        /* the share of its points that lie on other scans */
    double snugness;       /* the same share of those that lie near them */
    double rms;            /* their distance from those */
};

/* Fails with "no answer" if a scan overlaps the rest by less than `least_overlap`. Unless it may
 * `search`, each is only refined from where it lies. */
void register_scans(const struct mesh *scans, const char *const *names, int count, bool search,
                    double least_overlap, struct scan_pose *poses);

/* Guesses at the map from one sparse cloud with normals to another, by pairs of points that vote:
 * one for each of up to `most` points of `from`, the strongest first. Returns how many. */
int vote_for_poses(const struct mesh *from, const struct mesh *to, double step,
                   struct similarity *guesses, int most);
