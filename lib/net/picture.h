/* Pictures into a network. Grey and colour are converted to what it takes, alpha lies over the
 * mean colour, and unknown pixels take that colour. */
#pragma once

#include "image/source.h"
#include "net/forward.h"

/* Resized to the stated input, cropped if the network says so, and normalised. A picture that has
 * that size is taken as cropped already. `out` takes one of the size of net->layers[0]. */
void net_fit_picture(const struct net *net, struct source *picture, float *out);

/* Levels to input values, in place, for pixels that have the network's channels. */
void net_normalize(const struct net *net, float *pixels, size_t count);
