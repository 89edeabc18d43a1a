/* Private to lib/solve: a whole frame into a picture's energy, and the minimiser out of it.
 * All lasts until the frame ends. */
#pragma once

#include "filter/unclip.h"
#include "image/source.h"
#include "solve/picture_energy.h"

/* From a sample of a loaded picture's known values. */
struct extent {
    float *centres;  /* each channel's median */
    float spread;    /* of all but the outermost hundredths, in the widest channel */
    float magnitude; /* the mean size */
};

struct extent extent_of(const struct source *in);

/* `guess` may be NULL. */
struct picture_energy *energy_of(struct source *data, struct source *guess,
                                 const struct picture_model *model, const float *centres);

struct source *minimiser_of(const struct picture_energy *energy,
                            const struct unclipping *unclipping, struct image_info result);
