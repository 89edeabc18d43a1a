#include "color/primaries.h"

#include "base/fail.h"
#include "base/text.h"
#include "math/matrix3.h"

const char *const primaries_names[] = { "srgb", "p3",  "adobe",   "rec2020", "prophoto", "acescg",
                                        "ntsc", "pal", "smpte-c", "cie",     NULL };

const struct primaries standard_primaries[] = {
    { { { 0.64, 0.33 }, { 0.30, 0.60 }, { 0.15, 0.06 }, { 0.3127, 0.3290 } } },
    { { { 0.68, 0.32 }, { 0.265, 0.69 }, { 0.15, 0.06 }, { 0.3127, 0.3290 } } },
    { { { 0.64, 0.33 }, { 0.21, 0.71 }, { 0.15, 0.06 }, { 0.3127, 0.3290 } } },
    { { { 0.708, 0.292 }, { 0.170, 0.797 }, { 0.131, 0.046 }, { 0.3127, 0.3290 } } },
    { { { 0.7347, 0.2653 }, { 0.1596, 0.8404 }, { 0.0366, 0.0001 }, { 0.3457, 0.3585 } } },
    { { { 0.713, 0.293 }, { 0.165, 0.830 }, { 0.128, 0.044 }, { 0.32168, 0.33767 } } },
    { { { 0.67, 0.33 }, { 0.21, 0.71 }, { 0.14, 0.08 }, { 0.31006, 0.31616 } } },
    { { { 0.64, 0.33 }, { 0.29, 0.60 }, { 0.15, 0.06 }, { 0.3127, 0.3290 } } },
    { { { 0.63, 0.34 }, { 0.31, 0.595 }, { 0.155, 0.07 }, { 0.3127, 0.3290 } } },
    { { { 0.73474, 0.26526 }, { 0.27378, 0.71747 }, { 0.16656, 0.00891 }, { 1 / 3.0, 1 / 3.0 } } },
};

/* The matrix whose columns are in the given directions and add up to the white.
 * False if the white is not inside their triangle. */
static bool balance(double matrix[3][3], double white[3], const struct primaries *primaries)
{
    const double(*xy)[2] = primaries->xy;
    double inverse[3][3], amounts[3];
    for (int i = 0; i < 3; i++) {
        for (int c = 0; c < 3; c++)
            matrix[i][c] = i < 2 ? xy[c][i] : 1 - xy[c][0] - xy[c][1];
        white[i] = (i < 2 ? xy[3][i] : 1 - xy[3][0] - xy[3][1]) / xy[3][1];
    }
    bool valid = fabs(invert3x3(inverse, matrix)) > 1e-6 && xy[3][1] > 0;
    apply3x3(amounts, inverse, white);
    for (int c = 0; c < 3; c++) {
        valid &= amounts[c] > 1e-6;
        for (int i = 0; i < 3; i++)
            matrix[i][c] *= amounts[c];
    }
    return valid;
}

struct primaries parse_primaries(const char *option, const char *text)
{
    int named = name_index(primaries_names, text), count = 0;
    struct primaries primaries = standard_primaries[MAX(named, PRIMARIES_SRGB)];
    if (named >= 0)
        return primaries;
    const char *at = text;
    do
        at = scan_real(skip_blanks(at + (count > 0)), &primaries.xy[count / 2][count % 2]);
    while (++count < 8 && at && *at == ',');
    if (!at || *at || (count != 6 && count != 8))
        fail_usage("--%s takes a name such as rec2020, or x,y,x,y,x,y and perhaps the white's x,y, "
                   "not '%s'%s",
                   option, text, suggest_name(primaries_names, text));
    double matrix[3][3], white[3];
    if (!balance(matrix, white, &primaries))
        fail_usage("--%s: the primaries must form a triangle around the white", option);
    return primaries;
}

void primaries_to_xyz(double matrix[3][3], const struct primaries *primaries)
{
    static const double to_cones[3][3] = { { 0.8951, 0.2664, -0.1614 },
                                           { -0.7502, 1.7135, 0.0367 },
                                           { 0.0389, -0.0685, 1.0296 } };
    double white[3], adapt[3][3], d65[3] = { WHITE_X, 1, WHITE_Z };
    balance(matrix, white, primaries);
    invert3x3(adapt, to_cones);
    for (int i = 0; i < 3; i++)
        for (int cone = 0; cone < 3; cone++)
            adapt[i][cone] *= dot3(to_cones[cone], d65) / dot3(to_cones[cone], white);
    chain3x3(matrix, adapt, to_cones, matrix);
}

void primaries_from_xyz(double matrix[3][3], const struct primaries *primaries)
{
    double forward[3][3];
    primaries_to_xyz(forward, primaries);
    invert3x3(matrix, forward);
}
