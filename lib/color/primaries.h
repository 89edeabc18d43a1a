/* The red, green, blue and white of RGB spaces. */
#pragma once

#include "base/common.h"

struct primaries {
    double xy[4][2]; /* CIE 1931 chromaticities, with white last */
};

enum {
    PRIMARIES_SRGB,
    PRIMARIES_P3,
    PRIMARIES_ADOBE,
    PRIMARIES_REC2020,
    PRIMARIES_PROPHOTO,
    PRIMARIES_ACESCG,
    PRIMARIES_NTSC,
    PRIMARIES_PAL,
    PRIMARIES_SMPTE_C,
    PRIMARIES_CIE
};
extern const char *const primaries_names[];
extern const struct primaries standard_primaries[];

/* D65, with Y = 1. */
#define WHITE_X (0.3127 / 0.3290)
#define WHITE_Z ((1 - 0.3127 - 0.3290) / 0.3290)

/* A name, or x,y for red, green, blue and perhaps white. Anything else is bad usage of `option`. */
struct primaries parse_primaries(const char *option, const char *text);

/* From linear RGB to XYZ, with the white adapted to D65 by the Bradford transform. */
void primaries_to_xyz(double matrix[3][3], const struct primaries *primaries);
void primaries_from_xyz(double matrix[3][3], const struct primaries *primaries);
