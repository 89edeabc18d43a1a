/* Wrong matches seldom agree with many of their neighbours. */
#pragma once

#include "flow/field.h"

/* Makes NaN each connected patch of under `least` vectors. Neighbours within `step` are joined. */
void drop_speckles(const struct flow_field *matches, float step, int least);
