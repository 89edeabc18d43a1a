/* The shape of a matte surface of one albedo from one picture, after Ikeuchi and Horn. */
#pragma once

#include "io/light_table.h"
#include "recon/relief.h"

/* brightness = ambient + albedo x max(0, normal . light). What is NaN is estimated. */
struct shading_settings {
    struct light_vector light; /* of any length */
    double albedo, ambient;
    double smoothness; /* 1 is the usual weight */
};

/* Fills in the settings, with the light as long as the albedo. The heights are only rough. */
struct relief *shape_from_shading(const struct lit_view *view, struct shading_settings *settings);
