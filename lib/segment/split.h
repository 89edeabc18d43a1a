/* Parting objects that touch, at the necks of their distance transform. */
#pragma once

#include "segment/runs.h"

/* The same pixels, with another label on each side of any neck that is narrower than `neck` times
 * the width of both sides. */
struct runs split_at_necks(const struct runs *objects, double neck);
