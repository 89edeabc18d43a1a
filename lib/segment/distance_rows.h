/* Private to distance.c: its loops along rows. A site is a pixel that distances are taken to. */
#pragma once

#include "base/common.h"
#include "base/isa.h"

enum { NEAR_REACH = 24 };
#define NO_SITE 1e9F /* as a distance; adding the height leaves it larger than any real one */

struct distance_kernels {
    /* gaps = 0 at a site, or else before + 1 */
    void (*step)(float *gaps, const float *before, const uint8_t *mask, int width, bool to_objects);
    /* The squared distances, by trying the columns within NEAR_REACH; past its square they are
     * only upper bounds. `squares` has that many spare entries on each side. Returns the largest.
     */
    float (*try_near)(float *out, float *squares, const float *above, const float *below,
                      int width);
    void (*roots)(float *out, const float *squares, int width);
};

ISA_DECLARE(const struct distance_kernels, distance_kernels);
