/* From scattered matches to dense flow. Each pixel takes an affine motion fitted to the matches
 * that are nearest without crossing the picture's edges, as in EpicFlow (Revaud and others, 2015).
 * The fit is robust, so wrong matches and those of other objects do not bend it. */
#pragma once

#include "flow/frame.h"

/* Replaces `matches`, which is NaN where there is none. False if there are too few. */
bool interpolate_matches(const struct flow_field *matches, const struct flow_level *level,
                         struct flow_slopes *slopes);
