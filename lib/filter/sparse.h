/* Denoising by sparse coding of groups of similar patches, after Dabov, Foi, Katkovnik and
 * Egiazarian's BM3D. A first pass drops each group's small coefficients; a second matches again on
 * that result, and uses it as the spectrum for a Wiener filter. */
#pragma once

#include "filter/unclip.h"
#include "image/source.h"

/* Channels are filtered in an orthonormal cosine basis; for RGB that is brightness and two
 * opponent colours. This is the share of `channel` in basis channel `k`. */
float channel_basis(int k, int channel, int channels);

struct sparse_settings {
    const float *sigmas; /* of the noise in each basis channel; the largest must be above 0 */
    const struct unclipping *unclipping; /* for the result, or NULL */
    bool first_pass_only;
    int phase; /* moves the grid of reference patches */
};

/* `in` has no alpha and no unknown values. */
struct source *sparse_denoise(struct source *in, const struct sparse_settings *settings,
                              struct image_info result);
