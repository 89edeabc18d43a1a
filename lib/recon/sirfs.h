/* Shape, illumination and reflectance from one picture, after Barron and Malik: the explanation
 * that priors on all three find likeliest. The light is taken to be white. */
#pragma once

#include "recon/relief.h"

struct sirfs_result {
    struct relief *relief; /* the caller frees it; its heights are only rough */
    struct reflectance_map light;
    struct image reflectance, shading; /* for the frame; their product is the picture */
};

struct sirfs_result sirfs(const struct lit_view *view);
