/* Two pictures side by side, with a line for each match. */
#pragma once

#include "feature/match.h"
#include "image/source.h"

struct source *draw_matches(const struct image *const pictures[2],
                            const struct feature_set *const sets[2], struct matches matches);
