/* Colour models, and conversion between them. Floats are in a model's own units, and integers
 * span a fixed range of those. */
#pragma once

#include "color/curve.h"
#include "color/primaries.h"

enum color_model {
    COLOR_SRGB,
    COLOR_LINEAR,
    COLOR_HSV,
    COLOR_HSL,
    COLOR_YIQ,
    COLOR_YUV,
    COLOR_YCBCR,
    COLOR_CMY,
    COLOR_CMYK,
    COLOR_XYZ,
    COLOR_XYY,
    COLOR_LAB,
    COLOR_LUV,
    COLOR_P3,
    COLOR_ADOBE,
    COLOR_REC2020,
    COLOR_PROPHOTO,
    COLOR_ACESCG
};
extern const char *const color_model_names[];

struct color_facts {
    const char *channels[5]; /* ends with NULL */
    double low[3], span[3];  /* what integers cover; a span of 0 is 1 */
    enum transfer transfer;  /* of the RGB that it rests on */
    int primaries;
};
extern const struct color_facts color_facts[];

/* The others are forms of some RGB, and depend on its primaries. */
static inline bool is_cie_model(enum color_model model)
{
    return model >= COLOR_XYZ && model <= COLOR_LUV;
}

/* Coded RGB, which can be looked at as it is. */
static inline bool is_picture_model(enum color_model model)
{
    return model == COLOR_SRGB || (model >= COLOR_P3 && model != COLOR_ACESCG);
}

struct color_space {
    enum color_model model;
    struct primaries primaries;
};

/* With the model's usual primaries. */
struct color_space color_space_of(enum color_model model);

enum gamut_rule { GAMUT_KEEP, GAMUT_CLIP, GAMUT_MAP, GAMUT_MARK };
extern const char *const gamut_rule_names[];

struct gamut {
    enum gamut_rule rule;
    struct primaries primaries;
    double mark[4]; /* in sRGB */
};

/* `gamut` may be NULL. Alpha is kept, and a pixel with an unknown channel is wholly unknown. */
struct source *convert_color(struct source *in, struct color_space from, struct color_space to,
                             const struct gamut *gamut, int depth);
