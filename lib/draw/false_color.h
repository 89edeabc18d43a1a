/* Data as a picture in false colour, at one scale for a whole stream.
 *
 *   static struct false_color look = FALSE_COLOR(SHOW_SIGNED);
 *   static void set_range(const char *text) { false_color_set_range(&look, text); }   (CLI_CALL)
 *   sink_image(sink, false_color(&look, data, "derivatives"));
 *
 * Integer samples count as levels from 0 to 1, unless the scale reaches past 1. */
#pragma once

#include "draw/colormap.h"
#include "image/source.h"

#include <math.h>

enum false_color_style {
    SHOW_SCALAR,    /* from the least value to the greatest */
    SHOW_MAGNITUDE, /* from zero */
    SHOW_SIGNED,    /* zero in the middle */
    SHOW_DEPTH,     /* near is red; what is not positive is unknown */
    SHOW_DISPARITY, /* near, which is large, is red */
    SHOW_ANGLE,     /* cyclic, over -180 to 180 unless a range is given */
    SHOW_FLOW,      /* two channels, on the Middlebury colour wheel */
    SHOW_NORMAL,    /* three channels in camera axes: right is red, up green, facing us blue */
    SHOW_LABELS     /* a colour for each, and black for 0 */
};
extern const char *const false_color_names[];

struct false_color {
    enum false_color_style style;
    int colormap;         /* an enum colormap, or -1 for the style's own */
    double low, high;     /* the scale; NaN until it is given or a frame with signal fixes it */
    int guessed_channels; /* of the frame that settled a guess */
};

#define FALSE_COLOR(shown)                                        \
    {                                                             \
        .style = (shown), .colormap = -1, .low = NAN, .high = NAN \
    }

/* For --range: LOW,HIGH, or HIGH alone, which starts at 0, or at -HIGH if signed. Setting only
 * `high` means the same. */
void false_color_set_range(struct false_color *look, const char *text);

/* Sets the style that the data seems to need: flow, labels, normals, signed or scalar. The last
 * three are told apart by reading `data` through, until a frame with signal settles it. */
void false_color_guess(struct false_color *look, struct source *data);

/* An 8-bit drawing of `subject`: RGB, or grey for COLORMAP_GRAY, with the data's alpha. Unknowns
 * are black. Where one value is due, several channels give their luma or mean.
 * While the scale is open this reads `data` through, so call it before anything else does. */
struct source *false_color(struct false_color *look, struct source *data, const char *subject);

/* The same above a strip that explains its colours. Only this links FreeType. */
struct source *false_color_with_legend(struct false_color *look, struct source *data,
                                       const char *subject);

/* The colour that SHOW_LABELS gives a label, as levels and an alpha of 1. */
void label_color(double label, float color[4]);
