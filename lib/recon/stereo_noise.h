/* Private to stereo: noise upsets the census and passes for edges, so it calls for stiffer paths
 * and for a blur. */
#pragma once

#include "recon/stereo_volume.h"

/* As search_disparities. If the views need a blur, `blurred`, which starts as zeros, gets their
 * brightness, and the search's pair is left pointing there. */
void search_through_noise(struct stereo_search *search, struct padded_plane blurred[2]);
