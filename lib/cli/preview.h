/* A picture on a terminal, in coloured half-blocks. */
#pragma once

#include "image/source.h"
#include "io/output.h"

/* Later frames are drawn over the first, so a video plays in place. */
void preview_picture(struct output *terminal, struct source *picture);
