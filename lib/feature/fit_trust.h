/* Private to fitting: whether the best model means anything. */
#pragma once

#include "feature/ransac.h"

/* Whether pairs that had nothing to do with each other would seldom agree so well. */
bool beats_chance(const struct search *search, struct pair_list inliers);

/* Whether, in either picture, the points stand in one place or along one line, where the model
 * needs more. Up to `strays` may lie elsewhere, since some outliers always fit such a model. */
bool lacks_spread(struct pair_list pairs, enum model_kind kind, double threshold, int strays);

/* For an epipolar search: looks for a better model where a plane holds most inliers. Then tells
 * whether the pairs off that plane are too few to fix one. */
bool rests_on_plane(struct search *search, enum model_kind kind);
