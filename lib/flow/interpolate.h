/* From scattered matches to dense flow. Each pixel takes an affine motion fitted to the matches
 * that are nearest without crossing the picture's edges, as in EpicFlow (Revaud and others, 2015).
 * The fit is robust, so wrong matches and those of other objects do not bend it. */
#pragma once

#include "flow/frame.h"

/* Replaces `matches`, which is NaN where there is none, and allocates the slopes. Each fit takes up
 * to 64 `neighbours`. False if there are too few matches. */
bool interpolate_matches(const struct flow_field *matches, const struct flow_level *level,
                         int neighbours, struct flow_slopes *slopes);
